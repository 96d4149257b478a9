"""Putting rows back as the journal had them, wherever that is still possible."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.apps import apps
from django.db import IntegrityError, models, transaction

from flowstate_site.lib.chunks import in_chunks
from identity.actor import Actor
from memory.journal import authorship
from memory.journal.changes import OpenChange
from memory.journal.removals import Removal, is_essential, references, unreferenced
from memory.models import Claim, Component, Journaled, Leftover, Record, RowChange, journaled_models, snapshots
from memory.models.tags import CREDIT


@dataclass(frozen=True)
class Skipped:
    row: RowChange
    code: str
    why: str
    in_part: bool = False
    """The rest of the row was put back."""
    waits: bool = False
    """The row only lacks another that is deleted, and that may come back."""
    is_claimed: bool = False
    """The row is a todo that a claim keeps in place."""
    is_harmless: bool = False
    """Nobody would miss what was skipped, so it needs no telling."""


class Reversal:
    def __init__(self, change: OpenChange, actor: Actor) -> None:
        self.change = change
        self.actor = actor
        self.skipped: list[Skipped] = []

    def reverse(self, entries: list[RowChange]) -> None:
        deleted = [entry for entry in entries if entry.after is None]
        self._restore([entry for entry in deleted if _model(entry) is not Claim])
        self._revert([entry for entry in entries if entry.before is not None and entry.after is not None])
        self._remove_created([entry for entry in entries if entry.before is None])
        # A claim is restored last, when its todo is open again and the claim that took its place has gone.
        self._restore([entry for entry in deleted if _model(entry) is Claim])

    def settle_leftovers(self) -> None:
        """After undoing a delete, finish what earlier undos had to skip, and note what this one has skipped.

        Two linked records that are deleted and restored in the same order then get their link back with the second.
        """
        earlier = [leftover.entry for leftover in Leftover.objects.select_related("entry").order_by("entry")]
        again = Reversal(self.change, self.actor)
        still_absent = []
        to_reverse = []
        for entry in earlier:
            if entry.after is None and (row := current_row(entry)):
                again._reattach(entry, row)
            elif entry.after is None and _later_entries(entry).exists():
                still_absent.append(entry)  # The row came back, and has been deleted anew.
            else:
                to_reverse.append(entry)
        again.reverse(to_reverse)
        Leftover.objects.all().delete()
        Leftover.objects.bulk_create(Leftover(entry=entry) for entry in still_absent)
        again.note_leftovers()
        self.note_leftovers()

    def note_leftovers(self) -> None:
        waiting = {skip.row for skip in self.skipped if skip.waits and _model(skip.row) is not Claim}
        Leftover.objects.bulk_create((Leftover(entry=entry) for entry in waiting), ignore_conflicts=True)

    def _restore(self, deleted: list[RowChange]) -> None:
        for model in journaled_models():
            entries = sorted((entry for entry in deleted if _model(entry) is model), key=lambda entry: entry.key)
            # A merge may have kept a row that was deleted, or two computers may each have deleted it.
            back = model._default_manager.only("pk").in_bulk([entry.key for entry in entries])
            rows = {
                entry: model(**snapshots.values(model, entry.before or {}))
                for entry in entries
                if entry.key not in back
            }
            if model is Record:
                # A project may have a great many, and a record can clash with nothing: its number is never reused.
                self.change.put_back(self._with_parents(model, rows))
                continue
            for entry, row in rows.items():
                if self._with_parents(model, {entry: row}):
                    self._attempt(entry, row, partial(self.change.put_back, [row]))

    def _revert(self, edited: list[RowChange]) -> None:
        for entry in reversed(edited):
            row = current_row(entry)
            if row is None:
                self._skip(entry, "changed_since", "it has been deleted since", waits=True)
                continue
            before, after = entry.before or {}, entry.after or {}
            if before.keys() & set(row.WORDS):  # The words' author is worked out below, from all of them together.
                before, after = _without_credit(before), _without_credit(after)
            differing = _changed_fields(row, after)
            moved = [name for name in {*differing, *row.COUPLED} if name in differing or _has_moved(row, entry, name)]
            kept = {*differing, *(follower for name in moved for follower in row.COUPLED.get(name, ()))} & before.keys()
            old = {name: value for name, value in before.items() if name not in kept}
            if kept or snapshots.take(row, ["updated_at"])["updated_at"] != after["updated_at"]:
                del old["updated_at"]  # The row has been edited since, so its old time would be untrue.
            if kept:
                why = f"its {', '.join(sorted(name.removesuffix('_id') for name in moved))} changed again"
                self._skip(entry, "changed_since", why, in_part=bool(old))
            if old.keys() & set(row.WORDS):
                old |= authorship.credit_when_worded(row, old)
            self._set(entry, row, old)

    def _reattach(self, entry: RowChange, row: Journaled) -> None:
        """Give a restored row the references that it had to do without."""
        emptied = [key.attname for key in references(type(row)) if getattr(row, key.attname) is None]
        before = entry.before or {}
        self._set(entry, row, {name: before[name] for name in emptied if before[name]})

    def _set(self, entry: RowChange, row: Journaled, old: snapshots.Snapshot) -> None:
        if lost := [key for key in references(type(row)) if _missing_keys(key, [old.get(key.attname)])]:
            self._skip(entry, "parent_missing", _describe_missing(lost[0], old[lost[0].attname]), waits=True)
        elif values := snapshots.values(type(row), old):
            for name, value in values.items():
                setattr(row, name, value)
            self._attempt(entry, row, partial(self.change.update, row, **values))

    def _remove_created(self, created: list[RowChange]) -> None:
        # Remove dependants first, so that whatever still refers to a row afterwards came from elsewhere.
        for model in reversed(journaled_models()):
            entries = [entry for entry in created if _model(entry) is model]
            self._remove_singly(self._remove_in_bulk(model, entries) if len(entries) > 1 else entries)

    def _remove_in_bulk(self, model: type[Journaled], created: list[RowChange]) -> list[RowChange]:
        """Remove the unchanged rows that nothing refers to, as an import's mostly are, and return the other entries."""
        rows = model._default_manager.in_bulk([entry.key for entry in created])
        untouched = [
            rows[entry.key]
            for entry in created
            if entry.key in rows and not _changed_fields(rows[entry.key], entry.after or {})
        ]
        going = unreferenced(untouched)
        self.change.remove(Removal(going, []))
        gone = {row.pk for row in going}
        return [entry for entry in created if entry.key not in gone]

    def _remove_singly(self, created: list[RowChange]) -> None:
        for entry in sorted(created, key=lambda entry: entry.key, reverse=True):
            row = current_row(entry)
            # A component that a record only named may well have come to be used by others.
            may_stay = _model(entry) is Component
            if row is None:
                self._skip(entry, "changed_since", "it has been deleted since", is_harmless=True)
            elif differing := _changed_fields(row, entry.after or {}):
                why = f"its {differing[0].removesuffix('_id')} has changed since"
                self._skip(entry, "changed_since", why, is_harmless=may_stay)
            else:
                removal = Removal.for_row(row)
                others = [*removal.rows[1:], *(other for other, _ in removal.detached)]
                holding = next((other for other in others if not other.is_incidental), None)
                if holding is None:
                    self.change.remove(removal)
                elif isinstance(holding, Claim):
                    self._skip(entry, "still_referenced", f"it is {holding.describe(self.actor)}", is_claimed=True)
                else:
                    self._skip(entry, "still_referenced", f"{holding.reference} refers to it", is_harmless=may_stay)

    def _with_parents(self, model: type[Journaled], rows: dict[RowChange, Journaled]) -> list[Journaled]:
        """Return the rows whose parents exist. A reference that a row can do without is emptied instead."""
        for key in sorted(references(model), key=is_essential, reverse=True):
            absent = _missing_keys(key, (getattr(row, key.attname) for row in rows.values()))
            if key.related_model is model:
                absent -= {row.pk for row in rows.values()}
            reasons = {pk: _describe_missing(key, pk) for pk in absent}
            for entry, row in list(rows.items()):
                if why := reasons.get(getattr(row, key.attname)):
                    self._skip(entry, "parent_missing", why, in_part=not is_essential(key), waits=True)
                    setattr(row, key.attname, None)
                    if is_essential(key):
                        del rows[entry]
        return list(rows.values())

    def _attempt(self, entry: RowChange, row: Journaled, write: Callable[[], None]) -> None:
        if obstacle := row.obstacle():
            # A claim whose session or todo is over would have ended by now anyway.
            self._skip(entry, "restore_conflict", obstacle, is_harmless=isinstance(row, Claim))
            return
        try:
            with transaction.atomic():
                write()
        except IntegrityError:
            self._skip(entry, "restore_conflict", f"a newer {entry.record_type} has taken its name or its place")

    def _skip(self, entry: RowChange, code: str, why: str, **how: bool) -> None:
        self.skipped.append(Skipped(entry, code, why, **how))


