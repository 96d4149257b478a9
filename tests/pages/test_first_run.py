"""The steps that an empty install leads its owner through."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from flowstate_site.mcp import call_log
from flowstate_site.setup import trial_start
from identity import signin
from review import demo
from review.imports import batches
from tests.pages.conftest import signed_in, text_of
from tests.support import git
from tests.support.imports import command

GUIDE = 'id="first-run"'


@pytest.fixture
def folder(tmp_path):
    folder = git.empty_repository(tmp_path / "atlas")
    git.add_history(folder, ["Add the cache", "Drop the old tiles"])
    return folder


def ticks(me):
    call_log.flush().result()
    return ["Done:" in mark for mark in re.findall(r'<span class="mark">.*', me.read("/start/"))]


def test_the_inbox_of_an_empty_install_shows_three_steps_to_do(me):
    assert "Three steps to a shared memory 0 of 3 done" in text_of(me.read("/"))


def test_a_visitor_is_shown_no_steps(visitor):
    assert GUIDE not in visitor.read("/")


def test_an_apps_call_ticks_the_first_step_alone(me, connect):
    connect("cursor").ok("start_here")

    assert ticks(me) == [True, False, False]


def test_the_checks_of_set_up_and_the_owners_own_reading_tick_nothing(me, connect):
    me.send("/start/", name="Atlas")
    connect(trial_start.CALLER).ok("start_here", project="Atlas")
    me.read("/projects/1/brief/")
    command("brief", "Atlas")

    assert ticks(me) == [False, False, False]


def test_a_brief_that_an_app_was_given_ticks_the_third(me, claude):
    claude.ok("start_here", project="Atlas")

    assert ticks(me) == [True, False, True]


def test_learning_is_ticked_only_once_it_is_saved(me, folder):
    me.send("/start/", folder=str(folder))
    me.send("/projects/1/learn/", since="")
    assert ticks(me) == [False, False, False]

    page = me.send("/projects/1/learn/", save="1", next="/start/")

    assert "atlas has learnt from the repository" in text_of(page)
    assert ticks(me) == [False, True, False]


def test_learning_that_is_still_being_saved_is_not_ticked(me, folder, monkeypatch):
    monkeypatch.setattr(batches, "CHUNKS_AT_ONCE", 0)
    me.send("/start/", folder=str(folder))

    assert "is being saved" in me.send("/projects/1/learn/", save="1", next="/start/")
    assert ticks(me) == [False, False, False]


def test_undoing_what_was_learnt_takes_the_tick_away(me, folder):
    me.send("/start/", folder=str(folder))
    me.send("/projects/1/learn/", save="1")

    me.send("/steps/undo/")

    assert ticks(me) == [False, False, False]


def test_a_project_that_an_app_made_is_offered_a_folder(me, claude):
    assert 'action="/projects/1/learn/tie/"' in me.read("/")


def test_there_is_a_way_on_without_a_repository(me):
    me.send("/start/", name="Thesis")

    assert "Thesis starts without learning" in text_of(me.send("/start/without-learning/"))
    assert ticks(me) == [False, True, False]


def test_the_steps_take_one_line_while_an_item_waits(me, claude):
    claude.suggest("todo", "Cache the tiles", 1)

    text = text_of(me.read("/"))

    assert "Go on with them" in text
    assert "Cache the tiles" in text
    assert "Connect an AI app" not in text


def test_polling_is_answered_only_when_something_has_happened(me, connect):
    address = re.search(r'"(/start/news/[^"]+)"', me.read("/"))[1]
    assert me.get(address).status_code == 204

    connect("cursor").ok("start_here")
    call_log.flush().result()

    assert "1 of 3 done" in me.get(address).text


def test_the_last_tick_is_shown_once_and_the_steps_are_then_gone(me, claude):
    me.send("/start/without-learning/")
    claude.ok("start_here", project="Atlas")
    call_log.flush().result()

    assert "3 of 3 done" in me.read("/")
    assert GUIDE not in me.read("/")


def test_steps_that_are_put_away_stay_away(me):
    me.send("/start/put-away/")

    assert GUIDE not in me.read("/start/")


def test_a_memory_that_has_been_in_use_for_weeks_has_no_steps(claude):
    with time_machine.travel(timezone.now() + timedelta(days=15)):
        assert GUIDE not in signed_in(signin.make_link(for_terminal=True)).read("/")


@pytest.mark.both_engines
def test_a_memory_that_an_earlier_version_wrote_has_no_steps(me, claude):
    newest = MigrationRecorder.Migration.objects.latest("pk")
    row = MigrationRecorder.Migration.objects.filter(pk=newest.pk)
    row.update(applied=timezone.now())
    try:
        assert GUIDE not in me.read("/")
    finally:
        row.update(applied=newest.applied)


@pytest.mark.long
def test_the_demo_has_no_steps(me):
    demo.fill()

    assert GUIDE not in me.read("/")
