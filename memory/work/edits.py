"""Correcting what is stored, in place. The journal keeps the earlier values."""

from copy import copy
from dataclasses import dataclass
from typing import Any

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import (
    Attempt,
    Event,
    Handoff,
    Journaled,
    Kind,
    Link,
    Method,
    Record,
    Solution,
    Source,
    Tagged,
    Variable,
)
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
"""For each record type, this maps the names that callers can edit to the model's fields."""

EMPTY = {"details": "", "component": None, "due_date": None}
"""These fields may be emptied, and then get these values."""

Editable = Record | Attempt | Solution | Handoff | Link
Statement = Record | Variable | Method


@dataclass(frozen=True)
class Edited(Saved[Journaled]):
    claim_warning: str = ""
    no_longer_user_stated: bool = False


def text_limits(name: str) -> dict[str, int]:
    """Return how many characters `summary` or `details` may have, for each type that is not a `Record` and has it."""
    return {
        model.type_name(): field.max_length
        for model in (Attempt, Solution, Handoff, Link)
        for field in model._meta.concrete_fields
        if field.name == FIELDS[model.type_name()].get(name) and field.max_length
    }


def update(row: Editable, values: dict[str, Any], *, actor: Actor) -> Edited:
    """Set fields, named as in FIELDS. A component is given by name."""
    with journal.change(actor, project=row.project) as change:
        return write(change, row, values, actor=actor)


def write(
    change: OpenChange, row: Editable, values: dict[str, Any], *, actor: Actor, author: Author | None = None
) -> Edited:
    """Set the fields within an open change. `author` is whoever worded the edit, if not the one who saves it."""
    fields = {name: name for name in row.WORDS} | FIELDS[row.record_type]
    if unknown := values.keys() - fields.keys():
        message = f"A {row.record_type} has no {min(unknown)}."
        raise Refusal("bad_request", message, f"It has: {', '.join(FIELDS[row.record_type])}.", field=min(unknown))
    values = {
        fields[name]: records.clean_summary(value) if name == "summary" else value for name, value in values.items()
    }
    row.refresh_from_db()
    change.describe_as(row, Event.EDIT)
    if not isinstance(row, Record):
        change.update(row, **values, **on_rewording(change, row, values, author))
        return Edited(row, change.receipt)
    return _update_record(change, row, values, actor, author)


def field_of(row: Journaled, name: str) -> str:
    """Return the model's field that callers know by this name."""
    return FIELDS.get(row.record_type, {}).get(name, name)


def mark_checked(record: Statement, *, source: Source | None = None, actor: Actor) -> Saved[Statement]:
    with journal.change(actor, project=record.project) as change:
        record.refresh_from_db()
        now = change.entry.recorded_at
        fresh_at = now if record.fresh_at else None
        change.update(record, checked_at=now, fresh_at=fresh_at, **retag(change, record, source))
    return Saved(record, change.receipt)


def set_source(record: Statement, source: Source, *, actor: Actor) -> Saved[Statement]:
    with journal.change(actor, project=record.project) as change:
        record.refresh_from_db()
        change.update(record, **retag(change, record, source))
    return Saved(record, change.receipt)


def retag(change: OpenChange, record: Tagged, source: Source | None) -> dict[str, object]:
    """Return the fields that set a source tag. Only the owner marks a stored record as their words, or unmarks it."""
    author = change.entry.author
    is_changed = source != record.source or (source == Source.USER_STATED and not record.is_confirmed)
    is_allowed = author.is_owner or not (source == Source.USER_STATED or record.is_confirmed)
    return _source_fields(change, source, author) if source and is_changed and is_allowed else {}


def on_rewording(
    change: OpenChange, row: Journaled, values: dict[str, Any], author: Author | None = None
) -> dict[str, object]:
    """Return the other fields to set if these values reword the row: its author is whoever last worded it."""
    reworded = copy(row)
    for name in values.keys() & set(row.WORDS):
        setattr(reworded, name, values[name])
    if all(getattr(reworded, name) == getattr(row, name) for name in row.WORDS):
        return {}
    author = author or change.entry.author
    others: dict[str, object] = {"author": author}
    if isinstance(row, Record):
        others["instruction_files"] = []  # With other words, it is no longer a line of those files.
    if not isinstance(reworded, Tagged):
        return others
    others["fresh_at"] = records.freshness(reworded, change.entry.recorded_at)
    if author.is_owner and change.entry.author.is_owner:
        return others | _source_fields(change, Source.USER_STATED, author)
    # The tag is the owner's word, or one app's, that the user said this. It does not cover another's rewording.
    vouching = reworded.source_set_by if reworded.source == Source.USER_STATED else None
    if vouching and not vouching.is_same_caller(author):
        return others | _source_fields(change, Source.AI_INFERRED, author)
    return others


def end_work_on(change: OpenChange, todo: Record) -> None:
    claims.clear(change, todo)
    handoffs.retire(change, todo)


def _source_fields(change: OpenChange, source: Source, author: Author) -> dict[str, object]:
    return {"source": source, "source_set_by": author, "source_set_at": change.entry.recorded_at}


def _update_record(
    change: OpenChange, record: Record, values: dict[str, Any], actor: Actor, author: Author | None
) -> Edited:
    statuses = Record.STATUSES.get(Kind(record.kind), ())
    if "status" in values and values["status"] not in statuses:
        message = f"A {record.kind} cannot be {values['status']}."
        raise Refusal("bad_request", message, f"Use one of {', '.join(statuses)}.", field="status")
    if values.get("component"):
        values["component"] = components.find_or_add(
            change, record.project, values["component"], actor=actor, present=record.component
        )

    values |= on_rewording(change, record, values, author)
    lapsed = values.get("source") == Source.AI_INFERRED

    warning = claims.warning(record, actor) if record.kind == Kind.TODO else ""
    if warning:
        change.describe_as(record, Event.TODO_OVERRIDE)
    was_open = record.is_open
    change.update(record, **values)
    if record.kind == Kind.TODO and was_open and not record.is_open:
        end_work_on(change, record)
    return Edited(record, change.receipt, warning if change.rows else "", no_longer_user_stated=lapsed)
