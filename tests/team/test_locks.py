"""What SQLite's one writer hid."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log, workers
from memory import journal
from memory.models import Link, Project, Record
from memory.work import records
from memory.work.records import Draft
from tests.support.computer import PATIENCE
from tests.support.owner import OWNER
from tests.support.tables import inject, journaled, replayed

pytestmark = pytest.mark.postgres


def at_once(*calls):
    start = threading.Barrier(len(calls), timeout=PATIENCE)

    def run(call):
        start.wait()
        try:
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_a_write_that_is_under_way_holds_up_its_own_project_and_no_other(claude, connect):
    claude.create_project("Borealis")
    hasty, atlas = connect("cursor", call_timeout=0.5), Project.objects.get(name="Atlas")

    with journal.lock(atlas):
        records.log(atlas, Draft(kind="decision", summary="Under way"), actor=OWNER)
        assert hasty.call("log_work", project="Atlas", kind="decision", summary="Waits").code == "flowstate_timeout"
        for _ in range(workers.WRITERS + 1):  # Noting a read needs the project's lock too.
            claude.find("anything", project="Atlas")
            call_log.flush()
        assert claude.log("decision", "Goes ahead", "Borealis") == 2
        assert claude.create_project("Cassini")


def test_two_halves_of_a_cycle_in_four_projects_are_not_both_saved(claude, cursor):
    names = ["Atlas", *(name for name in "BCD" if claude.create_project(name))]
    a, b, c, d = (claude.log("todo", f"Part {name}", name) for name in names)
    claude.todos("block", b, "B", blocked_by=[a])
    claude.todos("block", d, "D", blocked_by=[c])
    inject("memory_link", slowly=True, fails=False)

    replies = at_once(
        lambda: claude.todos("block", c, "C", blocked_by=[b]), lambda: cursor.todos("block", a, blocked_by=[d])
    )

    assert (sorted(reply.code or "" for reply in replies), Link.objects.count()) == (["", "cycle"], 3)


def test_a_name_goes_to_one_of_two_who_take_it_at_once(claude, cursor):
    inject("memory_change", slowly=True, fails=False)

    replies = at_once(
        lambda: claude.call("manage_projects", action="update", project="Atlas", name="Maps"),
        lambda: cursor.call("manage_projects", action="create", name="maps"),
    )

    assert sorted(reply.code or "" for reply in replies) == ["", "name_taken"]


def test_a_link_to_what_is_being_deleted_in_another_project_leaves_the_journal_whole(claude, cursor):
    claude.create_project("Borealis")
    going, waiting = claude.log("todo", "Going"), claude.log("todo", "Waiting", "Borealis")
    inject("memory_change", slowly=True, fails=False)

    deleted, blocked = at_once(
        lambda: claude.memory("delete", f"todo {going}"),
        lambda: cursor.todos("block", waiting, "Borealis", blocked_by=[going]),
    )

    assert (deleted.code, blocked.code != "tool_failed", Link.objects.count()) == (None, True, 0)
    assert replayed() == journaled()


def test_a_call_and_its_repeat_at_once_are_saved_once(claude):
    inject("memory_change", slowly=True, fails=False)

    replies = at_once(*[lambda: claude.call("manage_projects", action="create", name="Borealis")] * 2)

    assert sorted("already_saved" in reply.data for reply in replies) == [False, True]


def test_a_held_or_refused_record_uses_no_number_up(claude):
    claude.suggest("decision", "Held")
    with pytest.raises(Refusal):
        records.log(Project.objects.get(), Draft(kind="decision", summary=" "), actor=OWNER)

    assert (claude.log("decision", "Saved"), Record.objects.count()) == (1, 1)
