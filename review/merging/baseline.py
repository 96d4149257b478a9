"""Completing the history of rows that it does not account for, such as some that an older FlowState wrote.

A merge works a row out from its history. What only the table says would be lost then, and never reach another memory.
"""

from collections.abc import Iterable

from flowstate_site.lib.chunks import in_chunks
from identity.actor import flowstate
from memory import journal
from memory.models import Event, Journaled, RowChange, journaled_models, snapshots, versions
from memory.models.versions import History, RowName
from review.merging.rows import Repair


def complete_all() -> None:
    for model in journaled_models():
        last = 0
        while chunk := list(model._default_manager.filter(pk__gt=last).order_by("pk")[:900]):
            complete(chunk)
            last = chunk[-1].pk


def complete(rows: Iterable[Journaled]) -> None:
    for chunk in in_chunks(rows):
        histories = versions.histories(map(RowName.of_row, chunk))
        if unaccounted := [row for row in chunk if _missing_entry(row, histories[RowName.of_row(row)])]:
            with journal.lock(None):
                for row in unaccounted:
                    _account_for(RowName.of_row(row))


def restate(row: Journaled, field: str) -> None:
    """Journal a field's value as if it had just been set, for another memory whose entries about the row lack it."""
    with journal.change(flowstate(Repair.BASELINE), project=None) as change:
        change.entry.project_id = row.project_pk
        change.describe_as(row, Event.MERGED)
        now = snapshots.take(row, [field, "updated_at"])
        place = {"project_id": row.project_pk, "subject": row.subject}
        change.rows.append(RowChange(**RowName.of_row(row)._asdict(), **place, before=now | {field: None}, after=now))


def _account_for(name: RowName) -> None:
    with journal.change(flowstate(Repair.BASELINE), project=None) as change:
        # The row is read again under the lock, since an app may have been writing it.
        row = name.type._default_manager.filter(pk=name.key).first()
        if row and (entry := _missing_entry(row, versions.history_of(name))):
            change.entry.project_id = row.project_pk
            change.describe_as(row, Event.MERGED)
            change.rows.append(entry)


def _missing_entry(row: Journaled, history: History) -> RowChange | None:
    now = snapshots.take(row)
    told = history.merged().row if history.is_whole else None
    if told == now or history.is_erased:
        return None
    entry = RowChange(**history.name._asdict(), project_id=row.project_pk, subject=row.subject, after=now)
    if told:
        fields = ["updated_at", *(name for name in now if told.get(name) != now[name])]
        entry.before, entry.after = ({name: state.get(name) for name in fields} for state in (told, now))
    return entry
