"""The whole memory as JSON Lines: a line for each row. docs/export-format.md describes it.

Every later FlowState has to read what this one writes. So a migration that renames or drops a field must raise
VERSION, and have `review.imports.export_lines` translate the older lines.
"""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import IO, Any, NamedTuple

from django.apps import apps
from django.db import models

from memory.db import attached_files, database, numbers
from memory.models import Attachment, RowChange, snapshots
from memory.models.snapshots import Snapshot

FORMAT, VERSION = "flowstate-export", 1

TYPES = {
    "author": "identity.author",
    "project": "memory.project",
    "session": "memory.session",
    "revision": "memory.revision",
    "component": "memory.component",
    "record": "memory.record",
    "attempt": "memory.attempt",
    "solution": "memory.solution",
    "link": "memory.link",
    "alert": "memory.alert",
    "mute": "memory.mute",
    "conflict": "memory.conflict",
    "rule": "memory.rule",
    "handoff": "memory.handoff",
    "claim": "memory.claim",
    "folder": "memory.folder",
    "git_capture": "memory.capture",
    "captured_commit": "memory.capturedcommit",
    "variable": "memory.variable",
    "method": "memory.method",
    "attachment": "memory.attachment",
    "skill": "memory.skill",
    "note": "memory.note",
    "review_item": "review.item",
    "setting": "review.safeguards",
    "trusted_app": "review.trustedapp",
    "preference": "review.preference",
    "change": "memory.change",
    "row_change": "memory.rowchange",
    "leftover": "memory.leftover",
    "import_entry": "review.importentry",
    "counter": "memory.counter",
    "pause": "identity.pause",
}
"""The model of each type of line. Each comes after those that it refers to."""
FILE, END = "file", "end"
LEFT_OUT = ("merged_at", "sync_state")
"""These fields are only true of the computer that has them."""

FIRST_LINE = re.compile(rf'\A\s*\{{\s*"format"\s*:\s*"{FORMAT}"(?![^}}]*"project")')
FIRST_LINE_OF_A_PROJECT = re.compile(rf'\A\s*\{{\s*"format"\s*:\s*"{FORMAT}"[^}}]*"project"')
"""Neither kind of export replaces the other: one may be somebody's only copy, and the other in a repository."""


class Line(NamedTuple):
    type: str
    fields: Snapshot
    number: int = 0


def model_of(type_name: str) -> Any:
    return apps.get_model(TYPES[type_name])


@cache
def type_of(label: str) -> str | None:
    return next((name for name, own in TYPES.items() if own == label), None)


def write(on_row: Callable[[], object] | None = None) -> Iterator[str]:
    """Yield one state of the memory, while apps go on writing. The same memory always gives the same lines."""
    return write_rows(_rows(), on_row)


def write_rows(
    rows: Iterator[tuple[str, Snapshot]], on_row: Callable[[], object] | None, **header: str
) -> Iterator[str]:
    lines = 1
    yield to_json({"format": FORMAT, "version": VERSION, **header})
    with database.engine().read_snapshot():
        for name, fields in rows:
            yield to_json({"type": name, **fields})
            lines += 1
            if on_row:
                on_row()
    yield to_json({"type": END, "lines": lines + 1})


def file_lines(sha256: str, file: IO[bytes]) -> Iterator[Line]:
    """Yield a file's content block by block. An empty file gives one line too."""
    for block in chain([file.read(attached_files.BLOCK)], iter(partial(file.read, attached_files.BLOCK), b"")):
        yield Line(FILE, {"sha256": sha256, "part": base64.b64encode(block).decode()})


@cache
def columns(type_name: str) -> dict[str, Any]:
    fields = model_of(type_name)._meta.concrete_fields
    return {field.attname: field for field in fields if not field.generated and field.name not in LEFT_OUT}


@cache
def references(type_name: str) -> list[tuple[str, str, Any]]:
    """Return each column that holds an id, with the type that it is an id of, and its field."""
    keys = (field for field in columns(type_name).values() if isinstance(field, models.ForeignKey))
    return [(key.attname, type_of(key.remote_field.model._meta.label_lower) or "", key) for key in keys]


def _rows() -> Iterator[tuple[str, Snapshot]]:
    for name in TYPES:
        if name == "counter":
            yield from ((name, {"name": kind, "last": last}) for kind, last in numbers.highest().items())
        else:
            yield from ((name, fields) for fields in fields_of(name, model_of(name).objects.all()))
    once_attached = RowChange.objects.filter(record_type=Attachment.type_name()).values_list("before", flat=True)
    hashes = {
        *Attachment.objects.values_list("sha256", flat=True),
        *((old or {}).get("sha256", "") for old in once_attached),
    }
    yield from files(hashes)


def fields_of(name: str, rows: "models.QuerySet[Any]") -> Iterator[Snapshot]:
    empty = {key: _empty_value(field) for key, field in columns(name).items()}
    for row in rows.order_by("pk").iterator(chunk_size=500):
        yield {key: value for key, value in snapshots.take(row, empty).items() if value != empty[key]}


def files(hashes: Iterable[str]) -> Iterator[tuple[str, Snapshot]]:
    for sha256 in sorted(hashes):
        if path := attached_files.find(sha256):
            with path.open("rb") as file:
                yield from ((line.type, line.fields) for line in file_lines(sha256, file))


def _empty_value(field: Any) -> object:
    """Return the field's default if that is empty (lines leave it out), or else a marker that equals no value."""
    default = field.get_default()
    return default if default in (None, "", [], {}) else NotImplemented


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
