"""Logging decisions, changes, problems, learnings and todos."""

from dataclasses import dataclass

from identity.actor import Actor
from identity.refusal import Refusal
from memory import journal
from memory.journal import Saved
from memory.models import Category, Component, Counter, Kind, Priority, Project, Record, Source
from memory.work import components

FIRST_STATUS = {Kind.TODO: Record.Status.PENDING, Kind.PROBLEM: Record.Status.OPEN}


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A record that is not saved yet. A priority or category that its kind does not have is ignored."""

    kind: Kind
    summary: str
    details: str = ""
    component: str = ""
    priority: Priority = Priority.NORMAL
    category: Category = Category.OTHER
    source: Source | None = None
    replaces: int | None = None


def log(project: Project, draft: Draft, *, actor: Actor) -> Saved[Record]:
    summary = draft.summary.strip()
    if not summary:
        raise Refusal("summary_required", "The summary is empty.", "Say in a sentence what should be remembered.")
    component = draft.component or (Component.DEFAULT_NAME if draft.kind in (Kind.CHANGE, Kind.PROBLEM) else "")

    with journal.change(actor, project=project) as change:
        replaced = _replaceable(project, draft.kind, draft.replaces) if draft.replaces else None
        record = change.create(
            Record(
                project=project,
                kind=draft.kind,
                number=Counter.objects.take(draft.kind),
                summary=summary,
                details=draft.details,
                component=components.find_or_add(change, project, component) if component else None,
                status=FIRST_STATUS.get(draft.kind, ""),
                priority=draft.priority if draft.kind in FIRST_STATUS else None,
                category=draft.category if draft.kind == Kind.LEARNING else "",
                source=draft.source or "",
                author=change.entry.author,
            )
        )
        if replaced:
            change.update(replaced, replaced_by=record)
    return Saved(record, change.receipt)


def _replaceable(project: Project, kind: Kind, number: int) -> Record:
    if kind != Kind.DECISION:
        raise Refusal("bad_request", f"Only a decision can replace another, not a {kind}.", "Leave `replaces` out.")
    older = project.records.filter(kind=Kind.DECISION, number=number).first()
    if older is None:
        raise Refusal(
            "record_not_found",
            f"{project.name} has no decision #{number} to replace. Nothing was saved.",
            "Find its id with search, or leave `replaces` out.",
        )
    if newer := older.replaced_by:
        raise Refusal(
            "already_replaced",
            f"D{number} was already replaced by D{newer.number}. Nothing was saved.",
            f'Read that with search(query="D{newer.number}"), and replace it instead if you still mean to.',
            replaced_by=newer.number,
        )
    return older
