"""Backups, which are copies of the database that hold the attached files too, and how long every copy is kept."""

import hashlib
import re
import sqlite3
import tarfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from flowstate_site.lib import home, private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from memory.db import attached_files, copies, dumps, foreign_sqlite, job_results, last_seen, location, seals, wal

DAYS, WEEKS = 14, 8
SAFE_FOR = timedelta(days=8)
"""A full week, whatever the hour."""
CLOCK_SLACK = timedelta(minutes=5)
NIGHTLY, MANUAL, PRE_UPDATE, BEFORE_RESTORE = "nightly", "manual", "pre-update", "before-restore"
FILES_TABLE = "backup_file"

_NAME = re.compile(r"(\d{8}-\d{6}-\d{6})-([\w-]+)(@\w+|)\.(sqlite3|tar|json|wal)")


class Copy(NamedTuple):
    made_at: datetime
    path: Path
    reason: str
    size: int

    @property
    def is_backup(self) -> bool:
        """And no safety copy."""
        return self.reason in (NIGHTLY, MANUAL)

    @property
    def is_whole_database(self) -> bool:
        return self.path.suffix in (".sqlite3", ".tar")


class Made(NamedTuple):
    path: Path
    unreadable: int
    """The attached files that are missing or damaged, and so are not in it."""

    @property
    def warning(self) -> str:
        return f"Attached files that are missing or damaged, and not in it: {self.unreadable}." * bool(self.unreadable)


def folder() -> Path:
    """Each data folder has its own, or one would prune another's."""
    chosen: Path | None = settings.BACKUP_FOLDER
    return chosen / home.ensure_instance() if chosen else copies.folder()


def make(reason: str, within: Path | None = None, progress: copies.Progress = lambda done, total: None) -> Made:
    unreadable = list[str]()
    try:
        target = copies.new_database_path(reason, within or folder())
        if is_postgres():
            return Made(target, len(dumps.write(target, with_files=True)))
        return Made(copies.write(target, lambda copy: unreadable.extend(_add_files(copy)), progress), len(unreadable))
    except (OSError, sqlite3.Error, Refusal) as error:
        is_damage = isinstance(error, copies.DamageError) or getattr(error, "sqlite_errorname", "") == "SQLITE_CORRUPT"
        raise Refusal(
            "backup_failed",
            f"Could not make a backup: {copies.cause(error)} The memory and the earlier copies are as they were.",
            way_back() if is_damage else "Check that the folder can be written and that its disk has room.",
        ) from error


def safety_copy(reason: str) -> Path:
    """Of the whole database, before a change that must not be made without one."""
    try:
        target = copies.new_database_path(reason)
        if is_postgres():
            dumps.write(target, with_files=False)
        else:
            copies.write(target)
    except (OSError, sqlite3.Error, Refusal) as error:
        raise copies.failure(error) from error
    return target


def listed() -> list[Copy]:
    """Newest first. A file that has been given another name is the owner's, and is left alone."""
    found = []
    for path in (path for each in {folder(), copies.folder()} for path in each.glob("*")):
        if (named := _NAME.fullmatch(path.name)) and (named[3] == location.tag() or named[4] == "json"):
            with suppress(OSError, ValueError):  # Pruned meanwhile, or no date.
                made_at = datetime.strptime(named[1], copies.STAMP).replace(tzinfo=UTC)
                found.append(Copy(made_at, path, named[2], path.stat().st_size))
    soon = timezone.now() + CLOCK_SLACK  # One from the future was made by a wrong clock, and so is not new.
    return sorted(found, key=lambda copy: (copy.made_at < soon, copy), reverse=True)


def newest_good(*, only_backups: bool = False) -> Copy | None:
    """Never one of an empty memory."""
    wanted = (each for each in listed() if each.is_whole_database and (each.is_backup or not only_backups))
    return next((each for each in wanted if is_worth_restoring(each.path)), None)


def is_worth_restoring(path: Path) -> bool:
    try:
        found = path.stat()
        return _is_good_and_has_work(path, found.st_size, found.st_ctime_ns)
    except (OSError, sqlite3.Error, tarfile.TarError, dumps.UnusableError):
        return False


def is_from_first_release(path: Path) -> bool:
    """Whether FlowState 3.0.0 made this good copy."""
    if dumps.is_one(path):
        return "has_work" not in dumps.manifest_of(path)
    with closing(foreign_sqlite.connect(path)) as copy:
        return not wal.is_stamped(copy)


def is_good(path: Path) -> bool:
    """It was checked when it was made, so its seal is enough."""
    try:
        seals.check(path)
    except (OSError, seals.BrokenSealError):
        return False
    return True


def newest_change_in(path: Path) -> int:
    if dumps.is_one(path):
        return int(dumps.manifest_of(path)["newest_change"])
    with closing(foreign_sqlite.connect(path)) as then:
        return int(then.execute("SELECT coalesce(max(id), 0) FROM memory_change").fetchone()[0])


