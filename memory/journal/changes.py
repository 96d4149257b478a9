"""Making a change: the rows, their history and the search index in one transaction."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import internals, locks
from flowstate_site.lib.db.prepared import Query, prepared
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, IdentifiedBy
from identity.models import Author
from memory.db import bulk, closed_projects, guard_file, numbers, seat
from memory.journal import hidden, protection
from memory.journal.removals import Removal
from memory.models import Alert, BulkJob, Change, Claim, Event, Journaled, Mute, Project, RowChange, snapshots
from memory.models.journal import clock_after
from memory.models.snapshots import Snapshot
from memory.recall import index
from memory.text import limits

RECEIPT_ENTRIES = 20
NAMES_LOCK = "names of projects"
UNNAMED_TYPES = (Claim.type_name(), Alert.type_name(), Mute.type_name())
"""No app can name rows of these types. They are reported as part of their todo or record."""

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
    """The receipt is None if the row already was as asked."""


class OpenChange:
    def __init__(self, entry: Change, hidden_projects: set[int]) -> None:
        self.entry = entry
        self.hidden_projects = hidden_projects
        """A change to a shared component alerts these projects too, but its receipt must not tell of them."""
        self.rows: list[RowChange] = []
        self.is_by_app = entry.author.is_app
        """An app's change may not touch what is the owner's."""

    @property
    def receipt(self) -> Receipt | None:
        if not self.rows:
            return None
        shown = (row for row in self.rows if row.project_id not in self.hidden_projects)
        others = (row.reference for row in shown if row.record_type not in UNNAMED_TYPES)
        return Receipt(self.entry, tuple(dict.fromkeys([self.entry.reference, *others]))[:RECEIPT_ENTRIES])

    def describe_as(self, row: Journaled, event: Event) -> None:
        """Say what history should call this change. Otherwise it is the creation or edit of its first row."""
        self.entry.record_type, self.entry.record_id = row.record_type, row.record_id
        self.entry.event = event

    def create(self, row: Row) -> Row:
        row.created_at = row.updated_at = self.entry.happened_at
        _check_texts(row)
        locks.hold_projects(row.project_pk)
        if row.pk is None and seat.current() is not None:
            row.pk = numbers.new_keys(type(row), 1)[0]
        row.save(force_insert=True)
        if isinstance(row, Project) and self.entry.project_id is None:
            self.entry.project = row
        self._record(row, None, snapshots.take(row))
        index.update(row, None)
        return row

    def put_back(self, rows: Sequence[Journaled]) -> None:
        """Insert rows of one model exactly as they are, keys and times included."""
        if self.is_by_app:
            protection.check_insertion(rows)
        bulk.insert(rows)
        for row in rows:
            self._record(row, None, snapshots.take(row))
        index.add_many(rows)

    def update(self, row: Journaled, **values: object) -> None:
        """Set fields. Those that already hold the value are left out, and if all do, nothing is recorded."""
        locks.hold_projects(row.project_pk)  # The row may be another project's, and read before this lock.
        row.refresh_from_db(fields=[*values, "updated_at"])
        changed = {name: value for name, value in values.items() if getattr(row, name) != value}
        if not changed:
            return
        if self.is_by_app:
            protection.check_update(row, changed)
        changed["updated_at"] = values.get("updated_at", self.entry.happened_at)
        before = snapshots.take(row, changed)
        for name, value in changed.items():
            setattr(row, name, value)
        _check_texts(row)
        locks.hold_projects(row.project_pk)  # The row may be moving to another project.
        row.save(update_fields=list(changed))
        self._record(row, before, snapshots.take(row, changed))
        index.update(row, before)

    def remove(self, removal: Removal) -> None:
        locks.hold_projects(*{row.project_pk for row in removal.rows})
        if self.is_by_app:
            protection.check_removal(removal.rows)
        for row, field in removal.detached:
            self.update(row, **{field: None})
        for row in removal.rows:
            self._record(row, snapshots.take(row), None)
        index.forget(removal.rows)
        for model, rows in reversed(removal.by_model().items()):
            for keys in in_chunks([row.pk for row in rows]):
                # Django's delete() would look for dependants a second time, and could find some that we have not.
                internals.delete_without_cascade(model._default_manager.filter(pk__in=keys))

    def delete(self, row: Journaled) -> None:
        self.remove(Removal.for_row(row))

    def _record(self, row: Journaled, before: Snapshot | None, after: Snapshot | None) -> None:
        if not self.entry.event:
            self.describe_as(row, Event.CREATED if before is None else Event.EDIT)
        self.rows.append(
            RowChange(
                model=row._meta.label_lower,
                key=row.pk,
                uuid=row.uuid,
                record_type=row.record_type,
                record_id=row.record_id,
                project_id=row.project_pk,
                subject=row.subject,
                before=before,
                after=after,
            )
        )

    def _close(self) -> None:
        if self.rows:
            self._check_projects_are_open()
            self.entry.clock = clock_after(max(_highest_clock(), default=(0,))[0], self.entry.recorded_at)
            self.entry.save(force_insert=True)
            for row in self.rows:
                row.change = self.entry
            bulk.insert(self.rows)
        if any(row.model in guard_file.SOURCES for row in self.rows):
            guard_file.refresh_after_commit()

    def _check_projects_are_open(self) -> None:
        """Refuse a write to a project that a bulk job has closed, whichever way it has found the project.

        FlowState's own upkeep goes on, and so does the ending of claims, as when the owner pauses an app.
        """
        if self.entry.is_chunk or self.entry.author.identified_by == IdentifiedBy.FLOWSTATE:
            return
        for project in closed_projects.load():
            if any(row.project_id == project and row.record_type != Claim.type_name() for row in self.rows):
                BulkJob.check_open(project)


@contextmanager
def lock(project: Project | None) -> Iterator[None]:
    """Hold the project's lock around several changes, which are then kept or lost together.

    With None, it is the lock of the projects' names. SQLite has one lock for all: its write transaction.
    """
    with transaction.atomic():
        if project:
            locks.hold_projects(project.pk)
        else:
            locks.hold(NAMES_LOCK)
        yield


def lock_project_names() -> AbstractContextManager[None]:
    return lock(None)


@contextmanager
def change(
    actor: Actor,
    *,
    project: Project | None,
    happened_at: datetime | None = None,
    batch: UUID | None = None,
    by_review: bool = False,
) -> Iterator[OpenChange]:
    """Open a change to a project, or with None one that creates a project. If the block raises, nothing is kept.

    Opening it takes the project's lock, which on SQLite is the write transaction itself. So read what you check
    inside the block, and keep anything slow outside.

    Only a change that is made `by_review`, to queue something or to decide it, lets an app write to Everywhere.
    """
    actor.check_may_write()
    if actor.projects is not None and (project is None or not actor.may_see(project.uuid)):
        raise Refusal("not_allowed_remotely", "This sign-in is limited to certain projects.", "Write to one of those.")
    if project and project.is_everywhere and actor.is_app and not by_review:
        raise Refusal(
            "user_only",
            f"{project.name} is in every brief, so only the user changes it directly.",
            "You can suggest a record, a correction, a delete or a rule for it, and the user then decides.",
        )
    with lock(project):
        now = timezone.now()
        entry = Change(
            author=Author.objects.for_actor(actor),
            window=actor.window,
            session_id=actor.session,
            tool=actor.tool,
            project=project,
            batch=batch or actor.batch,
            recorded_at=now,
            happened_at=happened_at or now,
        )
        opened = OpenChange(entry, hidden.projects(actor))
        yield opened
        opened._close()


@contextmanager
def rehearsal(actor: Actor, *, project: Project) -> Iterator[OpenChange]:
    """Open a change of which nothing is kept. It meets every refusal that the real one would, once approved."""
    with numbers.rehearsal(), change(actor, project=project, by_review=True) as opened:
        opened.is_by_app = False
        yield opened
        opened.rows.clear()


@prepared
def _highest_clock() -> Query:
    return Change.objects.order_by("-clock").values_list("clock")[:1]


def _check_texts(row: Journaled) -> None:
    """Refuse a text that is over its field's max_length. SQLite ignores that limit, and every write passes here."""
    for field in row._meta.concrete_fields:
        if field.max_length and isinstance(value := field.value_from_object(row), str):
            limits.check_text(field.name, value, field.max_length)
