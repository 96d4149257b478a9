"""The five tables of records, with all that side tables say of each."""

import hashlib
import json
import re
from datetime import date
from typing import Any

from memory.models import Category, Kind, Note, Priority, Record, Source, Tagged
from memory.models.records import PRIORITIES
from memory.text import evidence, limits, overflow
from memory.work.records import freshness
from review.imports import dates
from review.imports.flowstate2.context import TABLES, Context
from review.imports.flowstate2.database import Row
from review.imports.found import labelled, paragraphs

CONFIRMED_COLUMNS = {
    "todo": ("title", "description", "due_date"),
    "learning": ("category", "insight", "context"),
    "decision": ("user_prompt_summary", "assistant_response_summary", "key_decisions"),
    "change": ("field_name", "old_value", "new_value", "reason"),
    "problem": ("title", "description", "root_cause"),
    "variable": ("category", "name", "value", "description"),
    "method": ("name", "description", "category", "steps", "code_example"),
}
"""The columns that FlowState 2 hashed when the owner confirmed a record's words."""
NOTE_TABLES = 4
"""Four tables become notes, and each takes every fourth id."""


def convert_conversation(context: Context, row: Row) -> Record | Note:
    """Convert a conversation into a decision, or into a note if nothing was decided in it."""
    decided = row.texts("key_decisions")
    asked, answered = row.text("user_prompt_summary"), row.text("assistant_response_summary")
    if not decided:
        note: Note = context.build(
            row, as_type="note", from_table="conversations", id=(row.number("id") or 0) * NOTE_TABLES, text=asked
        )
        note.project_id = context.project(row.number("project_id"), row)
        note.note_type = Note.Type.CHAT
        note.data = {"assistant_response_summary": answered} if answered else {}
        note.session_id = row.number("session_id")
        note.author_id = context.author_of("conversations", row)
        return note
    others = "\n".join(f"Also decided: {decision}" for decision in decided[1:])
    prompt = labelled(asked="" if asked.removeprefix("Decision: ").strip() == decided[0] else asked)
    record = _build_record(context, Kind.DECISION, row, decided[0], paragraphs(answered, others, prompt))
    record.component_id = component_link(context, row.number("id")).number("to_id")
    return record


def convert_change(context: Context, row: Row) -> Record:
    kind = _unless_default(row.text("change_type"), "other")
    facts = labelled(was=row.text("old_value"), now=row.text("new_value"), type=kind)
    return _build_record(context, Kind.CHANGE, row, row.text("field_name"), paragraphs(row.text("reason"), facts))


def convert_problem(context: Context, row: Row) -> Record:
    details = paragraphs(row.text("description"), labelled(root_cause=row.text("root_cause")))
    status = row.choice("status", Record.STATUSES[Kind.PROBLEM], "open")
    if row["status"] == "closed":
        status = Record.Status.SOLVED
    work = {"status": status, "priority": PRIORITIES.get(row.text("severity").lower(), Priority.NORMAL)}
    return _build_record(context, Kind.PROBLEM, row, row.text("title"), details, end_column="solved_at", **work)


def convert_learning(context: Context, row: Row) -> Record:
    details = paragraphs(row.text("context"), labelled(**{"from": _unless_default(row.text("source"), "experience")}))
    category = row.choice("category", Category.values, Category.OTHER)
    record = _build_record(context, Kind.LEARNING, row, row.text("insight"), details, category=category)
    if row.number("verified") and not record.checked_at:
        record.checked_at = record.created_at
    return record


def convert_todo(context: Context, row: Row) -> Record:
    due = _parse_day(row.text("due_date"))
    details = paragraphs(row.text("description"), labelled(due="" if due else row.text("due_date")))
    work = {"status": row.choice("status", Record.STATUSES[Kind.TODO], "pending"), "due_date": due}
    priority = PRIORITIES.get(row.text("priority").lower(), Priority.NORMAL)
    return _build_record(
        context, Kind.TODO, row, row.text("title"), details, end_column="completed_at", priority=priority, **work
    )


