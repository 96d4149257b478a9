"""Undo on every page: of the owner's last step, of one that a message names, or of a change in the history."""

from datetime import timedelta
from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.urls import is_valid_path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from identity.actor import Actor
from identity.signin import owner_only
from memory.journal.reversal import Skipped
from memory.models import BulkJob, Change, Event, Project, Rule
from memory.text.limits import one_line
from review import steps, wording
from review.models import Item, Safeguards, TrustedApp
from review.pages import entries, frame, tags
from review.steps import Step, TakenBack

SAFEGUARDS = [model.type_name() for model in (Rule, Safeguards, TrustedApp)]
STILL_IN_MIND = timedelta(hours=1)
"""A step that is older is named before it is undone, as the key may have been pressed by accident."""
PASSED_OVER = "steps passed over"
MOST_PASSED_OVER = 50
MOST_ERRORS = 3


@require_POST
@owner_only
def last_step(request: HttpRequest, actor: Actor) -> HttpResponse:
    passed_over = request.session.get(PASSED_OVER, [])
    step = steps.last(actor, passed_over)
    if step is None:
        frame.show_error(request, "Nothing that you did here is left to undo.")
        return frame.redirect_back(request, "review:inbox")
    if doubt := _doubt_that_it_is_meant(request, step, actor):
        return frame.ask(
            request,
            question="Undo this?",
            why=f"{doubt} {_in_words(step.changes, actor)}.",
            button="Undo it",
            cancel=frame.came_from(request) or reverse("review:inbox"),
            action=reverse("review:undo_step", args=[step.newest.code]),
        )
    return _step_back(request, step, actor)


@require_POST
@owner_only
def step(request: HttpRequest, actor: Actor, code: str) -> HttpResponse:
    get_object_or_404(steps.own_changes(actor), code=code)
    found = steps.find(code, actor)
    if found is None:
        frame.show_error(request, "That has been undone already.")
        return frame.redirect_back(request, "review:inbox")
    return _step_back(request, found, actor)


@require_POST
@owner_only
def change(request: HttpRequest, actor: Actor, code: str) -> HttpResponse:
    target = get_object_or_404(Change, code=code)
    if asking := _ask_if_it_may_loosen(request, [target], actor):
        return asking
    _report(request, steps.take_back([target], actor=actor), actor)
    return _redirect_back(request, target)


def _step_back(request: HttpRequest, step: Step, actor: Actor) -> HttpResponse:
    claims = []
    # An inbox that stands alone asks nothing, since Undo is the way back from a wrong tap on a phone.
    if not frame.is_inbox_alone(request):
        action = reverse("review:undo_step", args=[step.newest.code])
        if asking := _ask_if_it_may_loosen(request, step.changes, actor, action):
            return asking
        claims = steps.claims_in_the_way(step)
        if claims and "release" not in request.GET:
            held = "; ".join(f"{claim.holder} is working on {claim.todo.reference}" for claim in claims[:MOST_ERRORS])
            return frame.ask(
                request,
                question="Release the claim, and undo?" if len(claims) == 1 else "Release the claims, and undo?",
                why=f"Before, {_in_words(step.changes, actor)}. Now {held}.",
                button="Release and undo",
                cancel=frame.came_from(request) or reverse("review:inbox"),
                action=f"{action}?release=yes",
            )
    request.session.pop(frame.NO_UNDO_AFTER, None)
    result = steps.step_back(step, releasing=claims, actor=actor)
    _report(request, result, actor)
    if result.refused:
        # Otherwise a step that cannot be undone would bar the way to all the earlier ones.
        passed_over = [*request.session.get(PASSED_OVER, []), str(step.newest.batch)]
        request.session[PASSED_OVER] = passed_over[-MOST_PASSED_OVER:]
    return _redirect_to_item(request, result) or _redirect_back(request, step.newest)


def _doubt_that_it_is_meant(request: HttpRequest, step: Step, actor: Actor) -> str:
    """Return the start of a sentence that says why the owner may not have this step in mind, or "" if they have."""
    if request.session.get(frame.NO_UNDO_AFTER, 0) >= step.newest.pk:
        return "What you did last left nothing to undo. Before that,"
    if timezone.now() - step.newest.recorded_at > STILL_IN_MIND:
        return f"Your last step was {tags.age(step.newest.recorded_at)}:"
    return ""


