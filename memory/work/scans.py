"""Looking for secrets in what is already stored, which an import or an older pattern may have let through."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db import models

from memory.models import RowChange, journaled_models
from memory.text import secrets

TEXT_FIELDS = (models.TextField, models.CharField, models.JSONField)
NOT_TEXT = {"uuid", "key", "fold", "basis", "sha256", "baseline"}
"""Fields that hold no words, and whose hashes would look like keys."""


class Suspect(NamedTuple):
    project: int
    reference: str
    field: str
    kind: str
    only_in_history: bool


def find_secrets() -> list[Suspect]:
    """Where each one is. Never its value."""
    found: dict[tuple[str, str], Suspect] = {}
    for model in journaled_models():
        names = [field.name for field in model._meta.concrete_fields if isinstance(field, TEXT_FIELDS)]
        for row in model._default_manager.order_by("pk").iterator():
            for name, kind in _in({name: getattr(row, name) for name in names}):
                found[row.reference, name] = Suspect(row.project_pk, row.reference, name, kind, False)
    # Whatever is no longer in a row is in the `before` of the change that took it out.
    for entry in RowChange.objects.filter(before__isnull=False).order_by("pk").iterator():
        for name, kind in _in(entry.before or {}):
            found.setdefault((entry.reference, name), Suspect(entry.project_id, entry.reference, name, kind, True))
    return list(found.values())


def _in(values: dict[str, object]) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if name not in NOT_TEXT and (kind := next(filter(None, map(secrets.find, _texts(value))), None)):
            yield name, kind


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
