"""Claims that a window has lost. The window's next answer tells of it, whichever tool it calls.

The journal says which the owner has ended, so any process can tell it. Only the having told is kept in memory, so after
a restart a window may hear it once more. One that a newer connection took is kept in memory, as its HTTP session is.
"""

import secrets
from collections import deque
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from flowstate_site.lib.db.prepared import Query, prepared
from identity.actor import Actor, IdentifiedBy
from memory.models import Change, Claim, Event, Record, RowChange, Session
from memory.work import claims

NOTICES_PER_ANSWER = 5


class Notice(NamedTuple):
    key: str
    text: str


# The queue is bounded, because windows come and go. It need only outlast the longest claim.
_told: deque[str] = deque(maxlen=2_000)
_taken_back: deque[tuple[str, Notice]] = deque(maxlen=200)


@prepared
def _changes_to_claims(since: datetime, /) -> Query:
    changes = Change.objects.filter(
        event__in=[Event.TODO_RELEASE, Event.TODO_OVERRIDE, Event.UNDO],
        recorded_at__gte=since,
        author__identified_by__in=[IdentifiedBy.OWNER, IdentifiedBy.FLOWSTATE],
    )
    return changes.without_chunks().values_list("pk")


def note_taken_back(window: str, todo: Record) -> None:
    """Keep the news for a window that was taken for gone, in case it is not."""
    text = (
        f"While this window was silent, a newer connection of this app took over your claim on {todo.reference}. "
        "If you are still on that todo, tell the user that two windows may be."
    )
    _taken_back.append((window, Notice(secrets.token_hex(8), text)))


def untold(actor: Actor) -> list[Notice]:
    """Return what the window has yet to hear."""
    taken = [notice for window, notice in _taken_back.copy() if window == actor.window and notice.key not in _told]
    return [*taken, *_ended_by_owner(actor)][:NOTICES_PER_ANSWER]


def _ended_by_owner(actor: Actor) -> list[Notice]:
    """Return the recent releases. Of an older one the window need not hear: the claim would have run out by now."""
    recent = [pk for (pk,) in _changes_to_claims(timezone.now() - timedelta(minutes=claims.MOST_MINUTES))]
    if not recent:
        return []
    # Every call comes here, and an undo may have brought back thousands of other rows.
    entries = RowChange.objects.filter(change__in=recent, model=Claim._meta.label_lower).not_erased()
    of_claims = [entry for entry in entries.select_related("change").order_by("pk") if _session_of(entry)]
    sessions = Session.objects.filter(pk__in=map(_session_of, of_claims), window=actor.window)
    own_sessions = set(sessions.values_list("pk", flat=True))
    own = [entry for entry in of_claims if _session_of(entry) in own_sessions]
    notices = []
    for last in {entry.subject: entry for entry in own}.values():
        has_heard_before = any(_key(entry) in _told for entry in own if entry.subject == last.subject)
        is_given_back = last.after is not None
        if _key(last) in _told or (is_given_back and not has_heard_before) or _has_claimed_since(last, actor):
            continue
        if todo := Record.objects.visible_to(actor).filter(uuid=last.subject).first():
            notices.append(Notice(_key(last), _in_words(last, todo)))
    return notices


def tell(notices: list[Notice]) -> tuple[str, ...]:
    new = [notice for notice in notices if notice.key not in _told]
    _told.extend(notice.key for notice in new)
    return tuple(notice.text for notice in new)


def _session_of(entry: RowChange) -> int:
    return int((entry.before or entry.after or {}).get("session_id", 0))


def _key(entry: RowChange) -> str:
    return f"{entry.change.code} {entry.pk}"


def _has_claimed_since(entry: RowChange, actor: Actor) -> bool:
    later = RowChange.objects.filter(subject=entry.subject, pk__gt=entry.pk)
    return later.filter(change__window=actor.window, change__event=Event.TODO_CLAIM).exists()


def _in_words(entry: RowChange, todo: Record) -> str:
    if entry.after is not None:
        return f"The user took back ending your claim on {todo.reference}. It stands as it did before."
    if not todo.is_open:
        return (
            f"Your claim on {todo.reference} was ended by the user, and the todo is {todo.standing}. Stop work on it."
        )
    return f"Before this call, {claims.why_taken(entry.change, todo)} {claims.LEAVE_IT}"
