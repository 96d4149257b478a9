"""A handoff that was picked up comes back if its work is left undone."""

import pytest
from django.utils import timezone

from memory.models import Change, Event
from tests.support import owner
from tests.support.clock import later
from tests.support.transfer import check_round_trip

pytestmark = pytest.mark.both_engines

LEFT = "by cursor, and left unfinished."


def pick_up(app, number=1):
    return app.ok("manage_handoffs", action="pickup", project="Atlas", handoff_id=number)


def listed(app):
    return app.ok("manage_handoffs", action="list", project="Atlas")["handoffs"]


@pytest.fixture
def with_a_todo(claude, cursor):
    claude.todos("handoff", claude.log("todo", "Fix login"), where_i_was="Traced it to the cookie")
    pick_up(cursor)


@pytest.fixture
def without_a_todo(claude, cursor):
    claude.ok("manage_handoffs", action="leave", project="Atlas", where_i_was="Traced it to the cookie")
    pick_up(cursor)


def test_it_stays_away_while_the_session_that_picked_it_up_lasts(claude, with_a_todo):
    assert "HANDOFF" not in claude.brief()


@pytest.mark.parametrize("size", ["quick", "standard", "deep"])
def test_it_comes_back_when_the_window_closes_and_says_who_left_it(claude, cursor, with_a_todo, size):
    cursor.close()

    brief = claude.brief(size=size)

    assert "claude-code, todo #1) | Traced it to the cookie\n  Picked up on " in brief
    assert LEFT in brief


def test_it_comes_back_when_the_app_ends_its_session(claude, connect_as):
    claude.todos("handoff", claude.log("todo", "Fix login"))
    app = connect_as(app="cursor", profile="full")
    pick_up(app)

    app.ok(
        "manage_sessions", action="end", project="Atlas", session_id=app.ok("manage_sessions", action="current")["id"]
    )

    assert "and left unfinished" in claude.brief()


def test_it_comes_back_when_the_session_falls_idle_though_no_sweep_has_run(claude, with_a_todo):
    with later(hours=3):
        assert LEFT in claude.brief()


def test_it_comes_back_though_the_session_logged_other_work(claude, cursor, with_a_todo):
    cursor.log("learning", "Safari drops the cookie")
    cursor.close()

    assert LEFT in claude.brief()


def test_the_list_has_it_again_and_marks_it(claude, cursor, with_a_todo):
    cursor.close()

    (note,) = listed(claude)

    assert (note["left_unfinished"], note["picked_up_by"]) == (True, "cursor")


def test_another_can_pick_it_up_and_it_then_comes_back_under_that_name(claude, cursor, connect, with_a_todo):
    cursor.close()
    codex = connect("codex")

    assert pick_up(codex)["picked_up"]
    assert listed(claude) == []
    codex.close()
    assert "by codex, and left unfinished." in claude.brief()


@pytest.mark.parametrize("status", ["done", "cancelled"])
def test_it_stays_away_once_its_todo_was_closed_even_if_that_is_reopened(claude, cursor, with_a_todo, status):
    cursor.todos("update", 1, status=status)
    cursor.close()

    claude.todos("update", 1, status="pending")

    assert "HANDOFF" not in claude.brief()


def test_closing_its_todo_sends_it_away_again_and_undoing_that_brings_it_back(claude, cursor, with_a_todo):
    cursor.close()

    claude.todos("update", 1, status="done")
    assert listed(claude) == []
    claude.undo("todo 1")
    assert LEFT in claude.brief()


def test_a_newer_note_on_its_todo_takes_its_place(claude, cursor, with_a_todo):
    cursor.todos("handoff", 1, where_i_was="SameSite is set")
    cursor.close()

    assert [note["where_i_was"] for note in listed(claude)] == ["SameSite is set"]


def test_with_its_pickup_undone_it_waits_as_new(claude, cursor, with_a_todo):
    cursor.close()

    owner.undo(Change.objects.get(event=Event.HANDOFF_PICKED_UP))

    assert "Traced it" in claude.brief()
    assert "unfinished" not in claude.brief()


def test_one_without_a_todo_comes_back_if_the_session_saved_nothing(claude, cursor, without_a_todo):
    cursor.close()

    assert LEFT in claude.brief()


def test_one_without_a_todo_stays_away_if_the_session_saved_something(claude, cursor, without_a_todo):
    cursor.log("change", "Set SameSite")
    cursor.close()

    assert "HANDOFF" not in claude.brief()


def test_one_without_a_todo_comes_back_only_once(claude, cursor, connect, without_a_todo):
    cursor.close()
    codex = connect("codex")

    pick_up(codex)
    codex.close()

    assert "HANDOFF" not in claude.brief()


@pytest.mark.parametrize("note", ["with_a_todo", "without_a_todo"])
def test_a_brief_of_the_past_has_it_only_for_the_time_after_it_came_back(claude, cursor, note, request):
    request.getfixturevalue(note)
    with later(minutes=10):
        meanwhile = f"{timezone.localtime():%Y-%m-%d %H:%M}"
    with later(minutes=20):
        cursor.close()
    with later(minutes=30):
        afterwards = f"{timezone.localtime():%Y-%m-%d %H:%M}"

    with later(minutes=40):
        pick_up(claude)
        assert "HANDOFF" not in claude.brief(as_of=meanwhile)
        assert LEFT in claude.brief(as_of=afterwards)


@pytest.mark.long
def test_it_still_waits_after_an_export_and_an_import(claude, cursor, connect, with_a_todo, tmp_path):
    cursor.close()
    claude.close()

    check_round_trip(tmp_path)

    assert LEFT in connect("codex").brief()
