"""Which of a project's records are lines of the files that an app has loaded."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from django.db.models import TextField
from django.db.models.functions import Cast

from flowstate_site.lib.db.prepared import Query, prepared
from memory.models import Kind, Record
from memory.models.records import RecordQuerySet
from memory.recall.instructions import files
from memory.recall.instructions.apps import App, Location
from memory.recall.instructions.files import Workplace
from memory.recall.past import Past

KINDS = (Kind.DECISION, Kind.LEARNING)
"""A todo or a problem has a status, which no file tells. So it is always shown."""

_COMMENT = re.compile(r"<!--.{0,5000}?-->", re.S)
# These are the words that an import adds: the folder and the files that a rule is for, the number of a step, what
# leads a long path of headings, and the end of `overflow.continuation_summary`. A word may be cut off at "…".
_ADDED_BY_IMPORT = re.compile(
    r"^(?:In [^>]{1,200}?/(?: > |: ))?(?:For [^>:]{1,40}(?: > |: ))?|\(\d{1,6}\) |\(under |\(continued, \d+ of \d+\)$"
    r"|Listed under |\w{0,40}…\w{0,40}"
)
_SIGNS = re.compile(r"[:;,>()`]")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Loaded:
    """The current records that an app has read in its own files."""

    by_kind: Mapping[Kind, Sequence[int]] = field(default_factory=dict)
    locations: Mapping[Kind, Sequence[str]] = field(default_factory=dict)
    """The files that hold each kind's records. They are named in our own words, never by a stored path."""

    @cached_property
    def keys(self) -> frozenset[int]:
        return frozenset(key for keys in self.by_kind.values() for key in keys)

    def of_kind(self, kind: Kind) -> Sequence[int]:
        return self.by_kind.get(kind, ())


NOTHING = Loaded()


class Line(NamedTuple):
    pk: int
    kind: str
    summary: str
    files: str
    """The list as JSON. Thousands of records may have the same one, which is then decoded once."""


def find(project: int, app: App, workplaces: Callable[[], Sequence[Workplace] | None], past: Past | None) -> Loaded:
    """Return the records that the app has loaded, whichever of the `workplaces` it is in.

    `workplaces` is called only if the project has such records. It returns None if no folder is known, and the paths
    from the import are then believed.
    """
    lines = _lines_then(project, past) if past else list(map(Line._make, _lines_today(project)))
    if not lines:
        return NOTHING
    lists = {listed: _paths(listed) for listed in {line.files for line in lines}}
    imported = {path for paths in lists.values() for path in paths}
    places = workplaces()
    if places is None:
        loaded = files.presumed(app, imported)
        by_list = {listed: loaded[path] for listed, paths in lists.items() for path in paths if path in loaded}
        found = {line: by_list[line.files] for line in lines if line.files in by_list}
    else:
        found = {}
        for place in places:
            contents = _contents(tuple(files.read(app, place, imported)))
            found = {line: location for line in lines if (location := contents.location_of(line.summary))}
            lines = list(found)
    by_kind = {kind: [line.pk for line in found if line.kind == kind] for kind in KINDS}
    locations = {kind: {location for line, location in found.items() if line.kind == kind} for kind in KINDS}
    return Loaded(by_kind, {kind: sorted(map(str, locations[kind])) for kind in KINDS})


class _Contents:
    """The texts of an app's files. A line is sought in all of them, so it is still found after a file is renamed."""

    def __init__(self, texts: Sequence[tuple[Location, str]]) -> None:
        self._texts = [(location, _words(_COMMENT.sub("", text))) for location, text in texts]
        self._found: dict[int, Location | None] = {}
        """The answers so far. They go by a summary's hash, so that the words of an erased record are not kept."""

    def location_of(self, summary: str) -> Location | None:
        key = hash(summary)
        if key not in self._found:
            # An import joins a line to its headings and its sub-items with signs of its own, so only words are sought.
            own = _ADDED_BY_IMPORT.sub("(", summary)
            parts = [_words(part) for part in reversed(_SIGNS.split(own)) if any(map(str.isalnum, part))]
            holding = (location for location, text in self._texts if parts and all(part in text for part in parts))
            self._found[key] = next(holding, None)
        return self._found[key]


@lru_cache(maxsize=16)
def _contents(texts: tuple[tuple[Location, str], ...]) -> _Contents:
    """Keep the answers for as long as the files read the same. Seeking thousands of lines takes longer than a brief."""
    return _Contents(texts)


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text))} "


def _paths(listed: str) -> list[PurePosixPath]:
    # An export that was edited may have put anything into the list.
    return [PurePosixPath(path) for path in json.loads(listed) if isinstance(path, str)]


def _unpinned(project: int) -> RecordQuerySet:
    """Return the project's records from instruction files, in the terms of the index `record_from_instructions`."""
    return Record.objects.filter(project=project, kind__in=KINDS, pinned_at=None).exclude(instruction_files=[])


def _as_lines(records: RecordQuerySet) -> Query:
    return records.current().values_list("pk", "kind", "summary", Cast("instruction_files", TextField()))


@prepared
def _lines_today(project: int, /) -> Query:
    return _as_lines(_unpinned(project))


def _lines_then(project: int, past: Past) -> list[Line]:
    unchanged = _as_lines(_unpinned(project).filter(past.is_unchanged(Record)))
    changed = [
        Line(record.pk, record.kind, record.summary, json.dumps(record.instruction_files))
        for record in past.changed(Record)
        if record.instruction_files and record.kind in KINDS and not (record.pinned_at or record.replaced_by_id)
    ]
    return [*map(Line._make, unchanged), *changed]
