"""Importing an export into a memory that has some of it, or has gone on by itself."""

import json

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.models import Change, Project, Record, Rule, Variable
from review.imports import copying, merge_writer
from review.models import Item
from tests.importing.carrying import import_and_say_yes, rows_by_uuid
from tests.support import owner
from tests.support.imports import command
from tests.support.tables import empty_database, journaled, replayed
from tests.support.transfer import exported
from tests.sync import inside

pytestmark = [pytest.mark.long, pytest.mark.both_engines]


class Computers:
    """Takes the test's one database from computer to computer, each of which is kept as its export."""

    def __init__(self, folder):
        self.folder, self.here = folder, "desk"

    def file(self, name):
        return self.folder / f"{name}.jsonl"

    def go_to(self, name):
        self.file(self.here).write_text(exported(), encoding="utf-8")
        empty_database()
        if self.file(name).exists():
            assert import_and_say_yes(self.file(name)).startswith("Read as")
        self.here = name

    def take(self, name, *flags):
        return import_and_say_yes(self.file(name), *flags)

    def edit_file(self, name, edit):
        lines = [json.loads(line) for line in self.file(name).read_text(encoding="utf-8").splitlines()]
        for line in lines:
            edit(line)
        self.file(name).write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")


@pytest.fixture
def computers(claude, tmp_path):
    """The test begins at the laptop, which has a copy of the desk's memory."""
    owner.set_approvals(False)
    claude.log("decision", "Use PostgreSQL for orders")
    claude.log("todo", "Write the importer")
    claude.log("problem", "The build hangs")
    claude.log("learning", "The key is under the quokka")
    both = Computers(tmp_path)
    both.go_to("laptop")
    both.take("desk")
    return both


def questions():
    return list(Item.objects.pending().filter(kind="merge"))


def test_edits_of_different_fields_both_hold(computers, claude):
    claude.memory("update", "todo 1", summary="Write the reader")
    computers.go_to("desk")
    claude.memory("update", "todo 1", details="By Friday")

    computers.take("laptop")

    assert Record.objects.values_list("summary", "details").get(kind="todo") == ("Write the reader", "By Friday")
    assert questions() == []


def test_a_solved_problem_is_solved_and_a_replaced_decision_replaced_though_its_number_was_taken(computers, claude):
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Close the pipe")
    claude.log("decision", "Use SQLite for orders", replaces=1)
    computers.go_to("desk")
    claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="Wait")
    claude.log("decision", "Send mail through a queue")

    computers.take("laptop")

    successor = Record.objects.get(kind="decision", number=1).replaced_by
    assert (successor.summary, successor.number, successor.former_number) == ("Use SQLite for orders", 3, 2)
    assert Record.objects.get(kind="problem").status == "solved"
    assert replayed() == journaled()


def test_two_edits_of_one_field_are_one_question_that_is_answered_once_for_both(computers, claude):
    claude.memory("update", "todo 1", summary="Write the reader")
    computers.go_to("desk")
    claude.memory("update", "todo 1", summary="Write the parser")

    assert "`flowstate review` shows 1 question" in computers.take("laptop")
    (item,) = questions()
    owner.approve(item.pk)
    at_the_desk = rows_by_uuid()
    computers.go_to("laptop")
    computers.take("desk")

    assert Record.objects.get(kind="todo").summary == "Write the reader"
    assert (rows_by_uuid(), questions()) == (at_the_desk, [])


def test_a_delete_arrives_and_so_does_its_undo(computers, claude):
    claude.memory("delete", "todo 1")
    computers.go_to("desk")
    computers.take("laptop")
    assert claude.find("importer") == []

    assert not claude.undo("todo 1").is_error
    computers.go_to("laptop")
    computers.take("desk")

    assert claude.find("importer") == ["Write the importer"]


def test_a_delete_here_stays_and_what_was_added_there_is_offered(computers, claude):
    claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description="Wait")
    computers.go_to("desk")
    claude.memory("delete", "problem 1")

    computers.take("laptop")

    assert claude.find("hangs") == []
    assert [item.payload["how"] for item in questions()] == ["deleted"]


def test_an_erasure_arrives(computers, claude):
    claude.memory("delete", "learning 1")
    inside.erase("learning", 1)
    computers.go_to("desk")

    computers.take("laptop")

    assert "quokka" not in exported()


@pytest.mark.parametrize("what", ["learning", "project"])
def test_what_is_erased_here_does_not_come_back(computers, claude, what):
    claude.memory("update", "learning 1", details="A quokka again")
    computers.go_to("desk")
    claude.memory("delete", "learning 1") if what == "learning" else owner.delete_project("Atlas")
    inside.erase(what, 1)

    said = computers.take("laptop")

    assert "quokka" not in exported()
    assert "is left out" not in said


def test_a_second_import_changes_nothing(computers, claude):
    claude.memory("update", "todo 1", summary="Write the reader")
    computers.go_to("desk")
    claude.memory("update", "todo 1", summary="Write the parser")
    computers.take("laptop")
    before = exported()

    assert "Nothing in it is new" in computers.take("laptop")
    assert exported() == before


def test_an_app_brings_no_edit_in(computers, claude):
    owner.edit("todo 1", summary="Write the reader")
    computers.go_to("desk")

    with pytest.raises(Refusal, match="Run it yourself"):
        command("import", computers.file("laptop"))

    assert claude.find("reader") == []


