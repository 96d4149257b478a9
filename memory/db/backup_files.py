"""Backups, which are copies of the database that hold the attached files too, and how long every copy is kept."""

import re
import sqlite3
import tarfile
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from flowstate_site.lib import home
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from memory.db import attached_files, copies, dumps, foreign_sqlite, job_results, last_seen, location, seals, wal

CLOCK_SLACK = timedelta(minutes=5)
NIGHTLY, MANUAL, PRE_UPDATE, BEFORE_RESTORE = "nightly", "manual", "pre-update", "before-restore"
BEFORE_SYNC = "before-sync"
FILES_TABLE = "backup_file"

_NAME = re.compile(r"(?P<time>\d{8}-\d{6}-\d{6})-(?P<reason>[\w-]+)(?P<tag>@\w+|)\.(sqlite3|tar|json|wal)")


class Copy(NamedTuple):
    made_at: datetime
    path: Path
    reason: str
    size: int

    @property
    def is_backup(self) -> bool:
        """Return whether this is a nightly or manual backup, and not a safety copy."""
        return self.reason in (NIGHTLY, MANUAL)

    @property
    def is_whole_database(self) -> bool:
        return self.path.suffix in (".sqlite3", ".tar")


class Made(NamedTuple):
    path: Path
    unreadable: int
    """How many attached files are missing or damaged, and so are not in the backup."""

    @property
    def warning(self) -> str:
        if not self.unreadable:
            return ""
        return f"Attached files that are missing or damaged, and not in it: {self.unreadable}."


def folder() -> Path:
    """Return the folder of the backups. Each data folder has its own, or one would prune another's."""
    chosen: Path | None = settings.BACKUP_FOLDER
    return chosen / home.ensure_folder_id() if chosen else copies.folder()


def make(reason: str, within: Path | None = None, progress: copies.Progress | None = None) -> Made:
    unreadable: list[str] = []
    try:
        target = copies.new_database_path(reason, within or folder())
        if is_postgres():
            return Made(target, len(dumps.write(target, with_files=True)))
        copies.write(target, lambda copy: unreadable.extend(_add_files(copy)), progress)
        return Made(target, len(unreadable))
    except (OSError, sqlite3.Error, Refusal) as error:
        is_damage = isinstance(error, copies.DamageError) or getattr(error, "sqlite_errorname", "") == "SQLITE_CORRUPT"
        raise Refusal(
            "backup_failed",
            f"Could not make a backup: {copies.cause(error)} The memory and the earlier copies are as they were.",
            restore_advice() if is_damage else "Check that the folder can be written and that its disk has room.",
        ) from error


def safety_copy(reason: str) -> Path:
    """Copy the whole database, before a change that must not be made without a copy."""
    try:
        target = copies.new_database_path(reason)
        if is_postgres():
            dumps.write(target, with_files=False)
        else:
            copies.write(target)
    except (OSError, sqlite3.Error, Refusal) as error:
        raise copies.failure(error) from error
    return target


def list_copies() -> list[Copy]:
    """Return the copies, newest first. A file that has been renamed is the owner's, and is left out."""
    found = []
    for path in {*folder().glob("*"), *copies.folder().glob("*")}:
        named = _NAME.fullmatch(path.name)
        if named and (named["tag"] == location.tag() or path.suffix == ".json"):
            with suppress(OSError, ValueError):  # The file was pruned, or its name has no real date.
                made_at = datetime.strptime(named["time"], copies.STAMP).replace(tzinfo=UTC)
                found.append(Copy(made_at, path, named["reason"], path.stat().st_size))
    soon = timezone.now() + CLOCK_SLACK  # A copy dated in the future had a wrong clock, and is sorted last.
    return sorted(found, key=lambda copy: (copy.made_at < soon, copy), reverse=True)


def newest_good(*, only_backups: bool = False) -> Copy | None:
    """Return the newest copy of the whole database that is intact and not of an empty memory."""
    candidates = (copy for copy in list_copies() if copy.is_whole_database and (copy.is_backup or not only_backups))
    return next((copy for copy in candidates if is_worth_restoring(copy.path)), None)


def is_worth_restoring(path: Path) -> bool:
    try:
        found = path.stat()
        return _is_good_and_has_work(path, found.st_size, found.st_ctime_ns)
    except (OSError, sqlite3.Error, tarfile.TarError, dumps.UnusableError):
        return False


