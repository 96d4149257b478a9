"""What the pages say of the memory's use."""

import math
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memory.work import usage_log
from review import demo
from tests.pages.conftest import text_of
from tests.support import owner
from tests.support.briefs import log_many
from tests.support.clock import later
from tests.support.hooks import DECISION, ERROR, FILE, GOTCHA, PROMPT
from tests.usage.conftest import USAGE, flush


def read(browser, path=USAGE, **query):
    flush()
    return text_of(browser.read(path, **query).replace("</t", " </t").replace("</span>", " </span>"))


def test_an_unused_project_says_so(claude, me):
    assert "No app has been given anything of this project" in read(me)


@pytest.mark.both_engines
def test_it_gives_each_apps_times_and_tokens_by_reason(hooks, me):
    tokens = math.ceil(len(hooks.reads(FILE) + hooks.reads(FILE)) / 4)

    assert f"claude-code Why Times Tokens File 2 {tokens} In all 2 {tokens}" in read(me)


def test_it_lists_a_record_with_its_reasons_and_files(hooks, claude, me):
    hooks.reads(FILE)
    claude.find("listeners")

    assert f"{GOTCHA} learning #1 file 1× search 1× last shown just now {FILE} 1×" in read(me)


def test_it_opens_on_the_newest_week(hooks, me):
    with later(days=-7):
        hooks.reads(FILE)
    hooks.ask(prompt=PROMPT)

    assert GOTCHA not in read(me)
    assert GOTCHA in read(me, every_week=1)


def test_any_day_stands_for_its_week(hooks, me):
    hooks.reads(FILE)
    wednesday = usage_log.week_of(timezone.now()) + timedelta(days=2)

    assert GOTCHA in read(me, week=wednesday.isoformat())


def test_a_solved_problem_has_no_warning_icon(hooks, me):
    hooks.ask(error=ERROR)
    flush()

    row = me.read(USAGE).partition("Records that were shown")[2]

    assert re.search(r'<use href="#([\w-]+)"', row)[1].endswith("done")


def test_it_can_be_narrowed_to_one_app(hooks, me):
    hooks.reads(FILE)
    hooks.ask("codex", prompt=PROMPT)

    page = read(me, app="codex")

    assert DECISION in page
    assert GOTCHA not in page


@pytest.mark.both_engines
def test_a_deleted_record_is_left_out_until_it_is_back(hooks, claude, me):
    hooks.reads(FILE)
    flush()

    claude.memory("delete", "learning 1")
    assert GOTCHA not in read(me)

    claude.undo("learning 1")
    assert GOTCHA in read(me)


@pytest.mark.long
def test_more_records_are_paged_and_cost_no_more_queries(hooks, claude, me):
    def queries():
        flush()
        with CaptureQueriesContext(connection) as captured:
            me.read(USAGE)
        return len(captured)

    hooks.reads(FILE)
    owner.mute("learning 1", FILE)
    few = queries()
    log_many("todo", 60, words="")
    claude.todos("list")
    owner.mute("todo 1")

    assert queries() == few
    assert "Page 2 of 2" in read(me, page=2)


@pytest.mark.parametrize("query", [{"week": "soon"}, {"week": "2001-01-01"}, {"app": "\0"}, {"page": "x"}])
def test_a_bad_filter_is_no_fault(hooks, me, query):
    hooks.reads(FILE)

    assert "All weeks" in read(me, **query)


def test_names_and_paths_stay_text(hooks, claude, me):
    claude.log("learning", "<script>alert(1)</script>", files=["web"])
    hooks.ask("<script>alert(2)</script>", files=[str(hooks.folder / "web/<script>alert(3).js")])
    flush()

    for path in (USAGE, "/records/learning/2/"):
        page = me.read(path)
        assert "<script>alert" not in page
        assert "&lt;script&gt;alert(3)" in page


def test_the_overview_has_this_weeks_total(hooks, me):
    hooks.reads(FILE)

    assert "Put before a model 1 time this week" in read(me, "/projects/1/")


@pytest.mark.both_engines
def test_a_records_page_says_when_to_whom_and_why_it_was_last_shown(hooks, cursor, me):
    cursor.find("listeners")
    hooks.reads(FILE)

    assert f"Last shown just now to claude-code, with {FILE}." in read(me, "/records/learning/1/")


def test_a_records_page_says_if_it_never_was(hooks, me):
    assert "It was never shown to an app" in read(me, "/records/learning/1/")


@pytest.mark.long
def test_the_demo_has_the_page_filled(me):
    demo.fill()

    page = read(me, every_week=1)

    assert all(words in page for words in ("codex", "Brief", "File", "Error", "Barometric", "Take it back"))
