"""Deletes that meet other work, beyond one record against one edit."""

import json

import pytest

from flowstate_site.lib.refusal import Refusal
from tests.sync.machines import edit, exchange, meet

pytestmark = pytest.mark.long


@pytest.fixture
def imported(desk, laptop, tmp_path):
    """The item of an import that both computers have, and the number of one of its two records."""
    texts = ["Mail bounces on Mondays", "Zebras are striped"]
    (tmp_path / "notes.json").write_text(json.dumps([{"kind": "learning", "text": text} for text in texts]))
    desk.do("command", "import", tmp_path / "notes.json", "--project", "Atlas")
    item = desk.waiting()[0]["id"]
    desk.owner.approve(item)
    exchange(desk, laptop)
    return item, laptop.claude.record("bounces")["id"]


def test_an_undone_import_stays_undone_but_for_what_the_owner_has_edited(desk, laptop, imported):
    item, number = imported
    desk.owner.undo_import(item)
    laptop.owner.edit(f"learning {number}", details="Only in winter")

    meet(desk, laptop)

    assert (desk.claude.find("Zebras"), desk.claude.find("winter")) == ([], ["Mail bounces on Mondays"])


def test_an_edit_that_was_lost_to_a_clearing_brings_back_its_record_alone(desk, laptop):
    desk.owner.clear("Atlas")
    laptop.owner.edit("todo 1", details="Mind the commas")
    meet(desk, laptop)

    desk.owner.approve(*(item["id"] for item in desk.waiting()))

    assert (desk.row("todo #1")["details"], desk.row("todo #2")) == ("Mind the commas", None)


def test_a_delete_that_does_not_hold_brings_back_nothing_that_was_deleted_for_its_own_sake(desk, laptop):
    laptop.cursor.memory("delete", "decision 2")
    laptop.owner.edit("todo 1", details="Mind the commas")
    desk.claude.ok("manage_projects", action="delete", project="Atlas")

    meet(desk, laptop)

    assert (bool(desk.row("todo #1")), bool(desk.row("decision #1")), desk.row("decision #2")) == (True, True, None)


def test_rejecting_a_suggestion_about_a_record_does_not_keep_it_from_being_deleted(desk, laptop):
    desk.owner.set_mode("everything")
    desk.claude.memory("update", "todo 1", details="More")
    desk.owner.set_mode("auto_only")
    exchange(desk, laptop)
    laptop.owner.reject(laptop.waiting()[0]["id"])
    desk.claude.memory("delete", "todo 1")

    meet(desk, laptop)

    assert (desk.row("todo #1"), desk.waiting()) == (None, [])


def test_the_offer_to_bring_a_project_back_is_withdrawn_once_it_is_back(desk, laptop):
    deleted = desk.claude.ok("manage_projects", action="delete", project="Atlas")["receipt"]["change"]
    laptop.claude.log("learning", "Mail bounces")
    exchange(desk, laptop)
    assert len(desk.waiting()) == 1

    desk.owner.undo(deleted)
    meet(desk, laptop)

    assert (laptop.claude.find("bounces"), laptop.waiting()) == (["Mail bounces"], [])


def test_a_question_is_withdrawn_once_its_project_is_erased_by_one_who_had_not_seen_it(desk, laptop):
    desk.owner.delete_project("Atlas")
    desk.sync()
    laptop.claude.log("learning", "Mail bounces")
    laptop.sync()
    assert len(laptop.waiting()) == 1

    desk.owner.erase("project", 1)
    meet(desk, laptop)

    assert laptop.waiting() == []


def test_a_question_is_withdrawn_once_its_record_is_erased_by_one_who_had_not_seen_it(desk, laptop):
    edit(desk, "todo 1", summary="Write the exporter")
    desk.sync()
    edit(laptop, "todo 1", summary="Write the converter")
    laptop.sync()
    assert len(laptop.waiting()) == 1

    desk.owner.delete("todo 1")
    desk.owner.erase("todo", 1)
    meet(desk, laptop)

    assert laptop.waiting() == []


def test_a_delete_that_waits_is_approved_on_another_computer(desk, laptop):
    laptop.cursor.log("todo", "Something first")
    number = desk.owner.log("todo", "Sign the lease")
    desk.claude.memory("delete", f"todo {number}")
    exchange(desk, laptop)

    laptop.owner.approve(*(item["id"] for item in laptop.waiting()))
    meet(desk, laptop)

    assert desk.row(f"todo #{number}") is None


def test_a_delete_that_waits_is_refused_if_the_record_was_edited_elsewhere_meanwhile(desk, laptop):
    desk.owner.pin("todo 1")
    exchange(desk, laptop)
    desk.claude.memory("delete", "todo 1")
    laptop.owner.edit("todo 1", details="Must ship")
    exchange(desk, laptop)

    with pytest.raises(Refusal, match="Nothing was deleted"):
        laptop.owner.approve(laptop.waiting()[0]["id"])
