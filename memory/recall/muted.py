"""The records that the owner has called not useful here. The brief and the hooks pass over them."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from django.db.models import Q

from flowstate_site.lib.db.prepared import Query, prepared
from memory.git import file_names
from memory.models import Kind, Mute, Project, snapshots
from memory.models.projects import EVERYWHERE
from memory.recall.similarity import gist


class Candidate(Protocol):
    @property
    def pk(self) -> int: ...
    @property
    def kind(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def is_confirmed(self) -> bool: ...


class Row(NamedTuple):
    record: int
    gist: str
    file: str


class Muted:
    """What is muted in a project: altogether and, if a file's names are given, for that file."""

    def __init__(self, rows: Iterable[Row] = (), names: Iterable[str] = ()) -> None:
        self._rows = list(rows)
        files = {"", *(name[-file_names.LONGEST :].casefold() for name in names)}
        holding = [row for row in self._rows if row.file.casefold() in files]
        self.keys = frozenset(row.record for row in holding)
        self._by_gist = {row.gist: row.record for row in holding if row.gist}

    @classmethod
    def in_project(cls, project: int) -> "Muted":
        return cls(map(Row._make, _mutes(project)))

    def for_file(self, file: str, former_names: Iterable[str] = ()) -> "Muted":
        return Muted(self._rows, [file, *former_names])

    def covers(self, record: Candidate) -> bool:
        """Return whether the record is muted, or repeats one that is: an app must not undo a mute by logging again."""
        return record.pk in self.keys or self.repeated_by(record) is not None

    def repeated_by(self, record: Candidate) -> int | None:
        """Return the key of the muted record that this one repeats, unless it is muted itself or is the owner's."""
        if not self._by_gist or record.pk in self.keys:
            return None
        original = self._by_gist.get(gist_of(record))
        return None if original is None or record.is_confirmed else original


def gist_of(record: Candidate) -> str:
    """Return what the record shares with its repeats. Two todos, problems or changes may read alike and still differ.

    A mute keeps this from the day that it is made. Otherwise an app could hide any record, by giving a muted one
    the same words.
    """
    return snapshots.digest(record.kind, gist(record.summary)) if record.kind in (Kind.DECISION, Kind.LEARNING) else ""


@prepared
def _mutes(project: int, /) -> Query:
    here = Project.objects.filter(Q(pk=project) | Q(uuid=EVERYWHERE))
    # A pin is the owner's word too, so a mute of the whole record rests while it is pinned.
    holding = Mute.objects.filter(project__in=here).exclude(file="", target__pinned_at__isnull=False)
    return holding.values_list("target", "gist", "file")
