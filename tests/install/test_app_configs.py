"""An app's config file is the user's: setup changes its own entry, and keeps the rest as it was."""

import json
import stat
import sys
import tomllib

import pytest

from flowstate_site.lib import config
from tests.install.conftest import read, setup, verbs, write
from tests.support.environment import posix_only

COMMENTED = """\
// My servers
{
\t"mcpServers": {
\t\t/* the "old" one, } */
\t\t"café": {"command": "a // b", "args": ["x",],}, // keep
\t},
\t"big": 1e400,
}
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_config_keeps_its_entries_and_comments_however_it_was_saved(home, encoding, newline):
    text = COMMENTED.replace("\n", newline)
    path = write(home / ".cursor/mcp.json", text.encode(encoding))

    setup("--clients", "cursor")

    assert list(read(path)["mcpServers"]) == ["café", "flowstate"]
    assert f'// keep{newline}\t\t"flowstate": {{{newline}\t\t\t"command"'.encode() in path.read_bytes()
    assert [copy.read_bytes() for copy in path.parent.glob("mcp.json.flowstate-backup-*")] == [text.encode(encoding)]
    setup("--remove")
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize("text", ["", "\ufeff \r\n", "// nothing yet", "{}", '{"mcpServers": null}', '{"a":1,"a":2}'])
def test_a_config_with_next_to_nothing_in_it_is_filled(home, text):
    path = write(home / "other app.json", text)

    setup("--config", path)

    assert list(read(path)["mcpServers"]) == ["flowstate"]
    assert ("// nothing" in path.read_text()) == ("// nothing" in text)
    setup("--remove")
    assert read(path)["mcpServers"] == {}


@pytest.mark.parametrize(
    "text",
    [
        "",
        '\ufeff# mine\r\nmodel = "o"\r\n\r\n[mcp_servers.other] # theirs\r\ncommand = "a"\r\n\r\n[tui]\r\nx = 1',
        'mcp_servers = { other = { command = "a" } } # mine',
        'mcp_servers.other.command = "a" # mine\nmodel = "o"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui] # mine\n[mcp_servers.b]\ncommand = "b"\n',
    ],
)
def test_a_toml_config_keeps_all_else_in_any_layout(home, text):
    path, before = write(home / ".codex/config.toml", text), tomllib.loads(text.lstrip("\ufeff"))

    setup()
    after = read(path)

    assert after["mcp_servers"].pop("flowstate")["args"][-1] == "mcp"
    assert after == {"mcp_servers": {}} | before
    assert ("# mine" in path.read_text()) == ("# mine" in text)
    assert path.read_bytes().count(b"\r\n") == (path.read_bytes().count(b"\n") if "\r\n" in text else 0)
    assert verbs(setup()) == {"unchanged"}
    setup("--remove")
    assert {"mcp_servers": {}} | read(path) == after


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        (".cursor/mcp.json", '// a\n/* b\n*/ {"a": 1\n"b": 2}', "line 4"),
        (".cursor/mcp.json", '{"a": 1} /* never closed', "line 1"),
        (".cursor/mcp.json", "{,}", "line 1"),
        (".cursor/mcp.json", "[" * 100_000, "Nested too deeply"),
        (".cursor/mcp.json", '{"mcpServers": []}', '"mcpServers"'),
        (".cursor/hooks.json", '{"hooks": {"sessionStart": {}}}', '"hooks.sessionStart"'),
        (".codex/config.toml", 'a = 1\nb = "open', "line 2"),
    ],
    ids=lambda value: value[:20],
)
def test_a_config_that_cannot_be_read_is_named_and_left_and_the_other_apps_are_connected(home, name, text, complaint):
    path = write(home / name, text)

    printed = setup("--clients", "cursor,codex,gemini", fails=True)

    assert any(str(path) in line and complaint in line for line in printed.splitlines())
    assert (path.read_text(), list(path.parent.glob("*backup*"))) == (text, [])
    assert "flowstate" in read(home / ".gemini/settings.json")["mcpServers"]


@posix_only
def test_a_config_keeps_its_permissions_and_stays_a_link_and_its_copy_is_private(home):
    real = write(home / "dotfiles/mcp.json", "{}")
    real.chmod(0o664)
    (home / ".cursor").mkdir()
    (home / ".cursor/mcp.json").symlink_to(real)

    setup()

    (copy,) = home.rglob("*flowstate-backup*")
    assert "flowstate" in read(real)["mcpServers"]
    assert (copy.parent.name, (home / ".cursor/mcp.json").is_symlink()) == (".cursor", True)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (real, copy)] == [0o664, 0o600]


def test_an_older_entry_is_brought_up_to_date_and_keeps_what_the_user_added(home):
    older = {"command": "/gone", "timeout": 5, "env": {"FLOWSTATE_TOOLS": "core", "FLOWSTATE_DB": "/old.db"}}
    path = write(home / ".cursor/mcp.json", json.dumps({"mcpServers": {"flowstate": older}}))

    assert "had FLOWSTATE_DB=/old.db" in setup()

    entry = read(path)["mcpServers"]["flowstate"]
    assert (entry["command"], entry["timeout"]) == (sys.executable, 5)
    assert entry["env"] == {"FLOWSTATE_TOOLS": "core", "FLOWSTATE_HOME": str(config.file().parent)}


def test_an_entry_over_http_stays_and_a_file_of_vs_codes_kind_is_known_as_such(home):
    over_http = write(home / "a.json", text := '{"mcpServers": {"flowstate": {"url": "http://127.0.0.1:1/mcp"}}}')
    other = write(home / "b.json", '{"servers": {}}')

    assert "over HTTP" in setup("--config", over_http, "--config", other)
    assert (over_http.read_text(), list(read(other)), list(read(other)["servers"])) == (
        text,
        ["servers"],
        ["flowstate"],
    )


def test_comments_that_were_typed_below_our_table_outlast_it(home):
    path, later = write(home / ".codex/config.toml", "a = 1\n"), "# Ask first\n# [mcp_servers.x]\n[tui]\nb = 2\n"
    setup()
    write(path, path.read_text() + later)

    setup("--remove")

    assert path.read_text() == f"a = 1\n\n{later}"


def test_a_config_in_two_encodings_is_not_garbled(home):
    path = write(home / ".cursor/mcp.json", raw := '{"a": "日本",\n'.encode() + b"// caf\xe9\n}")

    assert "line 2" in setup(fails=True)
    assert path.read_bytes() == raw
