"""Rows as the journal stores them."""

import hashlib
import json
from collections.abc import Collection
from datetime import date
from functools import cache
from typing import Any
from uuid import UUID

from django.db import models

Snapshot = dict[str, Any]

_encode = json.JSONEncoder(sort_keys=True, default=str).encode


def take(row: models.Model, names: Collection[str] | None = None) -> Snapshot:
    """Return the named fields, or all, as JSON values keyed by column attribute (`project_id`, not `project`)."""
    return {
        attname: _to_json(getattr(row, attname))
        for name, attname in _stored(type(row))
        if names is None or name in names or attname in names
    }


def values(model: type[models.Model], snapshot: Snapshot) -> dict[str, Any]:
    """Turn a snapshot back into field values. A field that the model has gained since keeps its default."""
    fields = _by_attribute(model)
    return {name: None if value is None else fields[name].to_python(value) for name, value in snapshot.items()}


@cache
def _stored(model: type[models.Model]) -> list[tuple[str, str]]:
    return [(field.name, field.attname) for field in model._meta.concrete_fields if not field.generated]


@cache
def _by_attribute(model: type[models.Model]) -> "dict[str, models.Field[Any, Any]]":
    return {field.attname: field for field in model._meta.concrete_fields}


def _to_json(value: object) -> object:
    # Django's own JSON encoder drops microseconds, and a restored row would then differ from the original.
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, UUID) else value


def digest(*parts: object) -> str:
    """Return a short hash, for noticing that something has changed without keeping a copy of it."""
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:24]
