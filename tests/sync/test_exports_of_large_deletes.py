"""Exports that have the chunks of a large delete, or that are imported during one."""

import pytest

from flowstate_site.lib.refusal import Refusal
from tests.importing.carrying import carry, export, take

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
