"""The repeat guard: an app that sends a write again gets the first receipt instead of a second copy.

Call both functions inside the write's own transaction. The guard then holds across processes, and a retry that
arrives while the first attempt is still saving waits for it.
"""

import hashlib
import json
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from identity import locks
from identity.prepared import prepared_objects
from memory.journal.changes import Receipt
from memory.models import Change, Event, RecentWrite, RowChange
from memory.safekeeping import bulk

PERIOD = timedelta(minutes=2)


def fingerprint(window: str, request: object) -> str:
    return hashlib.sha256(json.dumps([window, request], sort_keys=True, default=str).encode()).hexdigest()


@prepared_objects
def _recent(fingerprint: str, /) -> QuerySet[RecentWrite]:
    return RecentWrite.objects.filter(pk=fingerprint)


def earlier_receipt(fingerprint: str) -> Receipt | None:
    locks.hold(f"repeat {fingerprint}")
    earlier = next(iter(_recent(fingerprint)), None)
    if earlier is None:
        return None
    if earlier.expires_at > timezone.now() and _still_stands(earlier.change):
        return Receipt(earlier.change, tuple(earlier.saved))
    earlier.delete()
    return None


def remember(fingerprint: str, receipt: Receipt, *, replacing: bool = False) -> None:
    """`replacing` is for a fingerprint that `earlier_receipt` has not just cleared."""
    if replacing:
        RecentWrite.objects.filter(pk=fingerprint).delete()
    until = timezone.now() + PERIOD
    bulk.insert_one(RecentWrite(fingerprint=fingerprint, change=receipt.change, saved=receipt.saved, expires_at=until))


def prune() -> None:
    RecentWrite.objects.filter(expires_at__lte=timezone.now()).delete()


def _still_stands(change: Change) -> bool:
    """Pausing, resuming and pausing again is no retry: what the first request did is gone by then."""
    since = Change.objects.filter(pk__gt=change.pk, record_type=change.record_type, record_id=change.record_id)
    if change.event == Event.TODO_HANDOFF and since.exists():  # The todo may have been claimed again.
        return False
    for row in change.rows.all():
        later = RowChange.objects.filter(subject=row.subject, change__gt=change.pk)
        if row.before is None:
            later = later.filter(model=row.model, key=row.key)
            # An edit leaves a record standing. The only edits to these are removing one and picking one up.
            if row.record_type not in ("link", "handoff"):
                later = later.filter(after__isnull=True)
        if later.exists():
            return False
    return True
