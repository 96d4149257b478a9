"""Backups are whole, are kept as promised, and come back."""

import os
import sqlite3
import sys
import tarfile
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection

from flowstate_site.lib import config
from flowstate_site.lib.refusal import Refusal
from flowstate_site.service import jobs
from identity import signin
from identity.models import Pause
from memory.backups import retention
from memory.db import backup_files, copies, job_results, location, schema
from memory.models import Record
from tests.pages.conftest import signed_in
from tests.support import older
from tests.support.environment import ON_POSTGRES
from tests.support.imports import command
from tests.support.tables import journaled, sql


def back_up():
    command("backup")
    return backup_files.list_copies()[0].path


def summaries(path):
    if path.suffix == ".tar":
        command("restore", path, "--to", path := path.with_suffix(".look"))
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)) as database:
        return [summary for (summary,) in database.execute("SELECT summary FROM memory_record ORDER BY id")]


def test_a_restore_goes_to_a_new_file_and_leaves_the_memory_alone(claude, folder):
    claude.log("decision", "Use Postgres")
    backup = back_up()
    claude.log("decision", "Ship on Fridays")
    before = journaled()

    said = command("restore", backup.name).out

    (restored,) = folder.glob("restored-*.sqlite3")
    assert (summaries(restored), journaled()) == (["Use Postgres"], before)
    assert str(restored) in said
    with pytest.raises(Refusal, match="is there already"):
        command("restore", backup, "--to", restored)


@pytest.mark.both_engines
def test_by_force_open_windows_carry_on_and_no_number_or_pause_goes_back(claude, cursor):
    claude.log("decision", "Use Postgres")
    then, backup = journaled(), back_up()
    claude.log("decision", "Ship on Fridays")
    claude.create_project("Borealis")
    Pause.objects.create(name="cursor")
    jobs.run_due()
    browser = signed_in(signin.make_link(for_terminal=True))

    command("restore", backup, "--force", "--yes")

    assert journaled() == then
    assert (claude.find("Postgres"), claude.find("Fridays")) == (["Use Postgres"], [])
    assert "Use Postgres" in browser.read("/projects/1/")
    assert claude.log("decision", "Cache tiles") == 3
    assert claude.create_project("Cygnus") == 3
    assert cursor.call("log_work", kind="todo", summary="Paint", project="Atlas").code == "paused_by_user"
    assert summaries(backup_files.list_copies()[0].path) == ["Use Postgres", "Ship on Fridays"]
    assert ON_POSTGRES or sql("PRAGMA journal_mode") == [("wal",)]


@pytest.mark.both_engines
def test_every_receipt_given_during_a_restore_is_in_the_memory_or_in_the_copy_taken_first(claude, cursor):
    backup, saved, done = back_up(), [], threading.Event()
    # On PostgreSQL a restore takes seconds, so a single one meets plenty of writes.
    restores, pause = (1, 0.05) if ON_POSTGRES else (3, 0)

    def write():
        while not done.wait(pause):
            cursor.log("change", summary := f"Step {len(saved)}")
            saved.append(summary)

    (writer := threading.Thread(target=write)).start()
    try:
        for _ in range(restores):
            command("restore", backup, "--force", "--yes")
    finally:
        done.set()
        writer.join()

    kept = [summary for copy in backup_files.list_copies() for summary in summaries(copy.path)]
    assert saved
    assert sorted([*kept, *Record.objects.values_list("summary", flat=True)]) == sorted(saved)


def test_attached_files_are_in_it_and_one_that_is_damaged_is_mentioned(full, folder, tmp_path):
    for name, content in [("big.bin", b"\0\1" * 500_000), ("empty.txt", b""), ("spoilt.txt", b"fine")]:
        (tmp_path / name).write_bytes(content)
        full.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / name))
    stored = {path: path.read_bytes() for path in (folder / "attachments").iterdir()}
    next(path for path in stored if stored[path] == b"fine").write_bytes(b"fane")

    assert "missing or damaged, and not in it: 1." in command("backup", "--dir", tmp_path / "stick").out
    for path in stored:
        path.unlink()
    command("restore", *(tmp_path / "stick").iterdir(), "--force")

    assert sorted(path.read_bytes() for path in (folder / "attachments").iterdir()) == [b"", b"\0\1" * 500_000]
    assert "backup_file" not in connection.introspection.table_names()


