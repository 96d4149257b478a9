"""`flowstate setup`, in a home of its own."""

import io
import json
import os
import re
import shlex
import stat
import sys
import tomllib
import zipfile
from contextlib import nullcontext
from pathlib import Path

import pytest
from django.core.management import call_command

from flowstate_site.install import places
from flowstate_site.runtime import config, jsonc
from identity.refusal import Refusal
from tests.support import apps, owner
from tests.support.git import git, repository

posix_only = pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")

CONFIGS = {
    ".config/Claude/claude_desktop_config.json": "mcpServers",
    ".claude.json": "mcpServers",
    ".cursor/mcp.json": "mcpServers",
    ".codeium/windsurf/mcp_config.json": "mcpServers",
    ".codex/config.toml": "mcp_servers",
    ".grok/config.toml": "mcp_servers",
    ".config/Code/User/mcp.json": "servers",
    ".gemini/settings.json": "mcpServers",
}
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


@pytest.fixture
def home(store, tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "hôme dir"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setattr(places, "SYSTEM", "linux")
    yield folder
    for path in config.file().parent.glob("config.json*"):
        path.unlink()
    config.read.cache_clear()


def setup(*arguments, fails=False):
    printed = io.StringIO()
    with pytest.raises(Refusal) if fails else nullcontext() as raised:
        call_command("setup", *map(str, arguments), stdout=printed)
    return printed.getvalue() + (str(raised.value) if fails else "")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return (tomllib if path.suffix == ".toml" else jsonc).loads(path.read_text(encoding="utf-8"))


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def verbs(printed):
    return {line.split()[0] for line in printed.split("\n\n")[0].splitlines() if not line.startswith(" ")}


def test_every_app_gets_one_entry_and_a_second_run_changes_nothing(home):
    setup("--clients", "all", "--install-skill", "--remind")
    first = files(home)

    assert verbs(setup("--install-skill")) == {"unchanged"}
    assert files(home) == first
    for name, key in CONFIGS.items():
        entry = read(home / name)[key]["flowstate"]
        assert [entry["command"], *entry["args"]] == [sys.executable, "-I", "-m", "flowstate", "mcp"]
        assert entry["env"] == {"FLOWSTATE_HOME": str(config.file().parent)}
    assert read(home / ".config/Code/User/mcp.json")["servers"]["flowstate"]["type"] == "stdio"


def test_each_app_gets_its_hooks_in_its_own_shape(home):
    def events():
        names = [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json"]
        return [read(home / name)["hooks"] for name in names]

    setup("--clients", "all", "--remind")
    claude, codex, gemini, cursor = events()
    assert list(claude) == list(codex) == ["SessionStart", "Stop"]
    assert list(gemini) == ["SessionStart", "PreCompress", "BeforeAgent", "AfterAgent"]
    assert [hooks["SessionStart"][0]["hooks"][0]["timeout"] for hooks in (claude, codex, gemini)] == [10, 10, 10_000]
    assert "hook --app cursor" in cursor["stop"][0]["command"]
    assert read(home / ".cursor/hooks.json")["version"] == 1

    setup("--no-remind")
    assert [len(hooks) for hooks in events()] == [1, 1, 3, 1]
    setup("--no-hooks")
    setup()
    assert events() == [{}] * 4


def test_auto_connects_only_what_is_installed_and_a_dry_run_writes_nothing(home):
    (home / ".cursor").mkdir()

    assert verbs(setup("--dry-run", "--yes")) == {"would", "unchanged"}
    assert files(home) == {}
    setup("--yes", "--no-hooks")
    assert verbs(setup("--hooks")) == {
        "unchanged",
        "updated",
        "created",
    }  # The skill's folder is not taken for Claude Code.
    assert sorted(name for name in files(home) if name.endswith("json")) == [".cursor/hooks.json", ".cursor/mcp.json"]


def test_variables_that_move_an_apps_folder_are_followed(home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GROK_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(home / name))

    setup("--clients", "claude-code,codex", "grok", "gemini,vscode")

    assert files(home).keys() >= {
        *("CLAUDE_CONFIG_DIR/.claude.json", "CLAUDE_CONFIG_DIR/settings.json", "CODEX_HOME/hooks.json"),
        *("GROK_HOME/config.toml", "GEMINI_CLI_HOME/.gemini/settings.json", "XDG_CONFIG_HOME/Code/User/mcp.json"),
    }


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


def test_remove_takes_out_only_what_setup_added(home):
    theirs = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo flowstate hook"}]}]}}
    settings = write(home / ".claude/settings.json", text := json.dumps(theirs, indent=4))
    setup("--clients", "all", "--yes", "--remind")

    setup("--remove", "--clients", "cursor")
    assert [name for name, key in CONFIGS.items() if not read(home / name)[key]] == [".cursor/mcp.json"]
    assert (home / ".agents/skills/flowstate").exists()
    setup("--remove")

    assert settings.read_text() == text
    left = {name: content for name, content in files(home).items() if "flowstate-backup" not in name}
    assert [name for name, content in left.items() if b"flowstate" in content.lower()] == [".claude/settings.json"]


def test_the_skill_is_valid_and_an_older_copy_is_kept(home, monkeypatch):
    write(home / ".claude/skills/flowstate/SKILL.md", "mine")
    setup("--clients", "none")
    assert not (home / ".agents").exists()

    setup("--clients", "none", "--install-skill")
    monkeypatch.chdir(home)
    call_command("skill", "zip", stdout=io.StringIO())

    text = zipfile.ZipFile(home / "flowstate-skill.zip").read("flowstate/SKILL.md").decode()
    assert [(home / root / "skills/flowstate/SKILL.md").read_text() for root in (".agents", ".claude")] == [text] * 2
    assert list(files(home / ".claude/flowstate-skill-backups").values()) == [b"mine"]
    assert re.match(r"---\nname: flowstate\ndescription: [^:\n]{1,1024}\n", text)
    assert len(text.splitlines()) < 500


def test_the_shortcut_lies_on_the_desktop_whatever_that_is_called_and_replaces_no_file_of_the_users(home):
    write(home / ".config/user-dirs.dirs", 'XDG_DESKTOP_DIR="$HOME/Bureau"\n')
    path = write(home / "Bureau/FlowState review.desktop", "mine")
    assert "skipped" in verbs(setup())
    setup("--remove")
    assert path.read_text() == "mine"

    path.unlink()
    setup()

    command = shlex.split(re.search("^Exec=(.*)", path.read_text(), re.M)[1])
    assert command == [sys.executable, "-I", "-m", "flowstate", "review-page", "--home", str(config.file().parent)]


def test_on_macos_the_files_go_where_its_apps_look(home, monkeypatch):
    monkeypatch.setattr(places, "SYSTEM", places.MACOS)

    setup("--clients", "claude-desktop,vscode")

    assert sorted(files(home)) == [
        "Desktop/FlowState review.command",
        "Library/Application Support/Claude/claude_desktop_config.json",
        "Library/Application Support/Code/User/mcp.json",
    ]
    assert (home / "Desktop/FlowState review.command").read_text().startswith("#!/bin/sh\n")


@posix_only
def test_on_windows_the_packaged_claude_desktop_is_found_and_each_shell_gets_its_quoting(home, monkeypatch):
    monkeypatch.setattr(places, "SYSTEM", places.WINDOWS)
    monkeypatch.setenv("APPDATA", str(home / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "Local"))
    packaged = home / "Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"
    for folder in (packaged, *(home / name for name in ("Roaming/Claude", "OneDrive/Desktop", ".claude", ".cursor"))):
        folder.mkdir(parents=True)
    python = write(home / "O'Neil 100%/python", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"')
    python.chmod(0o700)

    setup("--python", python)

    for folder in (packaged, home / "Roaming/Claude"):
        assert read(folder / "claude_desktop_config.json")["mcpServers"]["flowstate"]["command"] == str(python)
    in_powershell = read(home / ".cursor/hooks.json")["hooks"]["sessionStart"][0]["command"]
    in_bash = read(home / ".claude/settings.json")["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    assert in_powershell.startswith(f"& '{home}/O''Neil 100%/python' -I -m flowstate hook")
    assert shlex.split(in_bash)[0] == str(python)
    assert (
        f'\r\n"{home}/O\'Neil 100%%/python" '.encode() in (home / "OneDrive/Desktop/FlowState review.cmd").read_bytes()
    )


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--clients", "cursor,claud"], "no client 'claud'"),
        (["--clients", "all", "--python", "/no/python"], "Cannot run /no/python"),
        (["--clients", "all", "--python", "true"], "does not have FlowState"),
        (["--config", "/no/such/mcp.json"], "/no/such/mcp.json"),
        (["--remind", "--no-hooks"], "needs the hooks"),
    ],
)
def test_a_wrong_flag_changes_nothing(home, arguments, complaint):
    assert complaint in setup(*arguments, fails=True)
    assert files(home) == {}


def test_at_a_terminal_it_shows_its_plan_and_does_nothing_without_a_yes(store, tmp_path):
    command = ["/usr/bin/env", f"HOME={tmp_path}", *owner.FLOWSTATE]

    declined = owner.run("setup", "--clients", "cursor", typing=["y", "n", "n"], command=command)
    assert (declined.status, files(tmp_path)) == (1, {})
    assert re.search(r"would create +Cursor +~/.cursor/mcp.json(?s:.*)would create +Skill", declined.screen)

    assert owner.run("setup", "--clients", "cursor", typing=["n", "n", "y"], command=command).status == 0
    assert {Path(name).name for name in files(tmp_path)} == {"mcp.json", "hooks.json", "FlowState review.desktop"}


def test_an_app_works_from_what_setup_wrote_for_a_profile_and_the_repository_stays_clean(computer, already_migrated):
    repo, database = repository(computer.home / "atlas"), computer.home / "my dätä" / "work.db"
    write(computer.folder / "profiles/work/config.json", '{"port": 0, "review_port": 0}')
    write(database, computer.database.read_bytes())
    computer.run("setup", "--clients", "cursor", cwd=repo)
    done = computer.run("-p", "work", "setup", "--clients", "cursor", "--db", database, "--verify", cwd=repo)
    assert "Its server answers, and its hook runs" in done.stdout

    servers = read(computer.home / ".cursor/mcp.json")["mcpServers"]
    entry, hooks = servers["flowstate-work"], read(computer.home / ".cursor/hooks.json")["hooks"]["sessionStart"]
    transport = apps.over_stdio([entry["command"], *entry["args"]], {"HOME": str(computer.home), **entry["env"]}, repo)
    cursor = computer.connect(transport, "cursor", apps.HANDSHAKE)
    cursor.create_project("Atlas", folder=str(repo))
    cursor.log("decision", "Use Postgres")

    event = json.dumps({"hook_event_name": "sessionStart", "workspace_roots": [str(repo)]})
    said = [computer.run("-c", hook["command"], command=["sh"], stdin=event).stdout for hook in hooks]
    assert (list(servers), said[0], "Use Postgres" in said[1]) == (["flowstate", "flowstate-work"], "", True)
    assert 'project=\\"Atlas\\" on the MCP server flowstate-work' in said[1]
    assert "Use Postgres" in computer.run("brief", "-p", "work", cwd=repo).stdout
    assert git(repo, "status", "--porcelain", "--ignored") == ""
