"""What the memory did: which records apps were given, why, and at what cost."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Sum

from identity.actor import Actor
from memory.guards import stops
from memory.models import Delivery, Project, Reason, Record, Rule, Showing, StoppedCall

BYTES_TO_A_TOKEN = 4
"""This is a rule of thumb for English and code. Each model counts in its own way."""


class Cost(NamedTuple):
    times: int = 0
    size: int = 0

    @property
    def tokens(self) -> int:
        return math.ceil(self.size / BYTES_TO_A_TOKEN)

    @classmethod
    def total(cls, costs: Iterable["Cost"]) -> "Cost":
        return cls(*map(sum, zip(*costs, strict=True)))


class AppUsage(NamedTuple):
    app: str
    by_reason: dict[Reason, Cost]
    stopped: int

    @property
    def total(self) -> Cost:
        return Cost.total(self.by_reason.values())


class RecordUsage(NamedTuple):
    record: Record
    by_reason: dict[Reason, int]
    files: dict[str, int]
    """How often it came with each file, the most frequent first."""
    last_at: datetime


class Stopped(NamedTuple):
    call: StoppedCall
    rule: Rule | None
    """It is None if the rule has been erased or deleted."""

    @property
    def command(self) -> str:
        return self._among(self.rule.blocked_commands if self.rule else ())

    @property
    def path(self) -> str:
        return self._among(self.rule.blocked_paths if self.rule else ())

    def _among(self, patterns: Sequence[str]) -> str:
        return next((pattern for pattern in patterns if stops.digest(pattern) == self.call.pattern), "")


def by_week(project: Project, app: str = "") -> dict[date, Cost]:
    """Return the cost of each week, the newest first."""
    weeks = _narrowed(Delivery.objects.filter(project=project), None, app).values_list("week")
    costs = {week: Cost(times, size) for week, times, size in weeks.annotate(Sum("times"), Sum("size"))}
    with_stops = stopped_calls(project, None, app).order_by().values_list("week", flat=True).distinct()
    return {week: costs.get(week, Cost()) for week in sorted({*costs, *with_stops}, reverse=True)}


def by_app(project: Project, week: date | None) -> list[AppUsage]:
    """Return each app's use in the week, or in all weeks. The costliest app comes first."""
    counts = _narrowed(Delivery.objects.filter(project=project), week, "").values_list("app", "reason")
    apps: dict[str, dict[str, Cost]] = defaultdict(dict)
    for app, reason, times, size in counts.annotate(Sum("times"), Sum("size")):
        apps[app][reason] = Cost(times, size)
    stopped = dict(stopped_calls(project, week, "").order_by().values_list("app").annotate(Count("pk")))
    found = (AppUsage(app, _in_order(apps[app]), stopped.get(app, 0)) for app in {*apps, *stopped})
    return sorted(found, key=lambda usage: (-usage.total.size, usage.app))


def showings(project: Project, week: date | None, app: str, actor: Actor) -> QuerySet[Showing]:
    """Return the counts of those records that still exist, and that the actor may see."""
    visible = Record.objects.visible_to(actor).filter(pk=OuterRef("record"))
    return _narrowed(Showing.objects.filter(Exists(visible), project=project), week, app)


def most_shown(counts: QuerySet[Showing]) -> QuerySet[Showing, tuple[int, int, datetime]]:
    """Return each record's key, with how often and when it was last shown."""
    totals = counts.values_list("record").annotate(total=Sum("times"), last=Max("last_at"))
    return totals.order_by("-total", "-record_id")


def in_detail(counts: QuerySet[Showing], totals: Sequence[tuple[int, int, datetime]]) -> list[RecordUsage]:
    """Say why these rows of `most_shown` were shown."""
    records = Record.objects.for_display().in_bulk([key for key, _, _ in totals])
    reasons: dict[int, Counter[str]] = defaultdict(Counter)
    files: dict[int, Counter[str]] = defaultdict(Counter)
    parts = counts.filter(record__in=records).values_list("record", "reason", "file").order_by("file")
    for key, reason, file, times in parts.annotate(Sum("times")):
        reasons[key][reason] += times
        if file:
            files[key][file] += times
    return [
        RecordUsage(records[key], _in_order(reasons[key]), dict(files[key].most_common()), last_at)
        for key, _, last_at in totals
        if key in records
    ]


def stopped_calls(project: Project, week: date | None, app: str) -> QuerySet[StoppedCall]:
    """Return the calls that guards stopped, the newest first."""
    return _narrowed(StoppedCall.objects.filter(project=project), week, app).order_by("-at", "-pk")


def with_rules(calls: Sequence[StoppedCall], project: Project) -> list[Stopped]:
    rules = Rule.objects.of(project).in_bulk({call.rule_id for call in calls})
    return [Stopped(call, rules.get(call.rule_id)) for call in calls]


def of_record(record: Record, actor: Actor) -> QuerySet[Showing]:
    """Return a record's counts in the projects that still exist, and that the actor may see."""
    return Showing.objects.filter(record=record, project__in=Project.objects.visible_to(actor))


def _narrowed(counts: QuerySet[Any], week: date | None, app: str) -> QuerySet[Any]:
    if week:
        counts = counts.filter(week=week)
    return counts.filter(app=app) if app else counts


def _in_order(by_reason: dict[str, Any]) -> dict[Reason, Any]:
    return {reason: by_reason[reason] for reason in Reason if reason in by_reason}
