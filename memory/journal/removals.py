"""What goes with a row when it is deleted, read from the models' own `on_delete`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from django.db import models

from flowstate_site.lib.chunks import in_chunks
from memory.journal import chunks
from memory.models import Journaled, RowChange, journaled_models, versions


@cache
def references(model: type[Journaled]) -> list["models.ForeignKey[Any, Any]"]:
    """Return the model's foreign keys to other journaled rows."""
    keys = [field for field in model._meta.concrete_fields if isinstance(field, models.ForeignKey)]
    return [key for key in keys if key.related_model in journaled_models()]


def is_essential(key: "models.ForeignKey[Any, Any]") -> bool:
    """Return whether the row goes with what it refers to. Otherwise it stays and loses the reference."""
    return key.remote_field.on_delete is models.CASCADE


@dataclass
class Removal:
    rows: list[Journaled]
    """The row that was asked for first, then all that cannot exist without it."""
    detached: list[tuple[Journaled, str]]
    """Rows that stay, each with the field that will be emptied."""

    @classmethod
    def for_row(cls, root: Journaled) -> Self:
        return cls.for_rows([type(root)._default_manager.get(pk=root.pk)])

    @classmethod
    def for_rows(cls, roots: list[Journaled]) -> Self:
        """Work out what goes with these rows, which must have been read under the lock."""
        going = dict.fromkeys(roots)
        found = roots
        loose: list[tuple[Journaled, str]] = []
        while found:
            referring = list(_referring_to(found))
            found = []
            for row, key in referring:
                if not is_essential(key):
                    loose.append((row, key.attname))
                elif row not in going:
                    going[row] = None
                    found.append(row)
        return cls(list(going), [(row, field) for row, field in loose if row not in going])

    def by_model(self) -> dict[type[Journaled], list[Journaled]]:
        grouped = {model: [row for row in self.rows if type(row) is model] for model in journaled_models()}
        return {model: rows for model, rows in grouped.items() if rows}


def taken_along(removal: RowChange) -> list[RowChange]:
    """Return the entries by which a change has removed this row and its dependants, and emptied references to them.

    That is the whole change if the row is what it is about. A clearing, or the undo of an import, is about many.
    """
    if removal.change.reference == removal.reference:
        return list(chunks.entries_of_whole(removal.change).filter(before__isnull=False).order_by("pk"))
    entries = list(removal.change.rows.filter(before__isnull=False).order_by("pk"))
    referring = defaultdict(list)
    for entry in entries:
        for key in references(versions.model_of(entry.model)):
            if entry.after is not None or is_essential(key):
                referring[key.remote_field.model._meta.label_lower, (entry.before or {}).get(key.attname)].append(entry)
    found, reached = {removal}, [removal]
    while reached:
        entry = reached.pop()
        dependants = set(referring[entry.model, entry.key]) - found if entry.after is None else set()
        found |= dependants
        reached += dependants
    return [entry for entry in entries if entry in found]


def unreferenced(rows: list[Journaled]) -> list[Journaled]:
    """Return those of the rows that no journaled row refers to."""
    held = {(key.related_model, getattr(row, key.attname)) for row, key in _referring_to(rows)}
    return [row for row in rows if (type(row), row.pk) not in held]


def _referring_to(rows: list[Journaled]) -> Iterator[tuple[Journaled, "models.ForeignKey[Any, Any]"]]:
    keys_by_model: dict[object, list[int]] = defaultdict(list)
    for row in rows:
        keys_by_model[type(row)].append(row.pk)
    for model in journaled_models():
        for key in references(model):
            for chunk in in_chunks(keys_by_model[key.related_model]):
                referring = model._default_manager.filter(**{f"{key.name}__in": chunk})
                yield from ((row, key) for row in referring)
