"""Finding the chunks of a bulk job in the journal.

A job begins with a change of its own, its head. That is what history shows, what a receipt names and what undo takes.
The rows follow in chunks, whose batch is made of the head's code.
"""

from uuid import UUID

from memory.models import Change, Event, Project, RowChange, versions
from memory.models.journal import LAST_CHUNK_TOOL, ChangeQuerySet, RowChangeQuerySet
from memory.models.versions import RowName


def batch_of(code: str) -> UUID:
    return UUID(code.rjust(32, "0"))


def code_of_head(batch: UUID) -> str:
    return batch.hex[-12:]


def of(head: Change) -> ChangeQuerySet:
    return Change.objects.chunks().filter(batch=batch_of(head.code))


def has_ended(head: Change) -> bool:
    return of(head).filter(tool=LAST_CHUNK_TOOL).exists()


def head_of(change: Change) -> Change:
    """Return the change that stands for this one: a chunk's head, or else the change itself."""
    if not (change.is_chunk and change.batch):
        return change
    return Change.objects.filter(code=code_of_head(change.batch)).first() or change


def of_removal(head: Change) -> ChangeQuerySet:
    """Return the chunks by which a delete or a clearing has removed its rows.

    If two computers were deleting the project at once, each has only removed what the other had not yet.
    """
    own = of(head)
    entry = head.rows.filter(record_type=Project.type_name()).not_erased().first()
    if entry is None or own.filter(event=Event.CLEARED).exists():
        return own
    known = versions.history_of(RowName.of(entry)).versions
    beside = [batch_of(code) for code, version in known.items() if version.is_beside(known[head.code])]
    return own | Change.objects.chunks().filter(batch__in=beside, event=Event.DELETED)


def entries_of_whole(change: Change) -> RowChangeQuerySet:
    """Return a change's entries. If it is a chunk of a delete, those of the others come too."""
    head = head_of(change)
    return RowChange.objects.filter(change__in=[change] if head == change else of_removal(head))
