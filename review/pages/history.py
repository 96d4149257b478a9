"""A project's timeline."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from identity import activity
from identity.actor import Actor
from identity.signin import signed_in
from memory.journal import timeline as journal_timeline
from memory.models import Change
from review.pages import entries, frame, past
from review.pages.history_forms import Length, TimelineFilter


@require_safe
@signed_in
def timeline(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    form = TimelineFilter(request.GET)
    length = Length(request.GET)
    then = past.chosen(request, project)
    criteria = form.timeline_filter
    if then.moment:
        criteria = replace(criteria, before=min(criteria.before or then.moment, then.moment))
    found = journal_timeline.entries(project, criteria, after=form.value("after"), limit=length.wanted + 1)
    listed = found[: length.wanted]
    lines = iter(entries.with_excerpts([entry.row for entry in listed if isinstance(entry.row, Change)], actor))
    context = {
        "project": project,
        "filters": form,
        "then": then,
        "length": length,
        "entries": [(entry, next(lines) if isinstance(entry.row, Change) else None) for entry in listed],
        "more_after": str(listed[-1].place) if len(found) > len(listed) else "",
        "has_faded": any(entry.place.at < activity.oldest_kept() for entry in listed),
    }
    return render(request, "history/timeline.html", context)
