"""Undo takes back the last thing that the owner did, wherever they did it."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from identity import pauses
from memory.models import Record
from tests.pages.conftest import text_of, value_of
from tests.review.test_quiet_summaries import chat
from tests.support import owner


def press_u(me, on="/"):
    return me.send("/steps/undo/", next=on)


def press_in_message(me, page):
    return me.send(re.search(r'action="(/steps/\w+/undo/)"', page[page.index('id="status"') :])[1])


def agree(me, page):
    return me.send(re.search(r'action="(/steps/\w+/undo/[^"]*)"', page)[1], confirmed="yes")


@pytest.fixture
def todos(claude):
    return [claude.suggest("todo", summary) for summary in ("Pack", "Drive", "Walk")]


@pytest.mark.both_engines
def test_each_undo_steps_further_back(me, todos):
    for item in todos:
        me.decide(item, "reject")

    assert [(press_u(me), owner.waiting())[1] for _ in todos] == [todos[2:], todos[1:], todos]


def test_it_says_what_it_has_undone(me, todos):
    me.decide(todos[1], "reject")

    assert re.search(r"Undone: you .* #2 “Drive”", text_of(press_u(me)))


def test_with_nothing_of_the_owners_left_it_leaves_an_apps_change_alone(me, claude):
    claude.log("todo", "Ship")

    assert "Nothing that you did here is left to undo." in press_u(me)
    assert Record.objects.count() == 1


def test_undo_in_a_message_counts_as_stepping_back(me, todos):
    me.decide(todos[0], "reject")
    press_in_message(me, me.decide(todos[1], "reject"))

    press_u(me)

    assert owner.waiting() == todos


def test_a_step_that_was_redone_is_the_last_one_again(me, todos):
    me.decide(todos[0], "reject")
    me.decide(todos[1])
    assert "Done again" in press_in_message(me, press_u(me))

    press_u(me)

    assert (owner.waiting(), Record.objects.count()) == (todos[1:], 0)


def test_undoing_an_apps_change_is_itself_a_step(me, claude):
    change = claude.ok("log_work", project="Atlas", kind="todo", summary="Ship")["receipt"]["change"]
    me.send(f"/undo/{change}/")

    press_u(me)

    assert claude.record("todo:1")["summary"] == "Ship"


def test_removing_a_summarys_record_is_undone_before_an_earlier_decision(me, claude, connect):
    chat(connect, "Clocks drift")
    (summary,) = owner.waiting()
    me.decide(claude.suggest("todo", "Ship"), "reject")
    me.send(f"/inbox/{summary}/record/", remove="learning:1")

    press_u(me)

    assert "learning #1saved" in text_of(me.read(f"/inbox/{summary}/"))
    assert owner.waiting() == [summary]


def test_bringing_a_record_back_and_removing_it_are_two_steps(me, claude, connect):
    chat(connect, "Clocks drift")
    (summary,) = owner.waiting()
    me.send(f"/inbox/{summary}/record/", remove="learning:1")
    me.send(f"/inbox/{summary}/record/", restore="learning:1")

    assert [(press_u(me), Record.objects.count())[1] for _ in range(2)] == [0, 1]


def test_an_approved_delete_waits_again_with_its_record_back(me, claude):
    claude.log("todo", "Ship")
    owner.set_approvals(True)
    item = claude.memory("delete", "todo 1")["delete_requested"]
    me.decide(item)

    press_u(me)

    assert (owner.waiting(), Record.objects.count()) == ([item], 1)
    assert "Deleted todo #1." in me.decide(item)


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_a_whole_group_is_one_step(me, todos, verb):
    group = "/?group=session-1"
    page = me.send("/inbox/group" + group, items=me.hidden(group, "items"), do=verb)
    assert "Undo all 3" in text_of(page)

    press_in_message(me, page)

    assert (owner.waiting(), Record.objects.count()) == (todos, 0)


def test_the_key_undoes_a_whole_group_without_a_question(me, todos):
    group = "/?group=session-1"
    me.send("/inbox/group" + group, items=me.hidden(group, "items"), do="reject")

    press_u(me)

    assert owner.waiting() == todos


def test_the_item_opens_again_under_the_same_filter(me, todos):
    me.decide(todos[1], "reject")

    answer = me.post("/steps/undo/", {"next": "/inbox/3/?project=1&kind=todo"})

    assert answer.url == "/inbox/2/?project=1&kind=todo"


def test_the_owners_edits_are_in_the_form_again(me, todos):
    me.decide(todos[0], summary="Pack light", component="Gear")

    page = press_u(me)

    assert "Pack light</textarea>" in page
    assert re.search(r'name="component" value="Gear"', page)
    assert "your edits from before the undo" in page


def test_the_owners_reason_is_in_the_form_again(me, todos):
    me.decide(todos[0], "reject", reason="Done last week")

    assert value_of(press_u(me), "reason") == "Done last week"


def test_an_apps_edits_are_never_offered_as_the_owners(me, claude, cursor, todos):
    change = cursor.review("approve", todos[0], summary="Pack the cat")["receipt"]["change"]

    me.send(f"/undo/{change}/")

    assert "Pack</textarea>" in me.read(f"/inbox/{todos[0]}/")


def test_a_step_that_cannot_be_undone_does_not_bar_the_earlier_ones(me, claude, todos):
    me.decide(todos[0], "reject")
    me.decide(todos[1])
    claude.todos("update", 1, status="done")

    press_u(me)
    assert owner.waiting() == todos[2:]

    agree(me, press_u(me))
    assert owner.waiting() == [todos[0], todos[2]]


def test_after_something_that_has_no_undo_it_asks_before_it_goes_further_back(me, todos):
    me.decide(todos[0], "reject")
    me.send("/backups/now/")

    page = press_u(me)

    assert re.search(r"What you did last left nothing to undo\. Before that, you .*“Pack”", text_of(page))
    assert owner.waiting() == todos[1:]


def test_a_step_of_long_ago_is_named_first_and_undone_on_a_yes(me, todos):
    me.decide(todos[0], "reject")

    with time_machine.travel(timezone.now() + timedelta(days=2, hours=1)):
        page = press_u(me)
        assert "Your last step was 2 days ago" in page
        assert owner.waiting() == todos[1:]

        agree(me, page)

    assert owner.waiting() == todos


def test_a_visitor_has_no_undo(me, visitor, todos):
    me.decide(todos[0], "reject")

    assert "/steps/" not in visitor.read("/")
    assert visitor.post("/steps/undo/").status_code == 403


def test_a_redo_of_an_earlier_step_is_what_is_undone_next(me, todos):
    first = me.decide(todos[0], "reject")
    me.decide(todos[1], "reject")
    press_in_message(me, press_in_message(me, first))

    press_u(me)

    assert owner.waiting() == [todos[0], todos[2]]


def test_after_a_decision_that_was_refused_it_asks_before_it_undoes_the_one_before(me, todos):
    me.decide(todos[0], "reject")
    me.decide(todos[1], "reject", seen="out of date")

    assert "Undo this?" in press_u(me)
    assert owner.waiting() == todos[1:]


def test_a_claim_on_what_the_step_made_is_released_with_the_undo_once_the_owner_agrees(me, cursor, todos):
    me.decide(todos[0])
    cursor.todos("claim", 1)
    page = press_u(me)
    assert re.search(r"cursor.* is working on todo #1", text_of(page))

    agree(me, page)

    assert (owner.waiting(), Record.objects.count()) == (todos, 0)
    assert "Nothing that you did here is left to undo." in press_u(me)


def test_a_release_that_cannot_be_taken_back_says_so_in_terms_of_the_claim(me, claude):
    claude.todos("claim", claude.log("todo", "Ship"))
    release = re.search(r'action="([^"]*release/)"', me.read("/records/todo/1/"))[1]
    me.send(release, claim=me.hidden("/records/todo/1/", "claim"))
    pauses.switch("claude-code", paused=True, actor=owner.OWNER)

    assert "The claim cannot be given back: its holder is paused." in press_u(me)
