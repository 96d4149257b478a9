"""Erasing here what another memory has erased."""

from collections.abc import Collection, Iterator

from memory.journal import erasure
from memory.journal.deleted_rows import Row
from memory.models import Attachment, RowChange
from memory.models.versions import RowName
from review.erasing.scope import Scope
from review.merging.rows import Rows


def rows_in(project: RowName) -> Iterator[RowName]:
    """Yield the rows that have only ever been in the project. One that was moved has a tombstone, or lives on."""
    entries = RowChange.objects.filter(project=project.key).exclude(pk__in=erasure.moved_rows(project.key))
    return map(RowName._make, entries.values_list(*RowName._fields).distinct().iterator())


def scope(rows: Rows, named: Collection[RowName], along: Collection[RowName]) -> Scope:
    """Return what is to be erased: the rows that a tombstone names, and those that go along with their project."""
    found = {name: _as_row(rows, name) for name in {*named, *along}}
    return Scope([found[name] for name in named], {row.named: row for row in found.values()})


def _as_row(rows: Rows, name: RowName) -> Row:
    facts = {"uuid": str(name.uuid)}
    if name.type is Attachment:
        facts["sha256"] = next((each.state["sha256"] for each in rows.history(name).versions.values()), "")
    return Row((name.record_type, name.record_id), (name.model, name.key), 0, facts, needs=())
