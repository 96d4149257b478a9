"""The inbox's rows say what is true now."""

import re

import pytest

from memory.models import Rule
from tests.pages.conftest import text_of
from tests.pages.test_last_step import press_u
from tests.review.test_quiet_summaries import chat
from tests.support import owner

STORES = ("Postgres", "Redis", "SQLite")


def row(page, item):
    return text_of("<main>" + re.search(rf'<li id="row-{item}".*?</li>', page, re.S)[0])


def listed_as_waiting(page):
    return [int(number) for number in re.findall(r'<li id="row-(\d+)">', page)]


@pytest.fixture
def three_rivals(claude):
    for store in STORES:
        claude.log("decision", f"Use {store} for the job queue")
    assert len(owner.waiting()) == 3


def test_an_item_that_was_edited_and_approved_shows_the_owners_words(me, claude):
    item = claude.suggest("learning", "Clocks drift")

    page = me.decide(item, summary="Phone clocks drift")

    assert row(page, item).startswith("Phone clocks drift")


def test_a_removed_record_keeps_its_words(me, claude, connect):
    chat(connect, "Clocks drift")

    page = me.send(f"/inbox/{owner.waiting()[0]}/record/", remove="learning:1")

    assert "Clocks drift learning #1removed" in text_of(page)


def test_an_item_that_a_decision_withdrew_says_so(me, three_rivals):
    page = me.decide(1, "b")

    assert listed_as_waiting(page) == owner.waiting() == [2]
    assert "Withdrawn" in row(page, 3)


@pytest.mark.both_engines
def test_after_an_undo_all_rivals_are_in_question_again(me, claude, three_rivals):
    me.decide(1, "b")

    press_u(me)

    assert owner.waiting() == [1, 2, 3]
    assert sorted(claude.record("D1")["unsettled"]) == ["D2 vs D1", "D3 vs D1"]


def test_a_conflicts_row_names_the_older_side_first_as_its_panel_does(me, three_rivals):
    assert re.match(r'D1 vs D2: "Use Postgres.* or "Use Redis', row(me.read("/"), 1))


def test_an_item_that_was_decided_elsewhere_brings_its_row_up_to_date_when_it_is_opened(me, claude):
    item = claude.suggest("todo", "Ship")
    owner.reject(item)

    answer = me.get(f"/inbox/{item}/", headers={"HX-Request": "true", "HX-Target": "open"})

    assert "It was not saved." in row(answer.text, item)


@pytest.mark.long
def test_a_later_page_leads_back_to_the_items_that_were_skipped(me, claude):
    items = [claude.suggest("todo", f"Todo {number}") for number in range(53)]

    page = me.decide(items[50], "reject")

    assert listed_as_waiting(page) == items[51:]
    assert "Undo" in row(page, items[50])
    assert listed_as_waiting(me.read(re.search(r'rel="prev" href="([^"]+)"', page)[1])) == items[:50]


def test_a_proposed_guard_can_be_narrowed_in_approving_it(me, claude):
    claude.rules("add", rule="Never rewrite history", block_commands=["git push", "git rebase"])

    me.decide(owner.waiting()[0], block_commands="git push --force\r\n")

    assert Rule.objects.get().guard.commands == ("git push --force",)
