"""Taking the logs' new lines into the memory, in short transactions, and each after all that its writer had seen."""

import time
from collections.abc import Callable, Iterator

from django.db import transaction

from flowstate_site.lib.refusal import Refusal
from memory.models import LogPosition, Unsettled
from memory.work import bulk_jobs
from relay.sync import decoding, scrubbing, set_aside
from relay.sync.segments import Line, Store
from review.imports.batches import PAUSE_SECONDS
from review.merging import asking, merge
from review.merging.rows import NeedsRepairError

ENTRIES_AT_ONCE = 500
MOST_ENTRIES_AT_ONCE = 8_000
"""Lines that break a rule are tried again together with the next, up to this many. Those may have the repair."""
BYTES_OF_AN_ENTRY = 10_000
"""An attached file counts as an entry for every so many bytes."""


class JobHasBegunError(Exception):
    """A bulk job has begun since the lines were read."""


class Reader:
    """Reads all logs as one, in the order of their clocks. With `up_to`, it reads only so many lines of each."""

    def __init__(self, store: Store, taken: dict[str, int], up_to: dict[str, int] | None = None) -> None:
        self.taken = dict(taken)
        self._up_to = up_to
        self._logs = {log: store.lines_after(log, taken.get(log, 0)) for log in store.lengths()}
        self._next = {log: line for log, lines in self._logs.items() if (line := next(lines, None)) is not None}

    @property
    def has_more(self) -> bool:
        return bool(self._ready())

    def read(self, entries: int) -> list[Line]:
        lines = []
        while entries > 0 and (ready := self._ready()):
            log = min(ready, key=lambda log: (self._next[log].get("clock", 0), log))
            lines.append(self._next.pop(log))
            entries -= weight(lines[-1])
            self.taken[log] = self.taken.get(log, 0) + 1
            if (following := next(self._logs[log], None)) is not None:
                self._next[log] = following
        return lines

    def needed(self) -> dict[str, int]:
        """Return how many lines of each log it takes to read on."""
        needed: dict[str, int] = {}
        for line in self._next.values():
            for log, length in line.get("needs", {}).items():
                needed[log] = max(length, needed.get(log, 0))
        return needed

    def _ready(self) -> list[str]:
        return [
            log
            for log, line in self._next.items()
            if self._up_to is None or self.taken.get(log, 0) < self._up_to.get(log, 0)
            if all(self.taken.get(other, 0) >= length for other, length in line.get("needs", {}).items())
        ]


def weight(line: Line) -> int:
    return max(1, sum(1 + len(row.get("content", "")) // BYTES_OF_AN_ENTRY for row in line.get("rows", ())))


def positions() -> dict[str, int]:
    return dict(LogPosition.objects.values_list("log", "taken"))


def as_seen_by(log: str, store: Store) -> Reader:
    """Return a reader of what is left of this log, and of as much of the others as its writer had read."""
    taken = positions()
    up_to = {log: store.lengths().get(log, 0)}
    for line in store.lines_after(log, taken.get(log, 0)):
        for other, length in line.get("needs", {}).items():
            up_to[other] = max(length, up_to.get(other, 0))
    return Reader(store, taken, up_to)


def receive(reader: Reader, on_progress: Callable[[int], object]) -> tuple[int, int]:
    """Merge all that can be read. Return how many lines that was, and how many items it has queued.

    Nothing is merged while a bulk job of this computer's can run, since its next chunk would remove what came, unasked.
    The reader may then be ahead of `positions`.
    """
    received = asked = 0
    while reader.has_more:
        if bulk_jobs.running():
            return received, asked
        before = dict(reader.taken)
        lines = reader.read(ENTRIES_AT_ONCE)
        while True:
            set_aside.before_merging(lines)
            try:
                asked += _merge(lines, before, reader)
                break
            except NeedsRepairError:
                lines += reader.read(sum(map(weight, lines)))
            except JobHasBegunError:
                return received, asked
        received += len(lines)
        on_progress(len(lines))
        if reader.has_more:
            time.sleep(PAUSE_SECONDS)
    if Unsettled.objects.filter(is_waiting=False).exists():  # An earlier round was cut off.
        with transaction.atomic():
            asked += asking.ask()
    return received, asked


@transaction.atomic
def _merge(lines: list[Line], before: dict[str, int], reader: Reader) -> int:
    if positions() != before:
        raise Refusal("sync_failed", "The memory was restored in the middle of a sync.", "The next sync goes on.")
    if bulk_jobs.running():  # This transaction has the write lock, so none can begin before it ends.
        raise JobHasBegunError
    may_repair = not reader.has_more or sum(map(weight, lines)) >= MOST_ENTRIES_AT_ONCE
    for part in _cut_after_erased_projects(lines):
        merge.merge(decoding.decode(part), may_repair=may_repair)
    for log, taken in reader.taken.items():
        if taken != before.get(log):
            LogPosition.objects.update_or_create(log=log, defaults={"taken": taken})
    return 0 if reader.has_more else asking.ask()


def _cut_after_erased_projects(lines: list[Line]) -> Iterator[list[Line]]:
    """Let each erased project be purged before later lines, which may bring its rows anew in another project."""
    start = 0
    for end, line in enumerate(lines, 1):
        if end == len(lines) or scrubbing.tombstones_of_projects(line):
            yield lines[start:end]
            start = end
