"""Keeping one decision of a chain current, in whatever order its members are deleted and brought back."""

from memory.journal.changes import OpenChange
from memory.models import Change, Event, Kind, Record, RowChange


def close_gap(change: OpenChange, going: Record) -> None:
    """Pass what a record had replaced on to its own successor. Otherwise that would be current beside the newest."""
    for older in going.replaces.all():
        change.update(older, replaced_by_id=going.replaced_by_id)


def rejoin(change: OpenChange, restored: Record) -> None:
    """Put each record whose chain passes through this one under its nearest successor that is not deleted."""
    successors = _successors(restored.project_id)
    for key in successors:
        chain = [key]
        while (newer := successors.get(chain[-1])) and newer not in chain:
            chain.append(newer)
        if restored.pk not in chain:
            continue
        living = Record.objects.filter(project=restored.project_id).in_bulk(chain)
        nearest = next((pk for pk in chain[1:] if pk in living), None)
        if key in living and nearest and not Record(pk=key, replaced_by_id=nearest).obstacle():
            change.update(living[key], replaced_by_id=nearest)


def _successors(project: int) -> dict[int, int | None]:
    """Map each record's key to its successor's, as it would be if no record had ever been deleted."""
    entries = RowChange.objects.filter(project=project, record_type__in=Kind.values, before__isnull=False)
    entries = entries.filter(after__has_key="replaced_by_id").select_related("change").order_by("pk")
    successors: dict[int, int | None] = {}
    for entry in entries:
        assert entry.before
        assert entry.after
        if _is_about_a_deleted_record(entry.change):
            successors.setdefault(entry.key, entry.before["replaced_by_id"])  # An import can bring one with it.
        else:
            successors[entry.key] = entry.after["replaced_by_id"]
    return successors


def _is_about_a_deleted_record(change: Change) -> bool:
    while change.undoes:
        change = change.undoes
    return change.event == Event.DELETED and change.record_type in Kind.values
