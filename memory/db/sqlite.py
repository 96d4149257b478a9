"""The engine behind `database` when that is an SQLite file."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.db import DatabaseError, connection
from django.db.models import Model

from flowstate_site.lib import private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from memory.db import backup_files, file_guard, foreign_sqlite, last_seen, loss, opening, schema, seals, wal
from memory.db.location import connect_to_live, database_file

_lock = threading.Lock()


def prepare(*, is_target: bool) -> None:
    """Open the file. After the first time this costs a few `stat` calls."""
    path = database_file()
    if not file_guard.is_watched(path):
        with _lock:
            if not file_guard.is_watched(path):
                _open(path, is_target)
    file_guard.check(path)


def exists() -> bool:
    return database_file().exists()


def was_replaced() -> bool:
    return file_guard.was_replaced(database_file())


def checkpoint(*, to_the_end: bool = False) -> None:
    """Fold the write-ahead log into the database file. If that was replaced, closing the connection sees to it."""
    if was_replaced():
        return
    if to_the_end:
        shorten_lock_timeout()  # If another process is using the log, leave the checkpoint to that one.
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA wal_checkpoint({'TRUNCATE' if to_the_end else 'PASSIVE'})")


def shorten_lock_timeout() -> None:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA busy_timeout=200")


def find_damage(*, thorough: bool = True) -> str:
    """Return the first fault in any page, or "". A thorough look compares the indexes too, and takes thrice as long."""
    try:
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA {'integrity' if thorough else 'quick'}_check(1)")
            found = str(cursor.fetchone()[0])
    except DatabaseError as error:
        found = str(error)
    return "" if found == "ok" else found


def highest_key(model: type[Model]) -> int:
    with connection.cursor() as cursor:
        return last_seen.highest_key(cursor, model._meta.db_table)


def skip_keys_to(model: type[Model], last: int) -> None:
    if last <= highest_key(model):
        return
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [model._meta.db_table, last])


def new_keys(model: type[Model], count: int) -> list[int]:
    highest = highest_key(model)
    return list(range(highest + 1, highest + 1 + count))


def is_worth_a_retry(error: BaseException) -> bool:
    return getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def is_disk_trouble(error: BaseException) -> bool:
    """A full disk gives an I/O error where it is the log's index that cannot grow."""
    return getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def is_damage(error: BaseException) -> bool:
    code = getattr(error.__cause__ or error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def compact(seconds: float) -> bool:
    """Write the file anew, so that nothing deleted is left in it or its log. Return False if a reader is in the way."""
    deadline = time.monotonic() + seconds
    file_guard.check(database_file())
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
    return True


def applied_migrations() -> schema.Migrations:
    path = database_file()
    with _refusing(path):
        if not path.exists():
            return set()
        file_guard.drop_stale_log(path)
        return _recognise(path)


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Open a read transaction. It is begun by hand, since Django's own would take the write lock."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _open(path: Path, is_target: bool) -> None:
    private_files.make_folder(path.parent)
    with _refusing(path), locks.process_lock("opening"):
        if not is_target:
            loss.look_for_traces(path)
        with locks.process_lock("migrate"):
            if not path.exists():
                _check_no_orphaned_log(path)
                path.touch(mode=0o600)
            file_guard.drop_stale_log(path)
            applied = _recognise(path)
            with connection.cursor() as cursor:
                # WAL mode is stored in the file. Switching to it ignores the busy timeout, so it needs our lock.
                cursor.execute("PRAGMA journal_mode=WAL")
            opening.bring_up_to_date(applied)
            _give_first_stamp()
            if not is_target:
                with closing(connect_to_live()) as live:
                    loss.compare(live)
            file_guard.watch(path, connection.connection)
            file_guard.note_open(path, schema.in_use(), connection.connection)


def _give_first_stamp() -> None:
    """Stamp a file that has no stamp yet. Until then it cannot be told from an older copy."""
    if not wal.is_stamped(connection.connection):
        # If the disk is full, or another program is writing, reading must still work. The next write stamps it.
        with suppress(sqlite3.Error), closing(connect_to_live()) as live:
            live.execute("PRAGMA busy_timeout=200")
            wal.stamp_alone(live)
            live.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, DatabaseError, sqlite3.Error) as error:
        connection.close()
        next_step = (
            backup_files.restore_advice()
            if is_damage(error)
            else "If its permissions and its disk are fine, report that."
        )
        message = f"Cannot open the database {path}: {error}. It was left as it is."
        raise Refusal("flowstate_unavailable", message, next_step) from error


def _recognise(path: Path) -> schema.Migrations:
    """Return the migrations that the file has had, or refuse one that this program may not use."""
    if foreign_sqlite.is_older_flowstate(path):  # Look before Django opens it for writing.
        raise Refusal(
            "flowstate_unavailable",
            f"{path} is the database of FlowState 2.4 or older. It was left as it is.",
            f'Leave --db and FLOWSTATE_DB out, and bring it over with `flowstate import "{path}"`.',
        )
    if seals.is_a_copy(path):
        message = f"{path} is a backup, and using it would spoil it. It was left as it is."
        raise Refusal("flowstate_unavailable", message, "Move it elsewhere, and give it to `flowstate restore`.")
    if (applied := schema.applied()) is None:
        message = f"{path} belongs to another program. It was left as it is."
        raise Refusal("flowstate_unavailable", message, "Point --db or FLOWSTATE_DB at a new file, or leave them out.")
    if applied:
        schema.check_version(path)
    return applied


def _check_no_orphaned_log(path: Path) -> None:
    log = wal.log_of(path)
    if log.exists() and log.stat().st_size:
        raise Refusal(
            "flowstate_unavailable",
            f"{path} is missing, but {log.name} is there and may hold its newest writes. A new database would wipe it.",
            "If you moved the database, move that file with it. If you deleted it, delete that file too. "
            + backup_files.restore_advice(),
        )
