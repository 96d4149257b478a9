"""The brief's queries. They name their columns, since whole models with their joins cost more than the SQL does."""

from datetime import date, datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Count, F, Func, IntegerField, Q, QuerySet

from flowstate_site.lib.db import key_lists
from flowstate_site.lib.db.prepared import Query, prepared, prepared_objects
from identity.actor import IdentifiedBy
from identity.models import Author
from memory.models import (
    Alert,
    Attempt,
    Change,
    Claim,
    Conflict,
    Handoff,
    Kind,
    Link,
    Project,
    Record,
    Rule,
    Solution,
    Source,
)
from memory.models.conflicts import versus
from memory.models.links import SHARING
from memory.models.projects import EVERYWHERE
from memory.models.records import Category, RecordQuerySet, short_name
from memory.recall.past import OWNERS

LASTING = (Category.GOTCHA, Category.SECURITY)


class Entry(NamedTuple):
    """A record's line in the brief is made from these columns."""

    pk: int
    kind: str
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
    source_set_by__identified_by: str | None
    weight: int
    files: list[str]
    revision__branch: str | None
    revision__is_merged: bool | None
    from_git: bool

    @property
    def is_confirmed(self) -> bool:
        return self.source == Source.USER_STATED and self.source_set_by__identified_by == IdentifiedBy.OWNER

    @property
    def unmerged_branch(self) -> str:
        return (self.revision__branch or "") if self.revision__is_merged is False and not self.checked_at else ""

    @classmethod
    def from_record(cls, record: Record) -> "Entry":
        def column(name: str) -> Any:
            related, _, inner = name.partition("__")
            return getattr(getattr(record, related), inner, None) if inner else vars(record).get(name, 0)

        return cls(*map(column, cls._fields))._replace(pk=record.pk)


class Dispute(NamedTuple):
    newer: int
    newer__kind: str
    newer__number: int
    older: int
    older__kind: str
    older__number: int
    topic: str

    @property
    def pair(self) -> str:
        return versus(
            short_name(self.newer__kind, self.newer__number), short_name(self.older__kind, self.older__number)
        )


@prepared
def everywhere() -> Query:
    return Project.objects.filter(uuid=EVERYWHERE).values_list("pk")


@prepared
def rules(projects: tuple[int, ...], /) -> Query:
    in_force = Rule.objects.in_force().filter(project__in=projects).order_by("pk")
    return in_force.values_list("project", "pk", "text", "confirmed_by")


@prepared
def entries(project: int, without: str, /, kind: Kind, most: int) -> Query:
    records = _of_kind(project, kind, without)
    if kind == Kind.CHANGE:
        records = records.logged()
    chosen = records.open().most_pressing_first() if kind in Record.STATUSES else records.current().newest_first()
    return chosen.values_list(*Entry._fields)[:most]


@prepared
def weighty(project: int, without: str, /, kind: Kind, most: int) -> Query:
    records = _of_kind(project, kind, without).filter(weight__gt=0).exclude(OWNERS)
    return records.order_by("-weight", "-created_at", "-pk").values_list(*Entry._fields)[:most]


@prepared
def owners(project: int, without: str, /, kind: Kind, most: int) -> Query:
    """Return the owner's records of a kind. They are read apart, so that an app's records cannot push them out."""
    records = _owners(project, kind, without)
    if kind not in Record.STATUSES:
        return _newest_few(records, most)
    # The + 0 keeps SQLite from walking all open work by the index on `pressure`, and not just the owner's few.
    still_open = records.alias(pressing=F("pressure") + 0).filter(pressing__gt=0)
    return still_open.order_by("-pressing", "-created_at", "-pk").values_list(*Entry._fields)[:most]


@prepared
def owners_weighty(project: int, without: str, /, kind: Kind, most: int) -> Query:
    has_weight = Q(category__in=LASTING) | Q(checked_at__isnull=False)
    return _newest_few(_owners(project, kind, without).filter(has_weight), most)


def _of_kind(project: int, kind: Kind, without: str) -> RecordQuerySet:
    """Return the records of a kind, except those whose keys `without` has from `key_lists.encode`."""
    return Record.objects.filter(project=project, kind=kind).exclude(pk__in=key_lists.Decoded(without))


def _owners(project: int, kind: Kind, without: str) -> RecordQuerySet:
    """Return the owner's current records in the terms of the index `record_by_tagger`."""
    owner = Author.objects.filter(identified_by=IdentifiedBy.OWNER)
    return _of_kind(project, kind, without).filter(source_set_by__in=owner, weight=Record.WEIGHT_OF_THE_USERS)


def _newest_few(owners: RecordQuerySet, most: int) -> Query:
    # The + 0 keeps SQLite from taking the order from `record_weighty`, and walking all that apps have tagged.
    keys = owners.order_by(F("weight") + 0, "-created_at", "-pk").values("pk")[:most]
    return Record.objects.filter(pk__in=keys).newest_first().values_list(*Entry._fields)


@prepared
def pinned(project: int, /) -> Query:
    return Record.objects.filter(project=project).pinned().order_by("pinned_at", "pk").values_list(*Entry._fields)


