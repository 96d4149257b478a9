"""The rows that one merge is at work on: their histories, what they are to be, and writing them to their tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any

from django.db import models
from django.utils import timezone

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import internals
from identity.actor import Actor, IdentifiedBy
from identity.models import Author
from memory.db import bulk, kept_out
from memory.models import (
    Change,
    Event,
    Journaled,
    Link,
    Project,
    Record,
    RowChange,
    journaled_models,
    snapshots,
    versions,
)
from memory.models.snapshots import Snapshot
from memory.models.versions import History, RowName, Standing, Version

ForeignKey = models.ForeignKey[Any, Any]

MERGER = Actor(app="FlowState", identified_by=IdentifiedBy.FLOWSTATE)
"""The author of repairs. It has no machine, since every computer that meets the same clash makes the same repair."""


class Repair(StrEnum):
    """Why a merge has changed a row. It is stored as the change's tool."""

    ORPHAN = "merge: its parent is deleted"
    REFERENCE = "merge: it referred to a deleted row"
    RETURN = "merge: the row that it referred to is back"
    TWIN = "merge: it was made twice"
    NAME = "merge: its name was taken"
    PARENT = "merge: its todo has another parent"
    SUCCESSOR = "merge: another successor holds"
    CYCLE = "merge: it closed a cycle"
    ROOM = "merge: there was no room"
    REVIVAL = "merge: its delete does not hold"
    BASELINE = "merge: its history was incomplete"


class NeedsRepairError(Exception):
    """The changes so far break a rule, and the caller has said that it has more, which may mend that."""


class Rows:
    def __init__(self, *, may_repair: bool = True) -> None:
        self.may_repair = may_repair
        self.private = kept_out.load()
        """The projects that other computers do not have. Each keeps its name, or what an app saves under that
        name would go to a project that is sent.
        """
        self.histories: dict[RowName, History] = {}
        self.due: set[RowName] = set()
        """The rows whose tables may not say what their histories do."""
        self.erased: set[RowName] = set()
        self.repaired: set[RowName] = set()
        self.old: dict[RowName, Journaled | None] = {}
        """Each row that has been written, as it was before the merge."""
        self.new: dict[RowName, Journaled | None] = {}

    def load(self, names: Iterable[RowName]) -> None:
        self.histories |= versions.histories(name for name in names if name not in self.histories)

    def history(self, name: RowName) -> History:
        if name not in self.histories:
            self.load([name])
        return self.histories[name]

    def is_erased(self, name: RowName) -> bool:
        return name in self.erased or self.history(name).is_erased

    def wanted(self, name: RowName) -> Snapshot | None:
        """Return the row's fields by its history, or None if it is not to exist."""
        return None if self.is_erased(name) else self.history(name).merged().row

    def precedence(self, name: RowName) -> tuple[object, ...]:
        """Order rows that cannot both stand, with the one that holds first: the owner's, and then the older."""
        history = self.history(name)
        edits = [version for version in history.versions.values() if not version.is_removal]
        is_owners = any(version.standing == Standing.OWNER for version in edits)
        saved_at = min(version.change.recorded_at for version in history.versions.values())
        return name.uuid not in self.private, not is_owners, history.merged().values["created_at"], saved_at, name.uuid

    def update(self, name: RowName, why: Repair, /, **values: object) -> RowChange:
        now = self.history(name).merged().values
        after = {**values, "updated_at": self.time_of(name)}
        return self._repair(name, why, {field: now[field] for field in after}, after)

    def remove(self, name: RowName, why: Repair) -> RowChange:
        return self._repair(name, why, self.history(name).merged().values, None)

    def revive(self, name: RowName) -> RowChange:
        return self._repair(name, Repair.REVIVAL, None, self.history(name).merged().values)

    def erase(self, name: RowName) -> None:
        """Leave a tombstone, and in a project that stays if the row has been in one, so that it travels."""
        gone = {other.key for other in self.erased if other.type is Project}
        homes = (version.entry.project_id for version in self.history(name).versions.values())
        self._repair(name, Repair.ORPHAN, None, None, next((home for home in homes if home not in gone), None))
        self.erased.add(name)

    def time_of(self, name: RowName) -> str:
        """Return the time for a repair to the row. It is not this computer's, which another would not share."""
        return self._newest(name).change.recorded_at.isoformat()

    def _newest(self, name: RowName) -> Version:
        return max(self.history(name).heads, key=lambda head: (head.change.clock, head.change.code))

    def _repair(
        self, name: RowName, why: Repair, before: Snapshot | None, after: Snapshot | None, home: int | None = None
    ) -> RowChange:
        """Journal a repair. Its code follows from what it mends, so two computers that make it have made one change."""
        # A second copy of a repository has thousands of twins, for which it is no use to wait.
        if not self.may_repair and not (why == Repair.TWIN and name.type in (Record, Link)):
            raise NeedsRepairError
        history, newest = self.history(name), self._newest(name)
        is_edit = before is not None and after is not None
        change = Change.objects.create(
            code=snapshots.digest(name.uuid, history.head_codes, why, after if is_edit else bool(before))[:12],
            author=Author.objects.for_actor(MERGER),
            event=Event.MERGED if before or after else Event.ERASED,
            record_type=name.record_type,
            record_id=name.record_id,
            tool=why,
            project_id=home or history.home,
            recorded_at=newest.change.recorded_at,
            happened_at=newest.change.recorded_at,
            merged_at=timezone.now(),
            clock=newest.change.clock + 1,
        )
        entry = RowChange.objects.create(
            change=change,
            **name._asdict(),
            project_id=home or history.home,
            subject=newest.entry.subject,
            before=before,
            after=after,
        )
        history.add([entry])
        self.due.add(name)
        self.repaired.add(name)
        return entry

    def write(self, wanted: dict[RowName, Snapshot | None]) -> None:
        """Put the rows into their tables, or take them out.

        An edited row is taken out and put back, so that two rows can swap a name without a constraint noticing.
        Foreign keys are only checked at the commit.
        """
        for model, names in by_model(wanted).items():
            present = model._default_manager.in_bulk([name.key for name in names])
            for name in names:
                self.old.setdefault(name, present.get(name.key))
                values = wanted[name]
                self.new[name] = model(**snapshots.values(model, values)) if values else None
            for keys in in_chunks(present):
                internals.delete_without_cascade(model._default_manager.filter(pk__in=keys))
            bulk.insert([row for name in names if (row := self.new[name])])


def by_model(names: Iterable[RowName]) -> dict[type[Journaled], list[RowName]]:
    """Group the rows, with each model after those that it refers to, and in the same order on every computer."""
    grouped = defaultdict(list)
    for name in sorted(names):
        grouped[name.type].append(name)
    return {model: grouped[model] for model in journaled_models() if model in grouped}


def target_of(key: ForeignKey) -> type[Journaled]:
    return versions.model_of(key.remote_field.model._meta.label_lower)


def missing(model: type[Journaled], keys: Iterable[int | None]) -> set[int]:
    """Return those of the keys that are not in the model's table."""
    absent = {key for key in keys if key is not None}
    for chunk in in_chunks(list(absent)):
        absent -= set(model._default_manager.filter(pk__in=chunk).values_list("pk", flat=True))
    return absent


def once_removed(model: type[Journaled], keys: Iterable[int]) -> Iterator[RowName]:
    """Yield the rows with these keys that have been deleted or erased at some time."""
    for chunk in in_chunks(keys):
        entries = RowChange.objects.gone().filter(model=model._meta.label_lower, key__in=chunk)
        yield from map(RowName._make, set(entries.values_list(*RowName._fields)))
