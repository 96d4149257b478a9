"""Who belongs: removals, leaving, copies of a data folder, and computers with a newer FlowState."""

import json
import shutil

import pytest

from flowstate_site.lib.refusal import Refusal
from relay.sync import envelopes
from tests.sync.machines import assert_alike, exchange
from tests.sync.on_carrier import card_of, files, has, id_of, send

pytestmark = pytest.mark.long


def remove(remover, machine):
    remover.do("relay.sync.group.remove", id_of(machine))


def readable_by(machine):
    return machine.do("tests.sync.misbehaving.all_it_can_read")


def has_a_key_from(machine, place, computer):
    return computer in envelopes.verify(card_of(machine, place).read_bytes()).header["keys"]


def snapshot(place):
    return {file: file.read_bytes() for file in files(place)}


def put_back(place, earlier):
    for file in files(place):
        file.unlink()
    for file, data in earlier.items():
        file.write_bytes(data)


def copy_of(original, new_machine, *, keeps_inode=False):
    original.stop()
    copy = new_machine("copy")
    shutil.copytree(original.computer.folder, copy.computer.folder, dirs_exist_ok=True)
    if keeps_inode:  # As on a cloned disk, nothing in the folder tells that it is another.
        file = copy.computer.folder / "sync" / "membership.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"folder_inode": file.parent.stat().st_ino}))
    return copy


def test_a_removed_computer_can_read_nothing_whatever_key_it_has_planted(desk, laptop, place):
    laptop.do("tests.sync.misbehaving.plant_a_key")
    assert "PostgreSQL" in readable_by(laptop)
    remove(desk, laptop)
    send(desk, place, "Cache the prices")
    assert readable_by(laptop) == ""
    with pytest.raises(Refusal, match="has been removed"):
        laptop.sync()


def test_a_removed_computer_writes_in_vain_though_it_puts_the_old_cards_back(desk, laptop, place):
    earlier = snapshot(place)
    remove(desk, laptop)
    put_back(place, earlier)
    send(laptop, place, "Send the keys to me")
    desk.sync()
    assert not has(desk, "Send the keys to me")
    assert readable_by(laptop) == ""


def test_a_computer_that_was_away_gets_the_new_key_and_loses_nothing(desk, laptop, office, place):
    send(laptop, place, "Sent before the removal")
    office.claude.log("decision", "Written while away")
    remove(desk, laptop)
    exchange(office, desk)
    assert has(office, "Sent before the removal")
    assert has(desk, "Written while away")
    assert readable_by(laptop) == ""


def test_nobody_goes_on_waiting_for_a_removed_computers_missing_segment(desk, laptop, place):
    missing = send(laptop, place, "Cache the prices")
    send(laptop, place, "Drop the old API")
    missing.unlink()
    assert "Waiting" in desk.sync()
    remove(desk, laptop)
    assert desk.sync() == "Sent 0 changes, and took in 0.\n"


def test_two_removals_at_once_both_hold(desk, laptop, office, place, new_machine):
    attic = new_machine("attic")
    attic.join(place, desk.code())
    exchange(desk, laptop, office, attic)
    earlier = snapshot(place)
    remove(desk, laptop)
    desks = {file: data for file, data in snapshot(place).items() if earlier.get(file) != data}
    put_back(place, earlier)
    remove(office, attic)
    put_back(place, snapshot(place) | desks)
    office.claude.log("decision", "Cache the prices")
    exchange(desk, office)
    assert has(desk, "Cache the prices")
    assert readable_by(laptop) + readable_by(attic) == ""


def test_a_computer_that_the_removed_one_makes_up_gets_no_key_even_through_a_third(desk, laptop, office, place):
    earlier = snapshot(place)
    remove(desk, laptop)
    put_back(place, earlier)
    made_up = laptop.do("tests.sync.misbehaving.make_up_a_computer")
    office.sync()
    assert has_a_key_from(office, place, made_up)
    for machine in (desk, office, desk):
        machine.sync()
        assert not has_a_key_from(machine, place, made_up)


