"""A project as it was on an earlier day, across its tabs."""

import html
import re

import pytest
from django.utils import timezone

from tests.pages.conftest import text_of
from tests.support.briefs import log_many
from tests.support.clock import later


def follow(me, page, words, here=""):
    link = html.unescape(re.search(rf'href="([^"]*)"[^>]*>{words}<', page)[1])
    return me.read(here + link)


@pytest.fixture
def day(me, claude):
    claude.log("todo", "Ship the zeppelin")
    today = timezone.localdate().isoformat()
    with later(days=2):
        claude.log("learning", "Helium is dear")
        claude.todos("update", 1, title="Ship the airship")
        yield today


@pytest.mark.parametrize("tab", ["Overview", "Records", "Brief", "History"])
def test_a_tab_keeps_the_day_and_shows_nothing_later(me, day, tab):
    page = text_of(follow(me, me.read("/projects/1/", as_of=day), tab))

    assert ("Ship the zeppelin" in page, "Helium" in page) == (True, False)


@pytest.mark.both_engines
def test_the_past_is_searched_by_the_words_of_then(me, day):
    def found(words):
        return "/records/todo/1/" in me.read("/projects/1/records/", as_of=day, q=words)

    assert (found("zeppelin"), found("airship")) == (True, False)


@pytest.mark.long
def test_paging_reaches_every_decision_of_the_past(me, claude):
    log_many("decision", 60)
    overview = me.read("/projects/1/", as_of=timezone.localdate().isoformat())
    with later(days=2):
        claude.log("decision", "A later one")
        first = follow(me, overview, "All decisions then")
        second = follow(me, first, "Next", here="/projects/1/records/")

    assert sorted(map(int, re.findall(r'href="/records/decision/(\d+)/"', first + second))) == list(range(1, 61))


def test_a_tab_of_the_present_says_so_and_its_own_links_do_not_lose_the_day(me, day):
    me.read("/projects/1/", as_of=day)

    files = me.read("/projects/1/files/", path="src")

    assert "This tab shows only the present." in files
    assert "Helium" not in follow(me, files, "Records")


def test_back_to_today_leaves_the_day_in_every_tab(me, day):
    follow(me, me.read("/projects/1/", as_of=day), "Back to today")

    assert "as_of" not in me.read("/projects/1/files/")