def needing_a_newer_one(whole, path):
    with closing(sqlite3.connect(path)) as copy, closing(location.connect_to_live()) as live:
        live.backup(copy)
        copy.executescript("UPDATE memory_format SET oldest_reader = '99.0.0'")


@pytest.mark.both_engines
@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole, path: path.write_bytes(whole[: len(whole) // 2]), "cut short"),
        (lambda whole, path: path.write_bytes(whole[: len(whole) // 4096 * 4096]), "cut short"),
        (lambda whole, path: path.write_bytes(whole.replace(b"Postgres", b"Postgrez")), "changed since it was made"),
        (lambda whole, path: path.write_bytes(b"PK\3\4" + whole), "not a database"),
        (lambda whole, path: path.touch(), "no FlowState database"),
        (
            lambda whole, path: sqlite3.connect(path).executescript("CREATE TABLE a (b)").connection.close(),
            "no FlowState",
        ),
        (lambda whole, path: older.build(path, {}), "2.4 or older"),
        (needing_a_newer_one, "needs FlowState 99.0.0"),
    ],
)
def test_a_bad_backup_is_refused_with_the_cause_and_changes_nothing(spoil, cause, claude, folder, tmp_path):
    claude.log("decision", "Use Postgres")
    spoil(back_up().read_bytes(), tmp_path / "bad.sqlite3")
    before = journaled(), backup_files.list_copies()

    with pytest.raises(Refusal, match=cause):
        command("restore", tmp_path / "bad.sqlite3", "--force")

    assert (journaled(), backup_files.list_copies()) == before
    assert not list(folder.glob("unfinished*"))


def test_fourteen_days_and_eight_weeks_are_kept_however_long_ago_they_were(claude, folder):
    start = datetime(2026, 1, 1, 12, tzinfo=UTC)
    (folder / "backups").mkdir()
    (folder / "backups" / "mine.sqlite3").touch()
    for hours in range(0, 70 * 24, 12):
        (
            folder / "backups" / f"{start + timedelta(hours=hours):{copies.STAMP}}-nightly{location.tag()}.sqlite3"
        ).touch()

    with time_machine.travel(start + timedelta(days=400)):
        command("backup")

    march = [f"03-{day:02}" for day in range(12, 0, -1)]
    sundays = ["02-22", "02-15", "02-08", "02-01"]
    assert [f"{copy.made_at:%m-%d}" for copy in sorted(backup_files.list_copies(), reverse=True)] == [
        "02-05",
        *march,
        "02-28",
        *sundays,
    ]
    assert (folder / "backups" / "mine.sqlite3").exists()


def test_a_safety_copy_or_a_backup_by_hand_outlasts_a_week_of_backups_and_no_more(claude):
    with time_machine.travel(start := datetime(2026, 5, 4, 9, tzinfo=UTC)):
        claude.memory("delete", f"decision {claude.log('decision', 'Use Postgres')}")
        backup_files.safety_copy("before-migration")
        command("backup")
        early = backup_files.list_copies()
        command("backup")

    for days, stay in [(7.1, early), (8.1, [])]:
        with time_machine.travel(start + timedelta(days=days)):
            command("backup")
        assert [copy for copy in backup_files.list_copies() if copy in early] == stay
    assert len(early) == 3


@pytest.mark.both_engines
def test_a_backup_by_hand_does_not_displace_the_days_own(claude, folder):
    daily = backup_files.safety_copy("before-migration")
    daily = daily.rename(daily.with_name(daily.name.replace("before-migration", "nightly")))

    with time_machine.travel(datetime.now(UTC) + timedelta(seconds=2)):
        command("backup")

    assert daily.exists()


def test_the_only_good_copy_is_never_pruned(claude, folder):
    good = backup_files.safety_copy("before-migration")
    later = datetime.now(UTC) + timedelta(days=30)
    (folder / "backups" / f"{later:{copies.STAMP}}-nightly{location.tag()}.sqlite3").write_text("junk")

    with time_machine.travel(later):
        retention.prune()

    assert backup_files.newest_good().path == good


def test_backups_can_go_to_another_folder_while_safety_copies_stay(claude, settings, tmp_path, folder):
    settings.BACKUP_FOLDER = tmp_path / "drive"

    assert back_up().is_relative_to(tmp_path / "drive")
    assert backup_files.safety_copy("before-migration").parent == folder / "backups"
    assert command("backup", "--list").out.count(backup_files.list_copies()[0].path.suffix) == 2
    assert job_results.last(job_results.BACKUP).is_ok


def test_neither_a_broken_backup_nor_one_from_the_future_takes_a_good_ones_place(claude, folder):
    with time_machine.travel(datetime.now(UTC) + timedelta(days=400)):
        back_up()
    with time_machine.travel(datetime.now(UTC).replace(hour=12) - timedelta(days=20)):
        good, broken = (backup_files.make(reason).path for reason in (backup_files.NIGHTLY, backup_files.MANUAL))
    broken.write_bytes(broken.read_bytes()[:-1])

    today = back_up()

    assert [copy.path for copy in backup_files.list_copies()][:2] == [today, good]


def test_looking_at_a_backup_puts_no_attached_file_back_until_it_is_restored_by_force(full, folder, tmp_path):
    (tmp_path / "a.txt").write_text("Private")
    full.ok("manage_files", action="attach", project="Atlas", file_path=str(tmp_path / "a.txt"))
    backup, (stored,) = back_up(), folder.glob("attachments/*")
    stored.unlink()

    command("restore", backup, "--to", tmp_path / "look.sqlite3")
    assert not stored.exists()
    command("restore", tmp_path / "look.sqlite3", "--force")

    assert stored.read_text() == "Private"


@pytest.mark.postgres
def test_a_dump_is_pg_dumps_own_is_refused_once_changed_and_is_migrated_if_older(claude, folder, tmp_path, monkeypatch):
    claude.log("decision", "Tiles are\n\\.\nCOPY public.memory_record (id) FROM stdin;")
    then = journaled()
    monkeypatch.setattr(schema, "applied", lambda now=schema.applied: now() - {("memory", "0004_keys_in_indexes")})
    backup = backup_files.make(backup_files.MANUAL).path
    monkeypatch.undo()
    claude.log("decision", "Ship on Fridays")
    with tarfile.open(backup) as archive:
        assert archive.extractfile("database.dump").read(5) == b"PGDMP"
    (bad := tmp_path / "bad.tar").write_bytes(backup.read_bytes().replace(b"PGDMP", b"PGDMQ"))

    with pytest.raises(Refusal, match="changed since it was made"):
        command("restore", bad, "--force")
    command("restore", backup, "--force", "--yes")

    assert journaled() == then
    assert sql("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'flowstate%'") == []
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Refusal, match="pg_dump is not on the PATH"):
        command("backup")


@pytest.mark.skipif(os.name != "posix", reason="A mode says nothing on Windows.")
@pytest.mark.parametrize("back_up", [lambda: command("backup"), jobs.run_due], ids=["by hand", "nightly"])
def test_a_backup_closes_what_was_opened_to_other_users(claude, folder, back_up):
    config.save("backup_time", "02:30")
    (folder / "backups").mkdir(exist_ok=True)
    opened = [folder / "backups", folder / "config.json"]
    for path in opened:
        path.chmod(0o755)

    back_up()

    assert [path.stat().st_mode & 0o077 for path in opened] == [0, 0]


@pytest.mark.skipif(os.name != "posix", reason="It stands in for macOS's fcntl.")
@pytest.mark.sqlite
def test_on_macos_a_backup_is_flushed_through_the_drives_cache(claude, monkeypatch):
    import fcntl

    flushed = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda file, order: flushed.append((os.fstat(file).st_ino, order)))
    monkeypatch.setattr(sys, "platform", "darwin")

    backup = backup_files.make(backup_files.MANUAL).path

    assert {(backup.stat().st_ino, 51), (backup.parent.stat().st_ino, 51)} <= set(flushed)
