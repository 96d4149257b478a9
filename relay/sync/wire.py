"""What the lines of a log are made of. docs/sync-format.md describes them.

A line is a change with its entries, as the journal has them, but without what means nothing on another computer. A row
is referred to as [key, UUID]: the UUID says which row it is, and the key is the one that it should have everywhere.
"""

from enum import Enum, auto
from functools import cache
from typing import Any

from django.db.models import ForeignKey

from identity.models import Author
from memory.models import Journaled, Revision, Session

Reference = list[Any]
"""A row's key and its UUID."""

CHANGE_FIELDS = (
    *("code", "clock", "window", "event", "record_type", "record_id", "tool", "batch"),
    *("recorded_at", "happened_at", "is_erased"),
)
"""These go as they are."""


class Refers(Enum):
    TO_AUTHOR = auto()
    TO_REVISION = auto()
    TO_SESSION = auto()


@cache
def references_of(model: type[Journaled]) -> dict[str, Refers | type[Journaled]]:
    """Return the model's fields that hold a key, each with what it is a key of."""
    others = {Author: Refers.TO_AUTHOR, Revision: Refers.TO_REVISION, Session: Refers.TO_SESSION}
    found: dict[str, Refers | type[Journaled]] = {}
    for field in model._meta.concrete_fields:
        if isinstance(field, ForeignKey):
            target = field.remote_field.model
            found[field.attname] = target if issubclass(target, Journaled) else others[target]
    return found
