"""A memory joins with a project of its own, whose namesake another computer has erased without telling yet."""

import random

import pytest

from tests.importing.carrying import take
from tests.sync.machines import exchange, meet

pytestmark = pytest.mark.long

A_YEAR = 365 * 86_400


@pytest.fixture
def used(new_machine):
    machine = new_machine("used")
    machine.claude.create_project("Atlas")
    machine.claude.log("decision", "Invoices are sent monthly", component="Billing")
    machine.claude.log("decision", "Invoices are sent weekly", replaces=1, component="Billing")
    return machine


@pytest.fixture
def joined(desk, laptop, used, place):
    erase_atlas(laptop)
    used.join(place, desk.code())
    exchange(desk, used)
    return used


def erase_atlas(machine):
    atlas = next(name for name, row in machine.memory()["rows"].items() if row.get("name") == "Atlas")
    machine.owner.delete_project("Atlas")
    machine.owner.erase("project", int(atlas.split("#")[1]))


def set_aside(machine):
    return list((machine.computer.folder / "backups").rglob("set-aside-*"))


def has_the_copy_after_a_year(machine):
    machine.skew = A_YEAR
    machine.do("back_up")
    machine.do("memory.backups.retention.prune")
    machine.skew = 0
    return bool(list((machine.computer.folder / "backups").rglob("*before-sync.sqlite3")))


def test_the_erasure_holds_on_every_computer(desk, laptop, joined):
    meet(laptop, desk, joined)

    assert joined.claude.find("PostgreSQL") == joined.claude.find("Invoices") == []


def test_the_joined_project_comes_back_everywhere_when_its_file_is_imported(desk, laptop, joined):
    exchange(laptop, joined)

    take(joined, *set_aside(joined))
    meet(joined, laptop, desk)

    brief = desk.claude.brief()
    assert "Invoices are sent weekly" in brief
    assert "Invoices are sent monthly" not in brief


def test_the_file_has_nothing_of_what_was_meant_to_be_erased(desk, laptop, joined):
    exchange(laptop, desk, joined)

    (file,) = set_aside(joined)
    assert "PostgreSQL" not in file.read_text()
    assert set_aside(desk) == set_aside(laptop) == []


def test_the_owner_is_told_of_the_file_until_it_is_deleted(desk, laptop, joined):
    exchange(laptop, joined)
    (file,) = set_aside(joined)
    assert "set one of their projects aside" in joined.claude.brief("Everywhere")
    assert str(file) in joined.sync("status")

    file.unlink()
    joined.sync()

    assert "aside" not in joined.claude.brief("Everywhere") + joined.sync("status")


def test_a_later_erasure_names_the_file(desk, laptop, joined):
    exchange(laptop, joined)
    take(joined, *set_aside(joined))
    number = joined.claude.record("weekly")["id"]
    joined.owner.delete(f"decision {number}")

    assert str(*set_aside(joined)) in joined.do("command", "erase", f"decision:{number}", "--dry-run")


def test_the_project_is_set_aside_also_after_leaving_and_joining_again(desk, laptop, joined, place):
    joined.sync("leave")
    joined.join(place, desk.code())

    exchange(laptop, joined)

    assert "Invoices are sent weekly" in set_aside(joined)[0].read_text()


def test_the_project_is_set_aside_also_if_the_database_was_lost_meanwhile(laptop, joined):
    laptop.sync()
    joined.stop()
    for path in joined.computer.folder.glob("memory.sqlite3*"):
        path.unlink()

    joined.computer.run("sync")

    assert "Invoices are sent weekly" in set_aside(joined)[0].read_text()


def test_joining_again_from_an_earlier_backup_brings_the_project_to_a_computer_that_was_away(desk, laptop, used, place):
    backup = used.do("back_up")
    erase_atlas(laptop)
    used.join(place, desk.code())
    exchange(desk, used)
    laptop.sync()
    used.do("restore", backup)
    used.sync("leave")
    used.join(place, laptop.code())

    meet(used, laptop, desk)

    assert desk.claude.find("weekly") == ["Invoices are sent weekly"]


def test_the_safety_copy_stays_until_every_computer_knows_of_the_join(desk, laptop, used, place):
    used.join(place, desk.code())
    exchange(desk, used)
    assert has_the_copy_after_a_year(used)

    exchange(laptop, used)

    assert not has_the_copy_after_a_year(used)


def test_nothing_is_set_aside_if_the_eraser_knew_of_the_join(desk, laptop, used, place):
    used.join(place, desk.code())
    exchange(desk, laptop, used)
    erase_atlas(laptop)

    meet(laptop, desk, used)

    assert set_aside(used) == []


@pytest.mark.slow
def test_a_project_with_a_random_past_comes_back_whole(desk, laptop, used, place):
    chance = random.Random(1)
    never = ["create_project", "rename_project", "owner_deletes_project"]
    for step in range(120):
        used.do("tests.sync.random_work.step", chance.random(), f"word{step}x", never)
    words = used.do("tests.sync.looking.words_in_use")
    erase_atlas(laptop)
    used.join(place, desk.code())
    exchange(desk, used)
    exchange(laptop, used)

    take(used, *set_aside(used))
    meet(used, laptop, desk)

    assert len(words) > 20
    assert desk.do("tests.sync.looking.words_in_use") == words


def test_a_large_clearing_from_before_the_join_can_still_be_undone_whole(desk, laptop, used, place):
    used.do("tests.support.bulk.shrink")
    used.owner.clear("Atlas")
    used.do("tests.support.bulk.finish")
    erase_atlas(laptop)
    used.join(place, desk.code())
    exchange(desk, used)
    exchange(laptop, used)
    take(used, *set_aside(used))
    history = used.memory()["history"]
    (cleared,) = (code for code, (_, event, _, tool, *_) in history.items() if event == "cleared" and not tool)

    used.owner.undo(cleared)
    used.do("tests.support.bulk.finish")

    assert used.claude.find("weekly") == ["Invoices are sent weekly"]
