"""A large delete or clearing of which a computer has only a part for a while."""

import pytest

from tests.sync.machines import exchange, meet

pytestmark = pytest.mark.long


@pytest.fixture(autouse=True)
def large(desk, laptop):
    for machine in (desk, laptop):
        machine.do("tests.support.bulk.shrink")


def delete(machine):
    machine.owner.delete_project("Atlas")
    return machine.memory()["order of the history"][0]


def finish(machine):
    machine.do("tests.support.bulk.finish")


def work(machine):
    machine.do("tests.support.bulk.work", 1)


@pytest.mark.parametrize("is_half_way", [False, True], ids=["afterwards", "half-way"])
def test_nothing_of_an_undo_is_sent_before_it_has_ended(desk, laptop, is_half_way):
    deleted = delete(desk)
    (work if is_half_way else finish)(desk)
    exchange(desk, laptop)
    before = laptop.memory()["rows"]

    desk.owner.undo(deleted)
    exchange(desk, laptop)

    assert (laptop.do("closed_projects"), laptop.memory()["rows"]) == ([], before)
    finish(desk)
    meet(desk, laptop)
