"""A database that is deleted or emptied is reported and can be restored, with real processes."""

import json
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing

import httpx2
import pytest

from tests.safety.conftest import summaries
from tests.support import environment, owner
from tests.support.computer import eventually, has_ended, kill

pytestmark = [pytest.mark.usefixtures("already_migrated"), environment.posix_only]

LOST = "PROBLEM, tell the user now: The database was missing or empty"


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


@pytest.mark.long
def test_the_advice_says_why_it_passes_over_a_newer_copy(computer, atlas):
    computer.run("backup")
    (backup,) = computer.folder.glob("backups/*.sqlite3")
    computer.run("restore", backup, "--force")
    computer.database.unlink()

    assert f"{backup.name} --force`. A newer before-restore copy is passed over" in first_answer(computer)


@pytest.mark.long
@pytest.mark.parametrize("line", ["projects", "todos Atlas", "log decision Later --project Atlas"])
def test_a_command_that_finds_no_project_tells_of_it(computer, atlas, line):
    computer.database.unlink()

    assert "The database was missing or empty" in computer.run(*line.split(), check=False).stderr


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
def test_a_restore_on_a_new_computer_names_no_copy_of_the_empty_memory(computer, atlas):
    computer.run("backup", "--dir", "stick")
    shutil.rmtree(computer.folder)

    said = computer.run("restore", *computer.home.glob("stick/*"), "--force").stdout

    assert "Restored and checked" in said
    assert "What was there" not in said


@pytest.mark.long
def test_one_project_can_be_restored_into_the_successor_of_a_lost_memory(computer, atlas):
    computer.run("backup")
    computer.database.unlink()
    computer.run("projects", "create", "Borealis")
    computer.run("log", "decision", "Use Redis", "--project", "Borealis")

    computer.run("restore", *computer.folder.glob("backups/*.sqlite3"), "--project", "Atlas")

    assert summaries(computer) == ["Use Postgres", "Use Redis"]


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
