"""The owner sees which calls a guard stopped."""

import pytest

from memory.models import StoppedCall
from memory.work import usage_log
from tests.pages.conftest import text_of
from tests.support import clock, owner
from tests.support.guards import hook, refusal
from tests.support.tool_calls import FORCE_PUSH, NO_EDITS, NO_FORCE, RELEASED, editing, running

USAGE = "/projects/1/usage/"


@pytest.mark.both_engines
def test_the_usage_tab_names_each_stop_with_its_app_and_rule(guarded, me):
    refusal(running(guarded))
    hook(editing(guarded) | {"transcript_path": None}, "--guards", "--app", "codex")

    page = text_of(me.read(USAGE))

    assert f"The command {FORCE_PUSH} R1 {NO_FORCE}claude-code" in page
    assert f"A change to migrations/000* R2 {NO_EDITS}codex" in page


def test_the_stops_follow_the_chosen_app_and_week(guarded, me):
    refusal(running(guarded))

    assert "claude-code was stopped 1 time." in text_of(me.read(USAGE, app="claude-code"))
    assert NO_FORCE not in me.read(USAGE, app="codex")
    assert NO_FORCE not in me.read(USAGE, week="2020-01-06")


def test_the_projects_page_counts_this_weeks_stops(guarded, me):
    for _ in range(2):
        refusal(running(guarded))
    me.read(USAGE)

    assert "Guards stopped 2 calls this week" in me.read("/projects/1/")


def test_a_call_that_two_hooks_refuse_counts_once(guarded, me):
    for _ in range(2):
        refusal(running(guarded, tool_use_id="call-1"))

    assert "was stopped 1 time." in text_of(me.read(USAGE))


def test_an_allowed_call_and_a_trial_are_not_logged(guarded, me):
    refusal(running(guarded, "git push"))
    me.send("/projects/1/rules/try/", command=FORCE_PUSH)

    assert "was stopped" not in me.read(USAGE)


def test_everywheres_stop_is_listed_with_the_project_in_which_it_happened(repo, me, tmp_path):
    owner.add_rule(NO_FORCE, "Everywhere", commands=(FORCE_PUSH,))
    refusal(running(repo))
    refusal(running(tmp_path))

    assert all("was stopped 1 time." in text_of(me.read(f"/projects/{key}/usage/")) for key in (1, 2))


def test_an_erased_rules_stops_keep_none_of_its_words(guarded, me):
    refusal(running(guarded))
    me.read(USAGE)
    owner.run("rules", "remove", 1, typing=["y"])
    assert owner.run("erase", "R1", typing=["y"]).status == 0

    page = me.read(USAGE)

    assert "was stopped" in page
    assert "force" not in page


def test_old_stops_are_pruned(guarded, me):
    refusal(running(guarded))
    me.read(USAGE)

    with clock.later(days=100):
        usage_log.prune()

    assert not StoppedCall.objects.exists()


def test_a_files_page_names_the_rule_that_guards_it(guarded, me):
    assert NO_EDITS in me.read("/projects/1/files/", path=RELEASED)
    assert NO_EDITS not in me.read("/projects/1/files/", path="shop/models.py")
