"""The commands that pages print can be pasted and run."""

import html
import re
import sys
from pathlib import Path

import pytest
from django.template import Context, Template

from flowstate_site.lib import home
from flowstate_site.lib.system import own_command, places
from memory.db import backup_files, dumps
from tests.pages.conftest import Browser
from tests.support import environment


def commands_in(page):
    return [html.unescape(line) for line in re.findall(r'<code class="command" dir="ltr">(.*?)</code>', page)]


def advice(text, **context):
    return Template("{% advice text %}").render(Context({"text": text, **context}))


def test_no_template_prints_a_bare_command():
    templates = [path for path in (environment.ROOT / "templates").rglob("*.html") if "cards" not in path.parts]

    bare = [path.name for path in templates if re.search(r"flowstate [a-z-]|manage\.py", path.read_text("utf-8"))]

    assert len(templates) > 50
    assert bare == []


@pytest.mark.parametrize("path", ["/", "/apps/", "/phone/", "/backups/"])
def test_no_page_is_left_with_a_command_in_backticks(me, path):
    page = me.read(path)

    assert commands_in(page)
    assert "`flowstate " not in page


def test_the_options_are_described_without_backticks(me):
    assert "`" not in me.read("/settings/")


@pytest.mark.long
def test_a_printed_command_runs_in_a_fresh_shell_on_the_same_profile(computer):
    folder = computer.home / "it's $mine"
    code = "from flowstate_site.lib.system import own_command; print(own_command.line(['config', 'db']))"
    line = computer.run("--home", str(folder), "-p", "work", "shell", "--no-imports", "-c", code).stdout

    said = computer.run("-c", line, command=["/bin/sh"], PATH="/usr/bin:/bin", FLOWSTATE_HOME="").stdout

    assert said.strip() == str(folder / "profiles" / "work" / "memory.sqlite3")


def test_a_refusal_beside_a_field_has_its_command_made_runnable(me):
    page = me.send("/backups/choose/", place="/no/such/file")

    assert own_command.line(["backup", "--list"]) in commands_in(page)


def test_a_refusal_in_a_message_has_its_command_made_runnable(me, tmp_path):
    (tmp_path / "dump.tar").write_bytes(f"{dumps.MANIFEST}\0".encode())

    page = me.read("/backups/restore/", backup=str(tmp_path / "dump.tar"))

    assert own_command.line(["move-database", "FILE"]) in commands_in(page)


def test_a_message_leaves_the_owners_own_words_alone(me, claude):
    words = "Run `flowstate setup` on the laptop"
    me.send("/projects/1/records/new/", kind="todo", summary=words, priority="normal", status="open")

    assert f"“{words}”" in me.send("/steps/undo/")


def test_what_a_refusal_quotes_is_left_alone():
    text = advice("“a” `flowstate stop` ” is in the way. Run `flowstate doctor`.", is_signed_in=True)

    assert commands_in(text) == [own_command.line(["doctor"])]


def test_the_profile_is_named_once(monkeypatch, tmp_path):
    monkeypatch.setenv(home.VARIABLE, str(tmp_path / "profiles" / "work"))

    (line,) = commands_in(advice(home.in_this_profile("Run `flowstate doctor`."), is_signed_in=True))

    assert line.count("-p work") == 1


def test_on_windows_it_is_quoted_for_powershell(monkeypatch):
    monkeypatch.setattr(places, "SYSTEM", places.WINDOWS)

    assert own_command.line(["import", "C:\\My notes\\it's.md"]).endswith(" import 'C:/My notes/it''s.md'")


def test_the_signed_out_page_does_not_say_where_a_memory_outside_the_home_folder_is(store, monkeypatch):
    monkeypatch.setenv(home.VARIABLE, "/srv/private-place")

    (line,) = commands_in(Browser().get("/").text)

    assert line.endswith(" --home DATA_FOLDER review-page")


def test_the_signed_out_page_does_not_give_the_users_name(store, monkeypatch):
    monkeypatch.setenv("HOME", str(Path(sys.prefix).parent))

    (line,) = commands_in(Browser().get("/").text)

    assert line.startswith(f"~/{Path(sys.prefix).name}/")


def test_a_stranger_from_afar_is_told_no_path(store):
    assert commands_in(Browser().get("/", headers={"X-Forwarded-For": "203.0.113.9"}).text) == ["flowstate review-page"]


def test_the_fault_page_has_a_command_for_this_install(me, monkeypatch):
    monkeypatch.setattr(backup_files, "list_copies", lambda: 1 / 0)
    me.raise_request_exception = False

    page = me.get("/backups/").text

    assert commands_in(page) == [own_command.line(["status"], is_discreet=True)]