@prepared
def by_key(records: tuple[int, ...], /) -> Query:
    return Record.objects.filter(pk__in=records).values_list(*Entry._fields)


@prepared
def total(project: int, /, kind: Kind) -> Query:
    if kind == Kind.CHANGE:
        return _counted(Record.objects.filter(project=project, kind=kind).logged())
    # Every status passes. Naming it leads SQLite to `record_by_status`, which it counts a third faster than the others.
    return _counted(Record.objects.filter(project=project, kind=kind, status__gte=""))


@prepared
def open_total(project: int, /, kind: Kind) -> Query:
    return _counted(Record.objects.filter(project=project, kind=kind).open())


@prepared
def replaced_totals(project: int, /) -> Query:
    return Record.objects.filter(project=project, replaced_by__isnull=False).values_list("kind").annotate(n=Count("*"))


def _counted(rows: QuerySet[Any]) -> Query:
    # Django's Count would group the rows, and take twice as long.
    return rows.values_list(Func(template="COUNT(*)", output_field=IntegerField()))


@prepared
def attempts_in_vain(problems: tuple[int, ...], /) -> Query:
    return Attempt.objects.filter(problem__in=problems, outcome__in=Attempt.IN_VAIN).values_list("problem", "pk")


@prepared
def attempts(keys: tuple[int, ...], /) -> Query:
    return Attempt.objects.filter(pk__in=keys).values_list("pk", "outcome", "description", "notes")


@prepared
def solutions(problems: tuple[int, ...], /) -> Query:
    return Solution.objects.filter(problem__in=problems).values_list("problem", "summary")


@prepared
def with_long_solutions(problems: tuple[int, ...], /) -> Query:
    """Return the problems whose solution has more to it than its summary."""
    return Solution.objects.filter(problem__in=problems).exclude(key_insight="", code_snippet="").values_list("problem")


@prepared_objects
def handoffs_with_work_left(project: int, /) -> QuerySet[Handoff]:
    return Handoff.objects.filter(project=project).with_work_left().select_related("picked_up_in")


@prepared_objects
def handoffs(project: int, unfinished: tuple[int, ...], /, most: int) -> QuerySet[Handoff]:
    notes = Handoff.objects.filter(project=project).new_or_among(unfinished)
    return notes.select_related("author", "picked_up_by").order_by("-pk")[:most]


@prepared
def numbers(records: tuple[int, ...], /) -> Query:
    return Record.objects.filter(pk__in=records).values_list("pk", "number")


@prepared
def links(project: int, /, visible: frozenset[UUID] | None, most: int) -> Query:
    columns = ("pk", "project__name", "link_type", "to_component__name", "to_project__name")
    return _links(project, visible).order_by("-pk").values_list(*columns)[:most]


@prepared
def link_total(project: int, /, visible: frozenset[UUID] | None) -> Query:
    return _counted(_links(project, visible))


def _links(project: int, visible: frozenset[UUID] | None) -> QuerySet[Link]:
    sharing = Link.objects.live().filter(Q(project=project) | Q(to_project=project), link_type__in=SHARING)
    if visible is not None:
        sharing = sharing.filter(project__uuid__in=visible, to_project__uuid__in=visible)
    return sharing.exclude(project=F("to_project"))


@prepared
def blockers(todos: tuple[int, ...], /) -> Query:
    """Return what the todos wait for: their subtasks, and then their blockers. Of each, the oldest comes last."""
    blocking = Link.objects.holding_up().filter(to_record__in=todos).order_by("-link_type", "-pk")
    return blocking.values_list("to_record", "from_record__kind", "from_record__number", "from_record__project__uuid")


@prepared
def replaced_by(decisions: tuple[int, ...], /) -> Query:
    # There is no filter by kind, or SQLite would walk all decisions by that index.
    return Record.objects.filter(replaced_by__in=decisions).values_list("replaced_by", "kind", "number", "summary")


@prepared
def claimed(project: int, /) -> Query:
    return Claim.objects.filter(project=project).values_list("todo")


@prepared
def newest_disputes(project: int, /, most: int) -> Query:
    return Conflict.objects.open().filter(project=project).order_by("-pk").values_list(*Dispute._fields)[:most]


@prepared
def open_sides(project: int, /) -> Query:
    return Conflict.objects.open().filter(project=project).values_list("older", "newer")


@prepared
def disputes_over(records: tuple[int, ...], /) -> Query:
    touching = Conflict.objects.open().filter(Q(older__in=records) | Q(newer__in=records))
    return touching.order_by("pk").values_list(*Dispute._fields)


@prepared
def least_fresh(project: int, /, most: int) -> Query:
    facts = Record.objects.filter(project=project, fresh_at__isnull=False).current().order_by("fresh_at", "pk")
    return facts.values_list("kind", "number", "fresh_at")[:most]


# The next two queries spare most briefs one that depends on the time.
@prepared
def last_delete(project: int, /) -> Query:
    return Change.objects.standing_deletes().filter(project=project).values_list("recorded_at")[:1]


@prepared
def last_alert(project: int, /) -> Query:
    return Alert.objects.filter(project=project).order_by("-pk").values_list("created_at")[:1]
