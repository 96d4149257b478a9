"""Opening, migrating and copying the database."""

import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from flowstate_site.lib.refusal import Refusal
from memory.db import backup_files, location
from tests.support import environment
from tests.support.computer import PATIENCE, eventually, has_ended, kill

OFF = {"FLOWSTATE_SERVICE": "off"}

pytestmark = pytest.mark.slow

NEXT_MIGRATION = """
import pathlib, time
from django.db import migrations

def pause(apps, editor):
    if (pathlib.Path.home() / "pause").exists():
        (pathlib.Path.home() / "paused").touch()
        time.sleep(600)

class Migration(migrations.Migration):
    dependencies = [("memory", "{previous}")]
    operations = [migrations.RunSQL("CREATE TABLE added (x)"), migrations.RunPython(pause)]
"""


@pytest.fixture
def next_release(tmp_path):
    """The command of a FlowState with one more migration, which stops half way while the home has a file `pause`."""
    checkout = environment.copy_checkout(tmp_path / "next")
    folder = checkout / "memory" / "migrations"
    previous = max(path.stem for path in folder.glob("0*.py"))
    (folder / "9999_next.py").write_text(NEXT_MIGRATION.format(previous=previous))
    return [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(checkout)!r}); import flowstate_site.__main__"]


def in_copy(path, statement):
    with closing(sqlite3.connect(path)) as copy:
        return copy.execute(statement).fetchall()


def with_one_record(computer):
    computer.configure(backups="off")  # These tests look at the safety copies.
    window = computer.window(**OFF, FLOWSTATE_CALL_TIMEOUT=str(PATIENCE))  # Its first call creates the database.
    window.create_project("Atlas")
    window.log("decision", "Use Postgres")
    window.close()


def test_an_empty_file_is_set_up_as_a_new_database_with_a_log_and_full_sync(computer):
    computer.database.touch()

    with_one_record(computer)

    assert computer.sql("PRAGMA journal_mode") == [("wal",)]
    ask = "print(c.cursor().execute('PRAGMA {}').fetchone()[0])"
    asks = "; ".join(map(ask.format, ["synchronous", "fullfsync", "checkpoint_fullfsync"]))
    probe = f"from django.db import connection as c; {asks}"
    assert computer.run("shell", "--verbosity=0", "--command", probe).stdout.split() == ["2", "1", "1"]
    assert not list(computer.folder.glob("backups/*-before-*"))


def damaged(computer):
    computer.database.write_bytes(b"Not a database at all. " * 100)
    return "not a database"


def foreign(computer):
    computer.sql("CREATE TABLE projects (id INTEGER PRIMARY KEY, name TEXT)")
    return "belongs to another program"


def too_new(computer):
    with_one_record(computer)
    computer.sql("UPDATE memory_format SET oldest_reader = '10.2.0'")
    return "needs FlowState 10.2.0 or later"


@pytest.mark.parametrize("make", [damaged, foreign, too_new])
def test_a_file_that_cannot_be_used_is_refused_with_the_reason_and_never_written(computer, make):
    reason = make(computer)
    before = computer.database.read_bytes()

    reply = computer.window().call("manage_projects", action="create", name="Borealis")
    commands = [computer.run(command, check=False) for command in ("serve", "migrate")]

    assert reply.code == "flowstate_unavailable"
    assert all(reason in text for text in (reply["message"], *(failed.stderr for failed in commands)))
    assert not any("Traceback" in failed.stderr for failed in commands)
    assert computer.database.read_bytes() == before


def test_an_upgrade_takes_a_verified_copy_first_and_the_older_program_still_reads_the_result(computer, next_release):
    with_one_record(computer)

    with ThreadPoolExecutor() as together:
        briefs = list(together.map(lambda _: computer.window(command=next_release, **OFF).brief(), range(3)))

    assert all("Use Postgres" in brief for brief in briefs)
    assert computer.sql("SELECT count(*) FROM added") == [(0,)]
    (copy,) = computer.folder.glob("backups/*-before-migration.sqlite3")
    assert in_copy(copy, "SELECT summary FROM memory_record") == [("Use Postgres",)]
    assert in_copy(copy, "SELECT name FROM sqlite_master WHERE name = 'added'") == []
    assert "Use Postgres" in computer.window(**OFF).brief()


