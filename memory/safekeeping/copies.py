"""Verified copies of the whole database, taken while apps go on writing."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone
from filelock import FileLock

from identity import private_files
from identity.refusal import Refusal


def database_file() -> Path:
    return Path(connection.settings_dict["NAME"])


def is_our_database(path: Path) -> bool:
    """Such a file must never be opened as a plain one: closing it would drop this process's locks on it."""
    return str(path).removesuffix("-wal").removesuffix("-shm") == str(database_file())


def new_path(name: str) -> Path:
    folder: Path = settings.DATA_FOLDER / "backups"
    return folder / f"{timezone.now():%Y%m%d-%H%M%S-%f}-{name}"


def failure(error: Exception) -> Refusal:
    cause = error.message if isinstance(error, Refusal) else f"{error}."
    return Refusal(
        "safety_copy_failed",
        f"Could not make a safety copy, so nothing was changed: {cause}",
        "Check that the backups folder can be written and that its disk has room.",
    )


def take(reason: str) -> Path:
    """Copy what is committed into `backups/`. A file gets its final name only once it has passed the check."""
    target = new_path(f"{reason}.sqlite3")
    folder = target.parent
    draft = folder / "unfinished-copy"
    try:
        private_files.make_folder(folder)
        with FileLock(folder / ".lock", mode=0o600):
            try:
                _clear(draft)  # A killed process may have left one.
                draft.touch(mode=0o600)
                _copy(database_file(), draft)
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
                draft.replace(target)
            finally:
                _clear(draft)
    except (OSError, sqlite3.Error, Refusal) as error:
        raise failure(error) from error
    return target


def _copy(source: Path, target: Path) -> None:
    # Connections of its own, because Django's would take the write lock for any transaction.
    with (
        closing(sqlite3.connect(f"{source.as_uri()}?mode=rw", uri=True, timeout=15, isolation_level=None)) as live,
        closing(sqlite3.connect(target, isolation_level=None)) as copy,
    ):
        # An open read pins one state of the database. Without it the backup starts over at every write.
        live.execute("BEGIN DEFERRED")
        live.execute("SELECT count(*) FROM sqlite_master").fetchone()
        live.backup(copy, pages=4096, sleep=0)
        live.execute("ROLLBACK")
        copy.execute("PRAGMA journal_mode=DELETE")  # One self-contained file.
        (verdict,) = copy.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(f"the copy failed its integrity check ({' '.join(verdict.split())})")


def _clear(draft: Path) -> None:
    for leftover in draft.parent.glob(f"{draft.name}*"):
        leftover.unlink()
