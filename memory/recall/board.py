"""Where each todo stands: the one rule behind the board, the todo list and what `next` offers an app."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db import models
from django.db.models import Case, Max, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from identity.actor import Actor
from memory.models import Claim, Event, Kind, Link, LinkType, Project, Record, RowChange
from memory.models.records import PRESSURES_UNDER_WAY, WORK_ORDER, RecordQuerySet
from memory.recall import waiting

MOST_WORDS = 8
_NUMBER = re.compile(r"(?:(todo|problem)[ :]*)?#?([0-9]{1,9})", re.IGNORECASE)


class Column(models.TextChoices):
    READY = "ready", "Ready"
    UNDER_WAY = "under_way", "Under way"
    BLOCKED = "blocked", "Blocked"
    CLOSED = "closed", "Closed"


class Wait(NamedTuple):
    """Something that holds a todo up."""

    name: str
    blocker: Record | None = None
    """It is None for a subtask or a parent, which cannot be taken away as a blocker can."""


@dataclass(frozen=True)
class Card:
    todo: Record
    column: Column
    claim: Claim | None
    waits: list[Wait]
    closed_at: datetime | None
    version: int
    """The key of the newest journal entry about the todo, its claim or its blockers."""

    @property
    def is_overdue(self) -> bool:
        return bool(self.todo.is_open and self.todo.due_date and self.todo.due_date < timezone.localdate())


class Board:
    """A project's todos, or those of them that a search finds.

    An open todo is blocked if anything holds it up, even while it is claimed. Otherwise it is under way if it is
    claimed or has been started, and ready if neither.
    """

    def __init__(self, project: Project, search: str = "") -> None:
        self._todos = project.records.filter(matching(search), kind=Kind.TODO)
        self._claims = Claim.objects.live().filter(project=project)
        self._is_held_up = (
            Q(status=Record.Status.BLOCKED)
            | Q(pk__in=Link.objects.holding_up().filter(to_project=project).values("to_record"))
            | Q(pk__in=waiting.in_project(project))
        )

    def column(self, column: Column) -> RecordQuerySet:
        """Return a column's todos: the open ones in the order of work, and of the closed ones the last first."""
        if column == Column.CLOSED:
            return self._todos.filter(pressure=0).alias(closed_at=_closed_at()).order_by("-closed_at", "-pk")
        if column == Column.BLOCKED:
            return self.open().filter(self._is_held_up)
        is_taken = Q(pressure__in=PRESSURES_UNDER_WAY) | Q(pk__in=self._claims.values("todo"))
        return self.open().exclude(self._is_held_up).filter(is_taken if column == Column.UNDER_WAY else ~is_taken)

    def numbered(self, number: int) -> RecordQuerySet:
        return self._todos.filter(number=number)

    def open(self) -> RecordQuerySet:
        return self._todos.open().in_work_order()

    def next_for(self, actor: Actor) -> RecordQuerySet:
        """Return what a window may work on: all that is ready, and what is under way in no other window."""
        own_first = Case(
            When(pk__in=self._claims.filter(session__window=actor.window).values("todo"), then=0), default=1
        )
        free = self.open().exclude(self._is_held_up).exclude(self._is_claimed_by_others(actor))
        return free.order_by(own_first, *WORK_ORDER)

    def claimed_by_others(self, actor: Actor) -> RecordQuerySet:
        return self.open().filter(self._is_claimed_by_others(actor))

    def cards(self, todos: Sequence[Record], actor: Actor) -> list[Card]:
        """Return all that a page says of these todos, in a fixed number of queries."""
        keys = [todo.pk for todo in todos]
        entries = RowChange.objects.filter(subject__in=[todo.uuid for todo in todos])
        versions = dict(entries.values_list("subject").annotate(Max("pk")))
        # The rows are read again after their versions, so that no card is older than its version says.
        fresh = Record.objects.in_bulk(keys)
        closed = Record.objects.filter(pk__in=keys, pressure=0)
        closed_at = dict(closed.annotate(closed_at=_closed_at()).values_list("pk", "closed_at"))
        claims = {claim.todo_id: claim for claim in self._claims.select_related("session__author", "todo")}
        waits = waits_of([todo for todo in fresh.values() if todo.is_open], actor)
        columns = {
            key: column
            for column in (Column.UNDER_WAY, Column.BLOCKED)
            for key in self.column(column).filter(pk__in=keys).values_list("pk", flat=True)
        }
        return [
            Card(
                todo,
                columns.get(todo.pk, Column.READY) if todo.is_open else Column.CLOSED,
                claims.get(todo.pk),
                waits[todo.pk],
                closed_at.get(todo.pk),
                versions.get(todo.uuid, 0),
            )
            for todo in (fresh[key] for key in keys if key in fresh)
        ]

    def _is_claimed_by_others(self, actor: Actor) -> Q:
        return Q(pk__in=self._claims.exclude(session__window=actor.window).values("todo"))


def card_of(todo: Record, actor: Actor) -> Card:
    return Board(todo.project).cards([todo], actor)[0]


def waits_of(todos: Sequence[Record], actor: Actor) -> dict[int, list[Wait]]:
    """Return, by primary key, what holds each of these todos up."""
    waits: dict[int, list[Wait]] = defaultdict(list)
    links = Link.objects.visible_to(actor).holding_up().filter(to_record__in=todos)
    for link in links.select_related("from_record").order_by("pk"):
        name = link.source.reference
        is_subtask = link.link_type == LinkType.SUBTASK_OF
        waits[link.to_record_id or 0].append(Wait(f"subtask {name}") if is_subtask else Wait(name, link.from_record))
    for key, parent in waiting.blocked_parents([todo.pk for todo in todos if todo.is_open], actor).items():
        waits[key].append(Wait(f"parent {parent}"))
    return waits


def possible_blockers(todo: Record, search: str, actor: Actor, *, most: int) -> list[Record]:
    """Return the open todos and problems that the search finds: the one that it names first, then the project's own."""
    already = Link.objects.live().filter(link_type=LinkType.BLOCKS, to_record=todo).values("from_record")
    found = Record.objects.visible_to(actor).open().filter(matching(search)).exclude(pk=todo.pk).exclude(pk__in=already)
    named_first = Case(When(_named_by(search), then=0), default=1)
    own_first = Case(When(project=todo.project_id, then=0), default=1)
    return list(found.select_related("project").order_by(named_first, own_first, *WORK_ORDER)[:most])


def matching(search: str) -> Q:
    """Match the record that the search names, such as 12 or "problem #3", and those with its words in their summary.

    Half a word is enough, since the owner searches as they type.
    """
    # SQLite's LIKE ignores the case of A to Z only, so other words need a slower pattern.
    has_words = [
        Q(summary__icontains=word) if word.isascii() else Q(summary__iregex=re.escape(word))
        for word in search.split()[:MOST_WORDS]
    ]
    return Q(*has_words) | _named_by(search) if has_words else Q()


def _named_by(search: str) -> Q:
    named = _NUMBER.fullmatch(search.strip())
    if named is None:
        return Q(pk=0)
    return Q(number=int(named[2]), kind__in=[named[1].lower()] if named[1] else list(Record.STATUSES))


def _closed_at() -> Coalesce:
    """Return when the journal says that a todo was closed. An edit afterwards does not move that, nor does an undo."""
    closings = RowChange.objects.filter(
        Q(after__status=Record.Status.DONE) | Q(after__status=Record.Status.CANCELLED), subject=OuterRef("uuid")
    )
    last = closings.exclude(change__event=Event.UNDO).order_by("-pk").values("change__happened_at")[:1]
    return Coalesce(Subquery(last), "updated_at")
