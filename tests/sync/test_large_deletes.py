"""A project that is deleted in chunks, and the other computers."""

import shutil

import pytest

from flowstate_site.lib.refusal import Refusal
from tests.sync.machines import exchange, meet

pytestmark = pytest.mark.long


@pytest.fixture(autouse=True)
def large(desk, laptop):
    for machine in (desk, laptop):
        machine.do("tests.support.bulk.shrink")


def delete(machine):
    return machine.claude.ok("manage_projects", action="delete", project="Atlas")["receipt"]["change"]


def finish(machine):
    machine.do("tests.support.bulk.finish")


def test_it_is_sent_only_once_it_has_ended_and_is_undone_from_the_other_side(desk, laptop):
    before = laptop.memory()["rows"]
    deleted = delete(desk)
    desk.do("tests.support.bulk.work", 1)
    exchange(desk, laptop)
    assert laptop.memory()["rows"] == before

    finish(desk)
    meet(desk, laptop)
    assert laptop.row("project #1") is None

    laptop.owner.undo(deleted)
    finish(laptop)
    meet(desk, laptop)
    assert desk.memory()["rows"] == before


def test_the_project_is_closed_on_the_other_computer_while_its_chunks_arrive(desk, laptop):
    delete(desk)
    finish(desk)
    desk.sync()

    laptop.do("sync_until_cut_off", 2)

    late = laptop.claude.call("log_work", project="Atlas", kind="todo", summary="Late")
    assert late["message"] == "Project #1 is being deleted by another computer."
    meet(desk, laptop)
    assert laptop.do("closed_projects") == []


def test_an_apps_delete_does_not_hold_against_the_owners_edit_elsewhere(desk, laptop):
    before = laptop.memory()["rows"].keys()
    laptop.owner.edit("todo 1", details="Mind the commas")
    delete(desk)
    finish(desk)

    meet(desk, laptop)

    assert desk.memory()["rows"].keys() >= before
    assert desk.row("todo #1")["details"] == "Mind the commas"


def test_the_item_brings_the_project_back_with_the_work_that_was_lost(desk, laptop):
    laptop.claude.memory("update", "todo 1", details="Mind the commas")
    laptop.claude.log("learning", "Mail bounces")
    delete(desk)
    finish(desk)
    meet(desk, laptop)

    (item,) = desk.waiting()
    desk.owner.approve(item["id"])
    assert desk.do("closed_projects") == [1]
    finish(desk)
    meet(desk, laptop)

    assert (laptop.row("todo #1")["details"], laptop.claude.find("bounces")) == ("Mind the commas", ["Mail bounces"])
    assert laptop.row("decision #2")


def test_if_both_were_deleting_it_the_undo_of_either_brings_back_all(desk, laptop):
    before = laptop.memory()["rows"].keys()
    delete(desk)
    finish(desk)
    interrupted = delete(laptop)
    laptop.do("tests.support.bulk.work", 1)
    exchange(desk, laptop)
    finish(laptop)
    meet(desk, laptop)

    laptop.owner.undo(interrupted)
    finish(laptop)
    meet(desk, laptop)

    assert desk.memory()["rows"].keys() == before


def test_a_delete_that_a_restore_has_cut_off_is_finished_and_takes_no_other_work_with_it(desk, laptop):
    backup = desk.do("back_up")
    delete(desk)
    desk.do("tests.support.bulk.work", 1)
    desk.claude.create_project("Borealis")

    desk.do("restore", backup)
    desk.sync()
    finish(desk)
    meet(desk, laptop)

    assert laptop.claude.call("search", project="Atlas").code == "project_not_found"
    assert (laptop.claude.find("", project="Borealis"), laptop.waiting()) == ([], [])
    assert (desk.do("closed_projects"), laptop.do("closed_projects")) == ([], [])


