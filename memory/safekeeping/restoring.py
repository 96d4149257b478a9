"""Turning a backup into a database again: a new file, or the one that is in use."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils import timezone

from identity import locks, private_files
from identity.engine import is_postgres
from identity.refusal import Refusal
from memory.models import Change, Event, Record
from memory.safekeeping import (
    backups,
    carrying,
    copies,
    database,
    dumps,
    files,
    foreign,
    locations,
    moving,
    results,
    schema,
    seals,
)

LOCK_SECONDS = 30
REASON = "before-restore"


class Restored(NamedTuple):
    path: Path
    records: int
    replaced: Path | None = None
    """The copy of what was there."""
    erasures_since: int = 0

    @property
    def is_live(self) -> bool:
        return self.path == copies.database_file()


def find(name: str) -> Path:
    """A path, or the name of a copy in the backups folder."""
    path = private_files.expanded(name).absolute()
    if (
        found := path
        if path.is_file()
        else next((each.path for each in backups.listed() if each.path.name == name), None)
    ):
        return found.resolve()
    raise Refusal("bad_request", f"There is no file {path}.", "`flowstate backup --list` shows the copies.")


def restore(backup: Path, target: Path | None, *, force: bool) -> Restored:
    """Without a target: to a new file or, by force, over the database that is in use."""
    live = copies.database_file()
    target = target or (
        live if force else settings.DATA_FOLDER / f"restored-{timezone.localtime():%Y%m%d-%H%M%S}.sqlite3"
    )
    _check_target(backup, target, force=force)
    try:
        if is_postgres():
            database.prepare()
        with locks.turn("restore"):
            done = _from_dump(backup, target) if dumps.is_one(backup) else _from_file(backup, target)
    except (OSError, sqlite3.Error, DatabaseError) as error:
        name = copies.database_name() if target == live and is_postgres() else target.name
        message = f"Could not restore {backup.name}: {database.cause(error)}. {name} is as it was."
        raise Refusal("backup_failed", message, "Check the room on its disk, and try again.") from error
    if target == live:
        results.note(results.RESTORE, f"The memory was put back to {backup.name}.")
        results.note(results.HEALTH, "The database is whole.")
        results.forget(results.LOSS)
    return done


def _from_file(backup: Path, target: Path) -> Restored:
    with _unpacked(backup, target) as draft:
        if target == copies.database_file() and is_postgres():
            with closing(schema.connect(locations.for_django(draft))) as source:
                return _into_postgres(source)
        return _into_live(draft) if target == copies.database_file() and _is_whole(target) else _as_file(draft, target)


def _from_dump(backup: Path, target: Path) -> Restored:
    if not is_postgres():
        next_step = "Restore it with FLOWSTATE_DATABASE_URL set. `flowstate move-database FILE` then leads to SQLite."
        raise _unusable(backup, "it is a dump of PostgreSQL", next_step)
    try:
        seals.check(backup)
        _check_version(dumps.manifest_of(backup)["oldest_reader"], backup)
        with dumps.opened(backup) as source:
            if target == copies.database_file():
                if any(files.store(blocks)[0] != name for name, blocks in dumps.attached_in(backup)):
                    raise dumps.UnusableError("an attached file in it is damaged")
                return _into_postgres(source)
            with copies.draft(target.with_name("unfinished-restore")) as draft:
                with _migrated(draft):
                    moving.replace_with(source, moving.models())
                backups.put_files(draft, dumps.attached_in(backup))
                return _as_file(draft, target)
    except (seals.BrokenSealError, dumps.UnusableError) as error:
        raise _unusable(backup, str(error)) from error


def _into_postgres(source: BaseDatabaseWrapper) -> Restored:
    """One transaction. Reads go on, and see the memory before or after."""
    chosen = [model for model in moving.models() if carrying.is_the_memorys(model)]
    erasures = Change.objects.filter(event=Event.ERASED).values_list("code", flat=True)
    with locks.holding(locks.EVERYTHING), connection.cursor() as cursor:
        cursor.execute(f"LOCK {', '.join(model._meta.db_table for model in chosen)} IN EXCLUSIVE MODE")
        replaced, todays = backups.make(REASON, copies.folder()).path, set(erasures.all())
        moving.replace_with(source, chosen)
        return Restored(copies.database_file(), Record.objects.count(), replaced, len(todays - set(erasures.all())))


@contextmanager
def _migrated(draft: Path) -> Iterator[None]:
    """Meanwhile, that file is the database in use."""
    with closing(schema.connect(locations.for_django(draft))) as other, schema.using(other):
        if schema.shipped() - (schema.applied() or set()):
            schema.migrate()
        yield


def _check_target(backup: Path, target: Path, *, force: bool) -> None:
    if backup == target or copies.is_our_database(backup):
        raise Refusal("bad_request", f"{backup} cannot be restored over itself, or while it is in use.", "Name a copy.")
    if target.is_dir() or (target.exists() and not force):
        raise Refusal("bad_request", f"{target} is there already.", "Name a new file. --force replaces one.")
    if target != copies.database_file() and _beside(target, "-wal").exists():
        raise Refusal("bad_request", f"A program has {target} open, or left it so.", "Name a new file.")


@contextmanager
def _unpacked(backup: Path, target: Path) -> Iterator[Path]:
    """Checked, and in today's shape. Its attached files stay inside it unless it is to be the memory."""
    with copies.draft(target.with_name("unfinished-restore")) as draft:
        try:
            _copy(backup, draft)
            with closing(sqlite3.connect(draft, isolation_level=None)) as copy:
                _check_is_ours(copy, backup)
                copies.check(copy)
                if target == copies.database_file():
                    _take_out_files(copy)
                copy.execute("PRAGMA application_id=0")
        except sqlite3.OperationalError:  # The disk, and not the backup.
            raise
        except (seals.BrokenSealError, sqlite3.DatabaseError) as error:
            raise _unusable(backup, str(error)) from error
        with _migrated(draft):
            pass
        yield draft


