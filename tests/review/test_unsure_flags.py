"""Flags that an earlier version raised on mere likeness."""

import pytest

from flowstate_site.service import jobs
from memory.models import Change
from memory.recall import clashes
from tests.support import owner

OLDER, NEWER = "Use React for the frontend", "Use TypeScript for the frontend"


@pytest.fixture
def unsure(claude, monkeypatch):
    """The item about D2 vs D1, raised as release 3.0.0 raised it."""
    claude.log("decision", OLDER)
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(clashes, "is_certain", lambda older, newer: older != newer)
        reply = claude.ok("log_work", project="Atlas", kind="decision", summary=NEWER)
    return reply["possible_conflicts"][0]["review_item_id"]


def sweep():
    assert jobs.run(jobs.SWEEP)


@pytest.mark.both_engines
def test_it_is_withdrawn_and_both_decisions_stand(claude, unsure):
    sweep()

    brief = claude.brief()
    assert owner.waiting() == []
    assert OLDER in brief
    assert NEWER in brief
    assert "unsettled" not in brief
    assert "only worded alike" in claude.review("list", unsure)["note"]


def test_an_app_can_still_flag_the_pair(claude, unsure):
    sweep()

    flagged = claude.links("flag_conflict", item_id=1, target_id=2, topic="frontend")["flagged"]
    sweep()

    assert owner.waiting() == [flagged]


def test_the_owner_can_bring_it_back_for_good(claude, unsure):
    sweep()

    owner.undo(Change.objects.latest("pk"))
    sweep()

    assert owner.waiting() == [unsure]


def test_it_stays_if_the_user_has_said_that_they_clash(claude, unsure):
    (card,) = claude.review("approve", unsure)["conflict_cards"]

    sweep()

    assert owner.waiting() == [card["review_item_id"]]


@pytest.mark.parametrize("new_words", [None, "Use Redis for the job queue, mostly"])
def test_a_sure_flag_stays_even_if_an_app_rewords_a_side(claude, new_words):
    claude.log("decision", "Use Postgres for the job queue")
    claude.log("decision", "Use Redis for the job queue")
    if new_words:
        assert not claude.memory("update", "decision 2", summary=new_words).is_error

    sweep()

    assert owner.waiting() == [1]
