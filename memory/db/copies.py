"""Verified copies of the whole database, taken while apps go on writing."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from memory.db import seals, wal
from memory.db.location import connect_to_live, tag

STAMP = "%Y%m%d-%H%M%S-%f"
"""In UTC, at the start of every name."""
RESCUED = "before-removal"
"""In the name of the copy of a database that was deleted or replaced while it was open."""

Progress = Callable[[int, int], object]
"""Told how many pages are done, and of how many."""


class DamageError(sqlite3.DatabaseError):
    pass


def folder() -> Path:
    """Of the safety copies."""
    data_folder: Path = settings.DATA_FOLDER
    return data_folder / "backups"


def new_path(name: str, within: Path | None = None) -> Path:
    return (within or folder()) / f"{timezone.now():{STAMP}}-{name}"


def new_database_path(reason: str, within: Path | None = None) -> Path:
    return new_path(f"{reason}{tag()}.{'tar' if is_postgres() else 'sqlite3'}", within)


def cause(error: Exception) -> str:
    return error.message if isinstance(error, Refusal) else f"{error}."


def failure(error: Exception) -> Refusal:
    return Refusal(
        "safety_copy_failed",
        f"Could not make a safety copy, so nothing was changed: {cause(error)}",
        "Check that the backups folder can be written and that its disk has room.",
    )


def write(
    target: Path,
    add_to: Callable[[sqlite3.Connection], object] = id,
    progress: Progress = lambda done, total: None,
    source: sqlite3.Connection | None = None,
) -> Path:
    """Copy what is committed. The file gets its name only once it has passed the check."""
    with locks.local_turn("copies"), draft(target.with_name("unfinished-copy")) as unfinished:
        with closing(sqlite3.connect(unfinished, isolation_level=None)) as copy:
            # Connections of its own, because Django's would take the write lock for any transaction.
            with nullcontext(source) if source else closing(connect_to_live()) as live:
                transfer(live, copy, progress)
            add_to(copy)
            copy.execute(f"PRAGMA application_id={seals.APPLICATION_ID}")
            check(copy)
        seals.add(unfinished)
        unfinished.replace(target)
    private_files.flush_folder(target.parent)
    return target


def transfer(
    source: sqlite3.Connection, copy: sqlite3.Connection, progress: Progress = lambda done, total: None
) -> None:
    # An open read pins one state of the database. Without it the backup starts over at every write.
    source.execute("BEGIN DEFERRED")
    source.execute("SELECT count(*) FROM sqlite_master").fetchone()
    source.backup(copy, pages=4096, sleep=0, progress=lambda _, left, total: progress(total - left, total))
    source.execute("ROLLBACK")
    copy.execute("PRAGMA journal_mode=DELETE")  # One self-contained file.
    wal.stamp(copy)  # So that the database's log is never taken to be the copy's.


def check(copy: sqlite3.Connection) -> None:
    (verdict,) = copy.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise DamageError(f"it failed its integrity check ({' '.join(verdict.split())})")


@contextmanager
def draft(path: Path) -> Iterator[Path]:
    """An empty file that is gone afterwards, with all that SQLite puts beside it. The caller holds a lock."""

    def clear() -> None:
        for ending in ("", "-journal", "-wal", "-shm"):
            private_files.remove(path.with_name(path.name + ending))

    private_files.make_folder(path.parent)
    clear()  # A killed process may have left one.
    try:
        path.touch(mode=0o600)
        yield path
    finally:
        clear()
