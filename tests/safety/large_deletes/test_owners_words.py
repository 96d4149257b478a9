"""An app's delete waits for the owner, or is taken back, where it would touch their words."""

import pytest
from django.db import transaction

from flowstate_site.lib.refusal import Refusal
from identity.actor import flowstate
from memory import journal
from memory.journal import contents
from memory.models import BulkJob, Change, Project, Record
from memory.work import bulk_jobs, moves
from review import intake
from review.management.base import finish_bulk_job
from tests.safety.large_deletes.conftest import WORDS, counting_loaded, delete
from tests.support import bulk, owner


def moved_in():
    record = Record.objects.get(kind="decision", number=owner.log("decision", "Mine", "Borealis"))
    with journal.change(flowstate("tidying"), project=record.project) as change:
        moves.move(change, record, Project.objects.get(name="Atlas"))


OWNERS_WORDS = {
    "a record": lambda: owner.log("decision", "Mine"),
    "a pin": lambda: owner.pin("learning 3"),
    "a rule": lambda: owner.add_rule("Never force-push"),
    "a mute": lambda: owner.mute("learning 3"),
    "a record from another project": moved_in,
    "another project's record on its component": lambda: owner.pin("learning 1"),
}


@pytest.mark.parametrize("words", OWNERS_WORDS)
def test_an_apps_delete_waits_if_it_would_touch_the_owners_words(claude, words):
    OWNERS_WORDS[words]()

    assert delete(claude)["delete_requested"]
    assert not BulkJob.objects.exists()


@pytest.mark.both_engines
def test_an_apps_delete_is_taken_back_if_it_meets_the_owners_words_later(claude):
    found = claude.find(WORDS)
    delete(claude)
    bulk.work(2)
    owner.pin("learning 1")

    bulk.finish()

    assert claude.find(WORDS) == found
    assert Record.objects.get(summary="Salt them").component.name == "Auth"


@pytest.fixture
def item(claude):
    owner.set_approvals(True)
    return delete(claude)["delete_requested"]


@pytest.mark.both_engines
def test_approving_the_item_deletes_it(claude, item):
    claude.suggest("learning", "An item that came since changes nothing")

    finish_bulk_job(owner.approve(item, confirm_name="Atlas").receipt.change)

    assert not Project.objects.filter(name="Atlas").exists()


@pytest.mark.parametrize("reference", ["learning 6", "link 1"])
def test_the_item_is_refused_if_anything_that_would_go_was_edited_since(claude, item, reference):
    owner.edit(reference, details="Newer")

    with pytest.raises(Refusal, match=f"{reference.replace(' ', ' #')} was edited"):
        owner.approve(item, confirm_name="Atlas")


def test_the_item_still_holds_if_it_has_itself_made_the_project_a_large_one(claude, atlas, monkeypatch):
    rows, _ = contents.take(contents.own_rows(atlas).values(), 1000)
    monkeypatch.setattr(contents, "AT_ONCE", sum(map(contents.weight, rows)))
    owner.set_approvals(True)
    asked = delete(claude)["delete_requested"]

    assert not owner.approve(asked, confirm_name="Atlas").aftermath.deleted.is_finished


def test_asking_and_approving_load_no_more_records_for_a_larger_project(claude, item, monkeypatch):
    monkeypatch.setattr("review.kinds.deletes.CHILDREN", 2)

    def loaded():
        with counting_loaded(Record) as loading, transaction.atomic():
            atlas = Project.objects.get(name="Atlas")
            asked = intake.delete(atlas, project=atlas, actor=bulk_jobs.actor_behind(Change.objects.first()))
            owner.approve(asked.item.pk, confirm_name="Atlas")
            transaction.set_rollback(True)
        return loading.call_count

    fewer = loaded()
    for number in range(10):
        claude.log("learning", f"More {number}")

    assert 0 < fewer == loaded()
