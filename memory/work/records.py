"""Logging decisions, changes, problems, learnings and todos."""

import unicodedata
from dataclasses import dataclass
from datetime import date, datetime

from identity.actor import Actor
from identity.refusal import Refusal
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import (
    Alert,
    Category,
    Component,
    Counter,
    Event,
    Kind,
    Link,
    LinkType,
    Priority,
    Project,
    Record,
    Source,
)
from memory.recall import lookup
from memory.text import facts
from memory.work import alerts, components, links


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A record that is not saved yet. A priority or category that its kind does not have is ignored."""

    kind: Kind
    summary: str
    details: str = ""
    component: str = ""
    component_id: int | None = None
    priority: Priority = Priority.NORMAL
    category: Category = Category.OTHER
    source: Source | None = None
    replaces: int | None = None
    due_date: date | None = None
    parent_todo: int | None = None
    blocking_todos: tuple[int, ...] = ()
    blocking_problem: int | None = None


@dataclass(frozen=True)
class Logged(Saved[Record]):
    links: list[Link]
    alerts: list[Alert]


def log(project: Project, draft: Draft, *, actor: Actor) -> Logged:
    if draft.replaces and draft.kind != Kind.DECISION:
        raise Refusal("bad_request", f"Only a decision can replace another, not a {draft.kind}.", "Drop `replaces`.")
    with journal.change(actor, project=project) as change:
        # Looked up first, so that none of the numbers can turn out to be the new record's own.
        replaced = draft.replaces and lookup.record(project, Kind.DECISION, draft.replaces, actor)
        parent = draft.parent_todo and lookup.record(project, Kind.TODO, draft.parent_todo, actor)
        blocking = blockers(draft.blocking_todos, draft.blocking_problem, actor)

        record = _create(change, project, draft, _component(change, project, draft, actor))
        change.is_about(record, Event.CREATED)
        made = [links.write(change, blocker, LinkType.BLOCKS, record) for blocker in blocking]
        if replaced:
            made.append(links.write(change, record, LinkType.SUPERSEDES, replaced))
        if parent:
            made.append(links.write(change, record, LinkType.SUBTASK_OF, parent))
        raised = [_alert(change, record, other, with_todo) for other, with_todo in alerts.to_be_told(record)]
    return Logged(record, change.receipt, made, raised)


def blockers(todos: tuple[int, ...], problem: int | None, actor: Actor) -> list[Record]:
    """They may be in any project."""
    named = [(Kind.TODO, number) for number in dict.fromkeys(todos)] + ([(Kind.PROBLEM, problem)] if problem else [])
    return [lookup.record(None, kind, number, actor) for kind, number in named]


def clean_summary(summary: str) -> str:
    if all(unicodedata.category(char)[0] in "CZ" for char in summary):
        raise Refusal("summary_required", "The summary is empty.", "Say in a sentence what should be remembered.")
    return summary.strip()


def freshness(kind: str, summary: str, details: str, now: datetime) -> datetime | None:
    """The value of `fresh_at` for a record with these words. Todos and problems get closed instead of going stale."""
    return now if kind not in Record.STATUSES and facts.can_go_stale(summary, details) else None


def _component(change: OpenChange, project: Project, draft: Draft, actor: Actor) -> Component | None:
    if draft.component_id:
        return components.find(project, draft.component_id, actor=actor, or_shared=True)
    name = draft.component or (Component.DEFAULT_NAME if draft.kind in (Kind.CHANGE, Kind.PROBLEM) else "")
    return components.find_or_add(change, project, name, actor=actor) if name else None


def _create(change: OpenChange, project: Project, draft: Draft, component: Component | None) -> Record:
    summary, author, now = clean_summary(draft.summary), change.entry.author, change.entry.happened_at
    is_work = draft.kind in Record.STATUSES
    return change.create(
        Record(
            project=project,
            kind=draft.kind,
            number=Counter.objects.take(draft.kind),
            summary=summary,
            details=draft.details,
            component=component,
            status=Record.STATUSES[draft.kind][0] if is_work else "",
            priority=draft.priority if is_work else None,
            category=draft.category if draft.kind == Kind.LEARNING else "",
            due_date=draft.due_date,
            source=draft.source or "",
            source_set_by=author if draft.source else None,
            source_set_at=now if draft.source else None,
            fresh_at=freshness(draft.kind, summary, draft.details, now),
            author=author,
        )
    )


def _alert(change: OpenChange, record: Record, project: Project, with_todo: bool) -> Alert:
    assert record.component
    todo = None
    if with_todo:
        # It names the record and does not quote it, so that correcting or erasing that leaves no copy here.
        summary = f"Check what {record.reference} to the shared {record.component.name} means for this project"
        details = f'Logged in {record.project.name}. Read it with search(query="{record.kind}:{record.number}"). '
        details += "While this todo is open it stands for later changes too, which a search for that name finds."
        todo = _create(change, project, Draft(kind=Kind.TODO, summary=summary, details=details), None)
    return change.create(Alert(project=project, component=record.component, record=record, todo=todo))
