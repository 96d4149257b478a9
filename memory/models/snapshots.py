"""Rows as the journal stores them."""

import hashlib
import json
from collections.abc import Collection
from datetime import date
from typing import Any
from uuid import UUID

from django.db import models

Snapshot = dict[str, Any]


def take(row: models.Model, names: Collection[str] | None = None) -> Snapshot:
    """The named fields, or all of them, as JSON values keyed by column attribute (`project_id`, not `project`)."""
    return {
        field.attname: _exact(field.value_from_object(row))
        for field in row._meta.concrete_fields
        if not field.generated and (names is None or field.name in names or field.attname in names)
    }


def values(model: type[models.Model], snapshot: Snapshot) -> dict[str, Any]:
    """Back to what the fields held. A field that the model has gained since keeps its default."""
    fields = {field.attname: field for field in model._meta.concrete_fields}
    return {name: None if value is None else fields[name].to_python(value) for name, value in snapshot.items()}


def _exact(value: object) -> object:
    # Django's own JSON encoder drops microseconds, and a restored row would then differ from the original.
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, UUID) else value


def digest(*parts: object) -> str:
    """For noticing that something has changed, without keeping a copy of it."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]
