"""A delete or an erasure holds, whatever a computer brings back with it."""

import pytest

from tests.sync.machines import assert_alike, exchange, meet

pytestmark = pytest.mark.long

MARKER = "zanzibarquokka"


def has_marker(machine):
    """Look in the data folder's bytes, but for the backups, which an erasure names and leaves to the owner."""
    files = [path for path in machine.computer.folder.rglob("*") if path.is_file() and path.parent.name != "backups"]
    return any(MARKER.encode() in path.read_bytes() for path in files if "before-restore" not in path.name)


def test_an_erasure_reaches_a_computer_that_was_away_and_has_edited_the_record_and_leaves_the_carrier(desk, laptop):
    number = desk.claude.log("problem", f"The password is {MARKER}")
    exchange(desk, laptop)
    laptop.claude.memory("update", f"problem {number}", details=f"Still {MARKER}")
    laptop.claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=number, description=MARKER)
    desk.owner.delete(f"problem {number}")
    desk.owner.erase("problem", number)
    desk.sync()
    assert MARKER not in desk.do("tests.sync.looking.on_carrier")

    exchange(laptop, desk)

    assert_alike(desk, laptop)
    assert MARKER not in desk.do("tests.sync.looking.on_carrier")
    assert (has_marker(desk), has_marker(laptop), laptop.waiting()) == (False, False, [])


def test_an_erasure_takes_the_words_out_of_the_segments_of_a_computer_that_never_comes_back(desk, laptop, tmp_path):
    (tmp_path / "key.txt").write_text(MARKER)
    file = laptop.claude.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / "key.txt"))["id"]
    exchange(laptop, desk)
    assert '"content"' in desk.do("tests.sync.looking.on_carrier")

    desk.owner.delete(f"attachment {file}")
    desk.owner.erase("attachment", file)
    desk.sync()

    assert '"content"' not in desk.do("tests.sync.looking.on_carrier")
    laptop.sync()
    assert not has_marker(laptop)


def test_an_erased_project_goes_everywhere_and_a_later_computer_never_sees_it(desk, laptop, new_machine, place):
    desk.claude.create_project(MARKER)
    desk.claude.log("decision", f"About {MARKER}", MARKER)
    exchange(desk, laptop)
    laptop.claude.log("todo", f"More on {MARKER}", MARKER)
    (project,) = (row["id"] for row in desk.memory()["rows"].values() if row.get("name") == MARKER)
    desk.owner.delete_project(MARKER)
    desk.owner.erase("project", project)

    exchange(desk, laptop)
    later = new_machine("later")
    later.join(place, desk.code())

    assert_alike(desk, laptop, later)
    assert MARKER not in desk.do("tests.sync.looking.on_carrier")
    assert not has_marker(laptop)


@pytest.mark.parametrize("backup_is_from", ["while it synced", "before it synced"])
def test_a_restored_computer_catches_up_and_brings_back_nothing_that_was_deleted_or_erased(
    new_machine, place, backup_is_from
):
    desk, laptop = new_machine("desk"), new_machine("laptop")
    desk.claude.create_project("Atlas")
    desk.claude.log("todo", "Write the importer")
    desk.claude.log("todo", f"Change {MARKER}")
    backup = desk.do("back_up")
    desk.sync("setup", place)
    laptop.join(place, desk.code())
    if backup_is_from == "while it synced":
        backup = desk.do("back_up")
    laptop.owner.delete("todo 1")
    laptop.owner.delete("todo 2")
    laptop.owner.erase("todo", 2)
    exchange(desk, laptop)

    desk.do("restore", backup)
    exchange(desk, laptop)

    assert_alike(desk, laptop)
    assert (desk.row("todo #1"), desk.row("todo #2"), has_marker(desk)) == (None, None, False)
    assert MARKER not in desk.do("tests.sync.looking.on_carrier")


def test_a_restore_loses_no_write_that_had_not_been_sent_yet_and_hands_out_no_id_again(desk, laptop):
    backup = desk.do("back_up")
    sent = desk.claude.log("todo", "Sent before the restore")
    desk.sync()
    unsent = desk.claude.log("todo", "Not sent before the restore")

    desk.do("restore", backup)
    later = desk.claude.log("todo", "Written after the restore")
    exchange(desk, laptop)

    assert_alike(desk, laptop)
    assert [laptop.row(f"todo #{number}")["summary"][:4] for number in (sent, unsent, later)] == [
        "Sent",
        "Not ",
        "Writ",
    ]


def test_a_lost_database_is_filled_again_from_the_carrier(desk, laptop):
    laptop.claude.log("todo", "Order the cables")
    exchange(desk, laptop)
    laptop.stop()
    for path in laptop.computer.folder.glob("memory.sqlite3*"):
        path.unlink()

    exchange(laptop, desk)

    assert_alike(desk, laptop)


def test_another_memorys_backup_stops_sync_before_it_can_mix_up_the_ids(desk, laptop, new_machine):
    stranger = new_machine("stranger")
    stranger.claude.create_project("Borealis")
    stranger.claude.log("decision", "Invoices are sent monthly", "Borealis")
    before = desk.memory()

    laptop.do("restore", stranger.do("back_up"))
    refused = laptop.computer.run("sync", check=False)

    assert "whose ids mean other records" in refused.stderr
    desk.sync()
    assert desk.memory() == before


def test_erasing_a_record_that_was_moved_into_a_project_that_is_kept_out_reaches_the_others(desk, laptop):
    desk.sync("keep-out", "--create", "Client")
    desk.owner.move("todo 1", "Client")
    exchange(desk, laptop)

    desk.owner.delete("todo 1")
    desk.owner.erase("todo", 1)
    exchange(desk, laptop)

    assert laptop.row("todo #1") is None


@pytest.mark.parametrize("first", ["desk", "laptop"])
def test_an_erasure_takes_what_another_computer_has_added_and_deleted_again_meanwhile(desk, laptop, first):
    reply = laptop.claude.ok("manage_problems", action="add_attempt", project="Atlas", problem_id=1, description=MARKER)
    laptop.owner.delete(f"attempt {reply['id']}")
    if first == "laptop":
        laptop.sync()
    desk.owner.delete("problem 1")
    desk.owner.erase("problem", 1)

    meet(desk, laptop)

    assert MARKER not in desk.do("tests.sync.looking.on_carrier")
    assert (has_marker(desk), has_marker(laptop)) == (False, False)
