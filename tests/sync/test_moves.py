"""A record is moved between projects, and one of those projects is erased, perhaps on another computer meanwhile."""

import pytest

from tests.support import git
from tests.sync.machines import edit, exchange, meet

pytestmark = pytest.mark.long


@pytest.fixture
def borealis(desk, laptop):
    number = desk.claude.create_project("Borealis")
    exchange(desk, laptop)
    return number


def erase_project(machine, number):
    machine.owner.delete_project(f"#{number}")
    machine.owner.erase("project", number)


@pytest.mark.parametrize("eraser", ["desk", "laptop"])
def test_a_record_that_was_moved_and_edited_at_once_outlives_its_former_project(desk, laptop, borealis, eraser):
    laptop.owner.move("todo 1", "Borealis")
    edit(desk, "todo 1", details="Mind the commas")
    exchange(desk, laptop)
    machine = desk if eraser == "desk" else laptop

    erase_project(machine, 1)
    meet(desk, laptop)

    assert desk.row("todo #1")["details"] == "Mind the commas"


def test_erasing_a_project_reaches_a_record_that_had_been_moved_into_it(desk, laptop, borealis):
    desk.owner.move("todo 1", "Borealis")
    erase_project(desk, borealis)

    meet(desk, laptop)

    assert laptop.row("todo #1") is None


@pytest.mark.parametrize("first", ["desk", "laptop"])
def test_erasing_a_project_reaches_a_record_that_was_moved_out_of_it_meanwhile(desk, laptop, borealis, first):
    laptop.owner.move("todo 1", "Borealis")
    erase_project(desk, 1)

    exchange(*sorted([desk, laptop], key=lambda machine: machine.name != first))

    assert (desk.row("todo #1"), laptop.row("todo #1")) == (None, None)
    assert "importer" not in desk.do("tests.sync.looking.on_carrier")


def test_a_record_that_has_only_passed_through_an_erased_project_lives_on(desk, laptop):
    erase_project(laptop, 1)
    desk.claude.create_project("Borealis")
    record = f"learning {desk.claude.log('learning', 'Mail bounces', 'Borealis')}"
    desk.owner.move(record, "Atlas")
    desk.owner.move(record, "Borealis")

    meet(desk, laptop)

    assert laptop.claude.find("bounces") == ["Mail bounces"]


def test_undoing_its_delete_does_not_get_a_moved_record_past_its_projects_erasure(desk, laptop):
    erase_project(laptop, 1)
    desk.claude.create_project("Borealis")
    desk.owner.move("decision 1", "Borealis")
    desk.owner.undo(desk.owner.delete("decision 1"))

    exchange(desk, laptop)

    assert desk.claude.find("PostgreSQL") == laptop.claude.find("PostgreSQL") == []


def test_the_eraser_syncs_on_when_a_record_arrives_with_a_component_of_the_erased_project(desk, laptop, borealis):
    edit(desk, "todo 1", component="Core")
    exchange(desk, laptop)
    laptop.owner.delete(f"component {laptop.row('todo #1')['component_id']}")
    laptop.owner.move("todo 1", "Borealis")
    edit(laptop, "todo 1", component="Edge", project="Borealis")
    laptop.sync()
    erase_project(desk, borealis)

    exchange(desk, laptop)

    assert desk.memory()["rows"] == laptop.memory()["rows"]


@pytest.mark.parametrize("is_new", [False, True])
def test_a_record_keeps_the_work_of_its_stay_in_an_erased_project_if_its_mover_restores_a_backup(
    desk, laptop, borealis, is_new
):
    backup = laptop.do("back_up")
    record = f"todo {laptop.claude.log('todo', 'Feed the zebras') if is_new else 1}"
    laptop.owner.move(record, "Borealis")
    edit(laptop, record, component="Edge", details="Mind the commas", project="Borealis")
    laptop.sync()
    laptop.do("restore", backup)
    erase_project(desk, borealis)

    meet(desk, laptop)

    found = desk.row(record.replace(" ", " #"))
    assert (found["project_id"], found["component_id"], found["details"]) == (1, None, "Mind the commas")


def test_two_moves_of_one_record_end_the_same_on_a_computer_that_joins_after_its_first_project_is_erased(
    desk, laptop, borealis, new_machine, place
):
    desk.claude.create_project("Cassini")
    exchange(desk, laptop)
    desk.owner.move("todo 1", "Borealis")
    laptop.owner.move("todo 1", "Cassini")
    exchange(desk, laptop)
    home = desk.row("todo #1")["project_id"]
    erase_project(desk, 1)
    exchange(desk, laptop)

    office = new_machine("office")
    office.join(place, desk.code())
    meet(desk, laptop, office)

    assert office.row("todo #1")["project_id"] == home


def test_the_branch_of_an_erased_project_leaves_the_carrier_though_a_record_from_there_lives_on(desk, tmp_path):
    folder = git.repository(tmp_path / "cassini")
    git.git(folder, "checkout", "-b", "zanzibar")
    cassini = desk.claude.create_project("Cassini", folder=str(folder))
    record = f"learning {desk.claude.log('learning', 'Mail bounces', 'Cassini')}"
    desk.owner.move(record, "Atlas")
    desk.owner.undo(desk.owner.delete(record))
    desk.sync()
    assert "zanzibar" in desk.do("tests.sync.looking.on_carrier")

    erase_project(desk, cassini)
    desk.sync()

    assert "zanzibar" not in desk.do("tests.sync.looking.on_carrier")
