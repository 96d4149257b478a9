"""Taking words out of the journal. An erased row's entries stay, with neither side: who did what, and no more."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from django.apps import apps
from django.db.models import Exists, OuterRef, QuerySet

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db.internals import delete_without_cascade
from identity import keys
from identity.actor import Actor
from identity.models import Activity
from memory.db import kept_out
from memory.journal import changes
from memory.journal.deleted_rows import Row
from memory.journal.history import RecordName
from memory.journal.removals import is_essential, references
from memory.models import (
    Change,
    Event,
    Journaled,
    Leftover,
    Project,
    RecentWrite,
    Record,
    Revision,
    RowChange,
    Unsettled,
    versions,
)
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName

Entry = TypeVar("Entry", Change, RowChange)


def entries_about(model: type[Entry], rows: Iterable[RecordName]) -> Iterator[QuerySet[Entry]]:
    """Yield querysets that together hold the changes or entries about these rows."""
    ids: dict[str, list[int]] = defaultdict(list)
    for record_type, record_id in rows:
        ids[record_type].append(record_id)
    for record_type, numbers in ids.items():
        for chunk in in_chunks(numbers):
            yield model.objects.filter(record_type=record_type, record_id__in=chunk)


def leave_tombstones(erased: Sequence[Row], live: Iterable[Journaled], home: int | None, actor: Actor) -> None:
    """Record the erasure, one change a project, and remove the `live` rows. An erased project's goes to `home`.

    Other computers erase each row that has a tombstone, and all that has only ever been in a project that has one.
    """
    gone = {row.project for row in erased if row.named[0] == Project.type_name()}
    by_project: dict[int | None, list[Row]] = defaultdict(list)
    for row in erased:
        by_project[home if row.project in gone else row.project].append(row)
    to_remove = list(live)
    for project, rows in by_project.items():
        with changes.change(actor, project=None) as change:
            change.entry.project_id = project
            change.entry.event = Event.ERASED
            change.entry.record_type, change.entry.record_id = rows[0].named
            change.rows += [_tombstone(row, project or row.project) for row in rows]
            while to_remove:
                doomed = to_remove.pop()
                if type(doomed)._default_manager.filter(pk=doomed.pk).exists():  # A cascade may have taken it.
                    change.delete(doomed)


def blank(rows: Collection[RecordName]) -> None:
    """Empty both sides of these rows' entries, and mark the changes about them as erased."""
    for entries in entries_about(RowChange, rows):
        Leftover.objects.filter(entry__in=entries).delete()
        RecentWrite.objects.filter(change__in=entries.values("change")).delete()
        entries.update(before=None, after=None)
    # What the answer to an erased question did to other rows can still be undone.
    has_more = Exists(RowChange.objects.filter(change=OuterRef("pk")).not_erased())
    for entries in entries_about(RowChange, rows):
        is_about = Exists(entries.filter(record_type=OuterRef("record_type"), record_id=OuterRef("record_id")))
        touching = Change.objects.filter(is_about, pk__in=entries.values("change"))
        touching.exclude(has_more, event=Event.DECIDED).update(is_erased=True)


def moved_rows(project: int) -> QuerySet[RowChange]:
    """Return the project's entries about the rows that have been in another project too."""
    same_row = RowChange.objects.filter(record_type=OuterRef("record_type"), record_id=OuterRef("record_id"))
    return RowChange.objects.filter(Exists(same_row.exclude(project=project)), project=project)


def purge(project: Row) -> None:
    """Remove all that refers to a project whose rows have been blanked."""
    pk = project.key[1]
    _rehome_survivors(pk)
    entries = RowChange.objects.filter(project=pk)
    touched = {
        *entries.values_list("change", flat=True),
        *Change.objects.filter(project=pk).values_list("pk", flat=True),
    }
    delete_without_cascade(entries)
    for chunk in in_chunks(touched):
        empty = Change.objects.filter(pk__in=chunk).exclude(Exists(RowChange.objects.filter(change=OuterRef("pk"))))
        Change.objects.filter(undoes__in=empty).update(undoes=None)
        RecentWrite.objects.filter(change__in=empty).delete()
        delete_without_cascade(empty)
    # The changes that remain touched other projects too, so each is filed under one of those.
    Change.objects.filter(project=pk).update(
        project=RowChange.objects.filter(change=OuterRef("pk")).values("project")[:1]
    )
    Change.objects.filter(session__project=pk).update(session=None)
    same_row = {name: OuterRef(name) for name in ("record_type", "record_id")}
    Unsettled.objects.filter(~Exists(RowChange.objects.filter(**same_row))).delete()
    Activity.objects.filter(project=project.facts["uuid"]).delete()
    keys.forget_project(project.facts["uuid"])
    for model in apps.get_models():
        for key in model._meta.concrete_fields:
            if key.related_model is Project:
                delete_without_cascade(model._default_manager.filter(**{key.name: pk}))


