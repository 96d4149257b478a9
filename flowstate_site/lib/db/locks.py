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
"""Shared by all who write to a project, and taken whole for an erasure or a restore."""


@dataclass
class _Held:
    """Django forgets it together with the transaction or savepoint, just as PostgreSQL forgets the lock."""

    name: str

    def __call__(self) -> None:
        pass


def hold(*names: str) -> None:
    """Until the transaction ends. What is read after this is up to date, and stays so for all who take the lock."""
    if not is_postgres():
        return
    assert connection.in_atomic_block
    held = {callback.name for callback in internals.commit_callbacks() if isinstance(callback, _Held)}
    if EVERYTHING in held or not (wanted := sorted(set(names) - held)):
        return
    calls = [f"pg_advisory_xact_lock_shared({_key(EVERYTHING)})"] * (not held and EVERYTHING not in wanted)
    calls += [f"pg_advisory_xact_lock({_key(name)})" for name in wanted]
    with connection.cursor() as cursor:
        cursor.execute("; ".join(f"SELECT {call}" for call in calls))
    for name in wanted:
        transaction.on_commit(_Held(name))


def wait_at_most(seconds: float) -> None:
    """For each lock of this transaction."""
    if is_postgres():
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL lock_timeout = {round(seconds * 1000):d}")


def hold_projects(*keys: int | None) -> None:
    hold(*(f"project {key}" for key in keys if key))


@contextmanager
def holding(*names: str) -> Iterator[None]:
    """A transaction with these locks. It works as a decorator too."""
    with transaction.atomic():
        hold(*names)
        yield


def one_commit() -> AbstractContextManager[None]:
    """Around transactions that need not stand or fall together.

    On SQLite that spares all but one of their commits. On PostgreSQL it would hold each project up for the next.
    """
    return nullcontext() if is_postgres() else transaction.atomic()


def local_turn(name: str) -> FileLock:
    """For work that one process of this data folder at a time does."""
    return FileLock(private_files.make_folder(settings.DATA_FOLDER / "run") / f"{name}.lock", mode=0o600)


@contextmanager
def turn(name: str) -> Iterator[None]:
    """Likewise, on whichever machine. It lasts over many transactions."""
    with local_turn(name):
        if not is_postgres():
            yield
            return
        while not _ask(f"pg_try_advisory_lock({_key(f'turn {name}')})"):  # It may take longer than lock_timeout.
            time.sleep(0.05)
        try:
            yield
        finally:
            with suppress(Error):  # Then it has gone with the connection.
                _ask(f"pg_advisory_unlock({_key(f'turn {name}')})")


def _ask(function: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}")
        return bool(cursor.fetchone()[0])


def _key(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
