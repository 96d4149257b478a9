"""Who did what."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from identity.actor import Actor
from identity.signin import signed_in
from memory.journal import history
from review.pages import entries, frame
from review.pages.history_forms import WhoFilter


@require_safe
@signed_in
def who(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = WhoFilter(request.GET, actor)
    changes = history.who_did_what(actor, project=None, since=filters.period["since"], before=filters.period["before"])
    narrowed = {
        "project": filters.value("project") or None,
        "author__in": filters.authors,
        "pk__lt": filters.value("before"),
    }
    changes = changes.filter(**{name: value for name, value in narrowed.items() if value is not None})
    keys = list(changes.values_list("pk", flat=True)[: frame.PER_PAGE + 1])
    listed = list(history.who_did_what(actor).filter(pk__in=keys[: frame.PER_PAGE]))
    more = listed[-1].pk if len(keys) > len(listed) else None
    return render(
        request, "history/who.html", {"filters": filters, "lines": entries.lines(listed, actor), "more_before": more}
    )
