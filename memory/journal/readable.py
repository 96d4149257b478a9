"""The journal's payloads in a reader's words. It holds primary keys and encoded values, which mean nothing to one."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from memory.models import Component, Project, Record, RowChange
from memory.models.records import urgency
from memory.models.snapshots import Snapshot
from memory.text import evidence

HIDDEN_FIELDS = {
    *("id", "uuid", "number", "created_at", "updated_at", "key", "fresh_at", "source_set_at", "mode_set_at"),
    *(
        "anchor",
        "baseline",
        "gist",
        "revision_id",
        "fold",
        "basis",
        "payload",
        "about_id",
        "author_id",
        "source_set_by_id",
    ),
    *("picked_up_by_id", "picked_up_in_id", "decided_by_id", "removed_by_id", "confirmed_by_id", "mode_set_by_id"),
}
"""These fields are not shown. They follow from others, or the change itself tells them: who, and when."""


class Reader:
    """Looks up all that a page of payloads refers to, in a fixed number of queries."""

    def __init__(self, payloads: Iterable[Snapshot | None]) -> None:
        filled = [payload for payload in payloads if payload]

        def keys(*fields: str) -> set[int]:
            return {payload[field] for payload in filled for field in fields if payload.get(field)}

        numbers = dict(Record.objects.filter(pk__in=keys("replaced_by_id", "todo_id")).values_list("pk", "number"))
        ends = Record.objects.filter(pk__in=keys("from_record_id", "to_record_id")).values_list("pk", "kind", "number")
        references = {pk: f"{kind} #{number}" for pk, kind, number in ends}
        self._words: dict[str, Mapping[int, object]] = {
            "replaced_by_id": numbers,
            "todo_id": numbers,
            "from_record_id": references,
            "to_record_id": references,
            "component_id": dict(Component.objects.filter(pk__in=keys("component_id")).values_list("pk", "name")),
            "project_id": dict(Project.objects.filter(pk__in=keys("project_id")).values_list("pk", "name")),
        }

    @classmethod
    def for_entries(cls, entries: Iterable[RowChange]) -> "Reader":
        return cls(payload for entry in entries for payload in (entry.before, entry.after))

    def knows(self, field: str) -> bool:
        """Return whether the field can be put into words, which all can but some foreign keys."""
        return field in self._words or not field.endswith("_id")

    def value(self, field: str, stored: object, record_type: str) -> object:
        if field == "priority" and isinstance(stored, int):
            return urgency(record_type, stored)
        if field in self._words and isinstance(stored, int):
            return self._words[field].get(stored, "(deleted)")
        if field.endswith("_at") and isinstance(stored, str):
            return datetime.fromisoformat(stored)
        if field == "evidence" and isinstance(stored, list):
            return "; ".join(map(evidence.to_text, stored))
        return stored
