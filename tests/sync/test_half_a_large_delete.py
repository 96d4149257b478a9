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


def clear(machine):
    return machine.owner.clear("Atlas")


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


@pytest.mark.parametrize("remove", [delete, clear])
def test_it_can_be_undone_again_if_the_rest_arrives_after_its_undo(desk, laptop, remove):
    before = sorted(desk.claude.find(""))
    removed = remove(desk)
    finish(desk)
    desk.sync()
    laptop.do("sync_until_cut_off", 2)
    laptop.skew = 25 * 3600
    finish(laptop)
    laptop.owner.undo(removed)
    finish(laptop)
    meet(laptop, desk)

    desk.owner.undo(removed)
    finish(desk)

    meet(desk, laptop)
    assert sorted(laptop.claude.find("")) == before


def test_the_item_brings_it_back_if_it_was_undone_in_a_backup_from_half_way(desk, laptop):
    before = sorted(desk.claude.find(""))
    deleted = delete(desk)
    work(desk)
    backup = desk.do("back_up")
    finish(desk)
    meet(desk, laptop)
    desk.do("restore", backup)
    desk.owner.undo(deleted)
    finish(desk)
    meet(desk, laptop)

    (item,) = desk.waiting()
    desk.owner.approve(item["id"])
    finish(desk)

    meet(desk, laptop)
    assert sorted(laptop.claude.find("")) == before


@pytest.mark.parametrize("remove", [delete, clear])
def test_one_that_a_restore_has_cut_off_takes_no_work_from_before_the_next_sync(desk, laptop, remove):
    backup = desk.do("back_up")
    remove(desk)
    work(desk)
    desk.do("restore", backup)
    desk.owner.log("learning", "Mail bounces")

    desk.sync()
    finish(desk)
    meet(desk, laptop)

    assert laptop.claude.find("bounces") == ["Mail bounces"]
    assert (desk.do("closed_projects"), laptop.do("closed_projects")) == ([], [])


def test_nor_does_such_a_delete_take_a_new_rule(desk, laptop):
    backup = desk.do("back_up")
    delete(desk)
    work(desk)
    desk.do("restore", backup)
    rule = desk.owner.add_rule("Never force-push")

    desk.sync()
    finish(desk)
    meet(desk, laptop)

    assert laptop.row(f"rule #{rule}")
