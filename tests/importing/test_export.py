"""`flowstate export`, and its way back."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from django.apps import apps

from flowstate_site.lib.refusal import Refusal
from memory.export import archive
from memory.models import Link, Record
from memory.work.links import key as link_key
from review import demo
from tests.support import older, owner
from tests.support.environment import ROOT
from tests.support.imports import command
from tests.support.tables import empty_database, journaled, replayed
from tests.support.transfer import check_round_trip, exported

VERSION_ONE = Path(__file__).with_name("export-version-1.jsonl")
NOT_MEMORY = {
    *("activity", "signinlink", "dialog", "tap", "recentwrite", "format"),
    *("credential", "credentialname", "accesssetting", "passphrasemiss"),  # Who may come in stays with the computer.
    *("phone", "pairingcode", "device", "invite"),  # Likewise.
    *("sharedvalue", "ratecount"),  # What several servers agree on for the moment.
    *("logposition", "unsettled", "bulkjob"),  # How far sync, merging and large deletes have come here.
    *("vector", "formerfile", "namedfile", "word"),  # Found again from the rest.
    *("delivery", "showing", "stoppedcall"),  # Like the activity log, they tell of use.
}


def test_every_table_is_exported_or_known_not_to_be_memory_and_every_field_is_documented():
    ours = [
        model._meta for model in apps.get_models() if model._meta.app_label in ("identity", "memory", "review", "relay")
    ]
    manual = (ROOT / "docs" / "export-types.md").read_text(encoding="utf-8")

    assert {meta.label_lower for meta in ours if meta.model_name not in NOT_MEMORY} == set(archive.TYPES.values())
    for name in archive.TYPES:
        section = re.search(rf"^## {name}\n[^#]*", manual, re.M)[0]
        own = archive.columns(name).keys() - {"id", "uuid", "created_at", "updated_at"}
        assert own - set(re.findall(r"`(\w+)`", section)) == set(), name


@pytest.mark.long
def test_an_older_database_imports_and_attachments_come_back_the_same(store, connect, tmp_path, settings):
    settings.DATA_FOLDER = tmp_path / "home"
    command("import", older.write(tmp_path / "older"))
    (tmp_path / "notes.txt").write_text("- One waits")
    command("import", tmp_path / "notes.txt", "--project", "Tides")

    check_round_trip(tmp_path)

    app = connect("cursor", tools="full")
    assert app.ok("manage_files", action="search", query="pixels")["count"] == 1
    assert app.find("demand") == ["Slow start"]
    assert app.log("decision", "Next", "Harbour Maps") == 21
    owner.approve(owner.waiting(kind="import")[0])
    assert app.find("waits") == ["One waits"]


@pytest.mark.both_engines
def test_a_file_in_version_one_of_the_format_is_still_read_whole(store, tmp_path, settings):
    settings.DATA_FOLDER = tmp_path
    said = command("import", VERSION_ONE)

    was, now = (
        [json.loads(line) for line in text.splitlines()] for text in (VERSION_ONE.read_text("utf-8"), exported())
    )
    assert said.err == ""
    assert {line.get("type") for line in was} >= archive.TYPES.keys() - {
        "mute"
    }  # The file is from before there were any.
    assert all(old.items() <= new.items() for old, new in zip(was, now, strict=True))


@pytest.mark.both_engines
@pytest.mark.long
def test_it_can_join_another_memory_with_its_links_and_history_and_only_once(store, connect, tmp_path, settings):
    def links():
        return {(link.source.title, link.link_type, link.target and link.target.title) for link in Link.objects.all()}

    command("import", VERSION_ONE)
    alone, count = links(), Record.objects.count()
    empty_database()
    demo.fill()
    before, own = journaled(), links()

    owner.run("import", VERSION_ONE, typing=["y"])

    assert before.items() <= journaled().items()
    assert (links(), Record.objects.count()) == (own | alone, count + sum(key[0] == "memory.record" for key in before))
    assert all(
        link.key == link_key(link.source, link.link_type, link.target or link.url) for link in Link.objects.all()
    )
    assert replayed() == journaled()
    assert "Nothing in it is new" in command("import", VERSION_ONE).out


def test_a_damaged_line_is_named_and_the_rest_comes_and_a_cut_file_says_so(claude, tmp_path):
    for text in ("First", "Second", "Third"):
        claude.log("todo", text)
    lines = exported().splitlines()
    first, second = (
        next(at for at, line in enumerate(lines) if f'"summary":"{text}"' in line) for text in ("First", "Second")
    )
    lines[first] = lines[first][:40]
    lines[second] = lines[second].replace('"pending"', '"soon"')
    (tmp_path / "cut.jsonl").write_bytes("\r\n".join(lines[:-1]).encode("utf-16"))

    ran = owner.piped("import", tmp_path / "cut.jsonl", "--home", tmp_path / "second", FLOWSTATE_DATABASE_URL="")

    assert f"line {first + 1}: it is not valid JSON" in ran.screen
    assert f"line {second + 1}: todo #2 is left out: its status is not valid" in ran.screen
    assert "short of its last line" in ran.screen
    assert "Brought over 1 todo, 1 project" in ran.screen


def test_a_number_where_true_or_false_belongs_is_named(claude, tmp_path):
    owner.set_approvals(False)
    (tmp_path / "odd.jsonl").write_text(exported().replace('"approvals":false', '"approvals":2.5'), encoding="utf-8")

    ran = owner.piped("import", tmp_path / "odd.jsonl", "--home", tmp_path / "second", FLOWSTATE_DATABASE_URL="")

    assert "its approvals is not valid" in ran.screen


def test_a_newer_version_is_refused_by_name(store, tmp_path):
    (tmp_path / "new.jsonl").write_text('{"format":"flowstate-export","version":2}\n')

    with pytest.raises(Refusal, match="Update FlowState"):
        command("import", tmp_path / "new.jsonl")


def test_a_link_where_it_is_written_leads_nothing_out_of_the_folder(claude, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "flowstate-export.jsonl").symlink_to(tmp_path / "elsewhere.jsonl")

    command("export", folder)

    assert list(tmp_path.iterdir()) == [folder]
    assert "Atlas" in (folder / "flowstate-export.jsonl").read_text(encoding="utf-8")


@pytest.mark.long
def test_an_edit_and_a_clean_up_that_waited_can_be_approved_after_their_ids_have_shifted(claude, tmp_path):
    for summary in ("Port the legend to the new renderer", "Port the legend to the new renderer!"):
        claude.log("todo", summary)
    claude.log("learning", "Tiles are square")
    command("cleanup", "--project", "Atlas", "--queue")
    owner.run("review", "mode", "everything", typing=["y"])
    claude.memory("update", "learning 1", summary="Tiles are round")
    command("export", tmp_path / "all.jsonl")
    empty_database()
    claude.create_project("Borealis")
    owner.run("import", tmp_path / "all.jsonl", typing=["y"])

    done = owner.run("approve", 1, 2, typing=["y", "y"])

    assert done.status == 0, done.screen
    assert claude.find("round") == ["Tiles are round"]


@pytest.mark.parametrize("arguments", [["export"], ["export-md", "--project", "Trailhead"]], ids=["whole", "markdown"])
def test_an_export_ends_quietly_when_its_reader_has_gone(arguments, computer):
    computer.run("shell", "--no-imports", "-c", "from review import demo; demo.fill()")
    for letter in "abc":  # More than a buffer holds, so that the pipe breaks in the middle of a query.
        computer.run("log", "learning", f"Note {letter}", "--details", f"{letter}word " * 900, "--project", "Trailhead")
    export = computer.start(*arguments, stderr=subprocess.PIPE)

    export.stdout.close()

    assert export.stderr.read() == b""
