"""An app's delete of a project that does not hold, because of what the owner did on another computer meanwhile."""

import pytest

from relay.sync import receiving
from tests.sync.machines import meet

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
