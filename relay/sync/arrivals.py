"""Telling a chat what its brief would have had, if sync had been a few seconds quicker.

A brief never waits for a round. So the chat's next tool answer or prompt says, once, what has come since.
"""

from datetime import datetime, timedelta
from threading import Lock
from typing import NamedTuple

from django.utils import timezone

from identity.actor import Actor
from memory.db import seat
from memory.models import Change, Project, RowChange
from memory.recall import lookup
from memory.work import sessions, visits
from relay.sync.background import SYNCER

MOST_CHATS = 500
SLACK = timedelta(minutes=10)
"""Work that is done elsewhere later than this after the brief is left to the next brief, like another window's."""


class Mark(NamedTuple):
    project: int | None
    heard_up_to: int
    briefed_at: datetime


_marks: dict[str, Mark] = {}
_lock = Lock()


def note_brief(chat: str, project: Project | None) -> None:
    """Have sync look for news, without waiting for it. Call this before the chat's brief is read from the database."""
    if seat.current() is None:
        return
    if chat:
        mark = Mark(project.pk if project else None, sessions.newest_change(), timezone.now())
        with _lock:
            _marks.pop(chat, None)
            _marks[chat] = mark
            if len(_marks) > MOST_CHATS:
                del _marks[next(iter(_marks))]
    SYNCER.wake_for_chat()


def has_had_a_brief(chat: str) -> bool:
    """Return whether it has had one while sync was on. This needs no database."""
    return chat in _marks


def tell(chat: str, actor: Actor) -> str:
    """Return a line in FlowState's own words, or "" if nothing has come that the chat has not been told of."""
    mark = _marks.get(chat)
    if mark is None or (newest := sessions.newest_change()) <= mark.heard_up_to:
        return ""
    with _lock:
        if _marks.get(chat) != mark:  # Another call of this chat is telling it.
            return ""
        _marks[chat] = mark._replace(heard_up_to=newest)
    rows = RowChange.objects.visible_to(actor).filter(
        change__gt=mark.heard_up_to,
        change__lte=newest,
        change__sync_state=Change.SyncState.ARRIVED,
        change__recorded_at__lte=mark.briefed_at + SLACK,
    )
    if mark.project is None:
        if not rows.filter(record_type=Project.type_name(), before__isnull=True).exists():
            return ""
        return "Sync has since brought a project from another of the user's computers. start_here lists it."
    if not (work := visits.describe_work(rows.filter(project=mark.project, record_type__in=lookup.TYPES))):
        return ""
    return (
        f"FlowState's brief in this chat is out of date. Sync has since brought work on its project: another of the "
        f"user's computers {work}. Call start_here for the brief as it is now."
    )
