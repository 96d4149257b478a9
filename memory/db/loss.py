"""Telling a memory that was lost or replaced from a new one, and what the owner is told of it."""

import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC, timedelta
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from flowstate_site.lib.db.engine import is_postgres
from memory.db import backup_files, job_results, last_seen, location, offsite_state, preserved, wal

LOST = (
    "The database was missing or empty, though this is no new install. The memory in use has none of the former work."
)
START_ANEW = "To go on without it instead, run `flowstate backup --start-anew`."
REPLACED_FOR = timedelta(days=3)
"""For how long the owner is told of a file that they have most likely put there themselves."""


def notice() -> str:
    if job_results.failure(job_results.LOSS):
        return f"{LOST} {backup_files.restore_advice()} {START_ANEW}"
    replaced = job_results.last(job_results.REPLACED)
    if replaced and timezone.now() - replaced.at < REPLACED_FOR:
        return (
            "The database file was replaced by another, such as an older copy, and later work may be missing. "
            f"{backup_files.restore_advice(replaced)} {START_ANEW}"
        )
    return ""


def is_empty() -> bool:
    with connection.cursor() as cursor:
        return not last_seen.newest_change(cursor)


def look_for_traces(path: Path) -> None:
    """Note a loss if the database is missing from a folder that FlowState 3.0.0 has used.

    That release kept no note, but left files whenever it opened the database. Call this before leaving the same files.
    """
    folder = settings.DATA_FOLDER
    looked = folder / "run" / "looked-for-traces"
    if looked.exists():
        return
    was_used = (folder / "run" / "migrate.lock").exists() or (folder / "logs" / "jobs" / "health.json").exists()
    if was_used and not location.tag() and not (path.exists() and path.stat().st_size):
        note_loss()
    looked.touch(mode=0o600)


def look_for_backups() -> None:
    """Note a loss if there are signs of earlier work. This is for an empty memory of which there is no note."""
    has_attachments = not location.tag() and any(settings.DATA_FOLDER.glob("attachments/*"))
    if backup_files.newest_good() or offsite_state.is_on() or has_attachments:
        note_loss()


def note_loss() -> None:
    if not job_results.failure(job_results.LOSS):  # Keep the first time, which tells the lost memory's copies apart.
        job_results.record(job_results.LOSS, f"{LOST} {START_ANEW}", is_ok=False)


def compare(database: sqlite3.Connection) -> None:
    """Compare an SQLite file that has just been opened with the note on how it last stood."""
    with last_seen.lock():
        seen = last_seen.read()
        has_work = bool(last_seen.newest_change(database))
        if seen is None and not has_work:
            look_for_backups()
        seen = seen or last_seen.Seen()
        if _is_back(database, seen):
            seen.lost_change = []
            _forget_loss()
        elif not last_seen.has_change(database, seen.newest_change) and not (has_work and _was_restored_since()):
            if has_work:
                job_results.record(job_results.REPLACED, "The database lacks work that it had.", is_ok=False)
            else:
                note_loss()
            seen.lost_change = seen.lost_change or seen.newest_change
            database.execute("BEGIN IMMEDIATE")
            with database:
                preserved.take_from_note(database, seen)
                wal.stamp(database)
        last_seen.save(database, seen.lost_change)


def accept() -> None:
    """Accept the memory as it now is, because the owner has restored it or starts anew."""
    with last_seen.lock():
        if not is_postgres():
            with closing(location.connect_to_live()) as database:
                last_seen.save(database, [])
            # Even if it is unchanged, the note must be newer than the restore, which would else excuse a later loss.
            now = time.time()
            os.utime(last_seen.file(), (now, now))
    _forget_loss()


def _is_back(database: sqlite3.Connection, seen: last_seen.Seen) -> bool:
    """Return whether the missing file has been put back. Without a note of it, work from before the loss shows that."""
    if seen.lost_change:
        return last_seen.has_change(database, seen.lost_change)
    if (lost := job_results.last(job_results.LOSS)) is None:
        return False
    query = f"{last_seen.WORK} AND recorded_at < ? LIMIT 1"
    return bool(database.execute(query, [f"{lost.at.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}"]).fetchall())


def _was_restored_since() -> bool:
    """Return whether FlowState 3.0.0, which knows nothing of the note, has restored a backup after a rollback."""
    restored = job_results.last(job_results.RESTORE)
    return restored is not None and restored.at.timestamp() > last_seen.file().stat().st_mtime


def _forget_loss() -> None:
    job_results.forget(job_results.LOSS)
    job_results.forget(job_results.REPLACED)
