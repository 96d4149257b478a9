"""The engine behind `database` when that is PostgreSQL."""

import selectors
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.db.models import Model

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from memory.db import dumps, location, loss, opening, schema, sequences
from memory.db.sequences import fetch_value

_DEADLOCK, _LOCK_TIMEOUT, _UNIQUE_VIOLATION, _FOREIGN_KEY_VIOLATION = "40P01", "55P03", "23505", "23503"
_DISK_FULL, _IO_ERROR = "53100", "58030"
_STATEMENTS_TO_DROP_SAMPLES = """
    SELECT format('ALTER TABLE %I ALTER %I TYPE %s', relname, attname, format_type(atttypid, atttypmod))
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND reltuples = 0
        AND (atttypid = ANY('{text,jsonb,bytea,tsvector}'::regtype[]) OR atttypmod > 40)
        AND (relname, attname) IN (SELECT tablename, attname FROM pg_stats WHERE schemaname = current_schema())"""

_lock = threading.Lock()
_opened: set[str] = set()


def prepare(*, is_target: bool) -> None:
    """Connect and migrate. After the first time this sends nothing to the server."""
    if connection.connection and not connection.in_atomic_block and _has_hung_up():
        connection.close()
    with _refusing():
        connection.ensure_connection()
        if (name := location.database_name()) not in _opened:
            with _lock:
                if schema.shipped() - applied_migrations():
                    with locks.global_lock("migrate"):
                        applied = applied_migrations()
                        if not (applied or is_target):
                            loss.look_for_backups()
                        opening.bring_up_to_date(applied)
                _opened.add(name)


def exists() -> bool:
    return bool(applied_migrations())


def applied_migrations() -> schema.Migrations:
    with _refusing():
        if (encoding := fetch_value("SHOW server_encoding")) != "UTF8":
            message = f"{location.database_name()} is encoded as {encoding}, which cannot hold every text."
            raise Refusal("flowstate_unavailable", message, "Make one with `createdb -E UTF8 -T template0`.")
        if (applied := schema.applied()) is None:
            message = f"{location.database_name()} belongs to another program. It was left as it is."
            raise Refusal("flowstate_unavailable", message, "Give FlowState an empty database of its own.")
        if applied:
            schema.check_version(location.database_name())
        return applied


def shorten_lock_timeout() -> None:
    fetch_value("SELECT set_config('lock_timeout', '200ms', false)")


@contextmanager
def read_snapshot() -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def highest_key(model: type[Model]) -> int:
    return sequences.last_of(_sequence_of(model))


def skip_keys_to(model: type[Model], last: int) -> None:
    sequences.skip_to(_sequence_of(model), last)


def new_keys(model: type[Model], count: int) -> list[int]:
    query = "SELECT array_agg(nextval(pg_get_serial_sequence(%s, %s))) FROM generate_series(1, %s)"
    return list(fetch_value(query, model._meta.db_table, model._meta.pk.column, count))


def hold_keys(model: type[Model]) -> None:
    sequences.hold(_sequence_of(model))


def is_worth_a_retry(error: BaseException) -> bool:
    return _sqlstate(error) in (_DEADLOCK, _LOCK_TIMEOUT)


def is_disk_trouble(error: BaseException) -> bool:
    return _sqlstate(error) in (_DISK_FULL, _IO_ERROR)


def has_lost_a_race(error: BaseException) -> bool:
    return _sqlstate(error) in (_UNIQUE_VIOLATION, _FOREIGN_KEY_VIOLATION)


def is_outage(error: BaseException) -> bool:
    """Return whether the server has not answered, or has ended the connection."""
    return isinstance(error, OperationalError | InterfaceError) and _sqlstate(error)[:3] in ("", "080", "57P")


def cause(error: BaseException) -> str:
    """Return only the error's first line, since the details quote rows."""
    line = str(error).strip().partition("\n")[0]
    line = line.rpartition("failed: ")[2].removeprefix("FATAL:").strip().rstrip(".")
    password = connection.settings_dict["PASSWORD"]
    return line.replace(password, "…") if len(password) > 8 else line


def compact(seconds: float) -> bool:
    """Write every table anew. Return False while a transaction is open that could still see what was deleted."""
    deadline = time.monotonic() + seconds
    now = fetch_value("SELECT pg_current_xact_id()::xid::text")
    older = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()
        AND backend_type = 'client backend' AND greatest(age(backend_xmin), age(backend_xid)) > age(%s::xid)"""
    while fetch_value(older, now):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    with connection.cursor() as cursor:
        cursor.execute(f"DROP SCHEMA IF EXISTS {dumps.DRAFT_SCHEMA} CASCADE")  # A killed restore may have left it.
        cursor.execute(f"VACUUM (FULL, ANALYZE) {_tables()}")
        # The planner keeps samples of the values, and for an empty table ANALYZE leaves the old ones.
        for (statement,) in cursor.execute(_STATEMENTS_TO_DROP_SAMPLES).fetchall():
            cursor.execute(statement)
        cursor.execute("VACUUM FULL pg_statistic")
    return True


def refresh_statistics() -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {_tables()}")


def _tables() -> str:
    return ", ".join(["memory_search", *sorted({model._meta.db_table for model in apps.get_models()})])


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Error as error:
        connection.close()
        message = f"Cannot use the database {location.database_name()}: {cause(error)}. Nothing was saved."
        raise Refusal("flowstate_unavailable", message, "Check the URL and the server, and try again.") from error


def _has_hung_up() -> bool:
    """Return whether the server has closed the idle connection, which otherwise has nothing to read."""
    if connection.connection.closed:
        return True
    with selectors.DefaultSelector() as selector:
        selector.register(connection.connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


def _sequence_of(model: type[Model]) -> str:
    return str(fetch_value("SELECT pg_get_serial_sequence(%s, %s)", model._meta.db_table, model._meta.pk.column))


def _sqlstate(error: BaseException) -> str:
    return getattr(error.__cause__, "sqlstate", None) or ""
