"""Session summaries in the inbox."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from review.models import Item
from tests.pages.conftest import text_of, value_of
from tests.review.test_quiet_summaries import chat
from tests.support import owner

OF_ATLAS = "/?project=1&kind=session_summary"


@pytest.fixture(autouse=True)
def three_chats(claude, connect):
    for learning in ("Clocks drift", "Tiles are square", "Maps <b>lie</b>"):
        chat(connect, learning)


def test_they_fold_into_one_row_and_nothing_waits(me):
    page = me.read("/")

    assert "<title>Inbox" in page
    assert "Nothing waits for you." in page
    assert "Atlas: 3 session summaries codex logged “Maps <b>lie</b>”" in text_of(page)
    assert "Clocks drift" not in page


def test_beside_a_suggestion_only_that_is_counted(me, claude):
    claude.suggest("todo", "Rest")

    page = me.read("/")

    assert "<title>(1) Inbox" in page
    assert "Atlas: 3 session summaries" in text_of(page)
    assert "1 item waits" in text_of(me.read("/projects/1/"))


def test_the_row_opens_them_all(me):
    assert OF_ATLAS.replace("&", "&amp;") in me.read("/")
    assert len(re.findall(r'<li id="row-', me.read(OF_ATLAS))) == 3


def test_one_can_be_kept_without_writing_a_line(me, claude):
    me.decide(owner.waiting()[0], summary="")

    assert "- Summary | codex logged “Clocks drift”" in claude.brief()


def test_a_weeks_can_be_decided_together(me):
    group = Item.objects.first().group
    items = value_of(me.read("/", group=group), "items")
    address = re.search(r'<form id="item"[^>]* action="([^"]+)"', me.read("/", group=group))[1]

    me.send(address, do="reject", items=items)

    assert owner.waiting(group=group) == []


@pytest.mark.parametrize("path", ["/", OF_ATLAS, "/who/"])
def test_more_of_them_cost_no_more_queries(me, connect, path):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            me.read(path)
        return len(captured)

    few = queries()
    for number in range(3):
        chat(connect, f"Lesson {number}")

    assert queries() <= few
