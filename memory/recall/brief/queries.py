"""The brief's queries. They name their columns, since whole models with their joins cost more than the SQL does."""

from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet

from memory.models import Handoff, Kind, Link, Record
from memory.models.links import SHARING, LinkQuerySet


class Entry(NamedTuple):
    """The columns that a record's line is made from."""

    pk: int
    number: int
    summary: str
    details: str
    status: str
    priority: int | None
    category: str
    due_date: date | None
    source: str
    checked_at: datetime | None
    created_at: datetime
    component__name: str | None
    source_set_by__app: str | None
    source_set_by__sign_in: str | None


class Queries(NamedTuple):
    """Never evaluated themselves, only their copies, so they hold no data."""

    entries: dict[Kind, QuerySet[Any, Any]]
    open_totals: QuerySet[Any, Any]
    handoffs: QuerySet[Any, Any]
    links: LinkQuerySet


@lru_cache(maxsize=64)
def of(project: int) -> Queries:
    """Those that are the same at every brief. Building one takes longer than running it."""
    in_project = Record.objects.filter(project=project)
    work, knowledge = in_project.open().most_pressing_first(), in_project.current().newest_first()
    notes = Handoff.objects.filter(project=project).waiting().order_by("-pk")
    links = Link.objects.live().filter(Q(project=project) | Q(to_project=project), link_type__in=SHARING)
    return Queries(
        entries={
            kind: (work if kind in Record.STATUSES else knowledge).filter(kind=kind).values_list(*Entry._fields)
            for kind in Kind
        },
        open_totals=in_project.open().filter(kind__in=Record.STATUSES).values_list("kind").annotate(Count("pk")),
        handoffs=notes.values_list(
            "pk", "created_at", "author__app", "author__sign_in", "todo__number", "where_i_was", "next_step"
        ),
        links=links.exclude(project=F("to_project")).order_by("-pk"),
    )
