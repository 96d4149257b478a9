"""Verified copies of the whole database, taken while apps go on writing."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from django.utils.text import slugify

from flowstate_site.lib import private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from memory.db import seals, wal
from memory.db.location import connect_to_live, tag

STAMP = "%Y%m%d-%H%M%S-%f"
"""The format of the time, in UTC, that starts every copy's name."""
RESCUED = "before-removal"
"""The reason in the name of a copy of a database that was deleted or replaced while it was open."""

Progress = Callable[[int, int], object]
"""A callback that gets the number of pages done and the total."""


class DamageError(sqlite3.DatabaseError):
    pass


def folder() -> Path:
    """Return the folder of the safety copies."""
    data_folder: Path = settings.DATA_FOLDER
    return data_folder / "backups"


def joined_file() -> Path:
    """Return the file that lists the projects which joining has made one with others, until all computers know."""
    return folder() / "joined-projects"


def set_aside_file(name: str, project: UUID) -> Path:
    """Return where sync saves a project's export for the owner. Only the owner removes such a file."""
    return folder() / f"set-aside-{slugify(name)[:40]}-{project.hex[:8]}.jsonl"


def set_aside_files() -> list[Path]:
    return sorted(folder().glob("set-aside-*.jsonl"))


def new_path(name: str, within: Path | None = None, *, at: datetime | None = None) -> Path:
    return (within or folder()) / f"{(at or timezone.now()).astimezone(UTC):{STAMP}}-{name}"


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


def connect(path: Path) -> AbstractContextManager[sqlite3.Connection]:
    """Open a copy or a draft for a `with` block. Nothing begins a transaction on it unasked."""
    return closing(sqlite3.connect(path, isolation_level=None))


def write(
    target: Path,
    add_to: Callable[[sqlite3.Connection], object] | None = None,
    progress: Progress | None = None,
    source: sqlite3.Connection | None = None,
) -> None:
    """Copy what is committed. The file gets its name only once it has passed the integrity check."""
    with locks.process_lock("copies"), sealing(target) as unfinished, connect(unfinished) as copy:
        # Django's connection would take the write lock for any transaction.
        with nullcontext(source) if source else closing(connect_to_live()) as live:
            transfer(live, copy, progress)
        if add_to:
            add_to(copy)
        copy.execute(f"PRAGMA application_id={seals.APPLICATION_ID}")
        check(copy)


@contextmanager
def sealing(target: Path) -> Iterator[Path]:
    """Yield a draft to fill, then seal it and give it the target's name. The caller holds a lock."""
    with draft(target.with_name("unfinished-copy")) as unfinished:
        yield unfinished
        seals.add(unfinished)
        unfinished.replace(target)
    private_files.flush_folder(target.parent)


def transfer(source: sqlite3.Connection, copy: sqlite3.Connection, progress: Progress | None = None) -> None:
    def report(status: int, left: int, total: int) -> None:
        if progress:
            progress(total - left, total)

    # An open read pins one state of the database. Without it the backup starts over at every write.
    source.execute("BEGIN DEFERRED")
    source.execute("SELECT count(*) FROM sqlite_master").fetchone()
    source.backup(copy, pages=4096, sleep=0, progress=report)
    source.execute("ROLLBACK")
    copy.execute("PRAGMA journal_mode=DELETE")  # One self-contained file.
    wal.stamp(copy)  # A new stamp keeps the database's log from being taken for the copy's.


def check(copy: sqlite3.Connection) -> None:
    (verdict,) = copy.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise DamageError(f"it failed its integrity check ({' '.join(verdict.split())})")


@contextmanager
def draft(path: Path) -> Iterator[Path]:
    """Yield an empty file, and remove it afterwards with all that SQLite puts beside it. The caller holds a lock."""

    def clear() -> None:
        for ending in ("", "-journal", "-wal", "-shm"):
            private_files.remove(path.with_name(path.name + ending))

    private_files.make_folder(path.parent)
    clear()  # A killed process may have left a draft.
    try:
        path.touch(mode=0o600)
        yield path
    finally:
        clear()
