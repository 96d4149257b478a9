"""The threads that run tool calls, and the time limit on them.

Writes queue for one thread, which is fairer than letting them compete for SQLite's lock, and leaves the reading
threads free while the database is locked. Each thread keeps its connection.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from django.db import connections

T = TypeVar("T")

READERS = 4

_pools = {True: ThreadPoolExecutor(1, "writer"), False: ThreadPoolExecutor(READERS, "reader")}
_unfinished: set[object] = set()


class GivenUpError(Exception):
    """Nobody waits for this job any more, and it has changed nothing."""


class Job(Generic[T]):
    """One call. Until it has begun to write it can be given up; from then on it runs to its end.

    That is what lets an answer after the time limit say for certain whether anything may have been saved.
    """

    def __init__(self, work: Callable[["Job[T]"], T], *, writes: bool) -> None:
        self._lock = threading.Lock()
        self._begun = self._given_up = False
        self.future: Future[T] = _pools[writes].submit(work, self)
        _unfinished.add(self)
        self.future.add_done_callback(lambda _: _unfinished.discard(self))

    async def result(self, seconds: float) -> T:
        async with asyncio.timeout(seconds):
            return await asyncio.wrap_future(self.future)

    def check_wanted(self) -> None:
        if self._given_up:
            raise GivenUpError

    def begin(self) -> None:
        """Called by the work once it holds the write lock."""
        with self._lock:
            self.check_wanted()
            self._begun = True

    def give_up(self) -> bool:
        """False if it is too late for that."""
        with self._lock:
            self._given_up = not self._begun
            return self._given_up


def busy() -> bool:
    return bool(_unfinished)


def close_connections(seconds: float = 2) -> None:
    """Close every thread's connection. When the last one closes, SQLite folds its log back into the one file."""
    everyone = threading.Barrier(READERS + 1)  # Keeps one thread from taking all of its pool's turns.

    def close() -> None:
        connections.close_all()
        everyone.wait(seconds)

    wait([_pools[turn == 0].submit(close) for turn in range(READERS + 1)], seconds)
