"""Turning a backup into a database again: a new file, or the one that is in use."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from identity import passphrase
from identity.models import Credential, Pause
from memory.backups import bundles, moving, project_copies
from memory.db import (
    attached_files,
    backup_files,
    connection_settings,
    copies,
    database,
    dumps,
    foreign_sqlite,
    guard_file,
    job_results,
    last_seen,
    location,
    loss,
    preserved,
    schema,
    seals,
)
from memory.db.preserved import Carried
from memory.models import BulkJob, Change, Event, Journaled, Record

LOCK_SECONDS = 30
UNDO_INSTEAD = (
    "If it lists the rows of a delete, undo brings those back: deleted projects are listed below the others on your "
    "pages, a deleted record's page has a Restore button, and `flowstate memory clear --undo` undoes a clearing."
)


class Restored(NamedTuple):
    path: Path
    records: int
    replaced: Path | None = None
    """The copy of what the restore has replaced."""
    carried: Carried = Carried()
    jobs: tuple[BulkJob, ...] = ()
    """These were under way when the backup was made, so it has only part of their projects."""

    @property
    def is_live(self) -> bool:
        return self.path == location.database_file()


@dataclass
class Backup:
    """A backup that has been checked and migrated."""

    path: Path
    database: BaseDatabaseWrapper
    draft: Path | None
    """The SQLite file behind `database`. A dump is opened inside PostgreSQL instead."""
    outside: project_copies.Outside = field(default_factory=dict)
    """Only the copy of one project refers to rows that it does not have."""
    referring: list[Journaled] = field(default_factory=list)
    """That copy also has other projects' rows that referred to it, which are not in `database`."""

    def put_files_back(self, only: Collection[str] | None = None) -> None:
        """Restore the attached files, or only those with these hashes."""
        files = _attached_in(self.draft) if self.draft else dumps.attached_in(self.path)
        for name, blocks in files:
            if (only is None or name in only) and attached_files.store(blocks)[0] != name:
                raise _unusable(self.path, "an attached file in it is damaged")


def find(name: str) -> Path:
    """Find a backup by its path, or by its name in the backups folder."""
    path = private_files.expand_user(name).absolute()
    if path.is_file():
        return path.resolve()
    for copy in backup_files.list_copies():
        if copy.path.name == name:
            return copy.path.resolve()
    raise Refusal("bad_request", f"There is no file {path}.", "`flowstate backup --list` shows the copies.")


def is_backup(path: Path) -> bool:
    """Return whether a file means to be a backup or a copy of this program's database, even if it is damaged."""
    if dumps.is_dump(path) or seals.is_expected(path):
        return True
    with suppress(sqlite3.Error), closing(foreign_sqlite.connect(path)) as other:
        return "memory_format" in foreign_sqlite.tables(other)
    return False


def restore(
    path: Path, target: Path | None, *, force: bool, confirm: Callable[[BaseDatabaseWrapper], None]
) -> Restored:
    """Restore a backup to the target. Without one, restore to a new file or, by force, over the database in use.

    Before that one is replaced, `confirm` gets to compare it with the backup, and may refuse.
    """
    live = location.database_file()
    if target is None:
        target = live if force else settings.DATA_FOLDER / f"restored-{timezone.localtime():%Y%m%d-%H%M%S}.sqlite3"
    _check_target(path, target, force=force)
    if is_postgres():
        database.prepare()
    with opened(path, target) as backup:
        with schema.using(backup.database):
            jobs = tuple(BulkJob.objects.order_by("project"))
        if target != live:
            return _to_new_file(backup, target)._replace(jobs=jobs)
        confirm(backup.database)
        done = _replace_memory(backup)._replace(jobs=jobs)
    for name in (job_results.REWOUND, job_results.RESTORE):
        job_results.record(name, f"The memory was put back to {path.name}.")
    job_results.record(job_results.HEALTH, "The database is whole.")
    if done.replaced and done.replaced.parent != copies.folder():
        job_results.forget(job_results.BACKUP)  # A failed backup was due to the damage, which is now gone.
    elif done.replaced and not backup_files.is_worth_restoring(done.replaced):
        done = done._replace(replaced=None)  # The memory was empty, as on a new computer.
    loss.accept()
    # A damaged file was moved aside, and this process cannot read its successor. The next brief renews the guards then.
    if not database.was_replaced():
        guard_file.refresh()
    return done


