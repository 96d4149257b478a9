"""Pinning a record into the brief, which only the owner does. `journal.protection` keeps apps from a pinned record."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import Saved
from memory.models import Event, Record, snapshots


def pin(record: Record, *, seen: str, actor: Actor) -> Saved[Record]:
    """Pin the record. `seen` is the `fingerprint` of what the owner read, since an app may have reworded it since."""
    with journal.change(actor, project=record.project) as change:
        record.refresh_from_db()
        if not record.pinned_at:
            check_may_pin(record)
            if seen != fingerprint(record):
                message = f"The words of {record.reference} have changed since you read them, so it was not pinned."
                raise Refusal("changed_since", message, "Read it again.")
            change.describe_as(record, Event.PINNED)
            change.update(record, pinned_at=change.entry.happened_at)
    return Saved(record, change.receipt)


def unpin(record: Record, *, actor: Actor) -> Saved[Record]:
    with journal.change(actor, project=record.project) as change:
        change.describe_as(record, Event.UNPINNED)
        change.update(record, pinned_at=None)
    return Saved(record, change.receipt)


def fingerprint(record: Record) -> str:
    return snapshots.digest(*record.words)


def check_may_pin(record: Record) -> None:
    if record.replaced_by:
        message = f"{record.reference} has been replaced by {record.replaced_by.reference}, so no brief shows it."
        raise Refusal("already_replaced", message, "Pin the newer one.")
    others = list(record.project.records.pinned().order_by("pinned_at"))
    if len(others) >= Record.MOST_PINS:
        message = f"{record.project.name} has {len(others)} pins, and the limit is {Record.MOST_PINS}."
        raise Refusal("pins_full", message, f"Unpin one of {', '.join(other.reference for other in others)} first.")