def test_a_backup_from_half_way_does_not_go_on_with_a_delete_that_was_undone_since(desk, laptop):
    before = desk.memory()["rows"]
    deleted = delete(desk)
    desk.do("tests.support.bulk.work", 1)
    backup = desk.do("back_up")
    finish(desk)
    desk.owner.undo(deleted)
    finish(desk)

    desk.do("restore", backup)
    finish(desk)
    meet(desk, laptop)
    finish(desk)

    assert (desk.memory()["rows"], desk.do("closed_projects")) == (before, [])


def test_the_request_to_delete_it_is_approved_on_another_computer(desk, laptop):
    desk.owner.add_rule("Never force-push")
    desk.claude.todos("claim", 1)
    desk.claude.ok("manage_projects", action="delete", project="Atlas")
    exchange(desk, laptop)

    laptop.owner.approve(laptop.waiting()[0]["id"], confirm_name="Atlas")
    finish(laptop)
    meet(desk, laptop)

    assert desk.row("project #1") is None


def test_work_that_comes_during_a_delete_is_offered_in_an_item(desk, laptop):
    delete(desk)
    desk.do("tests.support.bulk.work", 1)
    laptop.claude.log("learning", "Mail bounces")
    exchange(laptop, desk)
    finish(desk)
    meet(desk, laptop)

    (item,) = desk.waiting()
    desk.owner.approve(item["id"])
    finish(desk)

    assert desk.claude.find("bounces") == ["Mail bounces"]


def test_work_that_comes_just_as_a_clearing_begins_survives_it(desk, laptop):
    laptop.owner.log("learning", "Mail bounces")
    laptop.sync()

    desk.do("sync_while_a_clearing_begins", "Atlas")
    finish(desk)
    meet(desk, laptop)

    assert laptop.claude.find("") == ["Mail bounces"]


def test_a_restore_that_reads_back_half_a_job_leaves_no_project_closed(desk, laptop):
    desk.owner.clear("Atlas")
    desk.do("tests.support.bulk.work", 1)

    desk.do("restore", desk.do("back_up"))
    desk.sync()
    finish(desk)
    meet(desk, laptop)

    assert (desk.do("closed_projects"), laptop.do("closed_projects")) == ([], [])


def test_the_restore_of_another_project_does_not_hold_up_a_job(desk, laptop):
    desk.claude.create_project("Borealis")
    backup = desk.do("back_up")
    desk.claude.log("todo", "Draw the map", "Borealis")
    desk.owner.clear("Atlas")
    desk.do("tests.support.bulk.work", 1)

    desk.do("command", "restore", backup, "--project", "Borealis", "--yes")
    finish(desk)

    assert desk.do("closed_projects") == []
    meet(desk, laptop)
    assert (desk.do("closed_projects"), laptop.do("closed_projects")) == ([], [])


@pytest.mark.parametrize("is_restored", [False, True], ids=["running", "restored"])
def test_if_both_were_deleting_it_neither_keeps_a_job(desk, laptop, is_restored):
    delete(desk)
    finish(desk)
    delete(laptop)
    laptop.do("tests.support.bulk.work", 1)
    if is_restored:  # That sends the half of the job that is done.
        laptop.do("restore", laptop.do("back_up"))

    exchange(desk, laptop)
    assert desk.do("closed_projects") == []
    finish(laptop)
    meet(desk, laptop)

    assert (desk.do("closed_projects"), laptop.do("closed_projects")) == ([], [])


def test_a_redo_is_refused_if_it_would_take_work_that_outlived_the_clearing(desk, laptop):
    laptop.claude.log("learning", "Mail bounces")
    cleared = desk.owner.clear("Atlas")
    finish(desk)
    meet(desk, laptop)
    undone = laptop.owner.undo(cleared)
    finish(laptop)

    with pytest.raises(Refusal, match="has been worked on since"):
        laptop.owner.undo(undone)


def test_another_computers_clearing_is_undone_and_redone(desk, laptop):
    change = desk.owner.clear("Atlas")
    finish(desk)
    meet(desk, laptop)

    for count in (5, 0):
        change = laptop.owner.undo(change)
        finish(laptop)
        assert len(laptop.claude.find("")) == count


