"""The owner's corrections to the records of an import that waits."""

from collections import Counter
from typing import Any

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory import journal
from memory.models import Kind, Record
from memory.models.journal import ERASED
from memory.text import limits, secrets
from memory.work import records
from review import queue
from review.imports.kinds import proposed
from review.models import ImportEntry, Item


def correct(item: Item, entry_id: int, changes: dict[str, str], *, actor: Actor) -> None:
    """Set any of an entry's summary, details, kind and status. What is set to the value that was read is put back."""
    if not actor.is_owner:
        raise Refusal("user_only", "Only the user corrects an import.", "They can do so on its page.")
    with journal.lock(item.project):
        item = queue.find_pending(item.pk, actor=actor)
        entry = proposed(item).get(pk=entry_id)
        _check_can_be_corrected(entry)
        before = entry.corrected_data
        kind = Kind(changes.get("kind", before["kind"]))
        wanted = correctable_fields(before) | {"status": status_as(entry, kind)} | changes
        as_read = correctable_fields(entry.data)
        correction = {name: value for name, value in wanted.items() if _differs(value, as_read[name])}
        is_reworded = bool(correction.keys() & set(Record.WORDS))
        if is_reworded:
            _check_words(wanted["summary"], wanted["details"])
        entry.correction = correction or None
        entry.reworded_by = Author.objects.for_actor(actor) if is_reworded else None
        entry.save(update_fields=["correction", "reworded_by"])
        if kind != before["kind"]:
            _recount(item, before["kind"], kind, actor)


def correctable_fields(data: dict[str, Any]) -> dict[str, str]:
    return {name: data.get(name, "") for name in ("summary", "details", "kind", "status")}


def status_as(entry: ImportEntry, kind: Kind) -> str:
    """Return the status that the entry has if it is of this kind, such as solved for a todo that was done."""
    if kind not in Record.STATUSES:
        return ""
    status = entry.corrected_data.get("status") or entry.data.get("status", "")
    for statuses in Record.STATUSES.values():  # Both kinds list their statuses in the same order.
        if status in statuses:
            return Record.STATUSES[kind][statuses.index(Record.Status(status))]
    return Record.STATUSES[kind][0]


def _differs(value: str, as_read: str) -> bool:
    """Compare two texts, but not their line endings and outer spaces, which a form does not bring back as they were."""
    return value.strip().splitlines() != as_read.strip().splitlines()


def _check_can_be_corrected(entry: ImportEntry) -> None:
    if entry.data["summary"] == ERASED:
        raise Refusal("erased", "This record has been erased for good.", "Nothing was changed.")
    # A record that was edited or linked stays when its import's approval is undone, and is not saved a second time.
    same = ImportEntry.objects.filter(project=entry.project_id, key=entry.key)
    if saved := Record.objects.filter(uuid__in=same.values("record")).first():
        raise Refusal("bad_request", f"This is already saved, as {saved.reference}.", "Edit it on its own page.")


def _check_words(summary: str, details: str) -> None:
    records.clean_summary(summary)
    for name, text, limit in [("summary", summary, limits.SUMMARY), ("details", details, limits.DETAILS)]:
        limits.check_text(name, text, limit)
        secrets.check(name, text)
    secrets.check_together({"summary": summary, "details": details})


def _recount(item: Item, old_kind: str, new_kind: str, actor: Actor) -> None:
    """Bring the item's counts up to date. Lists make its title from them, without reading its entries."""
    counts = Counter(item.payload["kinds"]) - Counter([old_kind]) + Counter([new_kind])
    with journal.change(actor, project=item.project, by_review=True) as change:
        change.update(item, payload=item.payload | {"kinds": dict(sorted(counts.items()))})