def _model(entry: RowChange) -> type[Journaled]:
    model: type[Journaled] = apps.get_model(entry.model)
    return model


def _without_credit(side: snapshots.Snapshot) -> snapshots.Snapshot:
    return {name: value for name, value in side.items() if name not in CREDIT}


def _later_entries(entry: RowChange) -> models.QuerySet[RowChange]:
    return RowChange.objects.about(entry.record_type, entry.record_id).filter(pk__gt=entry.pk)


def current_row(entry: RowChange) -> Journaled | None:
    return _model(entry)._default_manager.filter(pk=entry.key).first()


def _changed_fields(row: Journaled, expected: snapshots.Snapshot) -> list[str]:
    now = snapshots.take(row, expected)
    return [name for name, value in expected.items() if name != "updated_at" and now[name] != value]


def _has_moved(row: Journaled, entry: RowChange, name: str) -> bool:
    """Return whether a field that others follow has changed since the entry, even if the entry did not touch it."""
    if not (entry.before or {}).keys() & row.COUPLED[name]:
        return False
    later = _later_entries(entry).filter(before__has_key=name).first()
    return bool(later and later.before and _changed_fields(row, {name: later.before[name]}))


def _missing_keys(key: "models.ForeignKey[Any, Any]", values: Iterable[int | None]) -> set[int]:
    missing = {value for value in values if value is not None}
    for chunk in in_chunks(list(missing)):
        missing -= set(key.remote_field.model._default_manager.filter(pk__in=chunk).values_list("pk", flat=True))
    return missing


def _describe_missing(key: "models.ForeignKey[Any, Any]", pk: int) -> str:
    meta = key.remote_field.model._meta
    if key.remote_field.model is not Record:
        return f"it needs {meta.model_name} #{pk}, which is deleted"
    gone = RowChange.objects.filter(model=meta.label_lower, key=pk).first()
    return f"it needs {gone.reference if gone else 'a record'}, which is deleted"