def test_the_owner_reads_what_it_would_change_before_the_question(computers, claude):
    claude.memory("update", "todo 1", summary="Write the reader")
    claude.memory("delete", "problem 1")
    claude.memory("delete", "learning 1")
    inside.erase("learning", 1)
    owner.add_rule("Never push to main", commands=["git push"])
    owner.set_mode("everything")
    computers.go_to("desk")
    before = journaled()

    asked = owner.run("import", computers.file("laptop"), typing=["n"]).screen.partition("into your memory?")[0]

    assert "It edits todo #1: Write the importer" in asked
    assert "It deletes problem #1: The build hangs" in asked
    assert "It erases for good learning #1" in asked
    assert "Hard rule for Atlas: Never push to main (it blocks git push)" in asked
    assert "mode everything" in asked
    assert journaled() == before


def test_a_project_that_was_joined_by_its_name_is_still_known_after_a_rename(claude, tmp_path):
    computers = Computers(tmp_path)
    claude.log("todo", "Write the importer", component="Core")
    computers.go_to("teammate")
    claude.create_project("atlas")
    claude.log("todo", "Draw the icons", component="core")
    computers.take("desk")
    claude.ok("manage_projects", action="update", project="atlas", name="Maps")
    theirs = rows_by_uuid()
    computers.go_to("desk")

    computers.take("teammate")

    assert [(project.name, project.components.count()) for project in Project.objects.all()] == [("Maps", 1)]
    assert rows_by_uuid() == theirs


def test_a_name_that_the_other_has_given_up_costs_nothing_here(computers, connect, monkeypatch):
    claude = connect("claude-code", tools="full")
    monkeypatch.setattr(merge_writer, "ENTRIES_AT_ONCE", 1)
    monkeypatch.setattr(merge_writer, "MOST_ENTRIES_AT_ONCE", 1)
    claude.ok("manage_variables", action="create", project="Atlas", name="PORT", value="80")
    claude.memory("delete", "variable 1")
    computers.go_to("desk")
    claude.ok("manage_variables", action="create", project="Atlas", name="PORT", value="8080")

    computers.take("laptop")

    assert [variable.value for variable in Variable.objects.all()] == ["8080"]


def test_a_merge_that_was_cut_off_is_finished_by_repeating_it(computers, claude, monkeypatch):
    claude.memory("update", f"todo {claude.log('todo', 'Draw the icons')}", details="In blue")
    claude.memory("update", "todo 1", summary="Write the reader")
    at_the_laptop = rows_by_uuid()
    computers.go_to("desk")

    def interrupt(seconds):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(merge_writer, "ENTRIES_AT_ONCE", 1)
        patch.setattr(merge_writer, "time", type("Clock", (), {"sleep": staticmethod(interrupt)}))
        with pytest.raises(KeyboardInterrupt):
            computers.take("laptop")
    assert rows_by_uuid() != at_the_laptop
    computers.take("laptop")

    assert rows_by_uuid() == at_the_laptop


def test_a_copy_that_was_cut_off_before_its_history_is_finished_by_repeating_it(computers, monkeypatch):
    def interrupt(writer):
        raise KeyboardInterrupt

    empty_database()
    with monkeypatch.context() as patch:
        patch.setattr(copying.Writer, "_write_history", interrupt)
        with pytest.raises(KeyboardInterrupt):
            computers.take("desk")

    computers.take("desk")

    assert replayed() == journaled()
    assert Change.objects.count() == computers.file("desk").read_text(encoding="utf-8").count('"type":"change"')


def test_an_export_of_3_0_0_brings_its_edits_too(computers, claude):
    claude.memory("update", "todo 1", summary="Write the reader")
    claude.memory("delete", "problem 1")
    computers.go_to("desk")
    claude.memory("update", "todo 1", details="By Friday")
    gained = {"change": ["clock"], "row_change": ["uuid", "follows"]}
    computers.edit_file("laptop", lambda line: [line.pop(name, None) for name in gained.get(line.get("type"), [])])

    computers.take("laptop")

    assert Record.objects.values_list("summary", "details").get(kind="todo") == ("Write the reader", "By Friday")
    assert claude.find("hangs") == []


def test_a_row_that_was_reworded_in_the_file_comes_as_it_reads_there_and_only_once(computers, claude):
    computers.go_to("desk")
    computers.edit_file("laptop", lambda line: line.get("kind") == "todo" and line.update(summary="Write the reader"))

    computers.take("laptop")
    changes = Change.objects.count()
    computers.take("laptop")

    assert claude.find("reader") == ["Write the reader"]
    assert Change.objects.count() == changes


@pytest.mark.parametrize(
    ("type_name", "damage", "remark"),
    [
        ("todo", {"status": "soon"}, "as it was after, its status is not valid"),
        ("todo", {"summary": ""}, "as it was after, it has no summary"),
        ("todo", {"author_id": 999}, "its author is not there"),
        ("rule", {"blocked_commands": [7]}, "as it was after, its guard is not text"),
    ],
)
def test_a_damaged_entry_is_named_and_breaks_no_row(computers, claude, type_name, damage, remark):
    claude.log("todo", "Draw the icons")
    owner.add_rule("Never push to main")
    claude.log("learning", "Tiles are square")
    computers.go_to("desk")
    computers.edit_file(
        "laptop", lambda line: "model" in line and line["record_type"] == type_name and line["after"].update(damage)
    )

    assert remark in computers.take("laptop")

    assert "Tiles are square" in claude.brief()
    for row in (*Record.objects.all(), *Rule.objects.all()):
        row.clean_fields()


def test_an_entry_cannot_write_over_another_row(computers, claude):
    claude.log("todo", "Draw the icons")
    computers.go_to("desk")
    decision = Record.objects.values().get(kind="decision")
    forged = {"id": decision["id"], "uuid": str(decision["uuid"]), "kind": "decision", "number": 1}
    computers.edit_file("laptop", lambda line: "Draw" in str(line.get("after")) and line["after"].update(forged))

    computers.take("laptop")

    assert Record.objects.values().get(kind="decision") == decision
