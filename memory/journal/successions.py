"""Keeping one decision of a chain current, when its members are deleted and brought back in different orders."""

from collections.abc import Sequence

from memory.chunks import in_chunks
from memory.journal.changes import OpenChange
from memory.models import Link, LinkType, Record, RowChange


def mend(change: OpenChange, undone: Sequence[RowChange]) -> None:
    """Call it once the entries of a delete have been reversed."""
    links = [entry.key for entry in undone if entry.record_type == Link.type_name() and entry.after is None]
    for keys in in_chunks(links):
        for link in Link.objects.live().filter(pk__in=keys, link_type=LinkType.SUPERSEDES).select_related("to_record"):
            assert link.to_record
            _put_under(change, link.to_record, link.from_record_id)
    for entry in undone:
        if entry.after and (successor := (entry.before or {}).get("replaced_by_id")) and _is_deleted(entry):
            for older in _once_replaced_by(entry):
                _put_under(change, older, successor)


def _put_under(change: OpenChange, older: Record, successor: int | None) -> None:
    """Unless a decision from outside the chain has replaced it meanwhile."""
    newer = Record.objects.filter(pk=successor or 0).first()
    if newer is None or older.replaced_by_id not in (None, newer.replaced_by_id):
        return
    if not Record(pk=older.pk, replaced_by=newer).obstacle():
        change.update(older, replaced_by=newer)


def _once_replaced_by(deleted: RowChange) -> list[Record]:
    """The records that became current when that one was deleted, or when one before it in the chain was."""
    own = RowChange.objects.filter(record_type=deleted.record_type, record_id=deleted.record_id)
    found: list[Record] = []
    for entry in own.latest("pk").change.rows.filter(before__replaced_by_id=deleted.key, after__isnull=False):
        found += _once_replaced_by(entry) if _is_deleted(entry) else Record.objects.filter(pk=entry.key)
    return found


def _is_deleted(entry: RowChange) -> bool:
    return not Record.objects.filter(pk=entry.key).exists()
