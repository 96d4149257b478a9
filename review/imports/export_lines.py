"""Reading and checking the lines of an export, which `memory.export.archive` writes."""

import math
import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from flowstate_site.lib.refusal import Refusal
from memory.export.archive import END, FILE, FORMAT, TYPES, VERSION, Line, columns, to_json
from memory.models.base import MAX_ID
from memory.text.overflow import UNSTORABLE
from review.imports import json_values
from review.imports.found import Remark
from review.imports.sources import Document

NAME = "a FlowState export"
LARGEST_NUMBER = 2**62
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_HEADER = re.compile(rf'"format"\s*:\s*"{FORMAT}"')


def recognises(document: Document) -> bool:
    return bool(_HEADER.search(document.head()[:1_000]))


def read(document: Document) -> Iterator[Line | Remark]:
    has_ended = False
    line = 0
    for item in json_values.values(document):
        fields = item.value if isinstance(item, json_values.Value) and isinstance(item.value, dict) else {}
        line = item.line
        name = fields.pop("type", None)
        if isinstance(item, Remark):
            yield item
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
    """Return why the line cannot be stored, or ""."""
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
def _required(type_name: str) -> list[str]:
    def is_required(field: Any) -> bool:
        if field.null:
            return False
        if field.unique:  # Even with a default: a new UUID would not match the row at the next import.
            return True
        return not field.has_default() and field.get_default() != ""

    return [name for name, field in columns(type_name).items() if is_required(field)]


def _is_valid(field: Any, value: object) -> bool:
    if value is None:
        return bool(field.null)
    if isinstance(field, models.JSONField):
        if field.name == "follows":
            return isinstance(value, list) and all(isinstance(code, str) and code.isalnum() for code in value)
        expected = type(field.get_default()) if field.has_default() else dict
        return isinstance(value, expected) and not _LONE_SURROGATE.search(to_json(value))
    if isinstance(field, models.CharField | models.TextField):
        fits = isinstance(value, str) and (field.max_length is None or len(value) <= field.max_length)
        is_text = fits and not UNSTORABLE.search(str(value))
        return is_text and (not field.choices or value in _choices(field))
    if isinstance(field, models.BooleanField):
        return value in (True, False)
    if isinstance(field, models.FloatField):
        return isinstance(value, bool | int | float) and math.isfinite(value)
    if isinstance(field, models.IntegerField | models.ForeignKey):
        highest = LARGEST_NUMBER if field.name in ("size", "clock") else MAX_ID
        is_number = isinstance(value, int) and not isinstance(value, bool) and 0 <= value <= highest
        return is_number and (not field.choices or value in _choices(field))
    try:
        parsed = field.to_python(value) if isinstance(value, str) else None
    except ValidationError:
        return False
    if isinstance(parsed, datetime):
        return parsed.tzinfo is not None and 1 < parsed.year < 9999  # This leaves room to convert to any time zone.
    return parsed is not None


@cache
def _choices(field: Any) -> set[object]:
    return {*dict(field.choices), ""} if field.blank else set(dict(field.choices))