def _rehome_survivors(project: int) -> None:
    """Rewrite the history of records that were moved out of the project, as if they had never been in it."""
    survivors = RowChange.objects.filter(project=project).not_erased().values_list("record_type", "record_id")
    revisions = set(Revision.objects.filter(project=project).values_list("pk", flat=True))
    private = set(RowChange.objects.filter(subject__in=kept_out.load()).values_list("project", flat=True))
    for named in set(survivors):
        entries = list(RowChange.objects.about(*named).select_related("change").order_by("pk"))
        homes = _stand_ins(entries, project)
        for entry in entries:
            for side in filter(None, (entry.before, entry.after)):
                if side.get("revision_id") in revisions:
                    side["revision_id"] = None
                if side.get("project_id", entry.project_id) == project:
                    _take_out_of_project(side, versions.model_of(entry.model), homes[entry.change.code])
            if entry.project_id == project:
                entry.project_id = homes[entry.change.code]
                if entry.project_id in private:  # Sync takes it off the carrier, and has to send it again on inclusion.
                    Change.objects.filter(pk=entry.change_id).update(sync_state=Change.SyncState.WITHHELD)
            entry.save()
    Record.objects.filter(revision__project=project).update(revision=None)


def _stand_ins(entries: list[RowChange], erased: int) -> dict[str, int]:
    """Return, for each change to a row, the project that takes the erased one's place: the one that it left for.

    Where the row is by now will not do, since each computer erases at another time and all must write the same.
    """
    by_clock = sorted(entries, key=lambda entry: (entry.change.clock, entry.change.code))
    outside = [entry for entry in by_clock if entry.project_id != erased]
    departures = [entry for entry in outside if _came_from(entry) == erased]
    first = outside[0].project_id if outside else erased
    parents = versions.parents_of((entry.change.code, entry.follows) for entry in entries)
    homes: dict[str, int] = {}
    for entry in entries:
        code = entry.change.code
        earlier = [homes[parent] for parent in sorted(parents[code]) if parent in homes]
        left_for = (each.project_id for each in departures if each.change.clock >= entry.change.clock)
        came_from = _came_from(entry)
        if entry.project_id != erased:
            homes[code] = entry.project_id
        elif came_from and came_from != erased:
            homes[code] = next(left_for, came_from)
        else:
            homes[code] = earlier[0] if earlier else next(left_for, first)
    return homes


def _came_from(entry: RowChange) -> int | None:
    """Return the row's former project, if the entry is a move."""
    return entry.before.get("project_id") if entry.before and entry.after else None


def _take_out_of_project(side: Snapshot, model: type[Journaled], home: int) -> None:
    """Name another project, and empty the references to erased rows. Other computers would wait for those rows."""
    if "project_id" in side:
        side["project_id"] = home
    for key in references(model):
        if side.get(key.attname) and not is_essential(key):
            target = RowChange.objects.gone().filter(
                model=key.remote_field.model._meta.label_lower, key=side[key.attname]
            )
            if target.erased().exists():
                side[key.attname] = None


def _tombstone(row: Row, project: int) -> RowChange:
    record_type, record_id = row.named
    model, key = row.key
    tombstone = RowChange(
        model=model,
        key=key,
        uuid=row.facts["uuid"],
        record_type=record_type,
        record_id=record_id,
        project_id=project,
        subject=row.facts["uuid"],
    )
    if record_type == Project.type_name():
        # Sync makes one project of two that were begun apart. This says which of those the erasure is meant for.
        tombstone.follows = versions.history_of(RowName.of(tombstone)).first_codes
    return tombstone
