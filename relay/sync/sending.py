"""Adding this computer's new changes to its log."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from django.db.models import Count, QuerySet

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.refusal import Refusal
from memory.backups import restoring
from memory.db import backup_files, schema
from memory.models import Change, LogPosition, Record, RowChange
from memory.work import bulk_jobs
from relay.sync import segments
from relay.sync.encoding import Encoder
from relay.sync.membership import Membership
from relay.sync.segments import Store

CHANGES_AT_ONCE, ENTRIES_AT_ONCE = 900, 2_000


def send(own: Membership, store: Store, *, is_last_chance: bool = False) -> int:
    """Write the changes that are not in a log yet into segments, and return how many there were.

    The journal is told last. So if this is cut off, changes are at worst sent twice, which does no harm.
    """
    sent = 0
    mine = LogPosition.objects.filter(log=own.id)
    newest = Change.objects.newest_key()
    # A bulk job is sent once it has ended, or a computer that stopped half-way would leave the others' project closed.
    if not is_last_chance and (begun := bulk_jobs.first_unfinished_change()):
        newest = max(min(newest, begun - 1), mine.get().sent_up_to or 0)
    unsent = Change.objects.filter(pk__lte=newest).exclude(sync_state=Change.SyncState.ARRIVED)
    while batch := _next_batch(unsent.filter(pk__gt=mine.get().sent_up_to)):
        sent += _send(own, store, [*_earlier_life_of_moved_records(batch), *batch])
        mine.update(sent_up_to=batch[-1].pk)
    if mine.get().sent_up_to != newest:  # Even an update of no row would wait for the write lock.
        mine.update(sent_up_to=newest)
    return sent


def send_withheld(own: Membership, store: Store) -> int:
    """Send what was withheld, as far as its project is no longer kept out."""
    sent = last = 0
    while batch := _next_batch(Change.objects.filter(pk__gt=last, sync_state=Change.SyncState.WITHHELD)):
        sent += _send(own, store, batch)
        last = batch[-1].pk
    return sent


def send_what_restores_replaced(own: Membership, store: Store) -> None:
    """Send the changes that were still unsent when a backup was restored. They are in the copy that it made first.

    All that was sent comes back after a restore. It would be chance if the last few changes did not.
    """
    copies = copies_before_restores()
    for name in [name for name in copies if name not in own.restores_seen]:
        with suppress(Refusal), restoring.opened(copies[name]) as backup, schema.using(backup.database):
            if LogPosition.objects.filter(log=own.id).exclude(sent_up_to=None).exists():
                send(own, store, is_last_chance=True)
    own.restores_seen = list(copies)


def copies_before_restores() -> dict[str, Path]:
    made = [copy for copy in reversed(backup_files.list_copies()) if copy.reason == backup_files.BEFORE_RESTORE]
    return {copy.path.name: copy.path for copy in made}


def _next_batch(changes: QuerySet[Change]) -> list[Change]:
    batch = list(changes.select_related("undoes").order_by("pk")[:CHANGES_AT_ONCE])
    sizes = dict(RowChange.objects.filter(change__in=batch).values_list("change").annotate(Count("pk")))
    entries = 0
    for place, change in enumerate(batch, start=1):
        entries += sizes.get(change.pk, 0)
        if entries >= ENTRIES_AT_ONCE:
            return batch[:place]
    return batch


def _earlier_life_of_moved_records(changes: list[Change]) -> list[Change]:
    """Return the withheld changes to the records that these ones move, perhaps out of a project that is kept out."""
    moves = RowChange.objects.filter(change__in=changes, model=Record._meta.label_lower, before__has_key="project_id")
    moved = list(moves.filter(after__isnull=False).values_list("subject", flat=True))
    entries = RowChange.objects.filter(subject__in=moved, change__sync_state=Change.SyncState.WITHHELD)
    return list(Change.objects.filter(pk__in=entries.values("change")).order_by("pk")) if moved else []


def _send(own: Membership, store: Store, changes: list[Change]) -> int:
    encoder = Encoder(changes, own.kept_out)
    # Whoever reads these lines must first have read all that this computer has.
    needs = dict(LogPosition.objects.exclude(log=own.id).filter(taken__gt=0).values_list("log", "taken"))
    sent = 0
    for lines in _in_segments(filter(None, map(encoder.line, changes)), needs):
        length = max(own.lines_written, store.lengths().get(own.id, 0))
        own.lines_written = store.write(own.id, length + 1, lines).last
        own.save()
        # After a restore the journal is behind its own log, and has to read these lines like any others.
        LogPosition.objects.filter(log=own.id, taken=length).update(taken=own.lines_written)
        sent += len(lines)
    withheld = {change.pk for change in encoder.withheld}
    was_withheld = {change.pk for change in changes if change.sync_state}
    for state, keys in [(Change.SyncState.WITHHELD, withheld - was_withheld), ("", was_withheld - withheld)]:
        for chunk in in_chunks(keys):
            Change.objects.filter(pk__in=chunk).update(sync_state=state)
    return sent


def _in_segments(lines: Iterable[segments.Line], needs: dict[str, int]) -> Iterator[list[bytes]]:
    segment: list[bytes] = []
    size = 0
    for line in lines:
        segment.append(segments.encode(line if segment else {"needs": needs, **line}))
        size += len(segment[-1])
        if size >= segments.MOST_BYTES or len(segment) >= segments.MOST_LINES:
            yield segment
            segment, size = [], 0
    if segment:
        yield segment
