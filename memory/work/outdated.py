"""Finding the records that apps keep being given unasked, although something says that they are out of date."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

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
SAME_WORK = timedelta(days=1)
"""An app often logs why it removed a file before that is committed."""


class Finding(NamedTuple):
    record: Record
    sign: str
    """One of the names that `signs_of_age` gives."""
    reason: str


def find(project: Project) -> Iterator[Finding]:
    """Yield each such record of the project's own, with its strongest sign of age."""
    now = timezone.now()
    recent = Showing.objects.filter(week__gt=usage_log.week_of(now - timedelta(weeks=WEEKS)), reason__in=UNASKED)
    # What Everywhere has is shown in other projects.
    here = recent.filter(record__project=project) if project.is_everywhere else recent.filter(project=project)
    often = here.values_list("record").annotate(total=Sum("times")).filter(total__gte=FEWEST_TIMES)
    times = dict(often.order_by("-total")[:MOST_LOOKED_AT])
    muted = Muted.in_project(project.pk)
    for record in project.records.filter(pk__in=times, kind__in=KINDS).for_display().order_by("pk"):
        if signs := signs_of_age(record, muted):
            sign, words = next(iter(signs.items()))
            given = f"Apps were given it {times[record.pk]:,} times in the last {WEEKS} weeks"
            yield Finding(record, sign, f"{given}, but {words}.")


def signs_of_age(record: Record, muted: Muted) -> dict[str, str]:
    """Return the words for each sign by its name, the strongest first. A record that has been seen to has none."""
    now = timezone.now()
    was_checked = record.checked_at and record.checked_at > now - timedelta(days=settings.STALE_DAYS)
    if was_checked or record.pinned_at or record.replaced_by_id or muted.covers(record):
        return {}
    references = CodeReferences.from_record(record)
    branch = references.unmerged_branch
    deleted = {} if branch else missing_files.deletions(references)  # The check did not look at that branch's files.
    signs = {}
    # A record may be of use for a file that is still there, or be what explains why one was removed.
    if deleted and all(gone_at and gone_at > record.updated_at + SAME_WORK for gone_at in deleted.values()):
        signs["gone"] = f"{one_line(next(iter(deleted)), 80)}, which it is about, is gone"
    if branch and (days := (now - record.created_at).days) >= UNMERGED_DAYS:
        name = one_line(branch, 60)
        signs["unmerged"] = f"it was logged {days} days ago on the branch {name}, which was never merged"
    # The path in a record that explains a removal needs no checking.
    fresh_at = None if any(deleted.values()) else record.fresh_at
    if fresh_at and (days := (now - fresh_at).days) >= max(UNCHECKED_DAYS, settings.STALE_DAYS):
        signs["unchecked"] = f"nobody has checked the path, address or setting in it for {days} days"
    return signs
