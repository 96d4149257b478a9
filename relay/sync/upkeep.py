"""Writing segments anew: without what was erased, under a key that no removed computer has, and in fewer files."""

from flowstate_site.lib import private_files
from memory.db import seat
from memory.models import Change, Event, snapshots
from relay.sync import scrubbing, segments
from relay.sync.membership import Membership
from relay.sync.segments import Segment, Store

MOST_SMALL_SEGMENTS = 16
SMALL_BYTES = 100_000


def tidy(own: Membership, store: Store) -> None:
    for left_by_a_kill in seat.sync_folder().glob("joining-*"):
        private_files.remove_tree(left_by_a_kill)
    _cut_removed_logs(own, store)
    _join_small_ones(own, store)
    erasures = sorted(Change.objects.filter(event=Event.ERASED).values_list("code", flat=True))
    scrubbed = set(own.scrubbed) if own.erasures == snapshots.digest(erasures) else set()
    for segment in sorted(store.held):
        may_hold_erased = erasures and segment.name not in scrubbed
        if own.is_safe(segment.key) and not may_hold_erased:
            continue
        lines = store.read(segment)
        kept = scrubbing.scrub(lines) if may_hold_erased else lines
        if kept != lines or not own.is_safe(segment.key):
            own.must_forget = True
            own.save()
            store.replace([segment], kept)
    own.erasures = snapshots.digest(erasures)
    own.scrubbed = sorted(segment.name for segment in store.held) if erasures else []


def _cut_removed_logs(own: Membership, store: Store) -> None:
    """Drop what a removed computer has written beyond a gap. All would wait for ever for it to fill that."""
    for log in own.removed:
        reached = 0
        for segment in store.of_log(log):
            if segment.first <= reached + 1:
                reached = max(reached, segment.last)
            elif not own.is_safe(segment.key):
                store.drop(segment)


def _join_small_ones(own: Membership, store: Store) -> None:
    """Join this computer's small segments. There is one for each round, and a drive gives every file a whole block."""
    run: list[Segment] = []
    for segment in store.of_log(own.id):
        is_small = segment.last - segment.first < segments.MOST_LINES // 2
        is_small = is_small and store.path(segment).stat().st_size < SMALL_BYTES
        if not is_small or (run and segment.first != run[-1].last + 1):
            _join(store, run)
            run = []
        if is_small:
            run.append(segment)
        if len(run) > MOST_SMALL_SEGMENTS:
            _join(store, run)
            run = []


def _join(store: Store, run: list[Segment]) -> None:
    if len(run) > 1:
        store.replace(run, [line for segment in run for line in store.read(segment)])
