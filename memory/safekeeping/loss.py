"""Telling a memory that was lost or replaced from a new one, and what the owner is told of it."""

import sqlite3
from contextlib import closing
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from identity.engine import is_postgres
from memory.models import Change
from memory.safekeeping import backups, carrying, copies, last_seen, offsite, results, wal

LOST = (
    "The database was missing or empty, though this is no new install. The memory in use has none of the former work."
)
START_ANEW = "If that was meant: `flowstate backup --start-anew`."
REPLACED_FOR = timedelta(days=3)
"""For how long the owner is told of a file that they have most likely put there themselves."""


def notice() -> str:
    if results.failure(results.LOSS):
        return f"{LOST} {backups.way_back()} {START_ANEW}"
    replaced = results.last(results.REPLACED)
    if replaced and timezone.now() - replaced.at < REPLACED_FOR:
        return (
            "The database file was replaced by another, such as an older copy, and later work may be missing. "
            f"{backups.way_back()} {START_ANEW}"
        )
    return ""


def is_empty() -> bool:
    return not Change.objects.exclude(tool="everywhere").exists()


def has_left_traces() -> bool:
    """Whether a FlowState that kept no note has opened the usual database. Ask before taking the lock `migrate`."""
    folder = settings.DATA_FOLDER
    is_used = (folder / "run" / "migrate.lock").exists() or (folder / "logs" / "jobs" / "health.json").exists()
    return is_used and not copies.tag() and not any(folder.glob("last-seen*.json"))


def look_for_backups() -> None:
    """For an empty memory of which there is no note."""
    has_attachments = not copies.tag() and any(settings.DATA_FOLDER.glob("attachments/*"))
    if backups.newest_good() or offsite.is_on() or has_attachments:
        note_loss()


def note_loss() -> None:
    if not results.failure(results.LOSS):  # Its time tells the lost memory's copies from its successor's.
        results.note(results.LOSS, f"{LOST} {START_ANEW}", is_ok=False)


def compare(database: sqlite3.Connection) -> None:
    """Hold an SQLite file that has just been opened against the note on how it last stood."""
    with last_seen.turn():
        seen, has_work = last_seen.read(), bool(last_seen.newest_change(database))
        if seen is None and not has_work:
            look_for_backups()
        seen = seen or last_seen.Seen()
        if seen.lost_change and last_seen.has_change(database, seen.lost_change):  # The file has been put back.
            seen.lost_change = []
            _forget()
        elif not last_seen.has_change(database, seen.newest_change):
            if has_work:
                results.note(results.REPLACED, "The database lacks work that it had.", is_ok=False)
            else:
                note_loss()
            seen.lost_change = seen.lost_change or seen.newest_change
            database.execute("BEGIN IMMEDIATE")
            with database:
                carrying.take_from_note(database, seen)
                wal.stamp(database)
        last_seen.save(database, seen.lost_change)


def accept() -> None:
    """The memory is to be as it now is: the owner has restored it, or starts anew."""
    with last_seen.turn():
        if not is_postgres():
            with closing(copies.connect_to_live()) as database:
                last_seen.save(database, [])
    _forget()


def _forget() -> None:
    results.forget(results.LOSS)
    results.forget(results.REPLACED)
