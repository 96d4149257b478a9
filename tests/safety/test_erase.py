"""What is erased is gone from every byte, and nothing else is."""

import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.apps import apps
from django.conf import settings

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log
from identity.models import Activity
from memory import journal
from memory.db import database
from memory.models import Change, Project, Record, RowChange, Rule, Vector
from memory.work import moves, rules
from review import intake, summaries
from review.erasing import erase as act
from review.erasing import in_chats, scope
from review.imports import undoing
from review.management.commands.erase import parse_reference
from review.models import Item
from tests.support import git, older, owner
from tests.support.imports import approve_imports, command
from tests.support.on_disk import files_holding
from tests.support.owner import OWNER
from tests.support.tables import broken_keys, journaled, replayed, sql

MARK = "zqxjvmark"


def erase(*names):
    """Just behind the owner's y."""

    def find():
        return scope.for_records(map(parse_reference, names), OWNER)

    call_log.flush().result()
    act.erase(find(), find, actor=OWNER, chats=in_chats.find([], find()))
    assert replayed() == journaled()
    assert not broken_keys()


def holding(folder, mark=MARK):
    tables = [settings.POSTGRES.folder / "data/base"] if settings.POSTGRES else []
    if tables:
        settings.POSTGRES.sql("CHECKPOINT")
    return files_holding(mark, folder, *tables)


def remove_rule(number):
    rules.remove(Rule.objects.get(pk=number), actor=OWNER)


@pytest.mark.both_engines
@pytest.mark.long
def test_a_marker_in_every_place_that_text_can_go_is_in_no_byte_afterwards(full, claude, cursor, folder, tmp_path):
    text = f'{MARK} "quoted" \\ é\U0001f600'
    kept = claude.log("decision", "Serve tiles from a cache", component="Tiler")
    # Suggested, edited on approval, disputed, linked, and edited again.
    asked = claude.suggest(
        "decision", f"Serve {text}", details=text * 300, evidence=[f"a.py:1 -- {text}"], files=[f"{MARK}.py"]
    )
    owner.approve(asked, edits={"summary": f"Serve {text} from disk"})
    assert claude.memory("update", "decision 2", details=f"Now {text}")["receipt"]
    sides = {"item_id": kept, "target_id": 2, "target_evidence": [f"output: {text}"]}
    claude.ok("manage_links", action="flag_conflict", project="Atlas", topic=text, **sides)
    link = {"item_type": "decision", "item_id": 2, "url": f"https://example.com/{MARK}", "note": text}
    assert claude.links("add", **link)["receipt"]
    Vector.objects.create(record=Record.objects.get(number=2), project_id=1, shelf=0, model="m", data=MARK.encode())
    # A problem with its tree, and a todo that was claimed.
    problem = claude.log("problem", f"Crash {text}")
    claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=problem, description=text)
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=problem, summary=text, key_insight=text)
    todo = claude.log("todo", f"Fix {text}")
    claude.todos("claim", todo)
    claude.todos("release", todo)
    cursor.ok("manage_handoffs", action="leave", project="Atlas", where_i_was=text, next_step=text)
    # A rule that an app asked for, an import, a rejected suggestion, and what the specialist tools keep.
    for action, more in [
        ("add", {"rule": f"Never {MARK}"}),
        ("remove", {"rule_id": 1, "user_request": f"Lift {MARK}"}),
    ]:
        claude.ok("manage_rules", action=action, project="Atlas", **more)
        owner.approve(*owner.waiting(kind="rule"))
    (tmp_path / "m.txt").write_text(f"- Likes {MARK}\n- Likes tabs\n")
    command("import", tmp_path / "m.txt", "--project", "Atlas")
    approve_imports()
    owner.reject(turned_down := claude.suggest("todo", f"Try {text}"))
    (tmp_path / f"{MARK}.log").write_text(text)
    full.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / f"{MARK}.log"))
    full.ok("manage_variables", action="create", project="Atlas", name="host", value=text)
    full.ok("manage_methods", action="create", project="Atlas", name="Release", description=text, steps=[text])
    going = [
        "decision 2",
        f"problem {problem}",
        f"todo {todo}",
        "handoff 1",
        "learning 1",
        "attachment 1",
        "variable 1",
    ]
    owner.set_approvals(True)
    for reference in [*going, "method 1"]:
        claude.memory("delete", reference)
        owner.approve(*owner.waiting(kind="delete"))
    claude.close()
    call_log.flush().result()
    summaries.queue_due()
    command("backup")
    (backup,) = folder.glob("backups/*-manual*")
    assert len(holding(folder)) > 8

    ran = owner.run("erase", *going, "method:1", "R1", f"item:{turned_down}", typing=["y"])

    assert (ran.status, holding(folder)) == (0, [backup.name]), ran.screen
    assert str(backup) in ran.screen
    assert replayed() == journaled()
    assert (cursor.find("tiles"), cursor.find("likes")) == (["Serve tiles from a cache"], ["Likes tabs"])
    assert "Left out as erased: 1" in command("import", tmp_path / "m.txt", "--project", "Atlas").out
    assert holding(folder) == [backup.name]


