"""Saving an approved import, and taking it back, a chunk at a time so that apps go on writing.

What is to be done follows from the import's item alone: its entries are saved while it is approved, and taken back
once it is not. So any process can do the next chunk, and one that is killed leaves nothing that the next cannot finish.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import IdentifiedBy, flowstate
from memory import journal
from memory.db import closed_projects
from memory.journal import undo
from memory.models import Change, Event, Record, RowChange
from review import conflicts
from review.imports.batch_rows import Chunk
from review.models import ImportEntry, Item, ItemKind

CHUNK = 250
CHUNKS_AT_ONCE = 3
"""How many chunks are saved with the decision itself, which is enough for an ordinary import."""
PAUSE_SECONDS = 0.03
"""The pause between chunks. SQLite has no queue for its lock, and those who wait for it look about this often."""
TOOL = "import"


def entries(item: Item) -> QuerySet[ImportEntry]:
    return ImportEntry.objects.filter(batch=item.uuid)


def unsettled(item: Item) -> QuerySet[ImportEntry]:
    """Return the entries still to be saved if the item is approved, or else those still to be taken back."""
    should_be_saved = item.status == Item.Status.APPROVED
    return entries(item).filter(_is_saved(not should_be_saved))


def _is_saved(value: bool) -> Q:
    # For `is_done=value` Django would write a condition that the index cannot serve.
    return Q(is_done__in=[value])


def estimate_remaining(item: Item) -> int:
    """Estimate the unsettled entries from the span of their ids. Counting after every chunk would be quadratic."""
    keys = unsettled(item).order_by("pk").values_list("pk", flat=True)
    first, last = keys.first(), keys.last()
    if first is None or last is None:
        return 0
    return max(0, last - first + 1)


def is_chunk(change: Change) -> bool:
    return change.tool == TOOL and change.author.identified_by == IdentifiedBy.FLOWSTATE


def begin(item: Item) -> bool:
    """Do the first chunks, and return whether that was all. Call it under the project's lock."""
    for _ in range(CHUNKS_AT_ONCE):
        _next_chunk(item)
    return not unsettled(item).exists()


def finish(
    item: Item, progress: Callable[[int], object] | None = None, stop: Callable[[], bool] = lambda: False
) -> None:
    """Do the remaining chunks. After each, `progress` is told roughly how many entries are left."""
    # One process at a time: a second would write during the first one's pauses, and leave apps no gap.
    turn = locks.process_lock("import")
    while not stop():
        with turn:
            pause_ends = time.monotonic() + PAUSE_SECONDS
            prefetched = Chunk(item, _to_save(item)) if item.status == Item.Status.APPROVED else None
            time.sleep(max(0, pause_ends - time.monotonic()))
            with journal.lock(item.project):
                if not _next_chunk(item, prefetched):
                    return
        if progress:
            progress(estimate_remaining(item))


def finish_all(stop: Callable[[], bool]) -> None:
    """Finish saving or taking back every import that is only partly settled."""

    def has_entries(*, is_saved: bool) -> Exists:
        return Exists(ImportEntry.objects.filter(_is_saved(is_saved), batch=OuterRef("uuid")))

    imports = Item.objects.filter(kind=ItemKind.IMPORT)
    approved = imports.filter(has_entries(is_saved=False), status=Item.Status.APPROVED)
    for item in [*approved, *imports.filter(has_entries(is_saved=True)).exclude(status=Item.Status.APPROVED)]:
        finish(item, stop=stop)


def count_saved_records(item: Item) -> int:
    return Record.objects.filter(uuid__in=entries(item).values("record")).count()


def prune() -> int:
    """Drop the entries of an import that was killed before it had made its item."""
    batches = ImportEntry.objects.values_list("batch").annotate(last=Max("staged_at"))
    old = [batch for batch, last in batches if last < timezone.now() - timedelta(days=1)]
    # The journal knows every item that has existed, even a deleted one.
    lost = [batch for batch in old if not RowChange.objects.filter(subject=batch).exists()]
    return ImportEntry.objects.filter(batch__in=lost).delete()[0] if lost else 0


def _next_chunk(item: Item, prefetched: Chunk | None = None) -> int:
    """Save or take back one chunk, and return how many entries that settled. `prefetched` was read unlocked."""
    status = Item.objects.filter(pk=item.pk).values_list("status", flat=True).first()
    # A bulk job would remove what is saved now, or bring back what counts as taken out. The rest follows after it.
    if status is None or item.project_id in closed_projects.load():
        return 0
    item.status = status
    if status != Item.Status.APPROVED:
        settled = _take_back(item)
    else:
        settled = _save(
            prefetched if prefetched and prefetched.is_still_current(_to_save(item)) else Chunk(item, _to_save(item))
        )
    if settled and not unsettled(item).exists():
        conflicts.reconcile(item.project)  # One of its links may supersede a record.
    return settled


def _to_save(item: Item) -> QuerySet[ImportEntry]:
    return unsettled(item).order_by("pk")[:CHUNK]


def _save(chunk: Chunk) -> int:
    if not chunk.entries:
        return 0
    with journal.change(flowstate(TOOL), project=chunk.item.project, batch=chunk.item.uuid) as change:
        chunk.save(change, flowstate(TOOL))
        change.describe_as(chunk.item, Event.IMPORTED)
    done = unsettled(chunk.item).filter(pk__range=(chunk.entries[0].pk, chunk.entries[-1].pk))
    return done.update(is_done=True, change=change.entry.pk)


def _take_back(item: Item) -> int:
    last = list(unsettled(item).order_by("-pk").values_list("pk", "change")[:CHUNK])
    if not last:
        return 0
    _, newest_change = last[0]
    if change := Change.objects.filter(pk=newest_change).first():
        with suppress(Refusal):  # All of it has been edited or deleted since, and stays as it is.
            undo.undo(change, project=item.project, actor=flowstate(TOOL))
    together = [pk for pk, change_id in last if change_id == newest_change]
    return ImportEntry.objects.filter(pk__in=together).update(is_done=False, change=None)
