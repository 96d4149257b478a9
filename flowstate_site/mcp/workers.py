"""The threads that run tool calls, and the time limit on them.

On SQLite, writes queue for one thread, which is fairer than letting them compete for its lock. The reading threads stay
free while the database is locked. Each thread keeps its connection.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from django.db import connection

from flowstate_site.lib.db.engine import is_postgres
from memory.db import database

T = TypeVar("T")

READERS = HOOKS = 4
WRITERS = 4 if is_postgres() else 1

readers = ThreadPoolExecutor(READERS, "reader")
writers = ThreadPoolExecutor(WRITERS, "writer")
chores = ThreadPoolExecutor(1, "chores") if is_postgres() else writers
"""Chores run one at a time, in order. On PostgreSQL, one that waits for a project must not take a writer's thread."""
hooks = ThreadPoolExecutor(HOOKS, "hook")
"""A hook may wait for another of its chat, which in turn may be waiting for a reader."""
_unfinished: set[object] = set()
_time_limits: set[asyncio.Timeout] = set()


class GivenUpError(Exception):
    """Nobody waits for this job any more, and it has changed nothing."""


class Job(Generic[T]):
    """One call. Until it has begun to write it can be given up; from then on it runs to its end.

    That is what lets an answer after the time limit say for certain whether anything may have been saved.
    """

    def __init__(self, work: Callable[["Job[T]"], T], pool: ThreadPoolExecutor) -> None:
        self._lock = threading.Lock()
        self._begun = self._given_up = False
        self.future: Future[T] = pool.submit(work, self)
        _unfinished.add(self)
        self.future.add_done_callback(lambda _: _unfinished.discard(self))

    async def result(self, seconds: float) -> T:
        async with asyncio.timeout(seconds) as time_limit:
            _time_limits.add(time_limit)
            try:
                return await asyncio.wrap_future(self.future)
            finally:
                _time_limits.discard(time_limit)

    def check_wanted(self) -> None:
        if self._given_up:
            raise GivenUpError

    def begin(self) -> None:
        """Pass the point after which the job cannot be given up. The work calls this once it holds the write lock."""
        with self._lock:
            self.check_wanted()
            self._begun = True

    def start_over(self) -> None:
        """Let the job be given up again. The work calls this once all that it had written is rolled back."""
        with self._lock:
            self._begun = False

    def give_up(self) -> bool:
        """Give the job up, or return False if it has begun to write."""
        with self._lock:
            self._given_up = not self._begun
            return self._given_up


async def read(function: Callable[[], T], seconds: float) -> T:
    """Run a function on a reading thread, with the database ready for it."""

    def work(job: Job[T]) -> T:
        database.prepare()
        return function()

    return await Job(work, readers).result(seconds)


def is_busy() -> bool:
    return bool(_unfinished)


def expire_all_calls() -> None:
    """End every call's time now, so that each gets its true answer before the service goes."""
    for time_limit in _time_limits:
        if not time_limit.expired():
            time_limit.reschedule(0)


def close_connections(seconds: float = 2) -> None:
    """Close every thread's connection, leaving the database whole in its one file."""
    threads = [writers] * WRITERS + [readers] * READERS + [hooks] * HOOKS
    if chores is not writers:
        threads.append(chores)
    everyone = threading.Barrier(len(threads))  # Keeps one thread from taking all of its pool's turns.

    def close() -> None:
        if connection.connection:
            database.checkpoint(to_the_end=True)
        connection.close()
        everyone.wait(seconds)

    wait([pool.submit(close) for pool in threads], seconds)