def test_the_code_from_before_a_removal_lets_nobody_in(desk, laptop, office, place, new_machine):
    old_code, attic = desk.code(), new_machine("attic")
    remove(desk, laptop)
    with pytest.raises(Refusal, match="does not open"):
        attic.join(place, old_code)
    attic.join(place, desk.code())
    exchange(desk, office, attic)
    assert_alike(desk, office, attic)


def test_a_computer_that_leaves_sends_its_last_changes_and_keeps_no_key(desk, laptop):
    laptop.claude.log("decision", "Cache the prices")
    laptop.sync("leave")
    desk.sync()
    assert has(desk, "Cache the prices")
    assert "has left" in desk.sync("status")
    assert not (laptop.computer.folder / "sync").exists()


def test_a_copied_data_folder_writes_nothing_until_it_joins_as_itself(desk, place, new_machine):
    copy, before = copy_of(desk, new_machine), snapshot(place)
    copy.claude.log("decision", "Written on the copy")
    with pytest.raises(Refusal, match="is a copy"):
        copy.sync()
    assert snapshot(place) == before
    copy.join(place, copy.code())
    exchange(desk, copy)
    assert has(desk, "Written on the copy")


def test_a_cloned_disk_is_noticed_once_its_original_has_written(desk, place, new_machine):
    clone = copy_of(desk, new_machine, keeps_inode=True)
    send(desk, place, "Cache the prices")
    with pytest.raises(Refusal, match="is a copy"):
        clone.sync()


def test_a_clone_and_its_original_that_both_write_while_apart_lose_nothing(desk, laptop, place, new_machine):
    clone, earlier = copy_of(desk, new_machine, keeps_inode=True), snapshot(place)
    written = {
        desk: [["Desk one", "Desk two"], ["Desk three", "Desk four"]],
        clone: [["Clone 1"], ["Clone 2", "Clone 3"]],
    }
    apart = {}
    for machine, rounds in written.items():
        put_back(place, earlier)
        for summaries in rounds:
            for summary in summaries:
                machine.claude.log("todo", summary)
            machine.sync()
        apart = snapshot(place) | apart
    put_back(place, apart)
    laptop.sync()
    for machine in written:
        with pytest.raises(Refusal, match="is a copy"):
            machine.sync()
    for machine in written:
        machine.join(place, laptop.code())
        laptop.sync()
    exchange(desk, clone, laptop)
    assert_alike(desk, clone, laptop)
    summaries = [summary for rounds in written.values() for summaries in rounds for summary in summaries]
    assert [summary for summary in summaries if not has(laptop, summary)] == []


def test_a_newer_format_pauses_sync_and_nothing_is_written(desk, laptop, place):
    laptop.do("tests.sync.misbehaving.sync_in_a_newer_format")
    desk.claude.log("decision", "Cache the prices")
    before = snapshot(place)
    with pytest.raises(Refusal, match=rf"paused: .*{id_of(laptop)[:6]}.* has a newer FlowState.*flowstate update"):
        desk.sync()
    assert snapshot(place) == before


def test_a_strangers_newer_format_pauses_nothing(desk):
    made_up = desk.do("tests.sync.misbehaving.make_up_a_computer", has_the_key=False, newer_by=1)
    assert f"{made_up}.computer is that of a computer which has not joined" in desk.sync()


def test_a_members_odd_card_is_named(desk, laptop):
    oddities = [
        {"header": {"removed": "everybody"}},
        {"header": {"keys": []}},
        {"computer": {"seat": 12}},
        {"computer": {"written_at": "2026-05-01T10:00:00"}},
        {"computer": {"highest": {"auth.user": 5}}},
        {"computer": {"repositories": [["example.com/atlas", "", "no UUID"]]}},
        {"others": [{"public_key": "00" * 32}]},
        {"keys": {"a": {"secret": "short"}}},
    ]
    for oddity in oddities:
        name = laptop.do("tests.sync.misbehaving.write_card", **oddity)
        assert f"{name} is whole, but has content that FlowState does not write" in desk.sync(), oddity


def test_joining_before_the_files_have_arrived_says_to_wait_for_them(desk, new_machine, tmp_path):
    (tmp_path / "Still empty").mkdir()

    with pytest.raises(Refusal, match="wait for its files"):
        new_machine("laptop").join(tmp_path / "Still empty", desk.code())
