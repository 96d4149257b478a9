"""`flowstate export --project`."""

import base64
import difflib
import json

import pytest

from flowstate_site.lib.refusal import Refusal
from memory import journal
from memory.db import attached_files
from memory.models import Alert, Attachment, Project, Record
from memory.work import moves
from tests.importing.carrying import import_and_say_yes, rows_by_uuid
from tests.support import owner
from tests.support.imports import command
from tests.support.tables import empty_database, journaled, replayed
from tests.sync import inside
from tests.tools.test_folders import tie

pytestmark = pytest.mark.long


@pytest.fixture
def export(tmp_path):
    def run(project="Atlas"):
        command("export", tmp_path / "atlas.jsonl", "--project", project)
        return (tmp_path / "atlas.jsonl").read_text(encoding="utf-8")

    return run


def move(summary, target):
    record = Record.objects.get(summary=summary)
    with journal.change(owner.OWNER, project=record.project) as change:
        moves.move(change, record, Project.objects.get(name=target))


@pytest.fixture
def entangled(claude, connect, tmp_path):
    """Atlas, tied in every way to another project and to this computer. All that is not its own says "zebra"."""
    other, full = connect("zebra-app", tools="full"), connect("claude-code", tools="full")
    other.create_project("Zebra")
    other.log("change", "Zebra one", "Zebra", component="Zebra core")
    claude.log("change", "Split the renderer", component="Core")
    shared = {"component": "Core", "target_project": "Zebra", "target_component": "Zebra core", "note": "zebra link"}
    assert not claude.links("add", link_type="uses", **shared).is_error
    other.log("decision", "Zebra changes its core", "Zebra", component="Zebra core")
    assert Alert.objects.exclude(todo=None).exists()
    blocker = other.log("todo", "Zebra blocker", "Zebra")
    assert not claude.todos("claim", claude.log("todo", "Draw the icons")).is_error
    assert not claude.todos("block", claude.log("todo", "Port the legend"), blocked_by=[blocker]).is_error
    owner.approve(claude.suggest("learning", "Zebra was filed wrongly"))
    move("Zebra was filed wrongly", "Zebra")
    claude.log("learning", "Tiles are square", "Zebra", component="Zebra core")
    move("Tiles are square", "Atlas")
    owner.log("learning", "Zebra everywhere", "Everywhere")
    claude.suggest("decision", "Serve AVIF")

    (folder := tmp_path / "zebra folder").mkdir()
    tie(claude, folder)
    (folder / "plan.txt").write_text("The plan")
    (folder / "other.txt").write_text("Zebra file")
    full.ok("manage_files", action="attach", project="Atlas", file_path=str(folder / "plan.txt"))
    full.ok("manage_files", action="attach", project="Atlas", file_path=str(folder / "other.txt"), copy_to_bundle=False)
    other.ok("manage_files", action="attach", project="Zebra", file_path=str(folder / "other.txt"))
    (tmp_path / "notes.txt").write_text("- A zebra waits")
    command("import", tmp_path / "notes.txt", "--project", "Atlas")


@pytest.mark.both_engines
def test_it_has_nothing_of_another_project_or_of_this_computer(entangled, export):
    text = export()

    lines = [json.loads(line) for line in text.splitlines()[1:-1]]
    others = [*Project.objects.exclude(name="Atlas"), *Record.objects.exclude(project__name="Atlas")]
    assert [line for line in text.splitlines() if "zebra" in line.lower()] == []
    assert [row for row in others if str(row.uuid) in text] == []
    assert [base64.b64decode(line["part"]) for line in lines if line["type"] == "file"] == [b"The plan"]
    assert {line["type"] for line in lines} == {
        *("author", "project", "component", "record", "attachment", "review_item", "change", "row_change", "file")
    }


@pytest.mark.parametrize("is_empty", [True, False])
def test_a_teammate_gets_its_records_queue_history_and_files(entangled, export, claude, tmp_path, is_empty):
    export()
    empty_database()
    if not is_empty:
        claude.create_project("Borealis")

    said = import_and_say_yes(tmp_path / "atlas.jsonl")

    assert "left out" not in said
    summaries = {"Split the renderer", "Draw the icons", "Port the legend", "Tiles are square"}
    assert {record.summary for record in Record.objects.all()} == summaries
    assert attached_files.find(Attachment.objects.get().sha256).read_text() == "The plan"
    assert replayed() == journaled()
    owner.approve(*owner.waiting())
    assert claude.find("AVIF") == ["Serve AVIF"]


def test_importing_it_where_it_came_from_changes_nothing(entangled, export, tmp_path):
    export()

    assert "Nothing in it is new" in command("import", tmp_path / "atlas.jsonl").out


def test_a_teammate_is_told_that_an_import_in_it_is_undone_where_it_was_made(bring, export, tmp_path):
    bring({"notes.txt": "- Tiles are square"})
    export()
    empty_database()
    command("import", tmp_path / "atlas.jsonl")

    assert "made in another memory" in owner.run("import", "--undo", 1).screen


def test_it_says_that_deleted_text_is_in_it_until_that_is_erased(claude, export, tmp_path):
    owner.set_approvals(False)
    claude.memory("delete", f"learning {claude.log('learning', 'The key is under the quokka')}")

    said = command("export", tmp_path, "--project", "Atlas").out

    assert "1 deleted record" in said
    assert "quokka" in (tmp_path / "flowstate-atlas.jsonl").read_text(encoding="utf-8")
    inside.erase("learning", 1)
    assert "quokka" not in export()


def test_as_it_grows_only_lines_are_added_whatever_happens_elsewhere(claude, export):
    claude.log("todo", "Draw the icons")
    claude.create_project("Borealis")
    first = export().splitlines()
    claude.log("todo", "Elsewhere", "Borealis")
    assert export().splitlines() == first

    claude.log("todo", "Port the legend")

    changed = [line for line in difflib.ndiff(first[:-1], export().splitlines()[:-1]) if line[0] != " "]
    assert [line[0] for line in changed] == ["+"] * 3


def test_it_reads_the_same_with_windows_line_endings(claude, export, tmp_path):
    claude.log("todo", "Draw the icons", details="In blue\nand in red\u2028too")
    (tmp_path / "crlf.jsonl").write_bytes(export().replace("\n", "\r\n").encode())
    before = rows_by_uuid()
    empty_database()

    command("import", tmp_path / "crlf.jsonl")

    assert rows_by_uuid() == before


def test_the_whole_memory_never_replaces_a_projects_file_nor_the_other_way_round(claude, export, tmp_path):
    export()
    command("export", tmp_path / "all.jsonl")

    with pytest.raises(Refusal, match="no export of this kind"):
        command("export", tmp_path / "atlas.jsonl")
    with pytest.raises(Refusal, match="no export of this kind"):
        command("export", tmp_path / "all.jsonl", "--project", "Atlas")
