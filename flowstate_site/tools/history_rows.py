"""How the journal looks in an answer."""

from collections.abc import Mapping
from datetime import datetime

from django.utils import timezone

from flowstate_site.tools import rows
from flowstate_site.tools.answers import Row
from identity.actor import Actor, IdentifiedBy
from memory.journal import history
from memory.models import Change, Component, Event, Priority, Project, Record, RowChange
from memory.models.journal import CLAIM_EVENTS, REVIEW_EVENTS
from memory.text import evidence
from memory.text.limits import one_line, shorten

VALUE_IN_LIST, VALUE_IN_FULL = 80, 600
DERIVED_FIELDS = {"updated_at", "key", "fresh_at", "source_set_at", "payload", "about_id", "mode_set_at"}
AUTHOR_FIELDS = {f"{verb}_by_id" for verb in ("source_set", "picked_up", "decided", "removed", "confirmed", "mode_set")}
"""The entry itself says who made the change."""


def named(row: RowChange | Change) -> Row:
    return {"record_type": row.record_type, "record_id": row.record_id}


def edits(entries: list[RowChange], *, in_full: bool) -> list[Row]:
    payloads = [payload for entry in entries for payload in (entry.before, entry.after) if payload]

    def wanted(field: str) -> set[int]:
        return {payload[field] for payload in payloads if payload.get(field)}

    # The journal holds primary keys, which mean nothing to the reader.
    words: dict[str, Mapping[int, object]] = {
        "replaced_by_id": dict(Record.objects.filter(pk__in=wanted("replaced_by_id")).values_list("pk", "number")),
        "todo_id": dict(Record.objects.filter(pk__in=wanted("todo_id")).values_list("pk", "number")),
        "component_id": dict(Component.objects.filter(pk__in=wanted("component_id")).values_list("pk", "name")),
        "priority": {priority.value: priority.label for priority in Priority},
    }

    def value(field: str, stored: object) -> object:
        if field in words and isinstance(stored, int):
            return words[field].get(stored, "(deleted)")
        if field.endswith("_at") and isinstance(stored, str):
            return datetime.fromisoformat(stored)
        if field == "evidence" and isinstance(stored, list):
            stored = "; ".join(map(evidence.spell, stored))
        return shorten(stored, VALUE_IN_FULL if in_full else VALUE_IN_LIST) if isinstance(stored, str) else stored

    def differences(entry: RowChange) -> Row:
        if entry.before is None or entry.after is None:
            return {"created" if entry.before is None else "deleted": True}
        return {
            field.removesuffix("_id"): {"old": value(field, old), "new": value(field, entry.after[field])}
            for field, old in entry.before.items()
            if field not in DERIVED_FIELDS and field not in AUTHOR_FIELDS
        }

    return [_edit(entry) | {"changes": differences(entry)} for entry in entries]


def changes(entries: list[Change], actor: Actor) -> list[Row]:
    titles = history.titles(((entry.record_type, entry.record_id) for entry in entries), actor)
    names = dict(Project.objects.filter(pk__in={entry.project_id for entry in entries}).values_list("pk", "name"))
    if any(entry.project_id not in names for entry in entries):
        names |= {project.pk: f"{project.name} (deleted)" for project in history.deleted_projects(actor)}

    def row(entry: Change) -> Row:
        title = titles.get((entry.record_type, entry.record_id))
        is_the_owners = entry.event in REVIEW_EVENTS or (entry.author.is_owner and entry.event != Event.DELETED)
        can_undo = _undone_by(entry) is None and entry.event not in CLAIM_EVENTS and not is_the_owners
        return rows.filled(
            at=f"{timezone.localtime(entry.happened_at):%Y-%m-%d %H:%M:%S}",
            app=entry.author.app,
            via=entry.author.sign_in,
            model=entry.author.model,
            machine=entry.author.machine,
            identity=IdentifiedBy(entry.author.identified_by).label,
            project=names.get(entry.project_id or 0),
            **named(entry),
            what=one_line(f"{Event(entry.event).label} {entry.reference}{f': {title}' if title else ''}", 120),
            event=entry.event,
            session=entry.session_id,
            undo={**named(entry), "edit_id": entry.code} if can_undo else None,
        )

    return [row(entry) for entry in entries]


def _edit(entry: RowChange) -> Row:
    change, undo = entry.change, _undone_by(entry.change)
    return rows.filled(
        history_id=entry.pk,
        edit_id=change.code,
        **named(entry),
        tool=change.tool,
        at=change.happened_at,
        undone_at=undo and undo.happened_at,
        undo_of=change.undoes and change.undoes.code,
        **rows.author(change.author),
    )


def _undone_by(change: Change) -> Change | None:
    return getattr(change, "undone_by", None)