def test_a_command_that_migrates_first_stops_an_older_service(computer, next_release):
    window = computer.window()
    window.create_project("Atlas")
    older = computer.status()["pid"]

    computer.run("projects", command=next_release)

    eventually(lambda: has_ended(older), "the older service to exit")
    assert window.log("decision", "Use Postgres") == 1


def test_without_a_safety_copy_there_is_no_migration(computer, next_release):
    with_one_record(computer)
    (computer.folder / "backups").touch()

    reply = computer.window(command=next_release, **OFF).call("start_here")

    assert reply.code == "safety_copy_failed"
    assert computer.sql("SELECT name FROM sqlite_master WHERE name = 'added'") == []


@pytest.mark.parametrize("has_data", [False, True])
def test_a_process_killed_while_migrating_leaves_nothing_to_clean_up(computer, next_release, has_data):
    if has_data:
        with_one_record(computer)
    (computer.home / "pause").touch()
    serving = computer.start("serve", command=next_release)
    eventually((computer.home / "paused").exists, "the migration to begin")

    kill(serving.pid)

    (computer.home / "pause").unlink()
    assert computer.window(command=next_release).create_project("Borealis") == 1 + has_data
    assert computer.status()["running"]


def test_a_process_killed_while_copying_leaves_no_half_copy_and_blocks_no_later_one(computer):
    with_one_record(computer)
    computer.sql(
        "CREATE TABLE ballast AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) "
        "SELECT zeroblob(100000) FROM n"
    )
    take = ["shell", "--command", "from memory.db import backup_files; backup_files.safety_copy('test')"]
    copying = computer.start(*take)
    eventually((computer.folder / "backups" / "unfinished-copy").exists, "the copy to begin")

    kill(copying.pid)

    assert list(computer.folder.glob("backups/*.sqlite3")) == []
    computer.run(*take)
    (copy,) = computer.folder.glob("backups/[!.]*")
    assert in_copy(copy, "SELECT count(*) FROM ballast") == [(1000,)]


def test_copies_taken_while_an_app_writes_are_whole_and_no_write_fails(claude, settings, tmp_path):
    settings.DATA_FOLDER = tmp_path
    done = threading.Event()

    def copy_until_done():
        taken = [backup_files.safety_copy("test")]
        while not done.wait(0.02):
            taken.append(backup_files.safety_copy("test"))
        return taken

    with ThreadPoolExecutor() as background:
        copying = background.submit(copy_until_done)
        try:
            numbers = [claude.log("learning", f"Note {n}", details="word " * 1000) for n in range(60)]
        finally:
            done.set()

    assert numbers == list(range(1, 61))
    for copy in copying.result():
        counts = "SELECT count(*), (SELECT count(*) FROM memory_search), (SELECT count(*) - 1 FROM memory_change)"
        assert len(set(in_copy(copy, f"{counts} FROM memory_record")[0])) == 1


def test_a_copy_that_fails_its_check_is_not_kept(computer, settings, monkeypatch):
    with_one_record(computer)
    with closing(sqlite3.connect(computer.database, isolation_level=None)) as live:
        live.execute("PRAGMA writable_schema=ON")
        live.execute(
            "UPDATE sqlite_master SET sql = replace(sql, 'created_at', 'summary') WHERE name = 'record_newest'"
        )
    settings.DATA_FOLDER = computer.folder
    monkeypatch.setattr(location, "database_file", lambda: computer.database)

    with pytest.raises(Refusal, match="integrity check"):
        backup_files.safety_copy("test")

    assert list(computer.folder.glob("backups/[!.]*")) == []
