"""The records' vectors: made in the background, stored in the database, and searched in memory."""

import threading
from collections.abc import Collection, Iterator

import numpy as np
from django.db.models import Max, QuerySet
from numpy.typing import NDArray

from flowstate_site.lib.db import locks
from memory.models import Record, Vector
from memory.recall import index
from memory.recall.index import Within
from memory.recall.meaning.model import Floats, Model

BATCH = 32
CHUNK = 1024
WIDENED = 256
"""This many rows are widened to floats at a time, which keeps them in the processor's cache."""
_ROW = np.dtype([("record", np.int64), ("project", np.int64), ("shelf", np.int8), ("scale", np.float32)])
_GONE = -1


class Vectors:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._lock = threading.Lock()
        self._rows = np.zeros(0, _ROW)
        self._data = np.zeros((0, len(model.embed(""))), np.int8)
        self._places: dict[int, int] = {}
        self._used = self._loaded_up_to = 0

    def stored(self) -> QuerySet[Vector]:
        return Vector.objects.filter(model=self.model.tag)

    def missing(self) -> int:
        return Record.objects.count() - self.stored().count()

    def embed_missing(self) -> Iterator[list[Record]]:
        """Embed the records that have no vector, newest first. Yield each batch once it is saved."""
        after = self.stored().aggregate(newest=Max("record"))["newest"] or 0
        # New records are found by their keys. Only an edit makes it necessary to look through all.
        for records in (Record.objects.filter(pk__gt=after), Record.objects.all()):
            if not self.missing():
                return
            keys = list(records.exclude(vector__model=self.model.tag).order_by("-pk").values_list("pk", flat=True))
            for start in range(0, len(keys), BATCH):
                yield self._embed(keys[start : start + BATCH])

    def load(self) -> None:
        """Take in what has been stored since, by any process, and drop what has been deleted."""
        stored = self.stored().order_by("pk").values_list("pk", "record", "project", "shelf", "data")
        while rows := list(stored.filter(pk__gt=self._loaded_up_to)[:CHUNK]):
            with self._lock:
                for pk, record, project, shelf, data in rows:
                    self._put(record, project, shelf, np.frombuffer(data, np.int8))
                    self._loaded_up_to = pk
        if self.stored().count() < len(self._places):
            gone = self._places.keys() - set(self.stored().values_list("record", flat=True))
            with self._lock:
                for record in gone:
                    place = self._places.pop(record)
                    self._rows["project"][place] = _GONE
                    self._data[place] = 0

    def nearest(self, vector: Floats, within: Within, limit: int) -> dict[int, float]:
        """Return how alike the nearest records are to the vector, from 0 for unrelated to 1."""
        with self._lock:
            places = np.arange(self._used)
        return self._best(vector, places, within, limit)

    def likeness_to(self, vector: Floats, records: Collection[int], within: Within) -> dict[int, float]:
        """Return how alike these records are to the vector, leaving out those that have none yet."""
        with self._lock:
            places = np.array(sorted(self._places[record] for record in records if record in self._places), np.int64)
        return self._best(vector, places, within, len(places))

    def _best(self, vector: Floats, places: NDArray[np.int64], within: Within, limit: int) -> dict[int, float]:
        with self._lock:
            rows, data = self._rows, self._data
        projects = rows["project"][places]
        in_scope = projects != _GONE if within.projects is None else np.isin(projects, [*within.projects])
        if within.kinds:
            in_scope &= np.isin(rows["shelf"][places], within.shelves)
        if within.without:
            in_scope &= ~np.isin(rows["record"][places], [*within.without])
        places = places[in_scope]
        parts = [_rows_of(data, places[at : at + WIDENED]) @ vector for at in range(0, len(places), WIDENED)]
        cosines = np.concatenate([np.zeros(0, np.float32), *parts]) * rows["scale"][places]
        best = np.argpartition(-cosines, limit)[:limit] if len(places) > limit else np.arange(len(places))
        records = rows["record"][places[best]].tolist()
        return dict(zip(records, map(self.model.above_floor, cosines[best].tolist()), strict=True))

    def vector_of(self, record: int) -> Floats | None:
        with self._lock:
            place = self._places.get(record)
            return None if place is None else self._data[place].astype(np.float32) * self._rows["scale"][place]

    def between(self, first: int, second: int) -> float:
        one, other = self.vector_of(first), self.vector_of(second)
        return 0 if one is None or other is None else self.model.above_floor(float(one @ other))

    def _put(self, record: int, project: int, shelf: int, data: np.ndarray) -> None:
        if record not in self._places:
            if self._used == len(self._rows):  # Grow into new arrays, since a search may be reading the old ones.
                more = self._used // 4 + CHUNK
                self._rows = np.concatenate([self._rows, np.zeros(more, _ROW)])
                self._data = np.concatenate([self._data, np.zeros((more, len(data)), np.int8)])
            self._places[record] = self._used
            self._used += 1
        length = float(np.linalg.norm(data.astype(np.float32)))
        self._rows[self._places[record]] = (record, project, shelf, 1 / length if length else 0)
        self._data[self._places[record]] = data

    def _embed(self, keys: list[int]) -> list[Record]:
        def read() -> dict[Record, tuple[str, str]]:
            records = Record.objects.filter(pk__in=keys)
            records = records.exclude(vector__model=self.model.tag)  # Another process may have been first.
            return {row: (row.summary, rest) for row, rest in index.stored_texts(records)}

        packed = {text: self._packed(*text) for text in read().values()}
        with locks.atomic_with(
            "vectors"
        ):  # The lock makes vectors commit in the order of their keys, which `load` relies on.
            locks.hold_projects(*Record.objects.filter(pk__in=keys).values_list("project", flat=True))
            # Read again under the lock: a record may have been edited meanwhile.
            done = {record: packed[text] for record, text in read().items() if text in packed}
            Vector.objects.filter(record__in=list(done)).delete()
            Vector.objects.bulk_create(
                Vector(record=row, project_id=row.project_id, shelf=index.shelf(row), model=self.model.tag, data=data)
                for row, data in done.items()
            )
        return list(done)

    def _packed(self, summary: str, rest: str) -> bytes:
        vector = self.model.embed(summary)
        if rest:  # The summary counts again by itself, or long details and lists of files would drown it.
            vector += self.model.embed(f"{summary}\n{rest}")
        return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def _rows_of(data: NDArray[np.int8], places: NDArray[np.int64]) -> Floats:
    """Return the rows at these sorted places. Where the places have no gap, a slice saves a copy."""
    first, last = places[0], places[-1]
    return (data[first : last + 1] if last - first + 1 == len(places) else data[places]).astype(np.float32)