def _ask_if_it_may_loosen(
    request: HttpRequest, changes: list[Change], actor: Actor, action: str = ""
) -> HttpResponse | None:
    to_safeguards = [change for change in changes if change.record_type in SAFEGUARDS]
    if not to_safeguards:
        return None
    why = f"That may loosen a safeguard: {_in_words(to_safeguards, actor)}."
    cancel = frame.came_from(request) or reverse("review:inbox")
    return frame.confirm(request, question="Undo this?", why=why, button="Undo it", cancel=cancel, action=action)


def _report(request: HttpRequest, result: TakenBack, actor: Actor) -> None:
    if result.done:
        undone = list(result.done)
        receipt = result.done[undone[0]].receipt
        origins = [steps.origin(change) for change in Change.objects.filter(pk__in=[each.pk for each in undone])]
        jobs = BulkJob.objects.filter(change__in=[done.receipt.change for done in result.done.values()])
        what = " ".join([f"{_in_words(origins, actor)}.", *(f"{job} in the background." for job in jobs)])
        if steps.is_in_effect(Change.objects.get(pk=origins[0].pk)):
            frame.show_success(request, f"Done again: {what}", receipt)
        else:  # A message of this level offers Redo.
            messages.info(request, f"Undone: {what}", extra_tags=receipt.change.code)
    skipped = [skip for done in result.done.values() for skip in done.skipped]
    problems = [(tags.link(refused), wording.refusal(refusal)) for refused, refusal in result.refused.items()]
    problems += [(tags.link(skip.row), what_was_left(skip)) for skip in skipped]
    for link, text in problems[:MOST_ERRORS]:
        frame.show_error(request, text, link if link != urlsplit(frame.came_from(request)).path else "")
    if len(problems) > MOST_ERRORS:
        frame.show_error(request, f"And {len(problems) - MOST_ERRORS:,} more could not be put back.")


def what_was_left(skip: Skipped) -> str:
    return wording.plain(f"Not all of {skip.row.reference} was put back: {skip.why}.")


def _in_words(changes: list[Change], actor: Actor) -> str:
    """Name the first change, and count the others. An answer or a release that led to others is left out."""
    told = [change for change in changes if change.event not in (Event.DECIDED, Event.TODO_RELEASE)] or changes
    (line,) = entries.lines([min(told, key=lambda change: change.pk)], actor)
    words = f"{tags.who(line.change.author)} {line.verb} {wording.plain(line.change.reference)}"
    if line.title:
        words += f" “{one_line(line.title, 80)}”"
    return f"{words}, and {len(told) - 1:,} more" if len(told) > 1 else words


def _redirect_to_item(request: HttpRequest, result: TakenBack) -> HttpResponse | None:
    """In the inbox, open the item that waits again, under the same filters."""
    address = urlsplit(frame.came_from(request))
    match = is_valid_path(address.path, getattr(request, "urlconf", None))
    if not match or match.url_name not in ("inbox", "item"):
        return None
    rows = [row for done in result.done.values() for row in done.rows if row.record_type == Item.type_name()]
    waiting = list(Item.objects.pending().filter(pk__in=[row.record_id for row in rows]).order_by("pk")[:2])
    if not waiting:
        return None
    path = reverse("review:item", args=[waiting[0].pk]) if len(waiting) == 1 else reverse("review:inbox")
    return redirect(f"{path}?{address.query}" if address.query else path)


def _redirect_back(request: HttpRequest, undone: Change) -> HttpResponse:
    """Go back to the page and, without scripts too, to the line on it."""
    address = urlsplit(frame.came_from(request) or reverse("review:inbox"))
    match = is_valid_path(address.path, getattr(request, "urlconf", None))
    is_of_a_project = match and "project_id" in match.kwargs
    if is_of_a_project and not Project.objects.filter(pk=undone.project_id or 0).exists():
        return redirect("review:who")  # The page may have gone with its project.
    query = QueryDict(address.query, mutable=True)
    if lines := request.POST.get("lines"):
        query["lines"] = lines
    anchor = f"change-{undone.code}" if "stay" in request.POST else ""
    return redirect(address._replace(query=query.urlencode(), fragment=anchor).geturl())