@contextmanager
def opened(path: Path, target: Path | None = None) -> Iterator[Backup]:
    """Open a backup for a restore to the target, which by default is the database in use."""
    target = target or location.database_file()
    if location.is_our_database(path):
        raise Refusal("bad_request", f"{path} cannot be restored while it is in use.", "Name a copy.")
    if project_copies.is_one(path):
        raise _unusable(path, "it has only one project", "To put that back, add --project NAME.")
    if path.suffix == ".json":
        raise _unusable(path, "it is no backup and no copy of a whole project", UNDO_INSTEAD)
    try:
        opening = _open_dump(path) if dumps.is_dump(path) else _open_sqlite(path, target)
        with locks.global_lock("restore"), opening as backup:
            yield backup
    except (OSError, sqlite3.Error, DatabaseError) as error:
        raise _failed(path, target, error) from error


@contextmanager
def opened_for_project(path: Path) -> Iterator[Backup]:
    """Open a backup, or else the safety copy of one project, which must never be taken for a whole memory."""
    if not project_copies.is_one(path):
        with opened(path) as backup:
            yield backup
        return
    unfinished = location.database_file().with_name("unfinished-restore")
    try:
        with locks.global_lock("restore"), copies.draft(unfinished) as draft:
            try:
                bundles.checksum_of(path)
            except ValueError as error:
                raise _unusable(path, str(error)) from error
            with project_copies.opened(path, draft) as (other, outside):
                yield Backup(path, other, draft, outside, project_copies.rows_of_others(path))
    except (OSError, sqlite3.Error, DatabaseError) as error:
        raise _failed(path, location.database_file(), error) from error


def _failed(path: Path, target: Path, error: Exception) -> Refusal:
    name = location.database_name() if target == location.database_file() and is_postgres() else target.name
    message = f"Could not restore {path.name}: {database.cause(error)}. {name} is as it was."
    return Refusal("backup_failed", message, "Check the room on its disk, and try again.")


def _replace_memory(backup: Backup) -> Restored:
    live = location.database_file()
    can_be_kept_open = is_postgres() or is_whole(live)
    backup.put_files_back()
    if is_postgres():
        return _into_postgres(backup.database)
    assert backup.draft
    backup.database.close()
    _drop_files(backup.draft)
    return _into_live(backup.draft) if can_be_kept_open else _move_into_place(backup.draft, live)


def _to_new_file(backup: Backup, target: Path) -> Restored:
    """Restore to a file that is not in use. The attached files stay inside it."""
    if backup.draft:
        backup.database.close()
        return _move_into_place(backup.draft, target)
    with copies.draft(target.with_name("unfinished-restore")) as draft:
        with _migrated(draft) as other, schema.using(other):
            moving.replace_with(backup.database, moving.models())
        with copies.connect(draft) as copy:
            backup_files.put_files(copy, dumps.attached_in(backup.path))
        return _move_into_place(draft, target)


@contextmanager
def _open_dump(path: Path) -> Iterator[Backup]:
    if not is_postgres():
        next_step = "Restore it with FLOWSTATE_DATABASE_URL set. `flowstate move-database FILE` then leads to SQLite."
        raise _unusable(path, "it is a dump of PostgreSQL", next_step)
    try:
        seals.check(path)
        _check_version(dumps.manifest_of(path)["oldest_reader"], path)
        with dumps.opened(path) as source:
            yield Backup(path, source, None)
    except (seals.BrokenSealError, dumps.UnusableError) as error:
        raise _unusable(path, str(error)) from error


