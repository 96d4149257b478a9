"""A program written against a release keeps working, and what was stored with it opens whole."""

import json
import shutil
import zipfile

import pytest

from tests.releases import freeze, interface
from tests.support import owner

RELEASES = sorted(path.parent for path in freeze.HERE.glob("*/interface.txt"))
LATER_RELEASES = [folder for folder in RELEASES if folder.name != "3.0.0"]
"""The first had no guards, pins, copies of one project or sync."""
of_later_releases = pytest.mark.parametrize("release", LATER_RELEASES, ids=lambda folder: folder.name)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def travels(row):
    """Return whether this is a row of the memory that sync carries. Ties and sessions stay on their computer."""
    return "uuid" in row and row["type"] not in ("row_change", "folder") and row.get("kind") != "session_summary"


def without_keys(row):
    """Each computer has keys of its own for its rows."""
    return {name: value for name, value in row.items() if name != "id" and not name.endswith("_id")}


def unpack(file, folder):
    with zipfile.ZipFile(file) as archive:
        archive.extractall(folder)
    return folder


def test_there_are_releases_to_test_against():
    assert LATER_RELEASES


def test_all_that_could_be_named_still_can_and_nothing_has_become_required(release):
    then, now = set((release / "interface.txt").read_text(encoding="utf-8").splitlines()), set(interface.lines())

    assert sorted(line for line in then - now if interface.NEEDS not in line) == []
    assert sorted(line for line in now - then if line.partition(interface.NEEDS)[0] in then) == []


@pytest.mark.usefixtures("already_migrated")
def test_the_same_calls_get_answers_with_the_same_keys(release, computer):
    then = read_lines(release / "calls.jsonl")

    now = freeze.replay(computer, [(tool, arguments) for tool, arguments, _ in then])

    for (*call, old), (*_, new) in zip(then, now, strict=True):
        assert sorted({*old} - {*new}) == [], call


@pytest.mark.parametrize("way", ["data folder", "backup", "export"])
def test_what_was_stored_opens_whole(release, computer, tmp_path, way):
    old = unpack(release / "home.zip", tmp_path / "old")
    if way == "data folder":
        shutil.copytree(old / ".flowstate", computer.folder, dirs_exist_ok=True)
        assert computer.run("config", "stale_days").stdout.strip() == "45"
    elif way == "backup":
        (backup,) = old.glob(".flowstate/backups/*-manual.sqlite3")
        computer.run("restore", backup, "--force")
    elif release in LATER_RELEASES:  # Only the owner brings in pins.
        assert owner.run("import", old / "export.jsonl", computer=computer).status == 0
    else:
        computer.run("import", old / "export.jsonl")

    computer.run("export", tmp_path / "now.jsonl")
    now = read_lines(tmp_path / "now.jsonl")
    _, *rows = read_lines(old / "export.jsonl")
    assert len(rows) > 50
    assert [row for row in rows if not any(row.items() <= other.items() for other in now)] == []
    window = computer.window()
    assert window.find("部署") == ["部署 needs a café ☕"]
    # What the index has gained since is there for old records too.
    assert window.find("nee") == ["部署 needs a café ☕"]
    if way == "data folder" and (old / ".flowstate/chats.sqlite3").exists():
        assert window.find("quokkas") == [freeze.SAID_IN_A_CHAT]
    assert not window.undo("learning 2").is_error
    assert window.find("costly") == ["Zoom is costly"]


@of_later_releases
def test_its_guard_still_stops_the_command(release, computer):
    unpack(release / "home.zip", computer.home)

    assert "Never force-push" in computer.run("rules", "try", freeze.GUARDED, check=False).stdout


@of_later_releases
@pytest.mark.long
def test_its_copy_of_a_deleted_project_is_restored(release, computer, tmp_path):
    unpack(release / "home.zip", computer.home)
    (copy,) = computer.folder.glob("backups/*before-delete-project*")
    copy = copy.rename(tmp_path / "Scratch.json")  # Among the backups, it may be pruned for its age.

    computer.run("restore", copy, "--project", "Scratch", "--yes")

    assert freeze.IN_A_DELETED_PROJECT in computer.run("search", "hexagons", "--project", "Scratch").stdout


@of_later_releases
@pytest.mark.long
def test_its_files_of_sync_and_their_code_bring_the_memory_to_a_new_computer(release, computer, tmp_path):
    old = unpack(release / "home.zip", unpack(release / "sync.zip", tmp_path / "old"))

    computer.run("sync", "join", old / "place", stdin=(old / "code.txt").read_text())

    computer.run("export", tmp_path / "now.jsonl")
    now = {row["uuid"]: row for row in read_lines(tmp_path / "now.jsonl") if travels(row)}
    then = list(filter(travels, read_lines(old / "export.jsonl")))
    assert len(then) > 20
    assert [row for row in then if not without_keys(row).items() <= now.get(row["uuid"], {}).items()] == []