def is_from_first_release(path: Path) -> bool:
    """Return whether FlowState 3.0.0 made this copy, which must be intact."""
    if dumps.is_dump(path):
        return "has_work" not in dumps.manifest_of(path)
    with closing(foreign_sqlite.connect(path)) as copy:
        return not wal.is_stamped(copy)


def is_good(path: Path) -> bool:
    """Return whether a copy is intact. It was checked when it was made, so its seal is enough."""
    try:
        seals.check(path)
    except (OSError, seals.BrokenSealError):
        return False
    return True


def newest_change_in(path: Path) -> int:
    if dumps.is_dump(path):
        return int(dumps.manifest_of(path)["newest_change"])
    with closing(foreign_sqlite.connect(path)) as copy:
        return int(copy.execute("SELECT coalesce(max(id), 0) FROM memory_change").fetchone()[0])


def restore_advice(replaced: job_results.Result | None = None) -> str:
    """Tell an owner whose database is damaged, lost or `replaced` what to restore."""
    copy = _best_to_restore(replaced or job_results.last(job_results.LOSS))
    if copy is None:
        return "There is no good backup on this computer. If there is an off-site copy: `flowstate offsite restore`."
    day = timezone.localtime(copy.made_at)
    advice = f"The newest good backup is from {day:%Y-%m-%d %H:%M}: `flowstate restore {copy.path.name} --force`."
    newer = (other for other in list_copies() if other.reason == BEFORE_RESTORE and other.made_at > copy.made_at)
    if any(other.is_whole_database and is_worth_restoring(other.path) for other in newer):
        advice += f" A newer {BEFORE_RESTORE} copy is passed over, since it has what a restore has replaced."
    return advice


def put_files(copy: sqlite3.Connection, files: Iterable[tuple[str, Iterable[bytes]]]) -> None:
    """Store attached files, each given as its hash and its blocks, in an SQLite file as a backup holds them."""
    copy.execute("BEGIN")
    copy.execute(f"CREATE TABLE IF NOT EXISTS {FILES_TABLE} (sha256 TEXT NOT NULL, part BLOB NOT NULL)")
    copy.execute(f"CREATE INDEX IF NOT EXISTS {FILES_TABLE}_name ON {FILES_TABLE} (sha256)")
    for name, blocks in files:
        parts = chain([b""], blocks)  # The empty first part gives an empty file a row too.
        copy.executemany(f"INSERT INTO {FILES_TABLE} VALUES (?, ?)", ((name, part) for part in parts))
    copy.execute("COMMIT")


def files_in(copy: sqlite3.Connection) -> list[str]:
    """Return the hashes of the attached files that an SQLite file holds."""
    if FILES_TABLE not in foreign_sqlite.tables(copy):
        return []
    return [name for (name,) in copy.execute(f"SELECT DISTINCT sha256 FROM {FILES_TABLE}")]


def _best_to_restore(replaced: job_results.Result | None) -> Copy | None:
    """Return a copy of the lost memory, not of what replaced it. Those that may be of an unwanted state come last."""
    whole = [copy for copy in list_copies() if copy.is_whole_database]
    last_resorts = {BEFORE_RESTORE}
    if replaced:
        # A rescue may be finished only after the next process has missed the file. And a file that was put in its
        # place is migrated before anything is missed.
        whole = [copy for copy in whole if copy.made_at < replaced.at or copy.reason in (copies.RESCUED, "offsite")]
        last_resorts.add("before-migration")
    whole.sort(key=lambda copy: copy.reason in last_resorts)
    return next((copy for copy in whole if is_worth_restoring(copy.path)), None)


@lru_cache(maxsize=64)
def _is_good_and_has_work(path: Path, size: int, changed_at: int) -> bool:
    """Return whether the copy is intact and not empty. Checking is slow, so `size` and `changed_at` key a cache."""
    if not is_good(path):
        return False
    if dumps.is_dump(path):
        manifest = dumps.manifest_of(path)
        return bool(manifest.get("has_work", manifest["newest_change"]))
    with closing(foreign_sqlite.connect(path)) as copy:
        return bool(last_seen.newest_change(copy))


def _add_files(copy: sqlite3.Connection) -> set[str]:
    """Add the attached files, also those of deleted records, which undo may bring back. Return the unreadable ones."""
    in_use = {name for (name,) in copy.execute("SELECT sha256 FROM memory_attachment WHERE sha256 != ''")}
    missing = (in_use | attached_files.in_place()) - set(files_in(copy))  # A restored file holds its own.
    intact = sorted(filter(attached_files.is_intact, missing))
    put_files(copy, ((name, attached_files.read_blocks(name)) for name in intact))
    return missing - set(intact)