@pytest.mark.both_engines
def test_it_shows_as_erased_and_cannot_be_brought_back(claude):
    claude.memory("delete", f"decision {claude.log('decision', f'Use {MARK}')}")

    erase("decision:1")

    assert claude.undo("decision 1").code == "erased"
    assert "erased for good" in claude.memory("get", "decision 1").text
    assert "created decision #1: [erased]" in claude.history("who").text.lower()
    assert "undo" not in claude.brief()
    assert "decision #1 has been erased already" in command("erase", "D1", "--dry-run").out
    assert claude.log("decision", "Use Postgres") == 2


@pytest.mark.both_engines
def test_the_same_words_elsewhere_stay_exactly_as_they_were_and_are_named(claude):
    for kind in ("decision", "learning", "decision"):
        owner.approve(claude.suggest(kind, "2026-03-01", component="Tiler", details=str(Item.objects.count())))
    intake.delete_now(Record.objects.get(kind="decision", number=2), project=Project.objects.get(), actor=owner.OWNER)
    others = RowChange.objects.exclude(record_type="decision", record_id=2).exclude(
        record_type="review_item", record_id=3
    )
    entries, before = list(others.order_by("pk").values()), journaled()

    said = command("erase", "decision:2", "--dry-run").out
    assert journaled() == before
    erase("decision:2")

    assert {*re.search("stay: (.*)", said)[1].split(", ")} == {
        "decision:1",
        "learning:1",
        "review_item:1",
        "review_item:2",
    }
    assert list(others.order_by("pk").values()) == entries
    assert before.keys() - journaled().keys() == {("review.item", 3)}


@pytest.mark.both_engines
def test_what_was_undone_or_went_with_its_parent_can_go_and_the_parent_still_comes_back(claude, folder):
    claude.undo(f"todo {claude.log('todo', f'Try {MARK}')}")
    claude.log("problem", "Crash")
    for description in (MARK, "Restarted it"):
        claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description=description)
    claude.log("learning", f"Avoid {MARK}")
    claude.memory("delete", "problem 1")
    claude.ok("manage_projects", action="delete", project="Atlas")

    erase("todo:1", "attempt:1", "learning:1")

    assert holding(folder) == []
    assert claude.undo("project 1")["receipt"]
    assert claude.undo("problem 1")["receipt"]
    assert sql("SELECT description FROM memory_attempt") == [("Restarted it",)]
    assert claude.find("") == ["Crash"]


@pytest.mark.both_engines
def test_nothing_refers_to_an_erased_project_and_what_moved_out_keeps_its_history(claude, cursor, folder, tmp_path):
    doomed = claude.create_project(f"Plan {MARK}", folder=str(git.repository(tmp_path / "repo")))
    uuid, name = Project.objects.get(pk=doomed).uuid, f"#{doomed}"
    for summary in (f"Use {MARK}", "Belongs in Atlas"):
        claude.log("learning", summary, name)
    claude.log("learning", f"Belongs with {MARK}")
    for number, home in [(2, 1), (3, doomed)]:
        record = Record.objects.get(number=number)
        with journal.change(OWNER, project=record.project) as change:
            moves.move(change, record, Project.objects.get(pk=home))
    cursor.log("decision", "Keep this")
    ends = {"item_type": "decision", "item_id": 1, "target_project": name, "target_type": "learning", "target_id": 1}
    assert cursor.links("add", link_type="depends_on", note=MARK, **ends)["receipt"]
    owner.set_approvals(False, name)
    owner.add_rule(f"Never {MARK}", name)
    cursor.brief(name)
    call_log.flush().result()
    owner.delete_project(name)

    erase(f"project:{doomed}")

    keys = [key for model in apps.get_models() for key in model._meta.concrete_fields if key.related_model is Project]
    assert [key for key in keys if key.model._default_manager.filter(**{key.name: doomed}).exists()] == []
    assert not Activity.objects.filter(project=uuid).exists()
    assert holding(folder) == []
    assert sorted(claude.find("")) == ["Belongs in Atlas", "Keep this"]
    assert len(claude.history("list", "learning 2")["history"]) == 2
    assert "Atlas" in claude.call("start_here").text


