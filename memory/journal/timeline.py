"""A project's whole path in time order: its changes, and its sessions opening and closing."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast

from identity.models import Author
from memory.models import Change, Event, Kind, Project, Record, RowChange, Session
from memory.models.base import MAX_ID
from memory.models.journal import (
    CLAIM_EVENTS,
    CONFLICT_EVENTS,
    MUTE_EVENTS,
    PIN_EVENTS,
    REMOVING_EVENTS,
    ChangeQuerySet,
)
from memory.recall import index, words

MATCHING_RECORDS = 900
"""A search of the timeline follows at most this many records that have its words, newest first."""
MOST_WORDS = 8

TYPES = {
    "records": Q(
        event__in=[Event.CREATED, Event.EDIT, Event.TODO_OVERRIDE, Event.TODO_BLOCK, Event.TODO_UNBLOCK, *PIN_EVENTS]
    )
    | Q(event__in=MUTE_EVENTS),
    "deletes": Q(event__in=[*REMOVING_EVENTS, Event.UNDO]),
    "conflicts": Q(event__in=CONFLICT_EVENTS),
    "review": Q(
        event__in=[Event.QUEUED, Event.DECIDED, Event.MODE, Event.RULE_ADDED, Event.RULE_REMOVED, Event.GUARD_LIFTED]
    ),
    "claims": Q(event__in=CLAIM_EVENTS),
    "handoffs": Q(event__in=[Event.HANDOFF_LEFT, Event.HANDOFF_PICKED_UP, Event.TODO_HANDOFF]),
    "links": Q(event__in=[Event.LINK_ADDED, Event.LINK_REMOVED]),
}
SESSIONS = "sessions"
# At one instant, a session opens before its changes and closes after them.
OPENED, CHANGED, CLOSED = range(3)

_TEXT_FIELDS = ("summary", "details", "where_i_was", "next_step", "text", "name", "description", "note", "topic")
_UNINDEXED = ("handoff", "rule", "attempt", "solution", "component", "link", "conflict", "review_item")
"""The types whose words are not in the search index."""
_EPOCH = datetime.fromtimestamp(0, UTC)


class Place(NamedTuple):
    """Where an entry stands. A page goes on from one, so that new entries never shift it."""

    at: datetime
    source: int
    pk: int

    def __str__(self) -> str:
        return f"{(self.at - _EPOCH) // timedelta(microseconds=1)}_{self.source}_{self.pk}"

    @classmethod
    def parse(cls, text: str) -> "Place":
        """Read a place as `str` writes it, or raise ValueError or OverflowError."""
        microseconds, source, pk = map(int, text.split("_"))
        if not 0 < pk <= MAX_ID:
            raise ValueError(text)
        return cls(_EPOCH + timedelta(microseconds=microseconds), source, pk)


class Entry(NamedTuple):
    place: Place
    row: Change | Session

    @property
    def is_opening(self) -> bool:
        return self.place.source == OPENED


@dataclass(frozen=True)
class Filter:
    type: str = ""
    authors: list[Author] | None = None
    since: datetime | None = None
    before: datetime | None = None
    text: str = ""
    oldest_first: bool = False


def entries(project: Project, criteria: Filter, *, after: Place | None, limit: int) -> list[Entry]:
    sources: list[tuple[int, QuerySet[Any], str]] = []
    if criteria.type != SESSIONS:
        changes = _mentioning(project, criteria.text) if criteria.text else Change.objects.filter(project=project)
        sources.append((CHANGED, changes.without_chunks().filter(TYPES.get(criteria.type, Q())), "happened_at"))
    if criteria.type in ("", SESSIONS) and not criteria.text:
        sessions = Session.objects.filter(project=project)
        sources += [(OPENED, sessions, "opened_at"), (CLOSED, sessions.exclude(closed_at=None), "closed_at")]

    found = []
    for source, rows, time in sources:
        if criteria.authors is not None:
            rows = rows.filter(author__in=criteria.authors)
        if criteria.since:
            rows = rows.filter(**{f"{time}__gte": criteria.since})
        if criteria.before:
            rows = rows.filter(**{f"{time}__lt": criteria.before})
        if after:
            rows = _beyond(rows, source, time, after, criteria.oldest_first)
        order = (time, "pk") if criteria.oldest_first else (f"-{time}", "-pk")
        keys = list(rows.order_by(*order).values_list("pk", flat=True)[:limit])
        related = ["author", "undone_by"] if source == CHANGED else ["author"]
        whole = rows.model.objects.filter(pk__in=keys).select_related(*related)
        found += [Entry(Place(getattr(row, time), source, row.pk), row) for row in whole]
    return sorted(found, key=lambda entry: entry.place, reverse=not criteria.oldest_first)[:limit]


def _beyond(rows: QuerySet[Any], source: int, time: str, place: Place, oldest_first: bool) -> QuerySet[Any]:
    further = "gt" if oldest_first else "lt"
    if source == place.source:
        passed = Q(**{time: place.at}) & ~Q(**{f"pk__{further}": place.pk})
        return rows.filter(**{f"{time}__{further}e": place.at}).exclude(passed)
    comes_later = (source > place.source) == oldest_first
    return rows.filter(**{f"{time}__{further}{'e' if comes_later else ''}": place.at})


def _mentioning(project: Project, text: str) -> ChangeQuerySet:
    """Return the changes to records that have all the words or were deleted with them, and those that quote them."""
    in_order = words.tokenize(text)[:MOST_WORDS]
    keys = index.newest_with_all(in_order, project.pk, limit=MATCHING_RECORDS) if in_order else []
    of_records = RowChange.objects.filter(subject__in=Record.objects.filter(pk__in=keys).values("uuid"))
    edits = RowChange.objects.filter(project=project, before__isnull=False, record_type__in=[*Kind.values, *_UNINDEXED])
    earlier_words = _having(edits, "before", text)
    unindexed = _having(RowChange.objects.filter(record_type__in=_UNINDEXED), "after", text)
    removals = _having(edits.filter(record_type__in=Kind.values, after__isnull=True), "before", text)
    of_deleted = RowChange.objects.filter(subject__in=removals.values("subject"))
    matches = of_records.values("change").union(
        *(rows.values("change") for rows in (of_deleted, earlier_words, unindexed))
    )
    # The sum keeps SQLite from walking the project's whole index instead of starting from the few matches.
    return Change.objects.filter(pk__in=matches).alias(home=F("project") + 0).filter(home=project.pk)


def _having(entries: QuerySet[RowChange], side: str, text: str) -> QuerySet[RowChange]:
    terms = text.split()[:MOST_WORDS]
    # A look at the raw text first spares most payloads from being parsed. JSON spells only these two otherwise.
    plain = [_has("raw", word) for word in terms if not {'"', "\\"} & set(word)]
    exact = [reduce(or_, (_has(f"{side}__{name}", word) for name in _TEXT_FIELDS)) for word in terms]
    return entries.alias(raw=Cast(side, TextField())).filter(*plain).filter(*exact)


def _has(field: str, word: str) -> Q:
    """Match a word in any case. SQLite's LIKE does that only for A to Z, so other words need a slower pattern."""
    return Q((f"{field}__icontains", word) if word.isascii() else (f"{field}__iregex", re.escape(word)))
