"""Retries, time limits and failures: a write is saved once or not at all, and the answer says which."""

import threading
import time
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from flowstate_site.mcp import workers
from memory.db import connection_settings
from memory.models import Project, Record
from tests.support import owner
from tests.support.computer import eventually
from tests.support.environment import ON_POSTGRES
from tests.support.tables import end_injection, everything, inject, locked

WRITE = {"project": "Atlas", "kind": "decision", "summary": "Use Postgres"}


@pytest.mark.parametrize("variation", [{}, {"project": 1}, {"project": "ATLAS"}, {"model": "m"}, {"replaces": 0}])
def test_the_same_write_within_two_minutes_gets_the_first_receipt(claude, variation):
    first = claude.ok("log_work", **WRITE)

    again = claude.ok("log_work", **WRITE | variation)

    assert again.data.keys() == {"already_saved", "receipt", "note"}
    assert (again["already_saved"], again["receipt"]) == (True, first["receipt"])
    assert Record.objects.count() == 1


def test_after_two_minutes_it_is_a_new_write(claude):
    claude.ok("log_work", **WRITE)

    with time_machine.travel(timezone.now() + timedelta(seconds=110)):
        assert claude.ok("log_work", **WRITE)["already_saved"]
    with time_machine.travel(timezone.now() + timedelta(seconds=121)):
        assert claude.ok("log_work", **WRITE)["record"]["id"] == 2


def test_the_same_summary_with_other_details_is_another_record(claude):
    claude.log("learning", "Daily notes", details="alpha")
    claude.log("learning", "Daily notes", details="beta")

    assert claude.find("alpha") == claude.find("beta") == ["Daily notes"]
    assert len(claude.find("daily notes")) == 2


def test_another_window_of_the_same_app_is_not_a_repeat(claude, connect):
    claude.ok("log_work", **WRITE)

    assert connect("claude-code", workspace="desk").ok("log_work", **WRITE)["record"]["id"] == 2


def test_a_repeated_create_gets_its_receipt_and_not_a_name_clash(claude):
    assert claude.ok("manage_projects", action="create", name="Atlas")["receipt"]["saved"] == ["project #1"]


def test_a_repeated_rename_gets_its_receipt_and_not_an_unknown_project(claude):
    first, again = (claude.ok("manage_projects", action="update", project="Atlas", name="Borealis") for _ in range(2))

    assert (again["already_saved"], again["receipt"]) == (True, first["receipt"])
    claude.undo("project 1", "Borealis")
    assert claude.ok("manage_projects", action="update", project="Atlas", name="Borealis")["name"] == "Borealis"


def test_an_undo_a_renewal_and_a_delete_run_again_when_repeated(claude):
    claude.log("todo", "Fix login")
    claude.todos("claim", 1)
    claude.todos("update", 1, priority="low")

    assert len({claude.todos("renew", 1)["receipt"]["change"] for _ in range(2)}) == 2
    assert [claude.undo("todo 1") and claude.record("todo:1")["priority"] for _ in range(2)] == ["normal", "low"]
    assert [claude.memory("delete", "todo 1").code for _ in range(2)] == [None, "record_not_found"]


@pytest.mark.both_engines
def test_a_deleted_todo_logged_again_at_once_is_new_and_visible(claude):
    claude.log("todo", "Fix login")
    claude.memory("delete", "todo 1")

    assert claude.log("todo", "Fix login") == 2
    assert "#2 | Fix login" in claude.brief()


def test_a_link_added_removed_and_added_again_is_there(claude):
    link = {"url": "https://example.test/1"}

    assert [claude.links(action, **link).code for action in ("add", "remove", "add")] == [None] * 3
    assert claude.links("list")["total"] == 1


def test_setting_a_value_back_and_forth_is_not_a_repeat(claude):
    for status in ("paused", "active", "paused"):
        claude.ok("manage_projects", action="update", project="Atlas", status=status)

    assert Project.objects.get().status == "paused"


@pytest.mark.both_engines
def test_a_write_waits_for_a_busy_database(claude):
    with locked() as holder:
        release = threading.Timer(1, holder.rollback)
        release.start()
        assert claude.log("decision", "Patient") == 1
        release.join()


@pytest.mark.both_engines
@pytest.mark.long
def test_when_the_database_stays_locked_a_write_gives_up_for_good_and_reads_go_on(claude, connect):
    hasty = connect("cursor", call_timeout=0.5)
    claude.log("learning", "Already here")

    with locked():
        refused = [hasty.call("log_work", **WRITE) for _ in range(2)]
        assert "Already here" in claude.brief()
        assert claude.find("already") == ["Already here"]
    eventually(lambda: not workers.is_busy(), "the abandoned writes to end")

    assert [reply.code for reply in refused] == ["flowstate_timeout"] * 2
    assert "Nothing was saved" in refused[0]["message"]
    assert "safe to retry" in refused[0]["next"]
    assert not Record.objects.filter(kind="decision").exists()
    assert claude.log("decision", "Use Postgres") == 1


@pytest.mark.both_engines
def test_logging_a_call_does_not_make_its_answer_wait_for_the_locked_database(claude, connect):
    hasty = connect("cursor", call_timeout=0.5)

    with locked():
        for tool, arguments in [("log_work", WRITE), ("log_work", WRITE | {"kind": "idea"}), ("search", {})]:
            began = time.monotonic()
            hasty.call(tool, **arguments)
            assert time.monotonic() - began < connection_settings.PATIENCE_SECONDS / 2, arguments


