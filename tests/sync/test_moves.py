"""A record is moved between projects, and one of those projects is erased, perhaps on another computer meanwhile."""

import pytest

from tests.support import git, owner
from tests.sync.machines import assert_alike, edit, exchange, meet

pytestmark = pytest.mark.long


@pytest.fixture
def borealis(desk, laptop):
    number = desk.claude.create_project("Borealis")
    exchange(desk, laptop)
    return number


@pytest.fixture
def join_late(desk, laptop, new_machine, place):
    """Lets a third computer join, which reads the lines only as an erasure has left them."""

    def join():
        exchange(desk, laptop)
        office = new_machine("office")
        office.join(place, desk.code())
        exchange(desk, laptop, office)
        return office

    return join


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


@pytest.mark.parametrize("is_undone", [False, True])
def test_deleting_a_moved_record_does_not_keep_its_words_from_an_erasure_that_was_sent_first(
    desk, laptop, borealis, is_undone
):
    erase_project(laptop, 1)
    laptop.sync()
    desk.owner.move("todo 1", "Borealis")
    deleted = desk.owner.delete("todo 1")
    if is_undone:
        desk.owner.undo(deleted)

    exchange(desk, laptop)

    assert "importer" not in str([desk.memory(), laptop.memory(), desk.do("tests.sync.looking.on_carrier")])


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
    desk, laptop, borealis, join_late
):
    desk.claude.create_project("Cassini")
    exchange(desk, laptop)
    desk.owner.move("todo 1", "Borealis")
    laptop.owner.move("todo 1", "Cassini")
    exchange(desk, laptop)
    home = desk.row("todo #1")["project_id"]
    erase_project(desk, 1)

    office = join_late()

    assert_alike(desk, laptop, office)
    assert office.row("todo #1")["project_id"] == home


def test_a_move_has_emptied_the_component_also_for_a_computer_that_joins_after_that_is_erased(
    desk, laptop, borealis, join_late
):
    desk.owner.move("todo 1", "Borealis")
    edit(desk, "todo 1", component="Edge", project="Borealis")
    edit(laptop, "todo 1", component="Core")
    laptop.owner.move("todo 1", "Borealis")
    exchange(desk, laptop)
    erase_project(desk, 1)

    office = join_late()

    assert_alike(desk, laptop, office)


def test_undoing_the_move_into_a_project_that_is_erased_since_takes_the_record_back_with_its_component(desk, borealis):
    desk.claude.create_project("Cassini")
    edit(desk, "todo 1", component="Core")
    before = desk.row("todo #1")
    desk.owner.move("todo 1", "Borealis")
    move = desk.memory()["order of the history"][0]
    desk.owner.move("todo 1", "Cassini")
    erase_project(desk, borealis)

    desk.owner.undo(move)

    after = desk.row("todo #1")
    assert (after["project_id"], after["component_id"]) == (1, before["component_id"])


def test_a_project_that_is_kept_out_does_not_take_an_erased_ones_place_on_the_carrier(desk, laptop, borealis):
    desk.claude.create_project("Cassini")
    desk.sync("keep-out", "--create", "Client")
    record = f"todo {desk.claude.log('todo', 'Feed the zebras', 'Client')}"
    client = desk.row(f"project #{desk.row(record.replace(' ', ' #'))['project_id']}")
    desk.owner.move(record, "Borealis")
    desk.sync()
    desk.owner.move(record, "Cassini")
    erase_project(desk, borealis)

    exchange(desk, laptop)

    assert client["uuid"] not in desk.do("tests.sync.looking.on_carrier")
    assert laptop.claude.find("zebras") == ["Feed the zebras"]


@pytest.mark.parametrize("has_been_moved_before", [False, True])
def test_a_record_that_is_moved_to_a_project_that_is_kept_out_outlives_its_former_one_on_that_computer_alone(
    desk, laptop, borealis, has_been_moved_before
):
    desk.sync("keep-out", "--create", "Client")
    if has_been_moved_before:
        desk.owner.move("todo 1", "Borealis")
    exchange(desk, laptop)
    edit(laptop, "todo 1", details="Mind the commas", project="Borealis" if has_been_moved_before else "Atlas")
    desk.owner.move("todo 1", "Client")
    erase_project(desk, borealis if has_been_moved_before else 1)

    exchange(desk, laptop)

    assert (desk.claude.find("importer"), laptop.claude.find("importer")) == (["Write the importer"], [])
    assert "importer" not in desk.do("tests.sync.looking.on_carrier")


def test_including_a_project_sends_the_record_that_it_has_from_an_erased_one(desk, laptop):
    desk.sync("keep-out", "--create", "Client")
    desk.owner.move("todo 1", "Client")
    erase_project(desk, 1)
    exchange(desk, laptop)

    owner.run("sync", "include", "Client", computer=desk.computer)
    meet(desk, laptop)

    assert laptop.claude.find("importer") == ["Write the importer"]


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


def test_a_record_that_has_passed_through_an_erased_project_outlives_its_first_one_too(desk, laptop, borealis):
    desk.claude.create_project("Cassini")
    exchange(desk, laptop)
    erase_project(desk, borealis)
    laptop.owner.move("todo 1", "Borealis")
    laptop.owner.move("todo 1", "Cassini")
    laptop.sync()
    exchange(desk, laptop)

    erase_project(desk, 1)
    meet(desk, laptop)

    assert laptop.claude.find("importer") == ["Write the importer"]
