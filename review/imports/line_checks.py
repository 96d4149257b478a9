"""Checking an export's lines, which anyone may have edited. The history is held to the rules of the rows."""

import math
import re
from datetime import datetime
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from memory.export import archive
from memory.export.archive import FILE, Line, columns, to_json
from memory.models import Journaled, Kind
from memory.models.base import MAX_ID
from memory.models.projects import EVERYWHERE, EVERYWHERE_NAME
from memory.models.snapshots import Snapshot
from memory.text import names
from memory.text.overflow import UNSTORABLE
from memory.work import links
from review.kinds.merge_sides import How
from review.models import ItemKind

LARGEST_NUMBER = 2**62
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_MENTION = re.compile("[0-9A-Za-z]{1,12} [0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def fault(line: Line) -> str:
    """Return why the line cannot be stored, or "". A name's key is worked out anew, and not believed."""
    if line.type == FILE:
        return "" if all(isinstance(line.fields.get(key), str) for key in ("sha256", "part")) else "it has no content"
    if found := _fault_in(line.type, line.fields, _required(line.type), is_past=False):
        return found
    return _fault_in_entry(line.fields) if line.type == "row_change" else ""


def broken_rule(name: str, fields: Snapshot) -> str:
    """Return which rule the fields break that FlowState counts on, or "". They may be only some of a row's."""
    if name in ("project", "component") and "key" in fields:
        # Only the real Everywhere project may have that name, and it may have no other.
        has_everywheres_name = fields["key"] == names.key(EVERYWHERE_NAME)
        is_told = name == "project" and "uuid" in fields
        if not fields["key"] or (is_told and has_everywheres_name != (fields["uuid"] == str(EVERYWHERE))):
            return "its name cannot be used"
    if name == "record" and fields.get("summary") == "":
        return "it has no summary"
    if name == "link" and fields.get("url") and not links.is_plain_url(fields["url"]):
        return "its url is no http or https address"
    if name == "rule":
        patterns = [*fields.get("blocked_commands", ()), *fields.get("blocked_paths", ())]
        if not all(isinstance(pattern, str) and pattern.strip() for pattern in patterns):
            return "its guard is not text"
    if name == "change" and not (fields["code"].isascii() and fields["code"].isalnum()):
        return "its code is not valid"
    if name == "review_item" and fields.get("kind") == ItemKind.MERGE and not _is_about_a_merge(fields.get("payload")):
        return "its payload is not valid"
    return ""


def describe(line: Line) -> str:
    """Name the line's row for a remark. Its fields may be unchecked, so only a short word and a number are quoted."""
    name = line.fields.get("kind") if line.type == "record" else line.type
    number = line.fields.get("number" if line.type == "record" else "id")
    is_plain = isinstance(number, int) and isinstance(name, str) and name.isidentifier() and len(name) < 20
    return f"{str(name).replace('_', ' ')} #{number}" if is_plain else f"a {line.type.replace('_', ' ')}"


def _fault_in(name: str, fields: Snapshot, required: list[str], *, is_past: bool) -> str:
    known = columns(name)
    for column, value in fields.items():
        if column not in known:
            return "it has a field that is unknown"
        if not _is_valid(known[column], value, is_past=is_past):
            return f"its {column} is not valid"
    if lacking := [column for column in required if column not in fields]:
        return f"it has no {lacking[0]}"
    if name in ("project", "component") and (not is_past or "key" in fields):
        fields["key"] = names.key(fields.get("name", ""))
    if name == "record" and not is_past and "summary" not in fields:
        return "it has no summary"
    return broken_rule(name, fields)


def _fault_in_entry(entry: Snapshot) -> str:
    name = archive.type_of(entry.get("model", ""))
    if not name or not issubclass(archive.model_of(name), Journaled):
        return "it is about no known kind of row"
    if entry.get("record_type") not in (Kind.values if name == "record" else [name]):
        return "it is about no known kind of row"
    sides = {side: entry[side] for side in ("before", "after") if entry.get(side) is not None}
    required = [*_required(name), "created_at", "updated_at"] if len(sides) == 1 else []
    for side, fields in sides.items():
        if found := _fault_in(name, fields, required, is_past=True) if fields else "it is empty":
            return f"in the row as it was {side}, {found}"
    return ""


def _is_about_a_merge(payload: Any) -> bool:
    if not (payload and payload.get("how") in list(How) and payload.get("lost") and isinstance(payload["lost"], list)):
        return False
    mentions = [payload.get("cause"), *payload["lost"]]
    names_a_row = isinstance(payload.get("record_type"), str) and isinstance(payload.get("record_id"), int)
    return names_a_row and all(isinstance(mention, str) and _MENTION.fullmatch(mention) for mention in mentions)


@cache
def _required(type_name: str) -> list[str]:
    def is_required(field: Any) -> bool:
        if field.null:
            return False
        if field.unique:  # Even with a default: a new UUID would not match the row at the next import.
            return True
        cannot_be_empty = (field.choices and not field.blank) or field.name == "record_type"
        return not field.has_default() and bool(cannot_be_empty or field.get_default() != "")

    return [name for name, field in columns(type_name).items() if is_required(field)]


def _is_valid(field: Any, value: object, *, is_past: bool) -> bool:
    if value is None:
        return bool(field.null)
    if isinstance(field, models.JSONField):
        if field.name == "follows":
            return isinstance(value, list) and all(isinstance(code, str) and code.isalnum() for code in value)
        expected = type(field.get_default()) if field.has_default() else dict
        return isinstance(value, expected) and not _LONE_SURROGATE.search(to_json(value))
    if isinstance(field, models.CharField | models.TextField):
        # FlowState 2 had no limits, and what a text once said there comes over whole.
        limit = None if is_past and isinstance(field, models.TextField) else field.max_length
        fits = isinstance(value, str) and (limit is None or len(value) <= limit)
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
