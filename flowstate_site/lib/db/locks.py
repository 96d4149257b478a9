"""Locks that hold across machines. PostgreSQL needs them. SQLite's one write lock already covers all that they do."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import Error, connection, transaction
from filelock import FileLock

from flowstate_site.lib import private_files
from flowstate_site.lib.db import internals
from flowstate_site.lib.db.engine import is_postgres

EVERYTHING = "everything"
"""Every writer to a project shares this lock. An erasure or a restore takes it alone."""


@dataclass
class _Held:
    """Marks a lock as held. Django drops it with the transaction or savepoint, just as PostgreSQL drops the lock."""

    name: str

    def __call__(self) -> None:
        pass


def hold(*names: str) -> None:
    """Take these locks until the transaction ends. What is read afterwards stays true for all who take them."""
    if not is_postgres():
        return
    assert connection.in_atomic_block
    held = {callback.name for callback in internals.commit_callbacks() if isinstance(callback, _Held)}
    wanted = sorted(set(names) - held)
    if EVERYTHING in held or not wanted:
        return
    calls = []
    if not held and EVERYTHING not in wanted:
        calls.append(f"pg_advisory_xact_lock_shared({_key(EVERYTHING)})")
    calls += [f"pg_advisory_xact_lock({_key(name)})" for name in wanted]
    with connection.cursor() as cursor:
        cursor.execute("; ".join(f"SELECT {call}" for call in calls))
    for name in wanted:
        transaction.on_commit(_Held(name))


def wait_at_most(seconds: float) -> None:
    """Limit how long this transaction waits for each lock."""
    if is_postgres():
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL lock_timeout = {round(seconds * 1000):d}")


def hold_projects(*keys: int | None) -> None:
    hold(*(f"project {key}" for key in keys if key))


@contextmanager
def atomic_with(*names: str) -> Iterator[None]:
    """Open a transaction and take these locks. It works as a decorator too."""
    with transaction.atomic():
        hold(*names)
        yield


def one_commit() -> AbstractContextManager[None]:
    """Group transactions that need not stand or fall together.

    On SQLite that spares all but one of their commits. On PostgreSQL it would hold each project up for the next.
    """
    return nullcontext() if is_postgres() else transaction.atomic()


def process_lock(name: str) -> FileLock:
    """Return a lock that lets one process of this data folder work at a time."""
    return FileLock(private_files.make_folder(settings.DATA_FOLDER / "run") / f"{name}.lock", mode=0o600)


@contextmanager
def global_lock(name: str) -> Iterator[None]:
    """Let one process work at a time, on whichever machine. The lock may span many transactions."""
    with process_lock(name):
        if not is_postgres():
            yield
            return
        while not _call(f"pg_try_advisory_lock({_key(f'turn {name}')})"):  # The wait may outlast lock_timeout.
            time.sleep(0.05)
        try:
            yield
        finally:
            with suppress(Error):  # After an error the lock has gone with the connection.
                _call(f"pg_advisory_unlock({_key(f'turn {name}')})")


def _call(function: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}")
        return bool(cursor.fetchone()[0])


def _key(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
