"""What the memory did in a project and with one record, and the owner's "not useful here"."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from django import forms
from django.conf import settings
from django.core.paginator import Paginator
from django.db import DatabaseError
from django.db.models import Max, QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.signin import owner_only, signed_in
from memory.git import file_names
from memory.models import Kind, Project, Reason, Record
from memory.recall import lookup, usage
from memory.recall.muted import Muted
from memory.work import mutes, stopped_calls, usage_log
from review.pages import frame
from review.pages.forms import Day, Filter, Form

MOST_APPS = 20
MOST_PLACES = 20
FILES_IN_A_ROW = 5


class UsageFilter(Filter):
    week = Day()
    every_week = forms.BooleanField(required=False)
    app = forms.CharField(required=False, strip=False)


class MuteForm(Form):
    project = forms.IntegerField(min_value=1, max_value=10**9)
    file = forms.CharField(required=False, strip=False, max_length=file_names.LONGEST)


class Place(NamedTuple):
    """Where a record can be muted: in a project, or there with one file."""

    project: Project
    file: str
    times: int
    is_muted: bool
    """The record does not come there, whichever mute that is due to."""
    has_own_mute: bool = False
    repeats: Record | None = None


@require_safe
@signed_in
def project_usage(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    with suppress(DatabaseError):  # The service does this within a second, and tries again if the database is locked.
        stopped_calls.collect()
    filters = UsageFilter(request.GET)
    app = filters.value("app") or ""
    weeks = usage.by_week(project, app)
    week = None if filters.value("every_week") else filters.value("week") or next(iter(weeks), None)
    if week:  # The counts are filed under each week's Monday.
        week -= timedelta(days=week.weekday())
    apps = usage.by_app(project, week)
    listed = [one for one in apps if app in ("", one.app)]
    counts = usage.showings(project, week, app, actor)
    page = Paginator(usage.most_shown(counts), frame.PER_PAGE).get_page(request.GET.get("page"))
    shown = usage.in_detail(counts, list(page))
    here = project.mutes.filter(target__in=Record.objects.visible_to(actor))
    muted = Muted.in_project(project.pk)
    stopped = usage.stopped_calls(project, week, app)
    context = {
        "project": project,
        "stopped": usage.with_rules(list(stopped[: frame.PER_PAGE]), project),
        "stopped_count": sum(one.stopped for one in listed),
        "filters": filters,
        "weeks": weeks.items(),
        "week": week,
        "app": app,
        "app_names": [one.app for one in apps[:MOST_APPS]],
        "apps": listed[:MOST_APPS],
        "total": usage.Cost.total(one.total for one in listed),
        "page": page,
        "records": [(one, muted.covers(one.record), _file_places(project, one, muted)) for one in shown],
        "mutes": here.select_related("target").order_by("-pk")[: frame.PER_PAGE],
        "mute_count": here.count(),
        "bytes_to_a_token": usage.BYTES_TO_A_TOKEN,
        "days_kept": settings.ACTIVITY_DAYS,
    }
    return render(request, "usage/project.html", context)


def this_week(project: Project) -> dict[str, Any]:
    """Return what a project's overview says of its use."""
    apps = usage.by_app(project, usage_log.week_of(timezone.now()))
    return {"usage": usage.Cost.total(one.total for one in apps), "stopped_count": sum(one.stopped for one in apps)}


def of_record(record: Record, actor: Actor) -> dict[str, Any]:
    """Return what a record's page says of its use."""
    counts = usage.of_record(record, actor)
    last = counts.select_related("project").order_by("-last_at", "-pk").first()
    own_mutes = set(record.mutes.visible_to(actor).values_list("project", "file"))
    in_projects = _most_recent(counts.values_list("project"))
    with_files = _most_recent(counts.exclude(file="").values_list("project", "file"))
    times = {(record.project_id, ""): 0, **{(key, ""): total for (key,), total in in_projects}, **dict(with_files)}
    times |= {place: times.get(place, 0) for place in sorted(own_mutes)}
    projects = Project.objects.in_bulk({key for key, _ in times})
    muted = {key: Muted.in_project(key) for key in projects}
    places = []
    for (key, file), total in times.items():
        there = muted[key].for_file(file)
        original = there.repeated_by(record)
        repeats = Record.objects.visible_to(actor).filter(pk=original).first() if original else None
        places.append(Place(projects[key], file, total, there.covers(record), (key, file) in own_mutes, repeats))
    return {
        "last_shown": last,
        "last_reason": Reason(last.reason) if last else None,
        "places": sorted(places, key=lambda place: bool(place.file)),
        "days_kept": settings.ACTIVITY_DAYS,
    }


@require_POST
@owner_only
def mute(request: HttpRequest, actor: Actor, record_type: str, record_id: int) -> HttpResponse:
    """Mute a record, or take that back. The form says which, so that sending it twice does no harm."""
    form = MuteForm(request.POST)
    if record_type not in Kind.values or not form.is_valid():
        raise Http404
    project, file = frame.get_project(form.cleaned_data["project"], actor), form.cleaned_data["file"]
    try:
        record = lookup.record(None, Kind(record_type), record_id, actor)
        how = "with that file" if file else "unasked"
        if request.POST.get("do") == "unmute":
            receipt = mutes.unmute(record, project, file, actor=actor)
            frame.show_success(request, f"{record.reference.capitalize()} may come {how} again.", receipt)
        else:
            receipt = mutes.mute(record, project, file, actor=actor)
            frame.show_success(request, f"{record.reference.capitalize()} no longer comes {how}.", receipt)
    except Refusal as refusal:
        frame.show_error(request, refusal)
    return frame.redirect_back(request, reverse("review:record", args=[record_type, record_id]))


def _file_places(project: Project, shown: usage.RecordUsage, muted: Muted) -> list[Place]:
    files = list(shown.files.items())[:FILES_IN_A_ROW]
    return [Place(project, file, times, muted.for_file(file).covers(shown.record)) for file, times in files]


def _most_recent(groups: QuerySet[Any, Any]) -> Iterable[tuple[Any, int]]:
    """Return the groups that were shown last, each with its count."""
    counted = groups.annotate(total=Sum("times"), last=Max("last_at")).order_by("-last")[:MOST_PLACES]
    return [(tuple(group), total) for *group, total, _ in counted]
