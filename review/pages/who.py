"""Who did what."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from identity.actor import Actor
from identity.signin import signed_in
from memory.journal import history
from memory.models import Change, Session
from review.pages import entries
from review.pages.history_forms import Length, WhoFilter


@require_safe
@signed_in
def who(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = WhoFilter(request.GET, actor)
    length = Length(request.GET)
    changes = history.who_did_what(actor, project=None, since=filters.period["since"], before=filters.period["before"])
    narrowed = {
        "project": filters.value("project") or None,
        "author__in": filters.authors,
        "session": filters.value("session"),
    }
    if shown_last := Change.objects.filter(pk=filters.value("before")).first():
        changes = changes.older_than(shown_last)
    changes = changes.filter(**{name: value for name, value in narrowed.items() if value is not None})
    keys = list(changes.values_list("pk", flat=True)[: length.wanted + 1])
    listed = list(history.who_did_what(actor).filter(pk__in=keys[: length.wanted]))
    more = listed[-1].pk if len(keys) > len(listed) else None
    context = {
        "filters": filters,
        "session": Session.objects.filter(pk=filters.value("session")).first() if listed else None,
        "lines": entries.with_excerpts(listed, actor),
        "length": length,
        "more_before": more,
    }
    return render(request, "history/who.html", context)
