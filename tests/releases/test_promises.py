"""A program written against a release keeps working, and what was stored with it opens whole."""

import json
import shutil
import zipfile

import pytest

from tests.releases import freeze, interface

RELEASES = sorted(path.parent for path in freeze.HERE.glob("*/interface.txt"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def test_there_is_a_release_to_test_against():
    assert RELEASES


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
    with zipfile.ZipFile(release / "home.zip") as archive:
        archive.extractall(old := tmp_path / "old")
    if way == "data folder":
        shutil.copytree(old / ".flowstate", computer.folder, dirs_exist_ok=True)
        assert computer.run("config", "stale_days").stdout.strip() == "45"
    elif way == "backup":
        (backup,) = old.glob(".flowstate/backups/*.sqlite3")
        computer.run("restore", backup, "--force")
    else:
        computer.run("import", old / "export.jsonl")

    computer.run("export", tmp_path / "now.jsonl")
    now = read_lines(tmp_path / "now.jsonl")
    _, *rows = read_lines(old / "export.jsonl")
    assert len(rows) > 50
    assert [row for row in rows if not any(row.items() <= other.items() for other in now)] == []
    window = computer.window()
    assert window.find("部署") == ["部署 needs a café ☕"]
    assert window.find("nee") == [
        "部署 needs a café ☕"
    ]  # What the index has gained since is there for old records too.
    if way == "data folder" and (old / ".flowstate/chats.sqlite3").exists():
        assert window.find("quokkas") == [freeze.SAID_IN_A_CHAT]
    assert not window.undo("learning 2").is_error
    assert window.find("costly") == ["Zoom is costly"]
