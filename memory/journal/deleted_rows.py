"""The rows that are gone, of which the journal still has every word."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from django.apps import apps

from memory.journal.history import Named
from memory.journal.removals import is_essential, references
from memory.models import Journaled, RowChange, journaled_models, snapshots
from memory.models.snapshots import Snapshot

Key = tuple[str, int]
"""A model's label, and a primary key."""

_TELLING = ("uuid", "kind", "sha256", "session_id")


class Row(NamedTuple):
    """All that erasing needs to know of one. Not its words, since there may be a great many."""

    named: Named
    key: Key
    project: int
    facts: Snapshot
    needs: tuple[Key, ...]
    """What it cannot be without."""
    gone_at: datetime | None = None

    @property
    def reference(self) -> str:
        return "{} #{}".format(*self.named)

    @classmethod
    def of(cls, row: Journaled) -> "Row":
        key = row._meta.label_lower, row.pk
        return cls._from((row.record_type, row.record_id), key, row.project_pk, snapshots.take(row))

    @classmethod
    def _from(cls, named: Named, key: Key, project: int, fields: Snapshot, gone_at: datetime | None = None) -> "Row":
        model: type[Journaled] = apps.get_model(key[0])
        essential = [each for each in references(model) if is_essential(each)]
        needs = [(each.remote_field.model._meta.label_lower, fields.get(each.attname) or 0) for each in essential]
        facts = {name: fields[name] for name in _TELLING if name in fields}
        if "record_type" in (payload := fields.get("payload") or {}):
            facts["about"] = payload["record_type"], payload.get("record_id")
        return cls(named, key, project, facts, tuple(each for each in needs if each[1]), gone_at)


class Remains:
    def __init__(self) -> None:
        self.rows = {row.named: row for row in _last_removals()}
        self._needing: dict[Key, list[Row]] = defaultdict(list)
        for row in self.rows.values():
            for key in row.needs:
                self._needing[key].append(row)

    def with_dependants(self, rows: Iterable[Row]) -> dict[Named, Row]:
        """With those that could never come back without them, whenever they went."""
        found, waiting = dict[Named, Row](), list(rows)
        while waiting:
            if (row := waiting.pop()).named not in found:
                found[row.named] = row
                waiting += self._needing[row.key]
        return found


def _last_removals() -> Iterator[Row]:
    removals = RowChange.objects.filter(before__isnull=False, after__isnull=True).order_by("pk")
    columns = ("record_type", "record_id", "key", "project", "before", "change__happened_at")
    for model in journaled_models():
        label = model._meta.label_lower
        gone = removals.filter(model=label).exclude(key__in=model._default_manager.values("pk"))
        for record_type, record_id, key, project, before, at in gone.values_list(*columns).iterator():
            yield Row._from((record_type, record_id), (label, key), project, before, at)