def _into_postgres(source: BaseDatabaseWrapper) -> Restored:
    """Restore in one transaction. Reads go on, and see the memory before or after."""
    chosen = [model for model in moving.models() if preserved.belongs_to_memory(model)]
    erasures = Change.objects.filter(event=Event.ERASED).values_list("code", flat=True)
    with locks.atomic_with(locks.EVERYTHING), connection.cursor() as cursor:
        cursor.execute(f"LOCK {', '.join(model._meta.db_table for model in chosen)} IN EXCLUSIVE MODE")
        replaced = backup_files.make(backup_files.BEFORE_RESTORE, copies.folder()).path
        todays = set(erasures.all())
        is_lost = loss.is_empty() and not (Credential.objects.exists() or passphrase.is_set())
        pauses = list(Pause.objects.all())
        if is_lost:  # Then only the backup knows who may come in.
            chosen += [model for model in moving.models() if model._meta.db_table in last_seen.ACCESS_TABLES]
        moving.replace_with(source, chosen)
        Pause.objects.bulk_create(pauses, ignore_conflicts=True)
        has_any = Credential.objects.exists() or passphrase.is_set() or Pause.objects.count() > len(pauses)
        from_backup = ("its keys, passphrase and pauses",) if is_lost and has_any else ()
        carried = Carried(erasures=len(todays - set(erasures.all())), from_backup=from_backup)
        return Restored(location.database_file(), Record.objects.count(), replaced, carried)


@contextmanager
def _migrated(draft: Path) -> Iterator[BaseDatabaseWrapper]:
    with closing(schema.connect(connection_settings.for_django(draft))) as other:
        with schema.using(other):
            if schema.shipped() - (schema.applied() or set()):
                schema.migrate()
        yield other


def _check_target(backup: Path, target: Path, *, force: bool) -> None:
    if backup == target:
        raise Refusal("bad_request", f"{backup} cannot be restored over itself.", "Name a copy.")
    if target.is_dir() or (target.exists() and not force):
        raise Refusal("bad_request", f"{target} is there already.", "Name a new file. --force replaces one.")
    if target != location.database_file() and _with_suffix(target, "-wal").exists():
        raise Refusal("bad_request", f"A program has {target} open, or left it so.", "Name a new file.")


@contextmanager
def _open_sqlite(backup: Path, target: Path) -> Iterator[Backup]:
    with copies.draft(target.with_name("unfinished-restore")) as draft:
        try:
            _copy(backup, draft)
            with copies.connect(draft) as copy:
                _check_is_ours(copy, backup)
                copies.check(copy)
                copy.execute("PRAGMA application_id=0")
        except sqlite3.OperationalError:  # The disk is at fault, and not the backup.
            raise
        except (seals.BrokenSealError, sqlite3.DatabaseError) as error:
            raise _unusable(backup, str(error)) from error
        with _migrated(draft) as other:
            yield Backup(backup, other, draft)


def _copy(backup: Path, draft: Path) -> None:
    if seals.is_expected(backup):
        with draft.open("wb") as file:
            seals.check(backup, file)
    elif foreign_sqlite.is_older_flowstate(backup):
        raise _unusable(backup, "it is from FlowState 2.4 or older", "`flowstate import` brings such a one over.")
    else:  # A database that was copied by hand has no seal.
        with closing(foreign_sqlite.connect(backup)) as source, copies.connect(draft) as copy:
            copies.transfer(source, copy)


def _check_is_ours(copy: sqlite3.Connection, backup: Path) -> None:
    if not {"memory_format", "memory_record", "django_migrations"} <= foreign_sqlite.tables(copy).keys():
        raise _unusable(backup, "it is no FlowState database")
    for (needed,) in copy.execute("SELECT oldest_reader FROM memory_format").fetchall():
        _check_version(needed, backup)


def _check_version(needed: str, backup: Path) -> None:
    if schema.is_newer(needed, than=settings.VERSION):
        why = f"it needs FlowState {needed} or later, and this is {settings.VERSION}"
        raise _unusable(backup, why, "Update FlowState.")


