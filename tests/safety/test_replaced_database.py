"""Replacing the database file or its log under a running FlowState corrupts nothing and gives no false receipt."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memory.db import wal
from tests.safety.conftest import summaries
from tests.support import environment
from tests.support.computer import eventually, kill

pytestmark = [pytest.mark.usefixtures("already_migrated"), environment.posix_only]


def copy_over(older, database):
    shutil.copyfile(older, database)


def rename_over(older, database):
    older.replace(database)


def log_until_saved(window, summary):
    eventually(lambda: not window.call("log_work", project="Atlas", kind="decision", summary=summary).is_error, summary)


@pytest.fixture
def older(computer, atlas):
    """A copy of the file that lacks its second decision."""
    copy = shutil.copy(computer.database, computer.home / "older.sqlite3")
    computer.run("log", "decision", "Ship on Fridays", "--project", "Atlas")
    return copy


def work(window):
    for number in range(10):
        window.log("learning", f"Note {number}", details="word " * 1000)


@pytest.mark.long
def test_an_older_file_lifts_no_pause(computer, older):
    computer.run("apps", "pause", "cursor")

    copy_over(older, computer.database)

    assert (
        computer.window("cursor").call("log_work", project="Atlas", kind="todo", summary="A").code == "paused_by_user"
    )


@pytest.mark.long
@pytest.mark.parametrize("replace", [copy_over, rename_over])
@pytest.mark.parametrize("log", ["unfolded", "FULL", "TRUNCATE"])
def test_after_an_older_file_is_put_over_it_every_receipt_is_for_that_file(computer, older, replace, log):
    window = computer.window()
    work(window)
    if log != "unfolded":
        computer.sql(f"PRAGMA wal_checkpoint({log})")

    replace(older, computer.database)
    log_until_saved(window, "Cache tiles")

    assert "database file was replaced" in window.brief()
    computer.run("stop")
    assert computer.sql("PRAGMA integrity_check") == [("ok",)]
    assert summaries(computer) == ["Use Postgres", "Cache tiles"]


@pytest.mark.long
@pytest.mark.parametrize("replace", [copy_over, rename_over])
def test_a_window_that_serves_itself_gives_no_receipt_then_and_spoils_nothing_when_it_ends(computer, older, replace):
    window = computer.window(FLOWSTATE_SERVICE="off")
    work(window)

    replace(older, computer.database)

    assert window.call("log_work", project="Atlas", kind="todo", summary="Paint").code == "flowstate_unavailable"
    computer.run("log", "decision", "Cache tiles", "--project", "Atlas")
    window.close()
    assert computer.sql("PRAGMA integrity_check") == [("ok",)]
    assert summaries(computer) == ["Use Postgres", "Cache tiles"]


@pytest.mark.long
@pytest.mark.parametrize("copy", ["older", "vacuumed"])
def test_the_log_of_a_killed_service_is_not_laid_over_another_file(computer, older, copy):
    if copy == "vacuumed":
        older.unlink()
        computer.sql("VACUUM INTO ?", str(older))
    before = ["Use Postgres", "Ship on Fridays"] if copy == "vacuumed" else ["Use Postgres"]
    work(computer.window())
    kill(computer.status()["pid"])

    copy_over(older, computer.database)
    computer.run("log", "decision", "Cache tiles", "--project", "Atlas")

    assert computer.sql("PRAGMA integrity_check") == [("ok",)]
    assert summaries(computer) == [*before, "Cache tiles"]


@pytest.mark.long
def test_the_log_of_a_killed_service_is_kept_when_the_folder_is_copied(computer, atlas):
    work(computer.window())
    kill(computer.status()["pid"])
    shutil.copytree(computer.folder, computer.home / "copy")

    assert "Note 9" in computer.run("--home", "copy", "search", "Note 9").stdout


@pytest.mark.long
@pytest.mark.parametrize("endings", [["-wal"], ["-shm"], ["-wal", "-shm"]], ids=" ".join)
def test_deleting_the_log_under_the_service_loses_no_write_that_has_a_receipt(computer, atlas, endings):
    window = computer.window()
    window.log("decision", "Ship on Fridays")

    for ending in endings:
        computer.database.with_name(computer.database.name + ending).unlink()
    log_until_saved(window, "Cache tiles")

    kill(computer.status()["pid"])
    assert summaries(computer) == ["Use Postgres", "Ship on Fridays", "Cache tiles"]


@pytest.mark.long
def test_the_log_may_be_deleted_before_an_older_file_is_copied_in(computer, older):
    window = computer.window()
    work(window)

    for path in computer.folder.glob("memory.sqlite3-*"):
        path.unlink()
    copy_over(older, computer.database)
    log_until_saved(window, "Cache tiles")

    computer.run("stop")
    assert computer.sql("PRAGMA integrity_check") == [("ok",)]
    assert summaries(computer) == ["Use Postgres", "Cache tiles"]


@pytest.mark.long
def test_another_program_may_write_and_fold_the_log_while_the_service_runs(computer, atlas):
    window = computer.window()
    for statement in ["PRAGMA wal_checkpoint(TRUNCATE)", "PRAGMA user_version=7", "VACUUM", "PRAGMA wal_checkpoint"]:
        computer.sql(statement)
        window.log("learning", f"After {statement}")
        assert "PROBLEM" not in computer.run("brief", "Atlas", FLOWSTATE_SERVICE="off").stdout


@pytest.mark.long
def test_a_log_that_is_started_anew_while_it_is_read_is_not_taken_for_another_files(tmp_path):
    path, done = tmp_path / "busy.sqlite3", threading.Event()
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE a (b); CREATE TABLE idle (b)")

    def write():
        try:
            for visit in range(60):
                with closing(sqlite3.connect(path, isolation_level=None)) as database:
                    for _ in range(5):
                        for _ in range(4):
                            database.execute("BEGIN IMMEDIATE")
                            database.execute("INSERT INTO a VALUES (randomblob(20000))")
                            wal.stamp(database)
                            database.commit()
                        database.execute(f"PRAGMA wal_checkpoint({'FULL' if visit % 4 else 'TRUNCATE'})")
        finally:
            done.set()

    with ThreadPoolExecutor() as background:
        writing, alarms = background.submit(write), 0
        while not done.is_set():
            alarms += wal.is_stale(path)

    writing.result()
    assert alarms == 0


@pytest.mark.long
def test_a_command_leaves_the_log_alone_while_another_process_is_halfway_through_its_first_frame(computer, atlas):
    log = wal.log_of(computer.database)
    with closing(sqlite3.connect(computer.database, isolation_level=None)) as writer:
        for _ in range(3):
            wal.stamp_alone(writer)
        first_page = slice(56, 56 + 4096)
        former = log.read_bytes()[first_page]
        writer.execute("PRAGMA wal_checkpoint(FULL)")
        wal.stamp_alone(writer)
        # SQLite starts the log anew in place, and writes a frame's header before its page.
        written = log.read_bytes()[first_page]
        with log.open("r+b", buffering=0) as file:
            file.seek(first_page.start)
            file.write(former)
            computer.run("projects")
            file.seek(first_page.start)
            file.write(written)

    assert list(computer.folder.glob("backups/*stale-log*")) == []
