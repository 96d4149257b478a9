"""Giving this memory's own rows other ids, in every table and all through their history.

A memory that joins needs this, since the group has handed out the same ids. It reads the whole journal.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.apps import apps
from django.db import models, transaction
from django.db.models import Case, F, Value, When
from django.db.models.functions import Concat

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import internals
from identity import keys as credentials
from identity.models import Activity
from memory.chats import store as chats
from memory.db import bulk, database, guard_file, numbers
from memory.export import archive
from memory.models import Change, Link, Note, Project, RecentWrite, Record, RowChange, Session, Unsettled, Vector
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName
from memory.recall import index
from memory.work import renumbered
from review.imports.renumbering import Renumbering
from review.imports.row_map import MappedRow, State
from review.models import Dialog, Item, Tap

ASIDE = 2**40
"""Ids are first moved this far up, since one may be going where another has yet to leave."""


@dataclass
class Moves:
    """What each row that moves is to be known by. It answers `Renumbering` as an import's `RowMap` does."""

    rows: dict[RowName, RowName] = field(default_factory=dict)
    keeps_ids: bool = False
    _keys: dict[tuple[str | None, int], int] = field(default_factory=dict)
    _numbers: dict[tuple[object, object], int] = field(default_factory=dict)

    def add(self, old: RowName, new: RowName) -> None:
        if old != new:
            self.rows[old] = new
            self._keys[archive.type_of(old.model), old.key] = new.key
            self._numbers[old.record_type, old.record_id] = new.record_id

    @property
    def renumbered(self) -> list[RowName]:
        """Return the rows whose id, as users know it, changes."""
        return [old for old, new in self.rows.items() if old.record_id != new.record_id]

    def place(self, name: str, key: int) -> MappedRow:
        return MappedRow(State.SAME, self._keys.get((name, key), key))

    def number(self, kind: object, number: object) -> int | None:
        return self._numbers.get((kind, number), number if isinstance(number, int) else None)

    def newest_change_up_to(self, key: int) -> int:
        return key


def carry_out(moves: Moves) -> None:
    """Make the moves. Call it in a transaction, with every new id free once they all have been made."""
    if not moves.rows:
        return
    for model in (Vector, RecentWrite, Dialog, Tap):
        model.objects.all().delete()
    renumbering = Renumbering(moves)
    _rewrite_journal(moves, renumbering)
    _rewrite_texts(renumbering)
    _move_keys(moves)
    _move_numbers(moves)
    for old, new in moves.rows.items():
        if old.uuid != new.uuid:
            _follow_uuid(old, new)
    for row in Unsettled.objects.all():
        if new_name := moves.rows.get(RowName.of(row)):
            Unsettled.objects.filter(pk=row.pk).update(**new_name._asdict())
    if moves.renumbered:
        renumbered.note()
    index.rebuild()
    guard_file.refresh_after_commit()


def _rewrite_journal(moves: Moves, renumbering: Renumbering) -> None:
    uuids = {old.uuid: new.uuid for old, new in moves.rows.items()}
    for entries in _replacing(RowChange):
        for entry in entries:
            old = RowName.of(entry)
            new = moves.rows.get(old, old)
            entry.key, entry.uuid, entry.record_id = new.key, new.uuid, new.record_id
            entry.subject = uuids.get(entry.subject, entry.subject)
            entry.before, entry.after = (_moved(side, old, new, renumbering) for side in (entry.before, entry.after))
    for changes in _replacing(Change):
        for change in changes:
            change.record_id = renumbering.id(change.record_type, change.record_id) or 0


def _moved(side: Snapshot | None, old: RowName, new: RowName, renumbering: Renumbering) -> Snapshot | None:
    if side is None:
        return None
    moved = renumbering.row(archive.type_of(old.model) or "", side, is_live=False, kind=old.record_type)
    if "uuid" in moved:
        moved["uuid"] = str(new.uuid)
    if "number" in moved and old.record_id != new.record_id:
        moved["former_number"] = old.record_id
    return moved


def _replacing(model: Any) -> Iterator[list[Any]]:
    """Yield the model's rows a chunk at a time, and store each chunk as the caller has left it."""
    last = 0
    while chunk := list(model.objects.filter(pk__gt=last).order_by("pk")[:900]):
        yield chunk
        last = chunk[-1].pk
        internals.delete_without_cascade(model.objects.filter(pk__in=[row.pk for row in chunk]))
        bulk.insert(chunk)


def _rewrite_texts(renumbering: Renumbering) -> None:
    """Renumber the ids in the texts that FlowState has written."""
    # These two are unique, so they are set aside as the ids are.
    Link.objects.update(key=Concat(Value("\n"), "key"))
    Item.objects.update(fold=Concat(Value("\n"), "fold"))
    texts: dict[Any, tuple[str, ...]] = {Link: ("key",), Item: ("fold", "outcome", "payload"), Note: ("data",)}
    for model, fields in texts.items():
        for rows in _replacing(model):
            for row in rows:
                values = {name: getattr(row, name) for name in fields}
                values |= {name: values[name].removeprefix("\n") for name in values.keys() & {"key", "fold"}}
                for name, value in renumbering.row(archive.type_of(model._meta.label_lower) or "", values).items():
                    setattr(row, name, value)
    for sessions in _replacing(Session):
        for session in sessions:
            session.summary = renumbering.text(session.summary)


def _move_keys(moves: Moves) -> None:
    for target in {old.type for old in moves.rows}:
        keys = {old.key: new.key for old, new in moves.rows.items() if old.type is target and old.key != new.key}
        for model in apps.get_models():
            for column in model._meta.concrete_fields:
                if column.related_model is target or (model is target and column.primary_key):
                    _move(model._default_manager.all(), column.attname, keys)
        database.engine().skip_keys_to(target, max(keys.values(), default=0))


def _move_numbers(moves: Moves) -> None:
    records = {old: new for old, new in moves.rows.items() if old.type is Record and old.record_id != new.record_id}
    for kind in {old.record_type for old in records}:
        own = {old.record_id: new.record_id for old, new in records.items() if old.record_type == kind}
        _move(Record.objects.filter(kind=kind), "number", own, former_number=F("number"))
        numbers.skip_to(kind, max(own.values()))


def _move(rows: "models.QuerySet[Any]", column: str, ids: dict[int, int], **more: object) -> None:
    if not ids or not rows.exists():
        return
    for chunk in in_chunks(ids, 250):
        aside = Case(*(When(**{column: old}, then=ids[old] + ASIDE) for old in chunk))
        rows.filter(**{f"{column}__in": chunk}).update(**{column: aside}, **more)
    rows.filter(**{f"{column}__gt": ASIDE}).update(**{column: F(column) - ASIDE})


def _follow_uuid(old: RowName, new: RowName) -> None:
    new.type._default_manager.filter(pk=new.key).update(uuid=new.uuid)
    if old.type is Project:
        Activity.objects.filter(project=old.uuid).update(project=new.uuid)
        credentials.follow_project(str(old.uuid), str(new.uuid))
        transaction.on_commit(partial(chats.follow_project, old.uuid, new.uuid))