def _copy(backup: Path, draft: Path) -> None:
    if seals.is_expected(backup):
        with draft.open("wb") as file:
            seals.check(backup, file)
    elif foreign.is_older_flowstate(backup):
        raise _unusable(backup, "it is from FlowState 2.4 or older", "`flowstate import` brings such a one over.")
    else:  # A database that was copied by hand has no seal.
        with closing(foreign.connect(backup)) as source, closing(sqlite3.connect(draft, isolation_level=None)) as copy:
            copies.transfer(source, copy)


def _check_is_ours(copy: sqlite3.Connection, backup: Path) -> None:
    if not {"memory_format", "memory_record", "django_migrations"} <= foreign.tables(copy).keys():
        raise _unusable(backup, "it is no FlowState database")
    for (needed,) in copy.execute("SELECT oldest_reader FROM memory_format").fetchall():
        _check_version(needed, backup)


def _check_version(needed: str, backup: Path) -> None:
    if schema.is_newer(needed, than=settings.VERSION):
        why = f"it needs FlowState {needed} or later, and this is {settings.VERSION}"
        raise _unusable(backup, why, "Update FlowState.")


def _take_out_files(copy: sqlite3.Connection) -> None:
    table = backups.FILES_TABLE
    if table not in foreign.tables(copy):
        return
    for (name,) in copy.execute(f"SELECT DISTINCT sha256 FROM {table}").fetchall():
        parts = copy.execute(f"SELECT part FROM {table} WHERE sha256 = ? ORDER BY rowid", [name])
        if files.store(part for (part,) in parts)[0] != name:
            raise sqlite3.DatabaseError("an attached file in it is damaged")
    had_any = copy.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall()
    copy.execute(f"DROP TABLE {table}")
    if had_any:
        copy.execute("VACUUM")


def _into_live(draft: Path) -> Restored:
    """One transaction on the file that windows have open, so each of their calls sees it before or after."""
    kept: list[Restored] = []
    deadline = time.monotonic() + LOCK_SECONDS

    def after_a_step(status: int, left: int, total: int) -> None:
        # From its first step to its last, the backup API holds the write lock. So nothing is saved between the
        # safety copy and the restore. What is written to the source meanwhile, by its own connection, goes along.
        if status == sqlite3.SQLITE_OK and not kept:
            replaced = backups.make(REASON, copies.folder()).path
            erasures = carrying.carry_over(source)
            kept.append(Restored(copies.database_file(), _records(source), replaced, erasures))
        elif not kept and time.monotonic() > deadline:
            raise sqlite3.OperationalError("another program holds its lock")

    with closing(sqlite3.connect(draft, isolation_level=None)) as source, closing(copies.connect_to_live()) as live:
        live.execute("PRAGMA synchronous=FULL")
        source.backup(live, pages=16, progress=after_a_step)  # Even an empty memory has many times as many pages.
    return kept[0]


def _as_file(draft: Path, target: Path) -> Restored:
    with closing(sqlite3.connect(draft, isolation_level=None)) as source:
        done = Restored(target, _records(source), erasures_since=carrying.carry_over(source))
    with locks.local_turn("migrate"):  # No process starts a new database in the gap.
        if target.exists() or _beside(target, "-wal").exists():
            # Moved, and not copied: whatever a window still saves goes into the files that it has open.
            aside = private_files.unused(_beside(target, f".{REASON}-{timezone.localtime():%Y%m%d-%H%M%S}"))
            for ending in ("", "-wal"):
                with suppress(FileNotFoundError):
                    private_files.patiently(partial(_beside(target, ending).rename, _beside(aside, ending)))
            done = done._replace(replaced=aside)
        private_files.remove(_beside(target, "-shm"))
        draft.rename(target)
    private_files.flush_folder(target.parent)
    return done


def _is_whole(live: Path) -> bool:
    """Another program's file is refused, and never replaced."""
    with suppress(sqlite3.Error), closing(foreign.connect(live)) as other:
        if (tables := foreign.tables(other)) and "memory_format" not in tables:
            raise Refusal("bad_request", f"{live} belongs to another program.", "Check --db. Nothing was changed.")
    if not live.exists() or seals.is_a_copy(live):
        return False
    try:
        with closing(copies.connect_to_live()) as current:
            copies.check(current)
            return "memory_format" in foreign.tables(current)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return False


def _records(copy: sqlite3.Connection) -> int:
    return int(copy.execute("SELECT count(*) FROM memory_record").fetchone()[0])


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def _unusable(backup: Path, why: str, next_step: str = "`flowstate backup --list` shows the other copies.") -> Refusal:
    return Refusal("bad_backup", f"{backup} cannot be restored: {why}. Nothing was changed.", next_step)
