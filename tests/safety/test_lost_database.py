"""A database that is deleted, emptied or overwritten, with real processes."""

import json
import re
import shutil
import sqlite3
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest

from memory.db import wal
from tests.support import environment, owner
from tests.support.computer import eventually, has_ended, kill

pytestmark = [pytest.mark.usefixtures("already_migrated"), environment.posix_only]

LOST = "PROBLEM, tell the user now: The database was missing or empty"


def summaries(computer):
    return [summary for (summary,) in computer.sql("SELECT summary FROM memory_record ORDER BY id")]


@pytest.fixture
def atlas(computer):
    """With one decision, no backup, and no process running."""
    computer.configure(backups="off")
    computer.run("projects", "create", "Atlas")
    computer.run("log", "decision", "Use Postgres", "--project", "Atlas")


def first_answer(computer, *options):
    return computer.window(arguments=(*options, "mcp"), FLOWSTATE_SERVICE="off").call("start_here").text


def hook(computer):
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(computer.home), "source": "startup"}
    return computer.run("hook", stdin=json.dumps(event)).stdout


@pytest.mark.long
@pytest.mark.parametrize("how", ["deleted", "emptied", "fresh"])
def test_with_no_backup_a_lost_database_is_not_taken_for_a_new_install(computer, atlas, empty_database_file, how):
    if how == "deleted":
        computer.database.unlink()
    else:
        computer.database.write_bytes(empty_database_file.read_bytes() if how == "fresh" else b"")

    assert re.search(f"{LOST}.* There is no good backup", first_answer(computer))


@pytest.mark.long
def test_a_new_install_is_not_taken_for_a_lost_database(computer):
    computer.database.unlink()
    (computer.home / "other.db").write_bytes(b"junk" * 4096)
    assert computer.run("--db", "other.db", "projects", check=False).returncode

    assert "PROBLEM" not in first_answer(computer)


@pytest.mark.long
def test_the_loss_of_one_database_is_not_told_of_another(computer, atlas):
    window = computer.window(FLOWSTATE_SERVICE="off")
    computer.run("--db", "scratch.db", "projects", "create", "Trial")
    assert "Atlas" in window.call("start_here").text
    (computer.home / "scratch.db").unlink()

    assert LOST in first_answer(computer, "--db", "scratch.db")
    assert "PROBLEM" not in window.call("start_here").text


@pytest.mark.long
def test_using_another_database_does_not_end_the_warning(computer, atlas):
    computer.run("--db", "other.db", "projects", "create", "Trial")
    computer.database.unlink()
    assert LOST in first_answer(computer)

    computer.run("--db", "other.db", "projects")

    assert LOST in first_answer(computer)


@pytest.mark.long
def test_a_restore_of_another_database_hides_no_loss(computer, atlas):
    computer.run("--db", "other.db", "projects", "create", "Trial")
    computer.run("--db", "other.db", "backup")
    computer.run("--db", "other.db", "restore", next(computer.folder.glob("backups/*manual*")), "--force")
    computer.database.unlink()

    assert LOST in first_answer(computer)


@pytest.mark.long
def test_a_restore_that_changes_nothing_hides_no_older_file(computer, atlas):
    shutil.copy(computer.database, computer.home / "older.db")
    computer.run("log", "decision", "Ship on Fridays", "--project", "Atlas")
    computer.run("backup")
    computer.run("restore", next(computer.folder.glob("backups/*manual*")), "--force")
    shutil.copy(computer.home / "older.db", computer.database)

    assert "The database file was replaced" in first_answer(computer)


@pytest.mark.long
def test_a_note_that_cannot_be_locked_fails_no_write(computer, atlas):
    (lock := computer.folder / "run" / "last-seen.lock").unlink(missing_ok=True)
    lock.mkdir()

    computer.run("log", "decision", "Ship on Fridays", "--project", "Atlas")

    assert summaries(computer) == ["Use Postgres", "Ship on Fridays"]


@pytest.mark.long
@pytest.mark.parametrize("was_opened_since", [True, False])
def test_a_data_folder_of_the_first_release_is_protected_too(computer, tmp_path, was_opened_since):
    with zipfile.ZipFile(environment.ROOT / "tests/releases/3.0.0/home.zip") as archive:
        computer.database.write_bytes(archive.read(".flowstate/memory.sqlite3"))
    if was_opened_since:
        computer.run("projects")
    else:
        (computer.folder / "run").mkdir()
        (computer.folder / "run" / "migrate.lock").touch()  # Whatever opened the database left this.
    computer.database.unlink()

    assert LOST in first_answer(computer)


