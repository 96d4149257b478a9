"""The whole memory as JSON Lines: a line for each row. docs/export-format.md describes it.

Every later FlowState has to read what this one writes. So a migration that renames or drops a field must raise
VERSION, and have `read` translate the older lines.
"""

import base64
import json
import math
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, partial
from itertools import chain
from typing import IO, Any, NamedTuple

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import models

from identity.refusal import Refusal
from memory.formats import json_values
from memory.formats.fitting import UNSTORABLE
from memory.formats.found import Remark
from memory.formats.sources import Document
from memory.models import Attachment, RowChange, snapshots
from memory.models.base import MAX_ID
from memory.models.snapshots import Snapshot
from memory.safekeeping import database, files, numbers

NAME = "a FlowState export"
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
"""Each after those that it refers to."""
FILE, END = "file", "end"

FIRST_LINE = re.compile(rf'\A\s*\{{\s*"format"\s*:\s*"{FORMAT}"')
_HEADER = re.compile(rf'"format"\s*:\s*"{FORMAT}"')


class Line(NamedTuple):
    type: str
    fields: Snapshot
    number: int = 0


def model_of(type_name: str) -> Any:
    return apps.get_model(TYPES[type_name])


@cache
def type_of(label: str) -> str | None:
    return next((name for name, own in TYPES.items() if own == label), None)


def write(counted: Callable[[], object] = tuple) -> Iterator[str]:
    """One state of the memory, while apps go on writing. The same memory always gives the same lines."""
    lines = 1
    yield _json({"format": FORMAT, "version": VERSION})
    with database.one_state():
        for name, fields in _rows():
            yield _json({"type": name, **fields})
            lines += 1
            counted()
    yield _json({"type": END, "lines": lines + 1})


def file_lines(sha256: str, file: IO[bytes]) -> Iterator[Line]:
    for block in chain([file.read(files.BLOCK)], iter(partial(file.read, files.BLOCK), b"")):
        yield Line(FILE, {"sha256": sha256, "part": base64.b64encode(block).decode()})


def recognises(document: Document) -> bool:
    return bool(_HEADER.search(document.head()[:1_000]))


def read(document: Document) -> Iterator[Line | Remark]:
    has_ended, line = False, 0
    for each in json_values.values(document):
        fields = each.value if isinstance(each, json_values.Value) and isinstance(each.value, dict) else {}
        line, name = each.line, fields.pop("type", None)
        if isinstance(each, Remark):
            yield each
        elif fields.get("format") == FORMAT:
            if fields.get("version") != VERSION:
                message = (
                    f"{document.path} is not in version {VERSION} of the format, the newest that this FlowState knows."
                )
                raise Refusal("unknown_format", message, "Update FlowState. Nothing was imported.")
        elif name == END:
            has_ended = True
        elif name == FILE or (isinstance(name, str) and name in TYPES):
            yield Line(name, fields, line)
        else:
            yield Remark(line, "its type is unknown")
    if not has_ended:
        yield Remark(line, "the file stops here, short of its last line, so part of the memory is missing")


def fault(line: Line) -> str:
    """Why the line cannot be stored, or ""."""
    if line.type == FILE:
        return "" if all(isinstance(line.fields.get(key), str) for key in ("sha256", "part")) else "it has no content"
    known = columns(line.type)
    for name, value in line.fields.items():
        if name not in known:
            return "it has a field that is unknown"
        if not _is_valid(known[name], value):
            return f"its {name} is not valid"
    return next((f"it has no {name}" for name in _required(line.type) if name not in line.fields), "")


@cache
def columns(type_name: str) -> dict[str, Any]:
    return {field.attname: field for field in model_of(type_name)._meta.concrete_fields if not field.generated}


@cache
def references(type_name: str) -> list[tuple[str, str, Any]]:
    """Each column that holds an id, with the type that it is an id of, and its field."""
    keys = (field for field in columns(type_name).values() if isinstance(field, models.ForeignKey))
    return [(key.attname, type_of(key.remote_field.model._meta.label_lower) or "", key) for key in keys]


def _rows() -> Iterator[tuple[str, Snapshot]]:
    for name in TYPES:
        usual = {key: _usual(field) for key, field in columns(name).items()}
        if name == "counter":
            yield from ((name, {"name": kind, "last": last}) for kind, last in numbers.highest().items())
            continue
        for row in model_of(name).objects.order_by("pk").iterator(chunk_size=500):
            yield name, {key: value for key, value in snapshots.take(row).items() if value != usual[key]}
    once_attached = RowChange.objects.filter(record_type=Attachment.type_name()).values_list("before", flat=True)
    hashes = {
        *Attachment.objects.values_list("sha256", flat=True),
        *((old or {}).get("sha256", "") for old in once_attached),
    }
    for sha256 in sorted(hashes):
        if path := files.find(sha256):
            with path.open("rb") as file:
                yield from ((line.type, line.fields) for line in file_lines(sha256, file))


def _usual(field: Any) -> object:
    """The empty value that is left out of a line, if the field has one."""
    default = field.get_default()
    return default if default in (None, "", [], {}) else NotImplemented


@cache
def _required(type_name: str) -> list[str]:
    def is_required(field: Any) -> bool:
        return field.primary_key or field.unique or not (field.null or field.has_default() or field.get_default() == "")

    return [name for name, field in columns(type_name).items() if is_required(field) and not field.null]


def _is_valid(field: Any, value: object) -> bool:
    if value is None:
        return bool(field.null)
    if isinstance(field, models.JSONField):
        expected = type(field.get_default()) if field.has_default() else dict
        return isinstance(value, expected) and not re.search("[\ud800-\udfff]", _json(value))
    if isinstance(field, models.CharField | models.TextField):
        fits = isinstance(value, str) and len(value) <= (field.max_length or len(value))
        is_text = fits and not UNSTORABLE.search(str(value))
        return is_text and (not field.choices or value in _choices(field))
    if isinstance(field, models.BooleanField | models.FloatField):
        return isinstance(value, bool | int | float) and math.isfinite(value)
    if isinstance(field, models.IntegerField | models.ForeignKey):
        is_number = (
            isinstance(value, int)
            and not isinstance(value, bool)
            and 0 <= value <= (MAX_ID if field.name != "size" else 2**62)
        )
        return is_number and (not field.choices or value in _choices(field))
    try:
        read = field.to_python(value) if isinstance(value, str) else None
    except ValidationError:
        return False
    return read is not None and not (isinstance(read, datetime) and (read.tzinfo is None or not 1 < read.year < 9999))


@cache
def _choices(field: Any) -> set[object]:
    return {*dict(field.choices), *[""] * field.blank}


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
