"""A project's timeline, and its todos with what became of each."""

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from identity import activity
from identity.actor import Actor
from identity.signin import signed_in
from memory.journal import authorship, history
from memory.journal import timeline as journal_timeline
from memory.models import Change, Kind, Record, snapshots
from review.pages import entries, frame
from review.pages.history_forms import TODO_STATES, TimelineFilter, TodoFilter


@require_safe
@signed_in
def timeline(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    form = TimelineFilter(request.GET)
    found = journal_timeline.entries(project, form.timeline_filter, after=form.value("after"), limit=frame.PER_PAGE + 1)
    listed = found[: frame.PER_PAGE]
    lines = iter(entries.lines([entry.row for entry in listed if isinstance(entry.row, Change)], actor))
    context = {
        "project": project,
        "filters": form,
        "entries": [(entry, next(lines) if isinstance(entry.row, Change) else None) for entry in listed],
        "more_after": str(listed[-1].place) if len(found) > len(listed) else "",
        "has_faded": any(entry.place.at < activity.oldest_kept() for entry in listed),
    }
    return render(request, "history/timeline.html", context)


@require_safe
@signed_in
def todos(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    filters = TodoFilter(request.GET)
    state, before = filters.value("state"), filters.value("before")
    existing = project.records.filter(kind=Kind.TODO)
    gone = history.deleted_todos(project)
    by_status = dict(existing.values_list("status").annotate(Count("status")))
    counts = {**by_status, "open": sum(by_status.get(status, 0) for status in Record.OPEN), "deleted": gone.count()}
    if before:
        existing, gone = existing.filter(number__lt=before), gone.filter(record_id__lt=before)
    if state:
        existing = existing.filter(status__in=Record.OPEN if state == "open" else [state])
    keys = list(existing.order_by("-number").values_list("pk", flat=True)[: frame.PER_PAGE + 1])
    found = [(todo, todo.standing) for todo in Record.objects.filter(pk__in=keys)]
    if not state or state == "deleted":
        for entry in gone.order_by("-record_id")[: frame.PER_PAGE + 1]:
            found.append((Record(**snapshots.values(Record, entry.before or {})), "deleted"))
    found.sort(key=lambda pair: -pair[0].number)
    listed = found[: frame.PER_PAGE]
    creators = authorship.creators([todo for todo, _ in listed])
    context = {
        "project": project,
        "filters": filters,
        "states": [(name, counts.get(name, 0)) for name in TODO_STATES],
        "todos": [(todo, standing, creators[todo.pk]) for todo, standing in listed],
        "more_before": listed[-1][0].number if len(found) > len(listed) else None,
    }
    return render(request, "history/todos.html", context)
