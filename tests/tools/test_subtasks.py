"""A subtask is not ready while a todo above it is blocked."""

import pytest

from memory.models import Project
from memory.recall.board import Board, Column
from tests.support.imports import command

RELEASE, BUILD, SIGN, KEYS = 1, 2, 3, 4


@pytest.fixture
def tree(claude):
    claude.todos("add", title="Release")
    claude.todos("add", title="Build", parent_todo_id=RELEASE)
    claude.todos("add", title="Sign", parent_todo_id=BUILD)
    claude.todos("add", title="Get keys")


@pytest.fixture
def held_up(claude, tree):
    claude.todos("block", RELEASE, blocked_by=[KEYS])


def ready(app):
    return [row["id"] for row in app.todos("next")["next"]]


def test_a_parent_that_only_waits_for_its_subtasks_holds_none_up(claude, tree):
    assert ready(claude) == [SIGN, KEYS]


def test_next_leaves_out_the_subtasks_of_a_waiting_todo_at_any_depth(claude, held_up):
    assert ready(claude) == [KEYS]


@pytest.mark.both_engines
def test_and_those_of_one_whose_status_is_blocked(claude, tree):
    claude.todos("update", RELEASE, status="blocked")

    assert ready(claude) == [KEYS]


def test_and_those_of_one_that_waits_for_a_problem(claude, tree):
    claude.todos("block", BUILD, blocked_by_problem=claude.log("problem", "No compiler"))

    assert ready(claude) == [KEYS]


def test_they_are_ready_once_the_blocker_is_done(claude, held_up):
    claude.todos("update", KEYS, status="done")

    assert ready(claude) == [SIGN]


def test_a_subtask_that_the_blocker_itself_waits_for_stays_ready(claude, held_up):
    claude.todos("block", KEYS, blocked_by=[SIGN])

    assert ready(claude) == [SIGN]


def test_a_parent_that_is_blocked_by_its_own_subtask_holds_none_up(claude, tree):
    claude.todos("block", RELEASE, blocked_by=[BUILD])

    assert ready(claude) == [SIGN, KEYS]


def test_a_claim_says_what_it_waits_for(claude, held_up):
    assert "It still waits for parent todo #1." in claude.todos("claim", SIGN)["note"]


def test_the_brief_says_so(claude, held_up):
    (line,) = [line for line in claude.brief().splitlines() if "Sign" in line]

    assert "waits with todo #1" in line


def test_the_command_says_so(held_up):
    (line,) = [line for line in command("todos", "Atlas").out.splitlines() if "Sign" in line]

    assert "waits for parent todo #1" in line


@pytest.mark.both_engines
def test_the_board_does_not_call_it_ready(held_up):
    ready = Board(Project.objects.get()).column(Column.READY)

    assert [todo.number for todo in ready] == [KEYS]


@pytest.mark.parametrize("cancelled", [RELEASE, BUILD])
def test_next_leaves_out_what_lies_below_a_cancelled_todo_until_that_is_reopened(claude, tree, cancelled):
    claude.todos("update", cancelled, status="cancelled")
    assert SIGN not in ready(claude)

    claude.todos("update", cancelled, status="pending")
    assert ready(claude) == [SIGN, KEYS]
