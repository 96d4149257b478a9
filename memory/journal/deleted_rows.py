"""The rows that are gone, of which the journal still has every word."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from django.apps import apps

from memory.journal.history import RecordName
from memory.journal.removals import is_essential, references
from memory.models import Journaled, RowChange, journaled_models, snapshots
from memory.models.snapshots import Snapshot

Key = tuple[str, int]
"""A model's label, and a primary key."""

_FACTS = ("uuid", "kind", "sha256", "session_id")


class Row(NamedTuple):
    """All that erasing needs to know of a row. Its words are left out, since there may be a great many rows."""

    named: RecordName
    key: Key
    project: int
    facts: Snapshot
    needs: tuple[Key, ...]
    """The rows that this one cannot exist without."""
    gone_at: datetime | None = None

    @property
    def reference(self) -> str:
        return "{} #{}".format(*self.named)

    @classmethod
    def from_instance(cls, row: Journaled) -> "Row":
        key = row._meta.label_lower, row.pk
        return cls._from_snapshot((row.record_type, row.record_id), key, row.project_pk, snapshots.take(row))

    @classmethod
    def _from_snapshot(
        cls, named: RecordName, key: Key, project: int, fields: Snapshot, gone_at: datetime | None = None
    ) -> "Row":
        model: type[Journaled] = apps.get_model(key[0])
        needs = tuple(
            (field.remote_field.model._meta.label_lower, fields[field.attname])
            for field in references(model)
            if is_essential(field) and fields.get(field.attname)
        )
        facts = {name: fields[name] for name in _FACTS if name in fields}
        payload = fields.get("payload") or {}
        if "record_type" in payload:
            facts["about"] = payload["record_type"], payload.get("record_id")
        return cls(named, key, project, facts, needs, gone_at)


class DeletedRows:
    """The deleted rows whose words are still in the journal."""

    def __init__(self) -> None:
        self.rows = {row.named: row for row in _last_removals()}
        self._needing: dict[Key, list[Row]] = defaultdict(list)
        for row in self.rows.values():
            for key in row.needs:
                self._needing[key].append(row)

    def with_dependants(self, rows: Iterable[Row]) -> dict[RecordName, Row]:
        """Return these rows and the deleted ones that could never come back without them."""
        found: dict[RecordName, Row] = {}
        waiting = list(rows)
        while waiting:
            row = waiting.pop()
            if row.named not in found:
                found[row.named] = row
                waiting += self._needing[row.key]
        return found


def _last_removals() -> Iterator[Row]:
    removals = RowChange.objects.removals().order_by("pk")
    columns = ("record_type", "record_id", "key", "project", "before", "change__happened_at")
    for model in journaled_models():
        label = model._meta.label_lower
        gone = removals.filter(model=label).exclude(key__in=model._default_manager.values("pk"))
        for record_type, record_id, key, project, before, at in gone.values_list(*columns).iterator():
            yield Row._from_snapshot((record_type, record_id), (label, key), project, before, at)