@pytest.mark.both_engines
@pytest.mark.long
def test_a_write_that_outlasts_its_time_limit_is_reported_once_and_never_saved_twice(claude, cursor, connect):
    hasty = connect("codex", call_timeout=0.5)
    inject("memory_record", slowly=True, fails=False)

    assert hasty.call("log_work", **WRITE).code == "still_saving"
    retries = [hasty.call("log_work", **WRITE)]
    while retries[-1].is_error:
        retries.append(hasty.call("log_work", **WRITE))

    receipt = retries[-1]["receipt"]
    assert retries[-1]["already_saved"]
    eventually(lambda: not workers.is_busy(), "the writes to end")
    # On a busy computer a retry can outlast the limit too, and is then owed a notice of its own.
    late = 1 + sum(reply.code == "still_saving" for reply in retries)
    notices = [notice for reply in [*retries, hasty.ok("search")] for notice in reply.notices]
    assert len(notices) == late
    assert f"was saved: decision #1 (change {receipt['change']})" in notices[0]
    assert cursor.ok("search").notices == hasty.ok("search").notices == []
    assert Record.objects.count() == 1


@pytest.mark.both_engines
@pytest.mark.long
def test_a_late_write_that_then_fails_is_reported_as_not_saved(claude, connect):
    hasty = connect("codex", call_timeout=0.5)
    inject("memory_record", slowly=True)

    assert hasty.call("log_work", **WRITE).code == "still_saving"
    eventually(lambda: not workers.is_busy(), "the write to end")

    (notice,) = hasty.ok("search").notices
    assert notice.endswith("saved nothing.")


@pytest.mark.both_engines
@pytest.mark.parametrize(
    "table",
    [
        "memory_component",
        "memory_record",
        "memory_search_docsize",
        "memory_change",
        "memory_rowchange",
        "memory_recentwrite",
        "memory_link",
        "identity_activity",
    ],
)
def test_if_any_part_of_a_write_fails_no_part_is_kept(claude, cursor, table):
    claude.log("decision", "Use MySQL")
    before = everything()
    inject(table)

    reply = cursor.call("log_work", **WRITE, component="Storage", replaces=1)

    assert reply.code == "tool_failed"
    assert "Nothing was saved" in reply["message"]
    assert everything() == before
    end_injection()
    skipped = ON_POSTGRES and table != "memory_component"  # A sequence does not take back what it has handed out.
    assert cursor.ok("log_work", **WRITE, component="Storage", replaces=1)["record"]["id"] == 2 + skipped


@pytest.mark.parametrize(
    ("kind", "edit"),
    [
        ("todo", {"status": "done"}),
        ("todo", {"status": "cancelled"}),
        ("problem", {"status": "solved"}),
        ("learning", {"summary": "Something else"}),
        ("change", {"details": "Other reasons"}),
        ("decision", {"component": "Elsewhere"}),
    ],
)
def test_a_record_that_was_closed_reworded_or_moved_is_saved_anew(claude, kind, edit):
    claude.log(kind, "Fix login")
    claude.memory("update", f"{kind} 1", **edit)

    assert claude.log(kind, "Fix login") == 2


def test_a_decision_that_was_replaced_is_saved_anew(claude):
    claude.log("decision", "Use Postgres")
    claude.log("decision", "Use MySQL", replaces=1)

    assert claude.log("decision", "Use Postgres") == 3


@pytest.mark.parametrize("statuses", [["in_progress"], ["done", "pending"]])
def test_a_todo_that_is_open_is_not_saved_twice(claude, cursor, statuses):
    claude.log("todo", "Fix login")
    for status in statuses:
        cursor.todos("update", 1, status=status, priority="low")

    assert claude.ok("log_work", project="Atlas", kind="todo", summary="Fix login")["already_saved"]


def test_a_suggestion_that_was_rejected_waits_anew(claude):
    owner.reject(claude.suggest("todo", "Fix login"))

    assert claude.suggest("todo", "Fix login") == 2


def test_a_suggestion_that_was_approved_is_not_made_twice(claude):
    owner.approve(claude.suggest("todo", "Fix login"))

    assert claude.ok("log_work", project="Atlas", kind="todo", summary="Fix login", suggested=True)["already_saved"]


def test_a_suggestion_that_was_approved_and_finished_waits_anew(claude):
    owner.approve(claude.suggest("todo", "Fix login"))
    claude.todos("update", 1, status="done")

    assert claude.suggest("todo", "Fix login") == 2


def test_a_problem_that_was_reopened_is_solved_again(claude):
    solve = {"action": "solve", "project": "Atlas", "problem_id": claude.log("problem", "Seams"), "summary": "Round up"}
    claude.ok("manage_problems", **solve)
    claude.memory("update", "problem 1", status="open")

    claude.ok("manage_problems", **solve)

    assert Record.objects.get().status == "solved"


def test_a_project_that_was_renamed_can_be_created_again(claude):
    claude.ok("manage_projects", action="update", project="Atlas", name="Borealis")

    assert claude.create_project("Atlas") == 2


def test_a_blocker_that_was_removed_is_set_again_beside_one_that_stayed(claude):
    for title in ("One", "Two", "Three"):
        claude.log("todo", title)
    claude.todos("block", 3, blocked_by=[1])
    claude.todos("block", 3, blocked_by=[1, 2])
    claude.todos("unblock", 3, blocked_by=[1])

    claude.todos("block", 3, blocked_by=[1, 2])

    assert sorted(claude.record("todo:3")["blocked_by"]) == ["todo #1", "todo #2"]
