"""Finding the records that apps keep being given unasked, although something says that they are out of date."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db.models import Sum
from django.utils import timezone

from memory.models import Kind, Project, Record, Showing
from memory.models.usage import UNASKED
from memory.recall import missing_files
from memory.recall.missing_files import CodeReferences
from memory.recall.muted import Muted
from memory.text.limits import one_line
from memory.work import usage_log

WEEKS, FEWEST_TIMES = 4, 10
MOST_LOOKED_AT = 200
UNMERGED_DAYS, UNCHECKED_DAYS = 90, 180
KINDS = (Kind.DECISION, Kind.LEARNING, Kind.PROBLEM)
"""A change tells of the past, and a todo has a check of its own."""


def find(project: Project) -> Iterator[tuple[Record, str]]:
    """Yield each such record of the project's own, with the reason in a sentence."""
    now = timezone.now()
    recent = Showing.objects.filter(week__gt=usage_log.week_of(now - timedelta(weeks=WEEKS)), reason__in=UNASKED)
    # What Everywhere has is shown in other projects.
    here = recent.filter(record__project=project) if project.is_everywhere else recent.filter(project=project)
    often = here.values_list("record").annotate(total=Sum("times")).filter(total__gte=FEWEST_TIMES)
    times = dict(often.order_by("-total")[:MOST_LOOKED_AT])
    shown = project.records.filter(pk__in=times, kind__in=KINDS, pinned_at=None).current()
    unchecked = shown.exclude(checked_at__gt=now - timedelta(days=settings.STALE_DAYS))
    muted = Muted.in_project(project.pk)
    records = [record for record in unchecked.for_display().order_by("pk") if not muted.covers(record)]
    fates = missing_files.fates(map(CodeReferences.from_record, records))
    for record in records:
        if sign := _sign_of_age(record, fates.get(record.pk, {})):
            yield record, f"Apps were given it {times[record.pk]:,} times in the last {WEEKS} weeks, but {sign}."


def _sign_of_age(record: Record, fates: dict[str, str]) -> str:
    now = timezone.now()
    gone = [name for name, now_at in fates.items() if not now_at]
    # A record that lists several files still has a use while one of them is there.
    if gone and len(gone) >= len(record.files):
        return f"{one_line(gone[0], 80)}, which it is about, is gone"
    branch = CodeReferences.from_record(record).unmerged_branch
    if branch and (days := (now - record.created_at).days) >= UNMERGED_DAYS:
        return f"it was logged {days} days ago on the branch {one_line(branch, 60)}, which was never merged"
    if record.fresh_at and (days := (now - record.fresh_at).days) >= max(UNCHECKED_DAYS, settings.STALE_DAYS):
        return f"nobody has checked the path, address or setting in it for {days} days"
    return ""