def _attached_in(draft: Path) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield each attached file's hash and its blocks."""
    query = f"SELECT part FROM {backup_files.FILES_TABLE} WHERE sha256 = ? ORDER BY rowid"
    with copies.connect(draft) as copy:
        for name in backup_files.files_in(copy):
            yield name, (part for (part,) in copy.execute(query, [name]))


def _drop_files(draft: Path) -> None:
    with copies.connect(draft) as copy:
        had_any = backup_files.files_in(copy)
        copy.execute(f"DROP TABLE IF EXISTS {backup_files.FILES_TABLE}")
        if had_any:
            copy.execute("VACUUM")


def _into_live(draft: Path) -> Restored:
    """Restore in one transaction on the file that windows have open, so each call sees it before or after."""
    result: list[Restored] = []
    deadline = time.monotonic() + LOCK_SECONDS

    def after_a_step(status: int, left: int, total: int) -> None:
        # From its first step to its last, the backup API holds the write lock. So nothing is saved between the
        # safety copy and the restore. What is written to the source meanwhile, by its own connection, goes along.
        if status == sqlite3.SQLITE_OK and not result:
            replaced = backup_files.make(backup_files.BEFORE_RESTORE, copies.folder()).path
            carried = preserved.carry_over(source)
            result.append(Restored(location.database_file(), _count_records(source), replaced, carried))
        elif not result and time.monotonic() > deadline:
            raise sqlite3.OperationalError("another program holds its lock")

    with copies.connect(draft) as source, closing(location.connect_to_live()) as live:
        source.backup(live, pages=16, progress=after_a_step)  # Even an empty memory has many times as many pages.
    return result[0]


def _move_into_place(draft: Path, target: Path) -> Restored:
    with copies.connect(draft) as source:
        done = Restored(target, _count_records(source), carried=preserved.carry_over(source))
    with draft.open("rb+") as file:
        private_files.sync(file.fileno())
    if target == location.database_file():
        connection.close()
    with locks.process_lock("opening"), locks.process_lock("log"):  # No process starts a new database in the gap.
        if target.exists() or _with_suffix(target, "-wal").exists():
            # The files are moved, not copied: whatever a window still saves goes into those that it has open.
            aside = private_files.unused_path(
                _with_suffix(target, f".{backup_files.BEFORE_RESTORE}-{timezone.localtime():%Y%m%d-%H%M%S}")
            )
            for ending in ("", "-wal"):
                with suppress(FileNotFoundError):
                    private_files.with_retries(
                        partial(_with_suffix(target, ending).rename, _with_suffix(aside, ending))
                    )
            done = done._replace(replaced=aside)
        private_files.remove(_with_suffix(target, "-shm"))
        draft.rename(target)
    private_files.flush_folder(target.parent)
    return done


def is_whole(live: Path) -> bool:
    """Return whether the live file is an intact memory. Another program's file is refused, and never replaced."""
    with suppress(sqlite3.Error), closing(foreign_sqlite.connect(live)) as other:
        if (tables := foreign_sqlite.tables(other)) and "memory_format" not in tables:
            raise Refusal("bad_request", f"{live} belongs to another program.", "Check --db. Nothing was changed.")
    if not live.exists() or seals.is_a_copy(live):
        return False
    try:
        with closing(location.connect_to_live()) as current:
            copies.check(current)
            return "memory_format" in foreign_sqlite.tables(current)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return False


def _count_records(copy: sqlite3.Connection) -> int:
    return int(copy.execute("SELECT count(*) FROM memory_record").fetchone()[0])


def _with_suffix(path: Path, ending: str) -> Path:
    return path.with_name(path.name + ending)


def _unusable(backup: Path, why: str, next_step: str = "`flowstate backup --list` shows the other copies.") -> Refusal:
    return Refusal("bad_backup", f"{backup} cannot be restored: {why}. Nothing was changed.", next_step)
