"""Undo: one more change, which puts back whatever is still as the undone one left it, and reports the rest."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.apps import apps
from django.db import IntegrityError, models, transaction

from identity.actor import Actor, IdentifiedBy
from identity.refusal import Refusal
from memory.journal import changes, snapshots
from memory.journal.changes import UNNAMED_TYPES, OpenChange, Receipt
from memory.journal.removals import Removal, in_chunks, is_essential, references
from memory.models import JOURNALED, Change, Claim, Event, Journaled, Project, Record, RowChange
from memory.models.journal import CLAIM_EVENTS

NEXT_STEPS = {
    "changed_since": "Look at its history, and edit it instead.",
    "still_referenced": "Remove what refers to it first, or delete it with manage_memory if the user asks for that.",
    "parent_missing": "Undo that delete first.",
    "restore_conflict": "Rename or remove what is in the way, then undo again.",
}


@dataclass(frozen=True)
class Skipped:
    row: RowChange
    code: str
    why: str
    in_part: bool = False
    """The rest of the row was put back."""


@dataclass(frozen=True)
class Undone:
    receipt: Receipt
    rows: list[RowChange]
    """What the undo itself did."""
    skipped: list[Skipped]


def undo(target: Change, *, project: Project, main: str = "", actor: Actor) -> Undone:
    """Take a change back. If its main row cannot be put back, nothing is.

    `main` is the reference of that row, by default the one that the change is about.
    """
    with changes.change(actor, project=project) as change:
        rows = list(target.rows.order_by("pk"))
        _check_allowed(target, rows, change, actor)
        entry, main = change.entry, main or target.reference
        entry.undoes, entry.event, entry.project_id = target, Event.UNDO, target.project_id
        entry.record_type, entry.record_id = target.record_type, target.record_id

        reversal = Reversal(change, actor)
        deleted = [row for row in rows if row.after is None]
        reversal.restore([row for row in deleted if _model(row) is not Claim])
        reversal.revert([row for row in rows if row.before is not None and row.after is not None])
        reversal.take_back([row for row in rows if row.before is None])
        # Last, when its todo is open again and the claim that took its place has gone.
        reversal.restore([row for row in deleted if _model(row) is Claim])

        failed = [skip for skip in reversal.skipped if not skip.in_part]
        if change.receipt is None or any(skip.row.reference == main for skip in failed):
            # A missing parent may only be the result of an earlier failure, which is then the one to name.
            own = next((skip for skip in failed if skip.row.reference == main and skip.code != "parent_missing"), None)
            cause = own or (failed or reversal.skipped)[0]
            message = f"Cannot undo the change to {cause.row.reference}: {cause.why}. Nothing was changed."
            raise Refusal(cause.code, message, NEXT_STEPS[cause.code])
        receipt = change.receipt
    return Undone(receipt, change.rows, reversal.skipped)


def _check_allowed(target: Change, rows: list[RowChange], change: OpenChange, actor: Actor) -> None:
    if later := Change.objects.filter(undoes=target).first():
        raise Refusal("nothing_to_undo", f"Change {target} was already undone by {later}.", "Undo that one to redo it.")
    if actor.identified_by == IdentifiedBy.OWNER:
        return
    origin = target
    while origin.undoes:
        origin = origin.undoes
    if origin.event in CLAIM_EVENTS and origin.window != actor.window:
        raise Refusal("not_your_record", "That was another window's claim.", "Use manage_todos to claim or release.")
    if not any(row.before is None and row.record_type not in UNNAMED_TYPES for row in rows):
        return
    if origin.event == Event.DELETED:
        raise Refusal(
            "delete_needs_approval",
            f"Undoing this would delete {origin.reference} again, without the checks that a delete has.",
            "If the user wants it gone, delete it.",
        )
    if not origin.author.is_same_caller(change.entry.author):
        raise Refusal(
            "not_your_record",
            f"Undoing this would take back what {origin.author} saved ({origin.reference}), which only it may do.",
            "Correct it with an update, or delete it if the user asks for that.",
        )


class Reversal:
    def __init__(self, change: OpenChange, actor: Actor) -> None:
        self.change = change
        self.actor = actor
        self.skipped: list[Skipped] = []

    def restore(self, deleted: list[RowChange]) -> None:
        for model in JOURNALED:
            entries = sorted((entry for entry in deleted if _model(entry) is model), key=lambda entry: entry.key)
            rows = {entry: model(**snapshots.values(model, entry.before or {})) for entry in entries}
            if model is Record:
                # A project may have a great many, and a record can clash with nothing: its number is never reused.
                self.change.put_back(self._with_parents(model, rows))
                continue
            for entry, row in rows.items():
                if self._with_parents(model, {entry: row}):
                    self._attempt(entry, row, partial(self.change.put_back, [row]))

    def revert(self, edited: list[RowChange]) -> None:
        for entry in reversed(edited):
            model, row = _model(entry), _current(entry)
            if row is None:
                self._skip(entry, "changed_since", "it has been deleted since")
                continue
            before, after = entry.before or {}, entry.after or {}
            differing = _differing(row, after)
            old = snapshots.values(model, {name: value for name, value in before.items() if name not in differing})
            if differing or snapshots.take(row, ["updated_at"])["updated_at"] != after["updated_at"]:
                del old["updated_at"]  # It has been edited since, so its old time would be untrue.
            if differing:
                why = f"its {', '.join(name.removesuffix('_id') for name in differing)} changed again"
                self._skip(entry, "changed_since", why, in_part=bool(old))
            lost = [key for key in references(model) if _absent(key, [old.get(key.attname)])]
            if lost:
                self._skip(entry, "parent_missing", f"the {_words(lost[0])} it had has been deleted")
            elif old:
                for name, value in old.items():
                    setattr(row, name, value)
                self._attempt(entry, row, partial(self.change.update, row, **old))

    def take_back(self, created: list[RowChange]) -> None:
        # Dependants first, so that whatever still refers to a row afterwards came from elsewhere.
        for entry in sorted(created, key=lambda entry: (JOURNALED.index(_model(entry)), entry.key), reverse=True):
            row = _current(entry)
            if row is None:
                self._skip(entry, "changed_since", "it has been deleted since")
            elif differing := _differing(row, entry.after or {}):
                self._skip(entry, "changed_since", f"its {differing[0].removesuffix('_id')} has changed since")
            else:
                removal = Removal.of(row)
                others = [*removal.rows[1:], *(other for other, _ in removal.detached)]
                if holding := [other for other in others if not other.is_incidental(self.actor)]:
                    self._skip(entry, "still_referenced", f"{holding[0].reference} refers to it")
                else:
                    self.change.remove(removal)

    def _with_parents(self, model: type[Journaled], rows: dict[RowChange, Journaled]) -> list[Journaled]:
        """The rows whose parents exist. A reference that a row can do without is emptied instead."""
        for key in sorted(references(model), key=is_essential, reverse=True):
            absent = _absent(key, (getattr(row, key.attname) for row in rows.values()))
            if key.related_model is model:
                absent -= {row.pk for row in rows.values()}
            for entry in [entry for entry, row in rows.items() if getattr(row, key.attname) in absent]:
                self._skip(entry, "parent_missing", f"its {_words(key)} is deleted", in_part=not is_essential(key))
                if is_essential(key):
                    del rows[entry]
                else:
                    setattr(rows[entry], key.attname, None)
        return list(rows.values())

    def _attempt(self, entry: RowChange, row: Journaled, write: Callable[[], None]) -> None:
        if obstacle := row.obstacle():
            self._skip(entry, "restore_conflict", obstacle)
            return
        try:
            with transaction.atomic():
                write()
        except IntegrityError:
            self._skip(entry, "restore_conflict", f"a newer {entry.record_type} has taken its name or its place")

    def _skip(self, entry: RowChange, code: str, why: str, *, in_part: bool = False) -> None:
        self.skipped.append(Skipped(entry, code, why, in_part))


def _model(entry: RowChange) -> type[Journaled]:
    model: type[Journaled] = apps.get_model(entry.model)
    return model


def _current(entry: RowChange) -> Journaled | None:
    return _model(entry)._default_manager.filter(pk=entry.key).first()


def _differing(row: Journaled, expected: snapshots.Snapshot) -> list[str]:
    now = snapshots.take(row, expected)
    return [name for name, value in expected.items() if name != "updated_at" and now[name] != value]


def _absent(key: "models.ForeignKey[Any, Any]", values: Iterable[int | None]) -> set[int]:
    wanted = {value for value in values if value is not None}
    for chunk in in_chunks(list(wanted)):
        wanted -= set(key.remote_field.model._default_manager.filter(pk__in=chunk).values_list("pk", flat=True))
    return wanted


def _words(key: "models.ForeignKey[Any, Any]") -> str:
    return {"replaced_by": "successor"}.get(
        key.name, key.name.removeprefix("from_").removeprefix("to_").replace("_", " ")
    )
