"""An id means one row on every computer."""

import zipfile

import pytest

from tests.importing.carrying import carry
from tests.support import environment, owner
from tests.sync.machines import assert_alike, exchange

pytestmark = pytest.mark.long


def test_ids_that_are_handed_out_apart_never_clash_and_stay(desk, laptop, office):
    handed_out = {}
    for machine in (desk, laptop, office) * 2:
        text = f"Number {len(handed_out)}"
        handed_out[f"decision #{machine.claude.log('decision', text)}"] = text
        handed_out[f"rule #{machine.owner.add_rule(text)}"] = text
        handed_out[f"review_item #{machine.claude.suggest('learning', text)}"] = text

    exchange(desk, laptop, office)

    rows = office.memory()["rows"]
    assert len(handed_out) == 18
    assert {name: rows[name].get("summary") or rows[name]["text"] for name in handed_out} == handed_out


def test_a_record_that_is_made_after_another_has_arrived_has_the_higher_number(desk, laptop):
    earlier = max(desk.claude.log("todo", f"Step {step}") for step in range(5))
    exchange(desk, laptop)

    assert earlier < laptop.claude.log("todo", "The next step") <= earlier + 10


@pytest.fixture
def used(new_machine):
    """A computer that has been in use by itself, with an Atlas of its own."""
    machine = new_machine("used")
    machine.claude.create_project("Borealis")
    machine.claude.create_project("atlas")
    machine.claude.log("decision", "Invoices are sent monthly")
    machine.claude.log("decision", "Invoices are sent weekly", replaces=1)
    machine.claude.log("problem", "Totals are off")
    machine.claude.log("todo", "Draw the logo", "Borealis")
    return machine


def test_a_memory_with_records_joins_only_with_the_owners_yes(desk, used, place):
    before = used.memory()

    piped = used.computer.run("sync", "join", place, stdin=f"{desk.code()}\ny\n", check=False)
    declined = owner.run("sync", "join", place, typing=[desk.code(), "n"], computer=used.computer)

    assert (piped.returncode, declined.status) == (1, 1)
    assert "These get new ids: " in declined.screen
    assert (used.memory(), used.sync("status")[:27]) == (before, "This computer does not sync")


def test_a_memory_with_records_is_renumbered_after_a_safety_copy_and_found_by_its_former_numbers(desk, used, place):
    desks = desk.memory()["rows"]

    ran = owner.run("sync", "join", place, typing=[desk.code(), "y"], computer=used.computer)
    exchange(desk, used)

    assert ran.status == 0, ran.screen
    assert list((used.computer.folder / "backups").rglob("*before-sync.sqlite3"))
    assert_alike(desk, used)
    assert all(used.row(name)["uuid"] == row["uuid"] for name, row in desks.items())
    found = desk.claude.ok("search", query="D2")["results"]
    assert [row["summary"] for row in found] == ["Send mail through a queue", "Invoices are sent weekly"]
    assert "Invoices are sent weekly" in desk.claude.brief("Atlas")
    assert desk.waiting() == []


def test_erase_names_the_copy_that_has_a_record_under_its_former_number(desk, used, place):
    used.join(place, desk.code())
    number = used.claude.record("Totals")["id"]
    used.owner.delete(f"problem {number}")

    assert number != 1
    assert "before-sync.sqlite3" in used.do("command", "erase", f"problem:{number}", "--dry-run")


def test_what_was_done_before_joining_can_be_undone_on_the_other_computer(desk, used, place):
    used.claude.todos("add", project="Borealis", title="Choose the colours", parent_todo_id=1)
    deleted = used.owner.delete("todo 1")
    used.join(place, desk.code())
    exchange(desk, used)

    desk.owner.undo(deleted)
    exchange(desk, used)

    assert_alike(desk, used)
    child, parent = (used.claude.record(word)["id"] for word in ("colours", "logo"))
    assert f"subtask_of todo #{child} todo #{parent}" in [row.get("key") for row in used.memory()["rows"].values()]


def test_a_computer_that_joins_again_keeps_the_ids_that_the_others_know(desk, laptop, place):
    shared = laptop.claude.log("todo", "Order the cables")
    laptop.sync("leave")
    laptop.claude.log("todo", "Written while away")
    desk.claude.log("todo", "Written at the desk")
    desk.sync()

    laptop.join(place, desk.code())
    exchange(desk, laptop)

    assert_alike(desk, laptop)
    assert desk.row(f"todo #{shared}")["summary"] == "Order the cables"
    assert desk.claude.find("Written") == laptop.claude.find("Written")


def test_two_computers_that_took_one_seat_still_agree_on_every_id(desk, laptop, office):
    seat = (laptop.computer.folder / "sync" / "seat").read_text()
    (office.computer.folder / "sync" / "seat").write_text(seat)
    numbers = {machine.claude.log("decision", f"Made on the {machine}") for machine in (laptop, office)}
    for machine in (laptop, office):
        machine.claude.todos("add", title=f"Begun on the {machine}", parent_todo_id=1)
    assert len(numbers) == 1

    exchange(desk, laptop, office)

    assert_alike(desk, laptop, office)
    found = desk.claude.ok("search", query=f"D{numbers.pop()}")["results"]
    assert {row["summary"] for row in found} == {"Made on the laptop", "Made on the office"}


def test_the_memory_of_the_first_release_arrives_whole_and_its_changes_can_be_undone_there(new_machine, place):
    old, new = new_machine("old"), new_machine("new")
    zipfile.ZipFile(environment.ROOT / "tests/releases/3.0.0/home.zip").extractall(old.computer.home)
    old.computer.configure()
    before = old.memory()

    old.sync("setup", place)
    new.join(place, old.code())

    assert_alike(old, new)
    assert before["rows"].items() <= new.memory()["rows"].items()
    assert before["history"].items() <= new.memory()["history"].items()
    assert not new.claude.undo("learning 2").is_error
    exchange(old, new)
    assert old.claude.find("costly") == ["Zoom is costly"]


def test_a_chat_that_was_open_during_the_join_writes_by_no_id_until_it_has_read_a_new_brief(desk, used, place):
    used.join(place, desk.code())

    assert used.claude.todos("update", 1, status="done").code == "ids_changed"
    used.claude.brief()
    assert not used.claude.todos("update", 1, status="done").is_error


def test_a_memory_that_has_only_been_given_a_name_joins_as_an_empty_one(desk, new_machine, place):
    named = new_machine("named")
    owner.run("name", "Laptop", computer=named.computer)

    named.computer.run("sync", "join", place, stdin=desk.code())

    exchange(desk, named)
    assert_alike(desk, named)


def test_two_memories_that_have_imported_each_others_exports_agree_on_every_row_once_they_sync(
    used, new_machine, place
):
    other = new_machine("other")
    other.claude.create_project("Atlas")
    other.claude.log("decision", "Use PostgreSQL for orders")
    carry(other, used)
    carry(used, other)
    other.sync("setup", place)

    used.join(place, other.code())
    exchange(other, used)

    assert used.memory()["rows"] == other.memory()["rows"]
