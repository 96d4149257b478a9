"""The brief shows what was tried in vain."""

import pytest
import time_machine

from tests.support.briefs import log_many


def attempt(app, description, outcome=None, problem=1, **more):
    about = {"project": "Atlas", "problem_id": problem, "description": description, "outcome": outcome}
    app.ok("manage_problems", action="add_attempt", **about, **more)


@pytest.fixture
def stalling(claude):
    claude.log("problem", "Uploads stall")


@pytest.mark.both_engines
@pytest.mark.parametrize("as_of", ["", "2999-01-01"])
def test_an_open_problem_has_its_newest_failed_attempts_below_it_and_a_count_of_the_others(claude, stalling, as_of):
    attempt(claude, "Raise the timeout", "abandoned")
    attempt(claude, "Smaller chunks", "partial")
    attempt(claude, "Turn HTTP/2 off", "failure", notes="Stalls\nall the same")
    attempt(claude, "Still trying this")
    attempt(claude, "This one worked", "success")

    assert (
        "| Uploads stall\n"
        "  Tried, failed | Turn HTTP/2 off - Stalls all the same\n"
        "  Tried, helped in part | Smaller chunks\n"
        "  Tried in vain: 1 more\n[End"
    ) in claude.brief(as_of=as_of)


@pytest.mark.parametrize("as_of", ["", "2999-01-01"])
def test_a_solved_problem_in_a_focus_has_them_below_its_solution(claude, stalling, as_of):
    attempt(claude, "Raise the timeout", "abandoned")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Drop the header")

    brief = claude.brief(focus="uploads", as_of=as_of)

    assert "  Solved | Drop the header\n  Tried, abandoned | Raise the timeout\n" in brief


def test_the_past_has_only_what_had_failed_by_then_in_its_words_of_then(claude):
    with time_machine.travel("2020-05-04 12:00 +0000"):
        claude.log("problem", "Uploads stall")
        attempt(claude, "Raise the timeout", "failure")
        attempt(claude, "Smaller chunks")
    claude.memory("update", "attempt 1", summary="Lower the timeout")
    claude.ok("manage_problems", action="end_attempt", project="Atlas", attempt_id=2, outcome="failure")
    attempt(claude, "Turn HTTP/2 off", "failure")

    assert "| Uploads stall\n  Tried, failed | Raise the timeout\n[End" in claude.brief(as_of="2020-05-05")


def test_long_notes_leave_the_description_its_share_of_one_short_line(claude, stalling):
    attempt(claude, "Raise the timeout " * 30, "failure", notes="No change " * 500)

    (line,) = (line for line in claude.brief().splitlines() if "Tried" in line)

    assert ("| Raise the timeout" in line, "… - No change" in line, len(line) < 170) == (True, True, True)


def test_without_room_for_them_each_problem_keeps_its_line_and_their_number(claude):
    log_many("decision", 12)
    for problem in (claude.log("problem", "Uploads stall"), claude.log("problem", "Logins loop")):
        for number in range(2):
            attempt(claude, f"Try {number} " + "at length " * 20, "failure", problem)

    assert "| Uploads stall\n  Tried in vain: 2 attempts\n" in claude.brief(size="quick")
