"""An app's delete of a project that does not hold, because of what the owner did on another computer meanwhile."""

import pytest

from memory.work import bulk_jobs
from relay.sync import receiving
from tests.support import bulk
from tests.sync.machines import exchange, meet

pytestmark = pytest.mark.long


def merge_few_at_once():
    """Let a handful of rows be more than one merge takes."""
    receiving.ENTRIES_AT_ONCE, receiving.MOST_ENTRIES_AT_ONCE = 1, 4


def test_all_of_a_project_stays_that_is_too_large_for_one_merge(desk, laptop):
    for machine in (desk, laptop):
        machine.do("tests.support.bulk.shrink")
        machine.do(f"{__name__}.merge_few_at_once")
    laptop.owner.add_rule("Never force-push")
    before = laptop.memory()["rows"].keys()
    desk.claude.ok("manage_projects", action="delete", project="Atlas")
    desk.do("tests.support.bulk.finish")

    meet(desk, laptop)

    assert before - desk.memory()["rows"].keys() == set()


def test_what_an_app_has_saved_beside_the_owner_stays_too(desk, laptop):
    laptop.claude.log("learning", "Mail bounces")
    laptop.owner.add_rule("Never force-push")
    desk.claude.ok("manage_projects", action="delete", project="Atlas")

    meet(laptop, desk)

    assert desk.claude.find("bounces") == ["Mail bounces"]


def test_the_owners_mute_stays_if_its_record_had_followed_the_project_already(desk, laptop, apart):
    laptop.claude.log("learning", "Mail bounces")
    laptop.sync()
    laptop.owner.mute(f"learning {laptop.claude.record('bounces')['id']}")
    before = laptop.memory()["rows"].keys()
    desk.claude.ok("manage_projects", action="delete", project="Atlas")
    apart(desk, laptop)

    meet(desk, laptop)

    assert before - desk.memory()["rows"].keys() == set()


def remove_one_row_at_once():
    bulk.shrink()
    bulk_jobs.CHUNK = 1


def merge_one_change_at_once():
    receiving.ENTRIES_AT_ONCE = receiving.MOST_ENTRIES_AT_ONCE = 1
    receiving.PAUSE_SECONDS = 0


@pytest.fixture
def components(desk, laptop):
    """The desk's delete of the project reaches the laptop in many merges, with Billing in one before the last."""
    for name in ("Billing", "Mail", "Tax"):
        desk.claude.log("learning", f"About {name}", component=name)
    exchange(desk, laptop)
    desk.do(f"{__name__}.remove_one_row_at_once")
    laptop.do(f"{__name__}.merge_one_change_at_once")


def delete_in_chunks(machine):
    deleted = machine.claude.ok("manage_projects", action="delete", project="Atlas")["receipt"]["change"]
    machine.do("tests.support.bulk.finish")
    return deleted


def test_a_new_record_keeps_its_component_if_the_delete_does_not_hold(desk, laptop, components):
    laptop.claude.log("todo", "Print invoices", component="Billing")
    laptop.owner.add_rule("Never force-push")
    delete_in_chunks(desk)

    meet(desk, laptop)

    assert desk.claude.record("invoices").get("component") == "Billing"


def test_a_new_record_has_its_component_again_once_the_delete_is_undone(desk, laptop, components):
    laptop.claude.log("todo", "Print invoices", component="Billing")
    deleted = delete_in_chunks(desk)
    exchange(desk, laptop)

    desk.owner.undo(deleted)
    desk.do("tests.support.bulk.finish")
    meet(desk, laptop)

    assert desk.claude.record("invoices").get("component") == "Billing"


def test_a_record_comes_back_that_two_computers_have_each_let_follow_the_project(
    desk, laptop, office, components, apart
):
    office.owner.add_rule("Never force-push")
    laptop.claude.log("todo", "Print invoices", component="Billing")
    delete_in_chunks(desk)
    apart(desk, laptop)
    apart(desk, laptop)
    exchange(desk, laptop)

    meet(office, desk, laptop)

    assert desk.claude.record("invoices").get("component") == "Billing"


def test_if_apps_on_two_computers_have_deleted_it_what_only_one_of_them_had_stays_too(desk, laptop, office):
    office.owner.add_rule("Never force-push")
    for machine in (desk, laptop):
        machine.claude.log("learning", f"Mail bounces on the {machine}")
        machine.claude.ok("manage_projects", action="delete", project="Atlas")
    exchange(desk, laptop)

    meet(office, desk, laptop)

    assert sorted(desk.claude.find("bounces")) == ["Mail bounces on the desk", "Mail bounces on the laptop"]
