"""The data folder: profiles, its config, permissions, its log, and moving it."""

import json
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from django.conf import settings

from flowstate_site.lib import folder_contents, private_files
from memory.work import records
from tests.support.computer import Computer, eventually
from tests.support.environment import posix_only

WITHOUT_PERMISSIONS = [
    sys.executable,
    "-c",
    "import os, sys; from flowstate_site import cli; os.chmod = lambda *_, **__: None; sys.exit(cli.main())",
]
"""As on a FAT drive, where chmod succeeds and changes nothing."""


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_profile_has_its_own_folder_and_database(computer):
    done = computer.run("-p", "Work", "status", "--json", FLOWSTATE_DB="/the/main.db")

    assert json.loads(done.stdout)["database"] == str(computer.folder / "profiles/work/memory.sqlite3")
    assert "profile work is new" in done.stderr
    assert str(computer.database) in computer.run("status", "--profile=default").stdout
    assert "--project" in computer.run("todos", "-p", "Atlas", check=False).stderr
    for name in ("..", "a/b", "", "x" * 31):
        assert computer.run("-p", name, "status", check=False).returncode == 1


def test_two_commands_that_save_together_lose_no_change_and_keep_the_comments(computer):
    path = computer.folder / "config.json"
    path.write_text('{\n  // why\n  "port": 0,\n}\n')
    save = "import sys; from flowstate_site.lib import config\nfor n in range(20): config.save(f'{sys.argv[1]}{n}', n)"

    writers = [computer.start("-c", save, name, command=[sys.executable]) for name in "abc"]
    computer.run("config", "stale-days", "9")

    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(json.loads(path.read_text().replace("// why", "").replace(",\n}", "}"))) == 62
    assert "// why" in path.read_text()
    assert (computer.folder / "config.json.bak").read_text() == path.read_text()


@pytest.mark.long
@pytest.mark.parametrize(("text", "cause"), [('{\n"db": oops', "line 2"), ("", "is empty")])
def test_a_broken_config_is_moved_aside_and_reported_and_the_last_good_one_comes_back(computer, text, cause):
    computer.run("config", "db", computer.home / "mine.db")
    (computer.folder / "config.json").write_text(text)

    done = computer.run("status")

    (aside,) = computer.folder.glob("config.json.broken-*")
    assert (aside.read_text(), "mine.db" in done.stdout) == (text, True)
    assert all(words in done.stderr for words in ("config.json", cause, aside.name))
    assert str(aside) in computer.run("doctor", check=False).stdout
    assert computer.run("status").stderr == ""


@pytest.mark.long
@pytest.mark.parametrize("written", [0, 10])
def test_a_config_that_an_editor_is_still_saving_is_not_taken_for_broken(computer, written):
    path, lock, text = computer.folder / "config.json", computer.folder / "run/config.lock", '{"stale_days": 77}'
    computer.run("config", "stale-days", "9")
    lock.unlink(missing_ok=True)

    with path.open("w") as editor:
        editor.write(text[:written])
        editor.flush()
        reader = computer.start("config", "stale-days")
        eventually(lock.exists, "the command to meet the unfinished file")
        time.sleep(0.2)  # The editor is slow enough for the command to put the good copy back, if it were to.
        editor.write(text[written:])

    assert reader.wait() == 0
    assert path.read_text() == text
    assert not list(computer.folder.glob("config.json.broken-*"))


def test_without_a_good_copy_nothing_is_saved_over_a_broken_config(computer):
    (computer.folder / "config.json").write_text("{oops")

    assert computer.run("config", "port", "1", check=False).returncode == 1
    assert (computer.folder / "config.json").read_text() == "{oops"


def test_a_file_that_windows_holds_for_a_moment_is_waited_for_and_written_as_it_is(tmp_path, monkeypatch):
    def busy_at_first(real):
        refusals = [PermissionError(13, "in use")] * 3

        def act(*arguments, **more):
            if refusals:
                raise refusals.pop()
            return real(*arguments, **more)

        return act

    for name in ("replace", "read_text", "unlink"):
        monkeypatch.setattr(Path, name, busy_at_first(getattr(Path, name)))

    private_files.write(tmp_path / "key", "a\nb\r\nc")

    assert (tmp_path / "key").read_bytes() == b"a\nb\r\nc"
    assert private_files.read(tmp_path / "key")
    assert [path.name for path in tmp_path.iterdir()] == ["key"]


@pytest.mark.long
@posix_only
def test_tighten_closes_the_data_and_nothing_else(computer, already_migrated):
    outside, copies = computer.home / "outside", computer.home / "copies"
    copies.mkdir()
    for path in (outside, copies / "a.sqlite3", computer.folder / "notes"):
        path.touch()
    (computer.folder / "link").symlink_to(outside)
    paths = [computer.folder, computer.database, computer.folder / "notes", copies, copies / "a.sqlite3", outside]
    for path in paths:
        path.chmod(0o755)

    assert f"would close {computer.database}" in computer.run("tighten", "--dry-run").stdout
    assert computer.run("tighten", "--dir", computer.home, check=False).returncode == 1
    assert {mode(path) for path in paths} == {0o755}
    computer.run("tighten", "--dir", copies)
    assert [mode(path) for path in paths] == [0o700] * 5 + [0o755]


@posix_only
@pytest.mark.long
def test_on_a_drive_without_permissions_it_works_with_one_warning(computer, already_migrated):
    computer.database.chmod(0o777)

    done = computer.run("setup", "--clients", "cursor", command=WITHOUT_PERMISSIONS)

    assert (len(done.stderr.splitlines()), "keeps no permissions" in done.stderr) == (1, True)
    assert (computer.home / ".cursor/mcp.json").exists()


@pytest.mark.long
@posix_only
def test_a_copied_folder_works_on_a_new_machine_and_is_closed_again_and_has_its_own_identity(
    computer, already_migrated
):
    claude = computer.window()
    claude.create_project("Atlas")
    claude.log("decision", "Use Postgres")
    assert computer.status()["instance"] is None
    claude.close()
    computer.run("stop")
    new = Computer(computer.home / "new")
    moved = shutil.copytree(computer.folder, new.home / "my data")
    subprocess.run(["chmod", "-R", "a+rX", moved], check=True)
    new.environment["FLOWSTATE_HOME"] = str(moved)

    try:
        assert "Use Postgres" in new.window().brief()
        assert new.status()["instance"] == (moved / ".machine-id").read_text()
        assert {mode(path) & 0o077 for path in [moved, *moved.rglob("*")]} == {0}
        assert set(moved.iterdir()) == {path for name in folder_contents.ENTRIES for path in moved.glob(name)}
    finally:
        new.shut_down()


def test_a_fault_is_logged_without_the_records_words(claude, monkeypatch):
    def fail(change, project, draft, **more):
        try:
            raise KeyError(draft.details)
        except KeyError as error:
            raise ValueError(draft.summary) from error

    monkeypatch.setattr(records, "write", fail)

    reply = claude.call("log_work", project="Atlas", kind="todo", summary="zebra", details="okapi")

    log = (settings.DATA_FOLDER / "logs" / "flowstate.log").read_text()
    assert reply.code == "tool_failed"
    assert all(words in log for words in ("log_work failed", "ValueError", "KeyError", "in fail"))
    assert not any(word in log for word in ("zebra", "okapi"))
