"""A project at a glance: who has been busy in it, and what has gone stale."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet, Value
from django.utils import timezone

from identity.models import Author
from memory.models import Change, Project, Tagged

CHART_DAYS = 14
CHART_APPS = 6


class AppActivity(NamedTuple):
    app: str
    """The name is empty for the owner."""
    days: dict[date, int]

    @property
    def total(self) -> int:
        return sum(self.days.values())


def activity(project: Project) -> list[AppActivity]:
    """Count the changes on each of the last days, for the busiest apps."""
    days = [timezone.localdate() - timedelta(days=ago) for ago in reversed(range(CHART_DAYS))]

    def midnight(day: date) -> datetime:
        return timezone.make_aware(datetime.combine(day, time()))

    # One range of the index for each day. Grouping by date would call Python for every row.
    first, *others = (
        Change.objects.filter(
            project=project, happened_at__gte=midnight(day), happened_at__lt=midnight(day + timedelta(days=1))
        )
        .values("author")
        .annotate(day=Value(place), count=Count("author"))
        .values_list("author", "day", "count")
        for place, day in enumerate(days)
    )
    counted = list(first.union(*others, all=True))
    authors = Author.objects.in_bulk({author for author, _, _ in counted})
    by_app: dict[str, dict[date, int]] = defaultdict(lambda: dict.fromkeys(days, 0))
    for author, place, count in counted:
        if authors[author].is_app or authors[author].is_owner:
            by_app["" if authors[author].is_owner else str(authors[author])][days[place]] += count
    return sorted((AppActivity(*pair) for pair in by_app.items()), key=lambda busy: -busy.total)[:CHART_APPS]


def stale(project: Project, days: int, *, most: int) -> tuple[list[Tagged], int]:
    """Return the records, variables and methods that have gone unchecked the longest, and how many are stale."""
    too_old = Q(fresh_at__lt=timezone.now() - timedelta(days=days))
    sets: list[QuerySet[Any]] = [project.records.current(), project.variables.all(), project.methods.all()]
    first = [row for rows in sets for row in rows.filter(too_old).order_by("fresh_at", "pk")[:most]]
    return sorted(first, key=lambda row: row.fresh_at)[:most], sum(rows.filter(too_old).count() for rows in sets)