def way_back(replaced: job_results.Result | None = None) -> str:
    """What to tell an owner whose database is damaged, lost or `replaced`."""
    if copy := _best_to_restore(replaced or job_results.last(job_results.LOSS)):
        day = timezone.localtime(copy.made_at)
        return f"The newest good backup is from {day:%Y-%m-%d %H:%M}: `flowstate restore {copy.path.name} --force`."
    return "There is no good backup on this computer. If there is an off-site copy: `flowstate offsite restore`."


def prune() -> int:
    """The days and weeks are those that have a backup, so a computer that was off for months loses none by that.

    The copies of a memory that was lost all stay, until the owner restores one or starts anew.
    """
    with locks.local_turn("copies"):
        lost, recently = job_results.last(job_results.LOSS), timezone.now() - SAFE_FOR
        every = [copy for copy in listed() if not lost or copy.made_at > lost.at]
        doomed = {copy for copy in every if copy.reason == NIGHTLY or copy.made_at < recently}
        backups = [copy for copy in every if copy.is_backup]
        doomed -= _newest_of_each(backups, datetime.date, DAYS)
        doomed -= _newest_of_each(backups, lambda moment: moment.isocalendar()[:2], WEEKS)
        doomed -= {next((copy for copy in every if copy.reason == PRE_UPDATE), None)}  # A rollback may need it.
        if any(copy.is_whole_database for copy in doomed):
            doomed -= {newest_good()}
        for copy in doomed:
            private_files.remove(copy.path)
    return len(doomed)


def put_files(draft: Path, attached: Iterable[tuple[str, Iterable[bytes]]]) -> None:
    """Into an SQLite file, as a backup holds them."""
    with closing(sqlite3.connect(draft, isolation_level=None)) as copy:
        _begin_files(copy)
        for name, blocks in attached:
            copy.executemany(
                f"INSERT INTO {FILES_TABLE} VALUES (?, ?)", ((name, each) for each in chain([b""], blocks))
            )
        copy.execute("COMMIT")


def _best_to_restore(replaced: job_results.Result | None) -> Copy | None:
    """Not a copy of what has replaced the memory. Those that may be of a state that nobody wants come last."""
    whole, last_resorts = [copy for copy in listed() if copy.is_whole_database], {BEFORE_RESTORE}
    if replaced:
        # A rescue may be finished only after the next process has missed the file. And a file that was put in its
        # place is migrated before anything is missed.
        whole = [copy for copy in whole if copy.made_at < replaced.at or copy.reason in (copies.RESCUED, "offsite")]
        last_resorts.add("before-migration")
    whole.sort(key=lambda copy: copy.reason in last_resorts)
    return next((copy for copy in whole if is_worth_restoring(copy.path)), None)


@lru_cache(maxsize=64)
def _is_good_and_has_work(path: Path, size: int, changed_at: int) -> bool:
    """The size and the time only serve the cache, since checking a seal means reading the whole file."""
    if not is_good(path):
        return False
    if dumps.is_one(path):
        manifest = dumps.manifest_of(path)
        return bool(manifest.get("has_work", manifest["newest_change"]))
    with closing(foreign_sqlite.connect(path)) as copy:
        return bool(last_seen.newest_change(copy))


def _begin_files(copy: sqlite3.Connection) -> None:
    copy.execute("BEGIN")
    copy.execute(f"CREATE TABLE IF NOT EXISTS {FILES_TABLE} (sha256 TEXT NOT NULL, part BLOB NOT NULL)")
    copy.execute(f"CREATE INDEX IF NOT EXISTS {FILES_TABLE}_name ON {FILES_TABLE} (sha256)")


def _newest_of_each(backups: list[Copy], period: Callable[[datetime], Hashable], count: int) -> set[Copy]:
    """A broken or empty one takes no good one's place."""
    periods: dict[Hashable, list[Copy]] = defaultdict(list)
    for copy in backups:
        periods[period(timezone.localtime(copy.made_at))].append(copy)
    return {
        next((copy for copy in rivals if len(rivals) == 1 or is_worth_restoring(copy.path)), rivals[0])
        for rivals in list(periods.values())[:count]
    }


def _add_files(copy: sqlite3.Connection) -> Iterator[str]:
    """Also those that went with a deleted record, which undo may bring back. Yields the names of the unreadable."""
    in_use = {name for (name,) in copy.execute("SELECT sha256 FROM memory_attachment WHERE sha256 != ''")}
    _begin_files(copy)
    inside = {name for (name,) in copy.execute(f"SELECT sha256 FROM {FILES_TABLE}")}  # As in a restored file.
    for name in sorted((in_use | attached_files.in_place()) - inside):
        if not _add_file(copy, name):
            copy.execute(f"DELETE FROM {FILES_TABLE} WHERE sha256 = ?", [name])
            yield name
    copy.execute("COMMIT")


def _add_file(copy: sqlite3.Connection, name: str) -> bool:
    if (path := attached_files.find(name)) is None:
        return False
    digest, insert = hashlib.sha256(), f"INSERT INTO {FILES_TABLE} VALUES (?, ?)"
    copy.execute(insert, [name, b""])  # So that an empty file has a row too.
    try:
        with path.open("rb") as file:
            for block in iter(partial(file.read, attached_files.BLOCK), b""):
                digest.update(block)
                copy.execute(insert, [name, block])
    except OSError:
        return False
    return digest.hexdigest() == name
