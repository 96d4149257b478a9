"""Logging decisions, changes, problems, learnings and todos."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory import journal
from memory.db import numbers
from memory.journal import OpenChange, Saved
from memory.models import (
    Alert,
    Category,
    Component,
    Event,
    Kind,
    Link,
    LinkType,
    Priority,
    Project,
    Record,
    Source,
    Tagged,
)
from memory.recall import lookup
from memory.text import facts
from memory.text.evidence import Snippet
from memory.work import alerts, components, links


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A record that is not saved yet. A priority or category that its kind lacks is ignored."""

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
    evidence: tuple[Snippet, ...] = ()
    files: tuple[str, ...] = ()
    revision: int | None = None
    conflicts_with: tuple[Kind, int] | None = None
    topic: str = ""
    origin: str = ""


@dataclass(frozen=True)
class Written:
    record: Record
    links: list[Link]
    alerts: list[Alert]
    todos_owed: list[tuple[Alert, Draft]]
    """These update todos were not saved, because their projects do not take one unasked."""
    opposes: Record | None
    """The draft says that it conflicts with this record."""


def log(project: Project, draft: Draft, *, actor: Actor) -> Saved[Record]:
    """Save a record with no review and no check for conflicts. Doors go through `review.intake`."""
    with journal.change(actor, project=project) as change:
        record = write(change, project, draft, actor=actor).record
    return Saved(record, change.receipt)


def write(
    change: OpenChange,
    project: Project,
    draft: Draft,
    *,
    actor: Actor,
    author: Author | None = None,
    takes_todos: Callable[[Project], bool] = lambda project: True,
) -> Written:
    """Save the draft within an open change. `author` is whoever worded it, if not the one who saves it."""
    if draft.replaces and draft.kind != Kind.DECISION:
        raise Refusal("bad_request", f"Only a decision can replace another, not a {draft.kind}.", "Drop `replaces`.")
    # Look up the references first, so that none of their numbers can turn out to be the new record's own.
    replaced = lookup.record(project, Kind.DECISION, draft.replaces, actor) if draft.replaces else None
    parent = lookup.record(project, Kind.TODO, draft.parent_todo, actor) if draft.parent_todo else None
    opposes = lookup.record(project, *draft.conflicts_with, actor) if draft.conflicts_with else None
    blocking = blockers(draft.blocking_todos, draft.blocking_problem, actor)

    author = author or change.entry.author
    if author.is_owner and change.entry.author.is_owner:
        draft = replace(draft, source=Source.USER_STATED)
    record = _create(change, project, draft, _component(change, project, draft, actor), author)
    change.describe_as(record, Event.CREATED)
    made = [links.write(change, blocker, LinkType.BLOCKS, record) for blocker in blocking]
    if replaced:
        made.append(links.write(change, record, LinkType.SUPERSEDES, replaced))
    if parent:
        made.append(links.write(change, record, LinkType.SUBTASK_OF, parent))

    raised, owed = [], []
    for other, needs_todo in alerts.projects_to_alert(record):
        assert record.component
        update = _draft_update_todo(record, other) if needs_todo else None
        todo = _create(change, other, update, None, author) if update and takes_todos(other) else None
        raised.append(change.create(Alert(project=other, component=record.component, cause=record, todo=todo)))
        if update and not todo:
            owed.append((raised[-1], update))
    return Written(record, made, raised, owed, opposes)


def blockers(todos: tuple[int, ...], problem: int | None, actor: Actor) -> list[Record]:
    """Look up the todos and the problem with these numbers, which may be in any project."""
    found = [lookup.record(None, Kind.TODO, number, actor) for number in dict.fromkeys(todos)]
    if problem:
        found.append(lookup.record(None, Kind.PROBLEM, problem, actor))
    return found


def clean_summary(summary: str) -> str:
    if all(unicodedata.category(char)[0] in "CZ" for char in summary):
        raise Refusal("summary_required", "The summary is empty.", "Say in a sentence what should be remembered.")
    return summary.strip()


def freshness(row: Tagged, now: datetime) -> datetime | None:
    """Return `fresh_at` for the row's words. Todos and problems get closed instead, and a commit tells of its day."""
    if isinstance(row, Record) and (row.kind in Record.STATUSES or row.is_commit):
        return None
    return now if facts.can_go_stale(*row.words) else None


def _component(change: OpenChange, project: Project, draft: Draft, actor: Actor) -> Component | None:
    if draft.component_id:
        return components.find(project, draft.component_id, actor=actor, or_shared=True)
    name = draft.component or (Component.DEFAULT_NAME if draft.kind in (Kind.CHANGE, Kind.PROBLEM) else "")
    return components.find_or_add(change, project, name, actor=actor) if name else None


def _create(change: OpenChange, project: Project, draft: Draft, component: Component | None, author: Author) -> Record:
    summary = clean_summary(draft.summary)
    now = change.entry.happened_at
    is_work = draft.kind in Record.STATUSES
    record = Record(
        project=project,
        kind=draft.kind,
        number=numbers.take(draft.kind)[0],
        summary=summary,
        details=draft.details,
        component=component,
        status=Record.STATUSES[draft.kind][0] if is_work else "",
        priority=draft.priority if is_work else None,
        category=draft.category if draft.kind == Kind.LEARNING else "",
        due_date=draft.due_date,
        evidence=list(draft.evidence),
        files=list(draft.files),
        origin=draft.origin,
        revision_id=draft.revision,
        source=draft.source or "",
        source_set_by=author if draft.source else None,
        source_set_at=now if draft.source else None,
        author=author,
    )
    record.fresh_at = freshness(record, now)
    return change.create(record)


def _draft_update_todo(record: Record, alerted: Project) -> Draft:
    """Draft the todo that tells the alerted project of a change to a shared component.

    It names the record and does not quote it, so that correcting or erasing the record leaves no copy here. It names
    nothing of a project that a sign-in for the alerted one may not see.
    """
    assert record.component
    what = f"a {record.kind}"
    details = "It was logged in another project. "
    if alerts.all_readers_see(alerted, record.project):
        what = record.reference
        details = f"Search for {record.kind}:{record.number} to read it. "
    where = "a shared component"
    details += "While this todo is open it stands for later changes too"
    if alerts.all_readers_see(alerted, record.component.project):
        where = f"the shared {record.component.name}"
        details += ", which a search for that name finds"
    return Draft(kind=Kind.TODO, summary=f"Check what {what} to {where} means for this project", details=f"{details}.")