@pytest.mark.long
@pytest.mark.parametrize("is_log_left", [False, True])
def test_the_hook_tells_of_it(computer, atlas, is_log_left):
    if is_log_left:
        computer.window().log("todo", "Paint")
        kill(computer.status()["pid"])
    computer.database.unlink()

    assert re.search("PROBLEM.* missing", hook(computer))


@pytest.mark.long
def test_every_page_tells_of_it(computer, atlas):
    computer.database.unlink()
    served = computer.serve()

    with httpx2.Client(follow_redirects=True, trust_env=False) as browser:
        browser.get(computer.owners_link(served))
        for path in ("/", "/projects/", "/backups/", "/settings/", "/admin/", "/admin/memory/record/"):
            assert browser.get(served.pages + path).text.count("was missing or empty") == 1, path


@pytest.mark.long
def test_the_warning_ends_when_the_file_is_put_back(computer, atlas):
    away = computer.database.rename(computer.home / "away.sqlite3")
    computer.run("projects")

    away.replace(computer.database)

    assert "PROBLEM" not in computer.run("brief", "Atlas").stdout


@pytest.mark.long
def test_no_copy_of_an_empty_memory_or_of_the_successor_is_offered(computer):
    computer.run("backup")
    computer.run("projects", "create", "Atlas")
    computer.database.unlink()
    computer.run("projects", "create", "Borealis")
    computer.run("backup")

    assert re.search(f"{LOST}.* There is no good backup", computer.run("brief", "Borealis").stdout)


def give_access(computer):
    computer.run("apps", "pause", "cursor")
    for name in ("laptop", "stolen"):
        owner.run("keys", "add", "--name", name, computer=computer)
    owner.run("remote", "passphrase", typing=["correct horse battery"] * 2, computer=computer)


def access(computer):
    return (
        computer.sql("SELECT name FROM identity_pause ORDER BY name"),
        computer.sql("SELECT name, digest FROM identity_credential WHERE revoked_at IS NULL ORDER BY name"),
        computer.sql("SELECT password FROM auth_user WHERE username = 'passphrase'"),
    )


@pytest.mark.long
@pytest.mark.parametrize("content", [None, b"junk" * 4096], ids=["deleted", "destroyed"])
def test_a_restore_after_a_loss_keeps_pauses_keys_and_the_passphrase_as_they_last_were(computer, atlas, content):
    give_access(computer)
    computer.run("backup")
    computer.run("apps", "pause", "codex")
    owner.run("keys", "revoke", "--name", "stolen", computer=computer)
    before = access(computer)
    computer.database.write_bytes(content) if content else computer.database.unlink()

    computer.run("restore", *computer.folder.glob("backups/*.sqlite3"), "--force")

    assert [len(rows) for rows in before] == [2, 1, 1]
    assert access(computer) == before
    assert "PROBLEM" not in computer.run("brief", "Atlas").stdout


@pytest.mark.long
def test_where_only_the_backup_is_left_its_pauses_keys_and_passphrase_come_back_and_are_named(computer, atlas):
    give_access(computer)
    computer.run("backup", "--dir", "stick")
    before = access(computer)
    shutil.rmtree(computer.folder)

    said = computer.run("restore", *computer.home.glob("stick/*"), "--force").stdout

    assert access(computer) == before
    assert "the key laptop, the key stolen, the passphrase, the pause of cursor" in said


@pytest.mark.long
def test_one_project_can_be_restored_into_the_successor_of_a_lost_memory(computer, atlas):
    computer.run("backup")
    computer.database.unlink()
    computer.run("projects", "create", "Borealis")
    computer.run("log", "decision", "Use Redis", "--project", "Borealis")

    computer.run("restore", *computer.folder.glob("backups/*.sqlite3"), "--project", "Atlas")

    assert summaries(computer) == ["Use Postgres", "Use Redis"]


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
def test_a_database_that_is_deleted_under_the_service_is_saved_from_its_open_connection(computer, atlas):
    window = computer.window()
    window.log("decision", "Ship on Fridays")
    pid = computer.status()["pid"]

    computer.database.unlink()

    assert window.call("log_work", project="Atlas", kind="todo", summary="Paint").is_error
    eventually(lambda: has_ended(pid), "the service to notice")
    name = re.search(r"restore (\S+) --force", window.call("start_here").text)[1]
    with closing(sqlite3.connect(f"file:{computer.folder / 'backups' / name}?immutable=1", uri=True)) as copy:
        assert copy.execute("SELECT summary FROM memory_record").fetchall() == [("Use Postgres",), ("Ship on Fridays",)]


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
