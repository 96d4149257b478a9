"""The memory as it stood at an earlier moment, worked out from the journal.

Most rows have not changed since, and are read as they are. Only the others are wound back, so the cost follows the
number of later edits and not the size of the memory.
"""

from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from django.db.models import Q, QuerySet

from flowstate_site.lib.db import key_lists
from identity.actor import IdentifiedBy
from memory.models import (
    Attempt,
    Change,
    Component,
    Event,
    Handoff,
    Journaled,
    Kind,
    Project,
    Record,
    RowChange,
    Solution,
    snapshots,
    versions,
)
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName

Row = TypeVar("Row", bound=Journaled)

OWNERS = Q(weight=Record.WEIGHT_OF_THE_USERS, source_set_by__identified_by=IdentifiedBy.OWNER)
"""The filter for current records in the owner's words. It names the weight, which has an index."""


class Past:
    def __init__(self, moment: datetime, projects: Collection[int]) -> None:
        self.moment = moment
        self.projects = projects
        self._wound_back: dict[type[Journaled], dict[int, Any]] = {}

    def of(self, projects: Collection[int]) -> "Past":
        """Return the same moment in other projects. What has been wound back already is not wound back again."""
        other = Past(self.moment, projects)
        other._wound_back = self._wound_back
        return other

    def unchanged(self, model: type[Row]) -> QuerySet[Row]:
        """Return the projects' rows that were there then, and are still as they were."""
        return model._default_manager.filter(self.is_unchanged(model), project__in=self.projects)

    def is_unchanged(self, model: type[Journaled]) -> Q:
        return Q(created_at__lt=self.moment) & ~Q(pk__in=self._later(model).values("key"))

    def changed(self, model: type[Row]) -> list[Row]:
        """Return the rows that have changed since, as they were. Nothing that one refers to need still exist."""
        return [row for row in self._all_changed(model).values() if row and row.project_pk in self.projects]

    def every(self, model: type[Row]) -> list[Row]:
        return sorted([*self.unchanged(model), *self.changed(model)], key=lambda row: row.pk)

    def one(self, model: type[Row], pk: int | None) -> Row | None:
        changed = self._all_changed(model)
        if pk is None:
            return None
        if pk in changed:
            return changed[pk]
        return model._default_manager.filter(pk=pk).first()

    def current(
        self, kind: Kind, most: int, *, only_owners: bool = False, without: Collection[int] = ()
    ) -> list[Record]:
        """Return the records that were open or not yet replaced, most pressing and newest first."""
        unchanged, changed = self._current(kind, only_open=kind in Record.STATUSES)
        if without:
            unchanged = unchanged.exclude(pk__in=key_lists.Decoded(key_lists.encode(without)))
            changed = [record for record in changed if record.pk not in without]
        if only_owners:
            unchanged = unchanged.filter(OWNERS)
            changed = [record for record in changed if record.is_confirmed]
        order = ["-pressure", "-created_at"] if kind in Record.STATUSES else ["-created_at"]
        first = unchanged.select_related("author", "source_set_by").order_by(*order)[:most]
        under_way = (Record.Status.IN_PROGRESS, Record.Status.INVESTIGATING)
        records = sorted(
            [*first, *changed],
            key=lambda row: (-(row.priority or 0), row.status in under_way, row.created_at, row.pk),
            reverse=True,
        )
        return self.with_relations(records[:most])

    def count(self, kind: Kind, *, with_closed: bool = False) -> int:
        """Return how many records were not yet replaced and, unless `with_closed`, not closed either."""
        unchanged, changed = self._current(kind, only_open=kind in Record.STATUSES and not with_closed)
        return unchanged.count() + len(changed)

    def pinned(self) -> list[Record]:
        """Return the records that were pinned and not yet replaced, in the order of their pinning."""
        # Fetch the keys first, or SQLite would walk all the project's records by their age.
        keys = list(Record.objects.filter(project__in=self.projects).pinned().values_list("pk", flat=True))
        unchanged = self.unchanged(Record).filter(pk__in=keys)
        changed = [record for record in self.changed(Record) if record.pinned_at and not record.replaced_by_id]
        return self.with_relations(sorted([*unchanged, *changed], key=attrgetter("pinned_at", "pk")))

    def with_relations(self, records: list[Record]) -> list[Record]:
        """Give each record its project, and the component and the successor that it had then."""
        components = self._many(Component, {record.component_id for record in records})
        successors = self._many(Record, {record.replaced_by_id for record in records})
        for record in records:
            record.project = self._project_rows[record.project_id]
            record.component = components.get(record.component_id)
            record.replaced_by = successors.get(record.replaced_by_id)
        return records

    def attempts(self, problems: Collection[int]) -> list[Attempt]:
        """Return the attempts at these problems, oldest first."""
        changed = [attempt for attempt in self.changed(Attempt) if attempt.problem_id in problems]
        return sorted([*self.unchanged(Attempt).filter(problem__in=problems), *changed], key=attrgetter("pk"))

    def solutions(self, problems: Collection[int]) -> dict[int, Solution]:
        kept = [*self.unchanged(Solution).filter(problem__in=problems), *self.changed(Solution)]
        return {solution.problem_id: solution for solution in kept}

    def waiting_handoffs(self) -> list[Handoff]:
        """Return the notes that nobody had picked up, and those that had been left unfinished, oldest first."""
        return [note for note in self.every(Handoff) if not note.picked_up_at or self._was_left_unfinished(note)]

    def _many(self, model: type[Row], keys: set[int | None]) -> dict[int | None, Row | None]:
        changed = self._all_changed(model)
        unchanged = model._default_manager.in_bulk([pk for pk in keys if pk and pk not in changed])
        return {pk: changed[pk] if pk in changed else unchanged.get(pk) for pk in keys if pk}

    def _was_left_unfinished(self, note: Handoff) -> bool:
        session = note.picked_up_in
        if session is None or not session.was_over_at(self.moment):
            return False
        if todo := self.one(Record, note.todo_id):
            return todo.is_open
        saved = Change.objects.of_work().filter(project=note.project_id, window=session.window, undone_by=None)
        return not saved.filter(happened_at__gt=note.picked_up_at, happened_at__lt=self.moment).exists()

    def _current(self, kind: Kind, *, only_open: bool) -> tuple[QuerySet[Record], list[Record]]:
        """Return the logged records that were not yet replaced: those that are still as they were, and the others."""
        unchanged = self.unchanged(Record).filter(kind=kind, replaced_by=None)
        changed = [record for record in self.changed(Record) if record.kind == kind and not record.replaced_by_id]
        if kind == Kind.CHANGE:
            return unchanged.filter(from_git=False), [record for record in changed if not record.is_commit]
        if only_open:
            return unchanged.filter(pressure__gt=0), [record for record in changed if record.is_open]
        return unchanged, changed

    @cached_property
    def _project_rows(self) -> dict[int, Project]:
        return Project.objects.in_bulk(self.projects)

    def _later(self, model: type[Journaled]) -> QuerySet[RowChange]:
        """Return the later journal entries that say something about the past. That of a brand-new row does not."""
        entries = RowChange.objects.filter(model=model._meta.label_lower, change__happened_at__gte=self.moment)
        edits = entries.filter(before__isnull=False).values("pk")
        return RowChange.objects.filter(
            Q(pk__in=edits) | Q(pk__in=entries.filter(change__event=Event.UNDO).values("pk"))
        )

    def _all_changed(self, model: type[Row]) -> dict[int, Row | None]:
        if model not in self._wound_back:
            later = self._later(model)
            states: dict[int, Snapshot | None] = {
                row.pk: snapshots.take(row) for row in model._default_manager.filter(pk__in=later.values("key"))
            }
            for key, before in later.order_by("-pk").values_list("key", "before"):
                states[key] = (states.get(key) or {}) | before if before else None
            # Changes that did not see each other cannot be wound back one after the other.
            forks = RowChange.objects.filter(subject__in=later.values("subject"), follows__isnull=False)
            for name, history in versions.histories(map(RowName.of, forks.filter(key__in=later.values("key")))).items():
                if name.type is model:
                    states[name.key] = history.row_before(self.moment)
            rows = {key: model(**snapshots.values(model, state)) for key, state in states.items() if state}
            existed = {key: row for key, row in rows.items() if row.created_at < self.moment}
            self._wound_back[model] = {key: existed.get(key) for key in states}
        return self._wound_back[model]
