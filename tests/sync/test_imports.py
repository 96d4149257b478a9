"""What comes in from elsewhere while a computer syncs."""

import pytest

from flowstate_site.lib.refusal import Refusal
from tests.importing.carrying import carry, contents, take
from tests.support import older
from tests.sync.machines import assert_alike, exchange

pytestmark = [pytest.mark.long, pytest.mark.sqlite]


@pytest.fixture
def teammate(new_machine):
    """Someone who does not sync with the others. Their ids are among those that the laptop hands out next."""
    machine = new_machine("teammate")
    machine.claude.create_project("Borealis")
    for number in range(12):
        machine.claude.log("decision", f"Choice{number}", "Borealis", component="Core")
    return machine


def ids(machine):
    return set(machine.memory()["rows"])


def test_an_import_takes_only_this_computers_ids_and_reaches_the_other_alike(desk, laptop, teammate):
    before = ids(desk)
    own = desk.claude.log("decision", "Before the import")
    meanwhile = laptop.claude.log("decision", "Meanwhile")

    carry(teammate, desk, "--project", "Borealis")

    assert {name[-1] for name in ids(desk) - before} == {str(own)[-1]}
    exchange(desk, laptop)
    assert_alike(desk, laptop)
    found = laptop.claude.ok("search", query=f"D{meanwhile}")["results"]
    assert [row["summary"] for row in found] == ["Meanwhile", f"Choice{meanwhile - 1}"]


def test_a_project_goes_to_and_fro_between_a_teammate_and_either_computer(desk, laptop, teammate):
    carry(desk, teammate, "--project", "Atlas")
    teammate.claude.memory("update", "todo 1", details="By Friday")
    teammate.claude.log("todo", "Draw the icons")
    desk.claude.memory("update", "todo 1", summary="Write the reader")

    carry(teammate, laptop, "--project", "Atlas")
    exchange(desk, laptop)
    carry(desk, teammate, "--project", "Atlas")

    assert_alike(desk, laptop)
    assert contents(teammate, "Atlas") == contents(desk, "Atlas")
    assert teammate.claude.record("reader")["details"] == "By Friday"
    assert "Nothing in it is new" in carry(teammate, desk, "--project", "Atlas")


def test_the_rest_of_a_change_that_was_sent_reaches_the_other_too(desk, laptop, teammate):
    teammate.claude.create_project("Cygnus")
    teammate.claude.links("add", "Cygnus", link_type="uses", target_project="Borealis", target_component="Core")
    teammate.claude.log("change", "Split the core", "Borealis", component="Core")
    carry(teammate, desk, "--project", "Borealis")
    exchange(desk, laptop)

    assert "1 todo" in carry(teammate, desk)

    exchange(desk, laptop)
    assert_alike(desk, laptop)
    assert "Nothing in it is new" in carry(teammate, desk)


def test_an_older_database_reaches_the_other_alike(desk, laptop, tmp_path):
    before = ids(desk)

    take(desk, older.write(tmp_path / "older"))

    assert len({name[-1] for name in ids(desk) - before}) == 1
    exchange(desk, laptop)
    assert_alike(desk, laptop)


def test_a_project_is_not_restored_with_another_memorys_ids(desk, teammate):
    for name in ("Draco", "Cygnus"):  # The second has an id that the desk has not used.
        teammate.claude.create_project(name)
    teammate.claude.log("decision", "Host in Oslo", "Cygnus")

    with pytest.raises(Refusal, match="This computer syncs"):
        desk.do("command", "restore", teammate.do("back_up"), "--project", "Cygnus", "--yes")


def test_a_project_is_restored_from_this_memorys_own_backup(desk):
    backup = desk.do("back_up")
    desk.owner.delete_project("Atlas")

    desk.do("command", "restore", backup, "--project", "Atlas", "--yes")

    assert desk.claude.find("importer") == ["Write the importer"]
