"""Handoff notes: where an agent was when it had to stop, and what comes next."""

from identity.actor import Actor
from identity.models import Author
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Event, Handoff, Project, Record


def leave(project: Project, where_i_was: str, next_step: str = "", *, actor: Actor) -> Saved[Handoff]:
    with journal.change(actor, project=project) as change:
        handoff = write(change, project, where_i_was, next_step)
        change.describe_as(handoff, Event.HANDOFF_LEFT)
    return Saved(handoff, change.receipt)


def write(
    change: OpenChange,
    project: Project,
    where_i_was: str,
    next_step: str,
    *,
    todo: Record | None = None,
    author: Author | None = None,
) -> Handoff:
    author = author or change.entry.author
    return change.create(
        Handoff(project=project, todo=todo, where_i_was=where_i_was, next_step=next_step, author=author)
    )


def pick_up(handoff: Handoff, *, actor: Actor) -> Saved[Handoff]:
    """Mark the note as picked up. The first to do so keeps it, and anyone later gets no receipt."""
    with journal.change(actor, project=handoff.project) as change:
        handoff.refresh_from_db()
        if handoff.picked_up_at is None:
            change.describe_as(handoff, Event.HANDOFF_PICKED_UP)
            mark_picked_up(change, handoff)
    return Saved(handoff, change.receipt)


def mark_picked_up(change: OpenChange, handoff: Handoff) -> None:
    change.update(handoff, picked_up_at=change.entry.recorded_at, picked_up_by=change.entry.author)
