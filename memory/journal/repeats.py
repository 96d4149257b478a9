"""The repeat guard: an app that sends a write again gets the first receipt instead of a second copy.

Call `earlier_receipt` and `remember` inside the write's own transaction. The guard then holds across processes, and
a retry that arrives while the first attempt is still saving waits for it.
"""

import hashlib
import json
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from flowstate_site.lib.db import locks
from flowstate_site.lib.db.prepared import prepared_objects
from memory.db import closed_projects
from memory.journal.changes import Receipt
from memory.models import Change, Event, RecentWrite, Record, RowChange
from memory.models.snapshots import Snapshot
from memory.models.tags import TAG

PERIOD = timedelta(minutes=2)
UPKEEP = {"updated_at", "checked_at", "fresh_at", "priority", "due_date", "category", *TAG}
"""Fields that can change while a row goes on saying what it was written to say."""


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


def remember(fingerprint: str, receipt: Receipt, *, replacing: bool = False, period: timedelta = PERIOD) -> None:
    """Keep a write's receipt. Pass `replacing` for a fingerprint that `earlier_receipt` has not just cleared."""
    if replacing:
        RecentWrite.objects.filter(pk=fingerprint).delete()
    until = timezone.now() + period
    RecentWrite.objects.create(fingerprint=fingerprint, change=receipt.change, saved=receipt.saved, expires_at=until)


def earlier_change(fingerprint: str) -> Change | None:
    """Return the change that was remembered, whatever has become of what it did."""
    locks.hold(f"repeat {fingerprint}")
    return next((earlier.change for earlier in _recent(fingerprint)), None)


def prune() -> None:
    RecentWrite.objects.filter(expires_at__lte=timezone.now()).delete()


def _still_stands(change: Change) -> bool:
    """Return whether what the change did still holds. If not, as when its todo is done, a repeat is no retry."""
    if change.project_id in closed_projects.load():
        return False
    since = Change.objects.filter(pk__gt=change.pk, record_type=change.record_type, record_id=change.record_id)
    if change.event == Event.TODO_HANDOFF and since.exists():  # The todo may have been claimed again.
        return False
    rows = list(change.rows.all())
    later = RowChange.objects.filter(subject__in={row.subject for row in rows}, change__gt=change.pk)
    if not later.exists():
        return True
    # A write that adds no words can safely run again, and part of it may have been left out as already so.
    if all(row.before is not None or row.record_type == "link" for row in rows):
        return False
    return all(_row_stands(row, change) for row in rows)


def _row_stands(row: RowChange, change: Change) -> bool:
    if _is_side_effect(row, change):
        return True
    later = list(RowChange.objects.filter(model=row.model, key=row.key, change__gt=change.pk).order_by("pk"))
    if not later:
        return True
    if row.after is None or later[-1].after is None:
        return False
    now = {name: value for entry in [row, *later] for name, value in (entry.after or {}).items()}
    if row.record_type == "review_item":
        return _item_stands(now, later)
    changed = {name for name, value in row.after.items() if now[name] != value} - UPKEEP
    if "status" in changed and now["status"] in Record.OPEN and row.after["status"] in Record.OPEN:
        changed.remove("status")
    return not changed


def _is_side_effect(row: RowChange, change: Change) -> bool:
    """Return whether the row was made along the way, like a new component or another project's alert and todo."""
    if row.before is not None or row.reference == change.reference:
        return False
    return row.project_id != change.project_id or row.record_type in ("component", "review_item")


def _item_stands(now: Snapshot, later: list[RowChange]) -> bool:
    """Return whether a review item still waits, or was approved and what came of that stands."""
    status: str = now.get("status", "pending")
    if status != "approved":
        return status == "pending"
    approval = next(entry.change for entry in reversed(later) if "status" in (entry.after or {}))
    return _still_stands(approval)