@pytest.mark.both_engines
def test_by_age_it_takes_what_has_been_deleted_long_enough_and_removed_rules(claude):
    with time_machine.travel(datetime.now(UTC) - timedelta(days=31)):
        for summary in ("Old", "Back again", "Alive"):
            claude.log("todo", summary)
        claude.todos("claim", 3)
        claude.todos("release", 3)
        claude.memory("delete", "todo 1")
        claude.memory("delete", "todo 2")
        remove_rule(owner.add_rule("Never on Fridays"))
    claude.undo("todo 2")
    claude.memory("delete", f"todo {claude.log('todo', 'Recent')}")

    ran = owner.run("erase", "--deleted-before", "30", typing=["y"])

    erased = RowChange.objects.filter(before__isnull=True, after__isnull=True).values_list("record_type", "record_id")
    assert set(erased) == {("todo", 1), ("rule", 1)}, ran.screen


@pytest.mark.long
def test_only_the_owner_erases_and_only_what_is_no_longer_in_use(claude):
    claude.memory("delete", f"todo {claude.log('todo', 'Gone')}")
    claude.log("todo", "Alive")
    owner.add_rule("Never on Fridays")

    assert "real terminal" in owner.piped("erase", "todo:1").screen
    assert "Not confirmed" in owner.run("erase", "todo:1", typing=["n"]).screen
    for name, cause in [
        ("todo:2", "Delete it first, on your pages"),
        ("rule:1", "Remove it first"),
        ("todo:9", "no trace"),
    ]:
        with pytest.raises(Refusal, match=cause):
            command("erase", "todo:1", name, "--dry-run")
    assert not Change.objects.filter(is_erased=True).exists()


def test_what_came_back_while_the_owner_was_asked_is_not_erased(claude):
    claude.memory("delete", f"todo {claude.log('todo', 'Gone')}")
    terminal = owner.Terminal("erase", "--deleted-before", "0")
    terminal.wait_for_prompt()
    claude.undo("todo 1")

    terminal.type("y")

    assert "has changed meanwhile" in terminal.finish().screen
    assert claude.find("gone") == ["Gone"]


@pytest.mark.both_engines
def test_a_file_that_another_attachment_has_too_stays(full, folder, tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(MARK)
        full.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / name))

    for number, copies in [(1, 1), (2, 0)]:
        full.ok("manage_files", action="remove", project="Atlas", attachment_id=number, delete_file=True)
        erase(f"attachment:{number}")
        assert len(holding(folder)) == copies


@pytest.mark.long
def test_it_survives_an_export_and_a_restore_says_that_it_comes_back(claude, tmp_path, computer, folder):
    claude.memory("delete", f"decision {claude.log('decision', f'Use {MARK}')}")
    command("backup")
    erase("D1")
    command("export", tmp_path / "first.jsonl")

    assert computer.run("import", tmp_path / "first.jsonl").stderr == ""
    assert computer.run("export").stdout == (tmp_path / "first.jsonl").read_text()
    assert holding(tmp_path) == []
    assert "erased since" in command("restore", *folder.glob("backups/*-manual*"), "--force", "--yes").out


@pytest.mark.both_engines
def test_an_undone_import_stays_erased_and_a_later_one_that_waits_is_named_and_left(claude, tmp_path):
    (tmp_path / "m.txt").write_text(f"- Likes {MARK}\n")
    arguments = ("import", tmp_path / "m.txt", "--project", "Atlas")
    command(*arguments)
    approve_imports()
    undoing.undo(Item.objects.get(), owner.AT_TERMINAL)
    command(*arguments)

    assert "stay: review_item:2" in command("erase", "learning:1", "--dry-run").out
    erase("learning:1")

    assert MARK in command("import", "--show", "2").out
    owner.reject(2)
    assert "Left out as erased: 1." in command(*arguments).out


@pytest.mark.both_engines
def test_an_older_flowstates_approved_items_go_with_what_became_of_them(store, tmp_path, folder, connect):
    approved = {"project_id": 1, "status": "approved"}
    tables = {
        "projects": [{"name": "Atlas"}],
        "project_rules": [{"project_id": 1, "rule": f"Never {MARK}", "removed_at": "2025-04-01 10:00:00"}],
        "handoff_notes": [{"project_id": 1, "where_i_was": f"At {MARK}"}] * 2,
        "review_items": [
            approved | {"kind": "rule", "summary": f"Never {MARK}"},
            approved | {"kind": "handoff", "summary": f"At {MARK}"},
        ],
    }
    command("import", older.build(tmp_path / "flowstate.db", tables))
    database.refresh_statistics()  # They keep samples, even of a table that has since been emptied.
    assert all(connect("cursor").memory("delete", f"handoff {number}")["receipt"] for number in (1, 2))

    erase("rule:1", "handoff:1", "handoff:2")

    assert holding(folder) == []


def test_a_record_outlives_the_erasure_of_its_question_and_can_still_be_undone(claude):
    item = claude.suggest("decision", "Use Postgres")
    owner.undo(owner.approve(item).receipt.change)
    second = owner.approve(item).receipt.change

    erase("decision:1")

    assert claude.find("postgres") == ["Use Postgres"]
    second.refresh_from_db()
    owner.undo(second)
    assert claude.find("postgres") == []