@pytest.fixture(params=["leaving", "waiting a day"])
def give_up(request, laptop, place):
    def lose_the_folder_and_give_up():
        shutil.rmtree(place)
        finish(laptop)
        assert "`flowstate sync leave`" in laptop.claude.call("search", project="Atlas")["next"]
        if request.param == "leaving":
            laptop.sync("leave")
        else:
            laptop.skew = 25 * 3600
        finish(laptop)

    return lose_the_folder_and_give_up


def test_a_clearing_that_is_cut_off_opens_and_can_be_undone(desk, laptop, give_up):
    before = laptop.memory()["rows"]
    cleared = desk.owner.clear("Atlas")
    finish(desk)
    desk.sync()
    laptop.do("sync_until_cut_off", 2)

    give_up()

    assert laptop.do("closed_projects") == []
    laptop.owner.undo(cleared)
    finish(laptop)
    assert laptop.memory()["rows"] == before


def receive_part_of_an_undo(desk, laptop):
    deleted = delete(desk)
    finish(desk)
    meet(desk, laptop)
    desk.owner.undo(deleted)
    finish(desk)
    desk.sync()
    laptop.do("sync_until_cut_off", 2)


def test_an_undo_that_is_cut_off_is_finished_here(desk, laptop, give_up):
    before = laptop.memory()["rows"]
    receive_part_of_an_undo(desk, laptop)

    give_up()

    assert (laptop.memory()["rows"], laptop.do("closed_projects")) == (before, [])


def test_the_rest_of_an_undo_that_was_finished_here_may_still_arrive(desk, laptop):
    before = laptop.memory()["rows"]
    receive_part_of_an_undo(desk, laptop)
    laptop.skew = 25 * 3600
    finish(laptop)
    assert laptop.do("closed_projects") == []

    meet(desk, laptop)

    assert (desk.memory()["rows"], desk.do("closed_projects"), laptop.do("closed_projects")) == (before, [], [])


def test_sync_says_which_job_holds_it_up(desk):
    delete(desk)

    assert "Waiting for project #1, which is being deleted here." in desk.sync()
    assert "The others will not get that" in desk.sync("leave")


def test_setting_up_sync_finishes_a_delete_first_and_sends_all_of_it(new_machine, tmp_path):
    first, second = new_machine("first"), new_machine("second")
    first.do("tests.support.bulk.shrink")
    first.claude.create_project("Atlas")
    for number in range(10):
        first.claude.log("learning", f"Note {number}")
    deleted = delete(first)
    first.do("tests.support.bulk.work", 1)

    first.sync("setup", tmp_path / "Shared")
    second.join(tmp_path / "Shared", first.code())

    assert second.row("project #1") is None
    second.owner.undo(deleted)
    finish(second)
    assert second.claude.ok("search", project="Atlas")["total"] == 10


def test_joining_finishes_a_clearing_first(new_machine, desk, place):
    office = new_machine("office")
    office.do("tests.support.bulk.shrink")
    office.claude.create_project("Borealis")
    for number in range(6):
        office.claude.log("learning", f"Note {number}", "Borealis")
    office.owner.clear("Borealis")
    office.do("tests.support.bulk.work", 1)

    office.join(place, desk.code())
    meet(desk, office)

    assert (desk.claude.find("", project="Borealis"), office.do("closed_projects")) == ([], [])


@pytest.mark.parametrize("is_from_half_way", [False, True], ids=["before", "half-way"])
def test_a_clearing_that_a_restore_has_cut_off_takes_no_work_that_came_since(desk, laptop, is_from_half_way):
    laptop.owner.log("learning", "Mail bounces")
    laptop.sync()
    backup = None if is_from_half_way else desk.do("back_up")
    desk.owner.clear("Atlas")
    desk.do("tests.support.bulk.work", 1)

    desk.do("restore", backup or desk.do("back_up"))
    desk.sync()
    finish(desk)
    meet(desk, laptop)

    assert desk.claude.find("") == ["Mail bounces"]