def component_link(context: Context, number: int | None) -> Row:
    """Return the link that gives a decision its component, or an empty row."""
    links = context.old.where("record_links", from_type=Kind.DECISION.value, from_id=number, link_type="about")
    return next((link for link in links if not link["removed_at"] and link["to_type"] == "component"), Row())


def set_source(context: Context, new: Tagged, record_type: str, row: Row) -> None:
    """Set whose words the row holds, and when they were last checked."""
    meta = context.old.first("record_meta", record_type=str(record_type), record_id=row.number("id"))
    new.checked_at = meta.time("verified_at")
    if source := meta.choice("source", Source.values):
        new.source = source
        new.source_set_at = meta.time("source_set_at") or meta.time("updated_at")
        is_owners = re.fullmatch(r"user(?: \(.*\))?", meta.text("source_set_by"))
        if is_owners and meta["confirmed_hash"] and meta["confirmed_hash"] != _hash_of_words(context, record_type, row):
            new.source = Source.AI_INFERRED  # The words have changed since they were confirmed.
            is_owners = None
        setter = Row(
            app=None if meta["source_set_by"] == "user" else meta["source_set_by"], model=meta["source_set_model"]
        )
        new.source_set_by_id = context.owner() if is_owners else context.author(setter)
    new.fresh_at = freshness(new, new.checked_at or new.updated_at)


def _hash_of_words(context: Context, record_type: str, row: Row) -> str:
    now = context.old.live(TABLES[record_type], row.number("id")) or row
    words = {column: now[column] for column in CONFIRMED_COLUMNS[record_type]}
    spelt = json.dumps(words, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    return hashlib.sha256(spelt.encode(errors="replace")).hexdigest()


def _build_record(
    context: Context, kind: Kind, row: Row, summary: str, details: str, end_column: str = "", **more: Any
) -> Record:
    table, number = TABLES[kind], row.number("id")
    record: Record = context.build(
        row, as_type="record", from_table=table, id=context.record_key(kind, number), kind=kind, number=number, **more
    )
    record.summary = summary.strip() or "(no text)"
    record.details = details
    if len(record.summary) > limits.SUMMARY:
        record.summary, parts = overflow.fit_to_record(summary, "")
        record.details = paragraphs(*parts, details)
    record.component_id = row.number("component_id")
    record.author_id = context.author_of(table, row)
    if kind in (Kind.CHANGE, Kind.PROBLEM):
        record.project_id = context.project_of("components", record.component_id, row)
    else:
        record.project_id = context.project(row.number("project_id"), row)
    if end_column and record.status not in Record.OPEN:  # A reopened record still has its former end time.
        record.updated_at = max(record.created_at, row.time(end_column) or record.created_at)
    record.replaced_by_id = _successor_pk(context, kind, number)
    standing = context.old.first("entry_standing", record_type=kind.value, record_id=number).text("standing")
    if standing and not record.replaced_by_id:  # Here only a successor marks a record as outdated.
        record.summary = f"{standing.capitalize()}, and no longer true: {record.summary}"
    snippets = context.old.where("entry_evidence", record_type=kind.value, record_id=number)
    record.evidence = []
    for snippet in sorted(snippets, key=lambda snippet: snippet.number("position") or 0):
        label = "output" if snippet["kind"] == "output" else snippet.text("label")
        record.evidence.append(evidence.Snippet(label=label, excerpt=snippet.text("excerpt")))
    set_source(context, record, kind, row)
    return record


def _successor_pk(context: Context, kind: Kind, number: int | None) -> int | None:
    """Return the key of the record that has replaced this one, or None."""
    links = context.old.where("record_links", to_type=kind.value, to_id=number, link_type="supersedes")
    standing = context.old.first("entry_standing", record_type=kind.value, record_id=number)
    newer = [(link["from_type"], link["from_id"]) for link in links if not link["removed_at"]]
    if standing:
        newer.append((standing["by_type"] or kind, standing["by_id"]))
    keys = (context.record_key(newer_kind, newer_number) for newer_kind, newer_number in newer)
    return next((key for key in keys if key), None)


def _parse_day(text: str) -> date | None:
    try:
        return dates.read(text).date() if text else None
    except ValueError:
        return None


def _unless_default(text: str, default: str) -> str:
    return "" if text == default else text
