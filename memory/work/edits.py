"""Correcting what is stored, in place. The journal keeps the earlier values."""

from dataclasses import dataclass
from typing import Any

from identity.actor import Actor, IdentifiedBy
from identity.refusal import Refusal
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Attempt, Event, Handoff, Journaled, Kind, Link, Record, Solution, Source
from memory.work import claims, components, handoffs, records

_WORDS = {"summary": "summary", "details": "details", "component": "component"}
_WORK = {**_WORDS, "status": "status", "priority": "priority"}
FIELDS: dict[str, dict[str, str]] = {
    Kind.DECISION: _WORDS,
    Kind.CHANGE: _WORDS,
    Kind.LEARNING: {**_WORDS, "category": "category"},
    Kind.PROBLEM: _WORK,
    Kind.TODO: {**_WORK, "due_date": "due_date"},
    "attempt": {"summary": "description", "details": "notes"},
    "solution": {"summary": "summary", "details": "key_insight"},
    "handoff": {"summary": "where_i_was", "details": "next_step"},
    "link": {"details": "note"},
}
"""What can be edited on each type, by the name that callers use, with the field that it is."""

EMPTY = {"details": "", "component": None, "due_date": None}
"""The fields that may be emptied."""

Editable = Record | Attempt | Solution | Handoff | Link


@dataclass(frozen=True)
class Edited(Saved[Journaled]):
    claim_warning: str = ""
    no_longer_user_stated: bool = False


def update(row: Editable, values: dict[str, Any], *, actor: Actor) -> Edited:
    """Set fields, named as in FIELDS. A component is given by name."""
    fields = FIELDS[row.record_type]
    if unknown := values.keys() - fields.keys():
        message = f"A {row.record_type} has no {min(unknown)}."
        raise Refusal("bad_request", message, f"It has: {', '.join(fields)}.", field=min(unknown))
    values = {
        fields[name]: records.clean_summary(value) if name == "summary" else value for name, value in values.items()
    }
    with journal.change(actor, project=row.project) as change:
        row.refresh_from_db()
        change.is_about(row, Event.EDIT)
        if not isinstance(row, Record):
            change.update(row, **values)
            warning, lapsed = "", False
        else:
            warning, lapsed = _update_record(change, row, values, actor)
    return Edited(row, change.receipt, warning if change.rows else "", lapsed)


def mark_checked(record: Record, *, source: Source | None = None, actor: Actor) -> Saved[Record]:
    with journal.change(actor, project=record.project) as change:
        record.refresh_from_db()
        now = change.entry.recorded_at
        change.update(record, checked_at=now, fresh_at=record.fresh_at and now, **_tag(change, record, source, actor))
    return Saved(record, change.receipt)


def set_source(record: Record, source: Source, *, actor: Actor) -> Saved[Record]:
    with journal.change(actor, project=record.project) as change:
        record.refresh_from_db()
        change.update(record, **_tag(change, record, source, actor))
    return Saved(record, change.receipt)


def _tag(change: OpenChange, record: Record, source: Source | None, actor: Actor) -> dict[str, object]:
    """The fields that set a source tag. Only the owner turns a stored record into something the owner said."""
    if source in (None, record.source) or (source == Source.USER_STATED and actor.identified_by != IdentifiedBy.OWNER):
        return {}
    return {"source": source, "source_set_by": change.entry.author, "source_set_at": change.entry.recorded_at}


def _update_record(change: OpenChange, record: Record, values: dict[str, Any], actor: Actor) -> tuple[str, bool]:
    statuses = Record.STATUSES.get(Kind(record.kind), ())
    if "status" in values and values["status"] not in statuses:
        message = f"A {record.kind} cannot be {values['status']}."
        raise Refusal("bad_request", message, f"Use one of {', '.join(statuses)}.", field="status")
    if values.get("component"):
        values["component"] = components.find_or_add(
            change, record.project, values["component"], actor=actor, present=record.component
        )

    words = values.get("summary", record.summary), values.get("details", record.details)
    lapsed = False
    if words != (record.summary, record.details):
        values["fresh_at"] = records.freshness(record.kind, *words, change.entry.recorded_at)
        # The tag is one app's word that the user said this. It does not cover another app's rewording.
        vouching = record.source_set_by if record.source == Source.USER_STATED else None
        if vouching and actor.identified_by != IdentifiedBy.OWNER and not vouching.is_same_caller(change.entry.author):
            values |= _tag(change, record, Source.AI_INFERRED, actor)
            lapsed = True

    warning = claims.warning(record, actor) if record.kind == Kind.TODO else ""
    if warning:
        change.is_about(record, Event.TODO_OVERRIDE)
    was_open = record.is_open
    change.update(record, **values)
    if record.kind == Kind.TODO and was_open and not record.is_open:
        claims.clear(change, record)
        for note in Handoff.objects.waiting().filter(todo=record):
            handoffs.mark_picked_up(change, note)
    return warning, lapsed
