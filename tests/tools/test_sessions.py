"""Sessions, what a window hears of the others, and the activity log."""

import re
from datetime import timedelta
from unittest import mock

import pytest
import time_machine
from django.db import OperationalError, connections
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import Schedule

from flowstate_site.mcp import call_log
from flowstate_site.service import jobs
from identity.models import Activity
from memory.db import job_results
from memory.models import Claim, Session
from tests.support.clock import later
from tests.support.tables import locked


def news(app, **more):
    found = re.search(r"^Since your last visit \(\w{3} \d+\): (.*)$", app.brief(**more), re.M)
    return found and found[1]


def session(app, project="Atlas"):
    return int(re.search(r"^Session #(\d+)$", app.brief(project), re.M)[1])


@time_machine.travel("2031-10-19 12:00 +0000", tick=False)
def test_two_windows_of_one_app_have_a_session_each_and_hear_of_each_other_once_even_in_the_same_instant(
    claude, connect
):
    twin = connect("claude-code", workspace="desk")
    assert session(claude) != session(twin)

    claude.log("decision", "Use Postgres")
    twin.log("todo", "Ship")

    assert "Since your last visit (Oct 19): claude-code saved 1 decision." in twin.brief()
    assert [news(claude), news(claude), news(twin)] == ["claude-code saved 1 todo.", None, None]


def test_the_line_counts_what_the_others_did_in_this_project(claude, cursor, connect):
    codex = connect("codex")
    claude.brief()
    for n in range(3):
        cursor.log("decision", f"Decision {n}")
    codex.log("change", "A change")
    codex.todos("claim", codex.log("todo", "A todo"))
    cursor.memory("update", "decision 1", details="Why")
    cursor.log("todo", "Elsewhere", cursor.create_project("Borealis"))

    assert news(claude) == "cursor and codex saved 3 decisions, 1 change, 1 todo and made 1 edit."
    assert news(connect("newcomer")) is None


def test_an_apps_next_window_hears_what_others_did_since_its_last_but_not_its_own_saves(claude, cursor, connect):
    cursor.brief()
    cursor.log("learning", "My own")
    cursor.close()
    claude.log("decision", "Use Postgres")

    assert news(connect("cursor", workspace="laptop")) == "claude-code saved 1 decision."


@pytest.mark.both_engines
@pytest.mark.long
def test_a_brief_read_while_the_database_is_locked_keeps_its_news_for_the_next(claude, cursor):
    claude.brief()
    cursor.log("todo", "Ship")

    with locked():
        meanwhile = claude.brief()

    assert ("#1 | Ship" in meanwhile, "Since your last visit" in meanwhile) == (True, False)
    assert [news(claude), news(claude)] == ["cursor saved 1 todo.", None]


@pytest.mark.both_engines
def test_a_session_is_one_per_project_and_even_a_search_opens_and_extends_it(claude, cursor):
    claude.create_project("Borealis")
    cursor.find("anything", project="Borealis")
    call_log.flush().result()
    first = Session.objects.get(author__app="cursor").pk

    with later(minutes=100):
        cursor.find("anything", project="Borealis")
        call_log.flush().result()
    with later(minutes=200):
        assert session(cursor, "Borealis") == first != session(cursor)
    with later(minutes=330):
        assert session(cursor, "Borealis") != first
    assert Session.objects.get(pk=first).ending == "idle"


def test_quitting_closes_the_session_with_a_summary_that_names_records_and_quotes_none(claude, cursor):
    for n in range(2):
        cursor.log("decision", f"Secret plan {n}")
    cursor.todos("update", cursor.log("todo", "Secret task"), status="done")
    cursor.log("learning", "Taken back")
    cursor.undo("learning 1")

    cursor.close()

    closed = Session.objects.get(author__app="cursor")
    assert closed.summary == "Created decisions #1, #2; todo #1. Edited todo #1. Undid a change to learning #1."
    assert (closed.ending, closed.housekeeping) == ("quit", False)


@pytest.mark.both_engines
def test_a_session_that_only_read_and_claimed_is_housekeeping(claude, cursor):
    claude.log("todo", "Ship")
    cursor.brief()
    cursor.todos("claim", 1)

    cursor.close()

    assert Session.objects.values_list("summary", "housekeeping").get(author__app="cursor") == ("Saved nothing.", True)


@pytest.mark.both_engines
def test_the_schedule_closes_a_session_after_two_idle_hours(claude):
    claude.todos("claim", claude.log("todo", "Ship"))

    with later(minutes=119):
        jobs.run_due()
        assert Session.objects.open().exists()
    with later(minutes=121):
        jobs.run_due()

    assert Session.objects.values_list("ending", "summary").get() == ("idle", "Created todo #1.")
    assert not Claim.objects.exists()


@pytest.mark.both_engines
def test_a_job_missed_for_a_year_runs_once(store):
    jobs.run_due()

    with later(days=365):
        jobs.run_due()
        caught_up = job_results.last(jobs.PRUNE).at
        jobs.run_due()

        assert timezone.now() - caught_up < timedelta(days=1)
        assert job_results.last(jobs.PRUNE).at == caught_up


def test_a_schedule_that_an_earlier_release_stored_names_a_function_that_qcluster_can_run(store):
    Schedule.objects.create(name=jobs.PRUNE, func="flowstate_site.runtime.jobs.run", args=repr(jobs.PRUNE))

    jobs.update_schedules()

    assert import_string(Schedule.objects.get(name=jobs.PRUNE).func) is jobs.run


@pytest.mark.both_engines
def test_the_log_has_each_call_with_ids_and_no_text(claude):
    claude.log("decision", "Confidential plan")
    claude.find("confidential", project="Atlas")
    claude.call("log_work", project="Atlas", kind="idea", summary="Confidential")
    claude.call("Confidential tool")
    claude.memory("delete", "todo 9")
    call_log.flush().result()

    logged = list(Activity.objects.order_by("at").values_list("tool", "wrote", "error", "records"))

    assert logged == [
        ("manage_projects.create", True, "", "project #1"),
        ("log_work", True, "", "decision #1"),
        ("search", False, "", "decision #1"),
        ("log_work", False, "bad_kind", ""),
        ("unknown", False, "unknown_tool", ""),
        ("manage_memory.delete", False, "record_not_found", ""),
    ]


@pytest.mark.both_engines
def test_the_log_is_kept_for_ninety_days_and_the_history_for_good(claude, cursor):
    claude.log("todo", "Ship")
    cursor.brief()
    cursor.close()

    with later(days=89):
        jobs.run_due()
        assert Activity.objects.filter(tool="log_work").exists()
    with later(days=91):
        jobs.run_due()

    assert not Activity.objects.filter(tool="log_work").exists()
    assert list(Session.objects.values_list("author__app", flat=True)) == ["claude-code"]
    assert [row["event"] for row in claude.history("who")["rows"]] == ["queued", "created", "created"]


@pytest.mark.sqlite
def test_reads_that_a_full_disk_kept_out_of_the_log_are_logged_once_there_is_room(claude):
    full = OperationalError("database or disk is full")
    with mock.patch.object(type(connections["default"]), "_commit", side_effect=full):
        claude.find("anything")
        call_log.flush().result()
    claude.log("todo", "Takes the key that the read was given")

    call_log.flush().result()

    assert Activity.objects.filter(tool="search").count() == 1
