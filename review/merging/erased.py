"""Erasing here what another memory has erased."""

from collections.abc import Collection, Iterator
from uuid import UUID

from memory.journal import erasure
from memory.journal.deleted_rows import DeletedRows, Row
from memory.journal.removals import is_essential, references
from memory.models import Attachment, RowChange
from memory.models.versions import RowName
from review.erasing.scope import Scope
from review.merging.rows import Rows, by_model, once_removed, target_of
from review.merging.uniqueness import Wanted


def rows_in(project: RowName) -> Iterator[RowName]:
    """Yield the rows that have only ever been in the project. One that was moved has a tombstone, or lives on."""
    entries = RowChange.objects.filter(project=project.key).exclude(pk__in=erasure.moved_rows(project.key))
    return map(RowName._make, entries.values_list(*RowName._fields).distinct().iterator())


def take_deleted_dependants(rows: Rows, written: Wanted) -> None:
    """Erase the deleted rows that cannot come back without an erased one. Whoever erased that had not heard of them."""
    doomed = set()
    if roots := [_as_row(rows, name) for name in written if name in rows.erased]:
        for row in DeletedRows().with_dependants(roots).values():
            doomed.add(RowName(*row.key, UUID(row.facts["uuid"]), *row.named))
    deleted = by_model(name for name, values in written.items() if values is None and not rows.is_erased(name))
    for model, names in deleted.items():
        for key in filter(is_essential, references(model)):
            parents = {name: rows.history(name).merged().values[key.attname] for name in names}
            gone = {
                parent.key for parent in once_removed(target_of(key), set(parents.values())) if rows.is_erased(parent)
            }
            doomed |= {name for name in names if parents[name] in gone}
    for name in sorted(doomed):
        if not rows.is_erased(name):
            rows.erase(name)


def scope(rows: Rows, named: Collection[RowName], along: Collection[RowName]) -> Scope:
    """Return what is to be erased: the rows that a tombstone names, and those that go along with their project."""
    found = {name: _as_row(rows, name) for name in {*named, *along}}
    return Scope([found[name] for name in named], {row.named: row for row in found.values()})


def _as_row(rows: Rows, name: RowName) -> Row:
    facts = {"uuid": str(name.uuid)}
    if name.type is Attachment:
        facts["sha256"] = next((each.state["sha256"] for each in rows.history(name).versions.values()), "")
    return Row((name.record_type, name.record_id), (name.model, name.key), 0, facts, needs=())
