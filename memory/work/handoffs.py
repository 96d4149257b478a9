"""Handoff notes: where an agent was when it had to stop, and what comes next."""

from identity.actor import Actor
from identity.models import Author
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Event, Handoff, Project, Record, Session
from memory.work import sessions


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
    note = change.create(
        Handoff(project=project, todo=todo, where_i_was=where_i_was, next_step=next_step, author=author)
    )
    if todo:
        _keep_from_coming_back(change, todo)  # The new note says where the work stands.
    return note


def pick_up(handoff: Handoff, *, actor: Actor) -> Saved[Handoff]:
    """Mark the note as picked up. It is then that session's for as long as that lasts, and others get no receipt."""
    with journal.change(actor, project=handoff.project) as change:
        handoff.refresh_from_db()
        is_new = handoff.picked_up_at is None
        if is_new or handoff.was_left_unfinished:
            change.describe_as(handoff, Event.HANDOFF_PICKED_UP)
            # A note without a todo comes back only once, or chats that find its work done would pass it on for ever.
            may_come_back = is_new or handoff.todo_id is not None
            _mark_picked_up(change, handoff, sessions.touch(handoff.project, actor) if may_come_back else None)
    return Saved(handoff, change.receipt)


def retire(change: OpenChange, todo: Record) -> None:
    """Take a closed todo's notes out of the brief. They stay out even if it is reopened."""
    for note in Handoff.objects.filter(todo=todo, picked_up_at=None):
        _mark_picked_up(change, note, None)
    _keep_from_coming_back(change, todo)


def _mark_picked_up(change: OpenChange, handoff: Handoff, session: Session | None) -> None:
    entry = change.entry
    change.update(handoff, picked_up_at=entry.recorded_at, picked_up_by=entry.author, picked_up_in=session)


def _keep_from_coming_back(change: OpenChange, todo: Record) -> None:
    for note in Handoff.objects.filter(todo=todo, picked_up_in__isnull=False):
        change.update(note, picked_up_in=None)
