"""What the carrier sees, and what happens when it does not hand over what it was given."""

import json
import shutil

import pytest
import zstandard

from relay.sync import upkeep
from tests.sync.machines import assert_alike, exchange
from tests.sync.on_carrier import card_of, erase, files, has, send

pytestmark = pytest.mark.long

ZSTANDARD = zstandard.compress(b"")[:4]


def flip_a_bit(data):
    return data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]


def test_the_carrier_sees_no_words_plain_or_compressed(desk, place):
    name = desk.do("identity.actor.this_machine")
    words = ["PostgreSQL", "Atlas", "claude-code", "decision", json.dumps(name)]
    readable = desk.do("tests.sync.looking.on_carrier")
    assert all(word in readable for word in words)
    seen = b"".join(file.name.encode() + file.read_bytes() for file in files(place))
    assert [word for word in (*map(str.encode, words), ZSTANDARD) if word in seen] == []


def test_a_segment_that_is_not_whole_is_named_and_waited_for(desk, laptop, place):
    segment = send(desk, place, "Cache the prices")
    send(desk, place, "Drop the old API")
    whole, before = segment.read_bytes(), laptop.memory()
    for damaged in (b"", whole[: len(whole) // 2], flip_a_bit(whole)):
        segment.write_bytes(damaged)
        assert f"the file {segment.name} is damaged" in laptop.sync()
    segment.unlink()
    assert "its segment is missing" in laptop.sync()
    assert laptop.memory() == before
    segment.write_bytes(whole)
    assert "Waiting" not in laptop.sync()
    assert_alike(desk, laptop)


def test_a_computer_that_has_a_damaged_segment_whole_puts_it_back(desk, laptop, place):
    segment = send(desk, place, "Cache the prices")
    segment.write_bytes(flip_a_bit(segment.read_bytes()))
    laptop.sync()
    desk.sync()
    laptop.sync()
    assert has(laptop, "Cache the prices")


def test_a_damaged_copy_here_never_replaces_the_carriers(desk, place):
    segment = send(desk, place, "Cache the prices")
    whole, copy = segment.read_bytes(), desk.computer.folder / "sync" / "segments" / segment.name
    copy.write_bytes(whole[:100])
    desk.sync()
    desk.sync()
    assert segment.read_bytes() == copy.read_bytes() == whole


def test_another_groups_segment_under_one_of_our_names_is_named(desk, laptop, place, new_machine, tmp_path):
    stranger = new_machine("stranger")
    stranger.claude.create_project("Forged")
    stranger.sync("setup", tmp_path / "elsewhere")
    segment, before = send(desk, place, "Cache the prices"), laptop.memory()
    shutil.copy(files(tmp_path / "elsewhere", "*.segment")[0], segment)
    assert f"{segment.name} is by a computer that is not known here" in laptop.sync()
    assert laptop.memory() == before


def test_a_members_odd_line_is_named(desk, laptop, place):
    send(desk, place, "Cache the prices")
    line = json.loads(desk.do("tests.sync.misbehaving.last_line"))
    laptop.sync()
    local_row = line | {"rows": [line["rows"][0] | {"model": "review.trustedapp"}]}
    for text in ("not JSON", "[]", '{"needs": 1}', json.dumps({"rows": line["rows"]}), json.dumps(local_row)):
        segment = files(place)[0].with_name(desk.do("tests.sync.misbehaving.write_line", text))
        assert f"{segment.name} is whole, but has content that FlowState does not write" in laptop.sync()
        segment.unlink()


def test_conflicted_copies_count_once_and_are_cleared_away(desk, laptop, place):
    segment = send(desk, place, "Cache the prices")
    for file in (segment, card_of(desk, place)):
        for words in (" (Desk's conflicted copy 2026-05-01)", " 2", ".sync-conflict-20260501-101500-ABCDEFG"):
            shutil.copy(file, file.with_stem(file.stem + words))
        file.unlink()
    assert laptop.sync() == "Sent 0 changes, and took in 1.\n"
    exchange(desk, laptop)
    assert files(place, "*conflict*") + files(place, "* 2.*") == []


def test_a_segment_that_is_only_in_icloud_is_named_and_not_uploaded_again(desk, laptop, place):
    segment = send(desk, place, "Cache the prices")
    segment.rename(segment.with_name(f".{segment.name}.icloud"))
    assert "is only in iCloud" in laptop.sync()
    desk.sync()
    assert not segment.exists()


def test_an_emptied_folder_is_filled_again(desk, laptop, place, new_machine):
    send(laptop, place, "Cache the prices")
    desk.sync()
    for file in files(place):
        file.unlink()
    desk.sync()
    office = new_machine("office")
    office.join(place, desk.code())
    assert_alike(desk, office)


def test_an_erase_leaves_the_carrier_with_its_drafts_and_doubles(desk, laptop, place):
    segment = send(desk, place, "The password is swordfish")
    erased = segment.read_bytes()
    laptop.sync()
    for folder in (segment.parent, laptop.computer.folder / "sync" / "segments"):
        (folder / f".{segment.name}.0123abcd").write_bytes(erased)
    segment.with_stem(f"{segment.stem} 2").write_bytes(erased[:-1])
    erase(desk, "The password is swordfish")
    exchange(desk, laptop)
    assert "swordfish" not in desk.do("tests.sync.looking.on_carrier")
    left = [*files(place), *desk.computer.folder.glob("sync/*/*"), *laptop.computer.folder.glob("sync/*/*")]
    assert [file for file in left if erased[:-1] in file.read_bytes()] == []


def test_many_rounds_leave_few_files(desk, laptop, place):
    for number in range(upkeep.MOST_SMALL_SEGMENTS + 4):
        desk.claude.log("todo", f"Task {number}")
        desk.sync()
    assert len(files(place, "*.segment")) < upkeep.MOST_SMALL_SEGMENTS // 2
    laptop.sync()
    assert_alike(desk, laptop)
