"""Making a change: the rows, their history and the search index in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from identity.actor import Actor
from identity.models import Author
from identity.refusal import Refusal
from memory.journal import snapshots
from memory.journal.snapshots import Snapshot
from memory.models import Change, Journaled, Project, Record, RowChange
from memory.recall import index
from memory.text import limits

RECEIPT_ENTRIES = 20

Row = TypeVar("Row", bound=Journaled)


@dataclass(frozen=True)
class Receipt:
    """Proof of a write. Once the outermost transaction has ended, it is on disk."""

    change: Change
    saved: tuple[str, ...]


@dataclass(frozen=True)
class Saved(Generic[Row]):
    row: Row
    receipt: Receipt | None
    """None if the row already was as asked."""


class OpenChange:
    def __init__(self, entry: Change) -> None:
        self.entry = entry
        self._rows: list[RowChange] = []
        self._touched: list[Journaled] = []

    @property
    def receipt(self) -> Receipt | None:
        # Records lead, ahead of a component that had to be made for them.
        rows = sorted(self._touched, key=lambda row: not isinstance(row, Record))
        saved = tuple(dict.fromkeys(row.reference for row in rows))
        return Receipt(self.entry, saved[:RECEIPT_ENTRIES]) if saved else None

    def create(self, row: Row) -> Row:
        row.created_at = row.updated_at = self.entry.happened_at
        _check_texts(row)
        row.save(force_insert=True)
        if isinstance(row, Project) and self.entry.project_id is None:
            self.entry.project = row
        self._note(row, None, snapshots.take(row))
        return row

    def update(self, row: Journaled, **values: object) -> None:
        """Set fields. Those that already hold the value are left out, and if all do, nothing is recorded."""
        # The row may have been read before this change took the write lock.
        row.refresh_from_db(fields=[*values, "updated_at"])
        changed = {name: value for name, value in values.items() if getattr(row, name) != value}
        if not changed:
            return
        changed["updated_at"] = self.entry.happened_at
        before = snapshots.take(row, changed)
        for name, value in changed.items():
            setattr(row, name, value)
        _check_texts(row)
        row.save(update_fields=list(changed))
        self._note(row, before, snapshots.take(row, changed))

    def _note(self, row: Journaled, before: Snapshot | None, after: Snapshot | None) -> None:
        self._rows.append(
            RowChange(
                change=self.entry,
                model=row._meta.label_lower,
                key=row.pk,
                subject=row.subject,
                before=before,
                after=after,
            )
        )
        self._touched.append(row)
        index.follow(row, before)

    def _close(self) -> None:
        if self._rows:
            self.entry.save(force_insert=True)
            RowChange.objects.bulk_create(self._rows)


@contextmanager
def change(
    actor: Actor, *, project: Project | None, happened_at: datetime | None = None, batch: UUID | None = None
) -> Iterator[OpenChange]:
    """Open a change to a project, or with None one that creates a project. If the block raises, nothing is kept.

    Opening it takes the project's lock, which on SQLite is the write transaction itself. So read what you check
    inside the block, and keep anything slow outside.
    """
    actor.check_may_write()
    if actor.projects is not None and (project is None or project.uuid not in actor.projects):
        raise Refusal("not_allowed_remotely", "This sign-in is limited to certain projects.", "Write to one of those.")
    with transaction.atomic():
        now = timezone.now()
        opened = OpenChange(
            Change(
                author=Author.objects.for_actor(actor),
                window=actor.window,
                tool=actor.tool,
                project=project,
                batch=batch,
                recorded_at=now,
                happened_at=happened_at or now,
            )
        )
        yield opened
        opened._close()


def _check_texts(row: Journaled) -> None:
    """SQLite ignores max_length, so the limits are held here, where every door's writes pass."""
    for field in row._meta.concrete_fields:
        if field.max_length and isinstance(value := field.value_from_object(row), str):
            limits.check_text(field.name, value, field.max_length)
