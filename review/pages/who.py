"""Who did what, and undo."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.signin import owner_only, signed_in
from memory.journal import history
from memory.models import Change, Project, Rule
from review import intake
from review.models import Safeguards, TrustedApp
from review.pages import entries, frame
from review.pages.history_forms import WhoFilter

SAFEGUARDS = [model.type_name() for model in (Rule, Safeguards, TrustedApp)]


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


@require_POST
@owner_only
def undo(request: HttpRequest, actor: Actor, code: str) -> HttpResponse:
    target = get_object_or_404(Change, code=code)
    if target.record_type in SAFEGUARDS:
        question = f"Undo the change to {target.reference.replace('_', ' ')}?"
        why = "That may loosen a safeguard."
        if asking := frame.confirm(request, question=question, why=why, button="Undo it", cancel=reverse("review:who")):
            return asking
    undo_and_report(request, target, actor)
    is_gone = not Project.objects.filter(pk=target.project_id or 0).exists()
    return redirect("review:who") if is_gone else frame.redirect_back(request, "review:who")


def undo_and_report(request: HttpRequest, target: Change, actor: Actor) -> None:
    project = Project.objects.filter(pk=target.project_id or 0).first() or Project(pk=target.project_id)
    try:
        done, _ = intake.undo_change(target, project=project, actor=actor)
    except Refusal as refusal:
        frame.show_error(request, refusal.message)
    else:
        frame.show_success(request, f"Undid the change to {target.reference.replace('_', ' ')}.", done.receipt)
        for skipped in done.skipped[:3]:
            frame.show_error(request, f"Not all of {skipped.row.reference} was put back: {skipped.why}.")
