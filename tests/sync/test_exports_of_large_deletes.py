"""Exports that have the chunks of a large delete, or that are imported during one."""

import pytest

from flowstate_site.lib.refusal import Refusal
from tests.importing.carrying import carry, export, take
from tests.sync.machines import meet

pytestmark = [pytest.mark.long, pytest.mark.sqlite]


@pytest.fixture
def teammate(new_machine):
    machine = new_machine("teammate")
    machine.do("tests.support.bulk.shrink")
    machine.claude.create_project("Borealis")
    for number in range(8):
        machine.claude.log("decision", f"Choice{number}", "Borealis", component="Core")
    return machine


def finish(machine):
    machine.do("tests.support.bulk.finish")


def test_an_export_waits_for_a_clearing_that_would_take_its_records(desk, teammate):
    desk.do("tests.support.bulk.shrink")
    carry(desk, teammate, "--project", "Atlas")
    teammate.claude.log("learning", "Mail bounces")
    file = export(teammate, "--project", "Atlas")
    desk.owner.clear("Atlas")
    desk.do("tests.support.bulk.work", 1)

    with pytest.raises(Refusal, match="is being cleared"):
        take(desk, file)

    finish(desk)
    take(desk, file)
    assert desk.claude.find("") == ["Mail bounces"]


def test_the_rest_of_a_clearing_that_has_ended_closes_nothing(desk, laptop, teammate):
    teammate.claude.create_project("Cygnus")
    teammate.claude.links("add", "Cygnus", target_project="Borealis", target_type="decision", target_id=1)
    teammate.owner.clear("Borealis")
    finish(teammate)
    carry(teammate, desk, "--project", "Borealis")

    carry(teammate, desk)

    meet(desk, laptop)
    assert (desk.do("closed_projects"), laptop.do("closed_projects")) == ([], [])


def test_a_project_is_not_closed_by_the_delete_of_one_whose_component_it_used(new_machine, teammate):
    teammate.claude.create_project("Cygnus")
    teammate.claude.links("add", "Cygnus", link_type="uses", target_project="Borealis", target_component="Core")
    teammate.claude.log("learning", "Salt them", "Borealis", component="Auth")
    teammate.claude.log("learning", "Pepper them", "Cygnus", component="Core")
    teammate.owner.delete_project("Borealis")
    finish(teammate)
    other = new_machine("other")
    other.claude.create_project("Atlas")
    other.claude.log("learning", "Mail bounces")

    carry(teammate, other, "--project", "Cygnus")

    assert other.claude.find("", project="Cygnus") == ["Pepper them"]


def test_an_export_with_half_a_clearing_leaves_its_project_open(desk, laptop, place, teammate):
    desk.do("tests.support.bulk.shrink")
    desk.owner.clear("Atlas")
    finish(desk)
    desk.sync()
    laptop.do("sync_until_cut_off", 2)
    place.rename(place.with_name("Lost"))
    laptop.sync("leave")

    carry(laptop, teammate)

    assert teammate.claude.find("", project="Atlas") == laptop.claude.find("") != []
