"""What was tried in vain can be found, and comes with its problem."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

pytestmark = pytest.mark.both_engines


def attempt(app, description, outcome="failure", **more):
    tried = {"problem_id": 1, "description": description, "outcome": outcome}
    return app.ok("manage_problems", action="add_attempt", project="Atlas", **tried, **more)


@pytest.fixture
def problem(claude):
    claude.log("problem", "Handshake stalls")


def test_a_search_finds_a_problem_by_an_attempt_and_shows_that_it_failed(claude, problem):
    attempt(claude, "Raise the keepalive", notes="The proxy ignores it")
    for number in range(4):
        attempt(claude, f"Restart node {number}")
    attempt(claude, "Lower the MTU", "success")

    (row,) = claude.ok("search", query="proxy keepalive")["results"]

    assert row["tried_in_vain"] == ["Raise the keepalive - The proxy ignores it", "Restart node 3", "Restart node 2"]
    assert row["more_tried_in_vain"] == 2


def test_an_attempt_is_found_by_its_later_notes_and_not_once_it_is_deleted(claude, problem):
    attempt(claude, "Raise the keepalive", "partial")
    claude.ok("manage_problems", action="end_attempt", project="Atlas", attempt_id=1, outcome="failure", notes="Proxy")
    assert claude.find("proxy") == ["Handshake stalls"]

    claude.memory("delete", "attempt 1")
    assert (claude.find("proxy"), claude.find("handshake")) == ([], ["Handshake stalls"])

    claude.undo("attempt 1")
    assert claude.find("proxy") == ["Handshake stalls"]


def test_the_whole_record_has_its_attempts_and_its_solution(claude, problem):
    attempt(claude, "Raise the keepalive", notes="The proxy ignores it")
    claude.ok("manage_problems", action="solve", project="Atlas", problem_id=1, summary="Lower the MTU")
    tried = [{"id": 1, "description": "Raise the keepalive", "outcome": "failure", "notes": "The proxy ignores it"}]

    for row in (claude.record("problem:1"), claude.memory("get", "problem 1")["record"]):
        assert (row["attempts"], row["solution"]) == (tried, "Lower the MTU")


def test_of_more_attempts_than_fit_the_failed_ones_are_shown_and_the_rest_are_counted(claude, problem):
    attempt(claude, "The one that failed")
    for number in range(6):
        attempt(claude, f"{number} " + "部" * 400, "success", notes="述" * 400)

    row = claude.record("problem:1")

    assert row["attempts"][0]["description"] == "The one that failed"
    assert row["more_attempts"].startswith(f'{7 - len(row["attempts"])} more: manage_problems(action="tree"')


def test_an_answer_quotes_an_attempt_as_having_failed(claude, problem):
    attempt(claude, "Raise the keepalive", notes="The proxy ignores it")

    reply = claude.ok("search", query="Did raising the keepalive help?", answer=True)

    assert reply["answer"].endswith("Tried in vain: Raise the keepalive - The proxy ignores it")


def test_a_long_attempt_is_quoted_as_having_failed_wherever_the_questions_words_are(claude, problem):
    attempt(claude, f"Change {'one setting after another, ' * 20}and raise the keepalive")

    reply = claude.ok("search", query="Did raising the keepalive help?", answer=True)

    assert "Tried in vain: …" in reply["answer"]
    assert reply["answer"].endswith("and raise the keepalive")


def test_a_look_back_knows_only_the_attempts_of_then(claude):
    then = timezone.now() - timedelta(days=3)
    with time_machine.travel(then):
        claude.log("problem", "Handshake stalls")
        attempt(claude, "Raise the keepalive")
    attempt(claude, "Replace the proxy")
    day = str(timezone.localdate(then) + timedelta(days=1))

    assert claude.find("proxy", as_of=day) == []
    assert claude.ok("search", query="keepalive", as_of=day)["results"][0]["tried_in_vain"] == ["Raise the keepalive"]
