"""Undoing several changes in one step: those that the owner ticked, or all that an app did in a session.

The preview names each change in its form, so what arrives after it is never undone unseen.
"""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from identity.actor import Actor
from identity.signin import owner_only
from memory.journal import history
from memory.models import Change, Session
from memory.models.journal import CLAIM_EVENTS
from memory.text.counts import number_of
from review import steps, wording
from review.pages import entries, frame, undoing
from review.pages.history_forms import SessionFilter

MOST_AT_ONCE = 200
MOST_CLAIMS = 500
MOST_SKIPS_TOLD = 3
REPORT = "what was not undone"
"""The session's key for the report of the last undo that left something."""


@require_http_methods(["GET", "POST"])
@owner_only
def several(request: HttpRequest, actor: Actor) -> HttpResponse:
    back = frame.came_from(request) or reverse("review:who")
    return _undo(request, back, actor) if request.method == "POST" else _preview(request, back, actor)


@require_safe
@owner_only
def report(request: HttpRequest, actor: Actor) -> HttpResponse:
    if not (last := request.session.get(REPORT)):
        return redirect("review:who")
    lines = entries.with_excerpts(list(_named(list(last["refused"] | last["in_part"]), actor)), actor)
    # A change that has been undone from this page since has no problem any more.
    problems = [
        (line, (last["in_part"] if line.is_undone else last["refused"]).get(line.change.code, "")) for line in lines
    ]
    context = {"headline": last["headline"], "back": last["back"], "problems": problems}
    return render(request, "history/undo_report.html", context)


def _preview(request: HttpRequest, back: str, actor: Actor) -> HttpResponse:
    session_id = SessionFilter(request.GET).value("session")
    session = get_object_or_404(Session, pk=session_id) if session_id else None
    if session:
        candidates = list(history.who_did_what(actor).filter(session=session))
    else:
        candidates = list(_named(request.GET.getlist("change"), actor))
    standing = _first_of_each_chain(candidates)
    offered = list(filter(entries.is_offered_undo, standing))
    chosen, left_out = offered[:MOST_AT_ONCE], offered[MOST_AT_ONCE:]
    # A claim has no Undo of its own, but would keep the todo that the session made from going.
    stops_at = left_out[0].pk if left_out else 0
    claims = [each for each in standing if session and each.event in CLAIM_EVENTS and each.pk > stops_at][:MOST_CLAIMS]
    context = {
        "session": session,
        "lines": entries.with_excerpts(chosen, actor),
        "codes": " ".join(change.code for change in [*chosen, *claims]),
        "claims": claims,
        "most": MOST_AT_ONCE,
        "left_out": len(left_out),
        "passed_over": 0 if session else len(candidates) - len(offered),
        "may_loosen": any(change.record_type in undoing.SAFEGUARDS for change in chosen),
        "back": back,
    }
    return render(request, "history/undo_several.html", context)


def _undo(request: HttpRequest, back: str, actor: Actor) -> HttpResponse:
    named = list(_named(request.POST.get("changes", "").split(), actor))
    asked = [change for change in named if change.event not in CLAIM_EVENTS]
    if len(asked) > MOST_AT_ONCE:
        frame.show_error(request, f"At most {MOST_AT_ONCE} changes are undone at once. Tick fewer.")
        return redirect(back)
    result = steps.take_back(_first_of_each_chain(named), actor=actor)
    done = {change: result.done[change] for change in asked if change in result.done}
    refused = {change.code: wording.refusal(result.refused[change]) for change in asked if change in result.refused}
    in_part = {
        change.code: " ".join(map(undoing.what_was_left, undone.skipped[:MOST_SKIPS_TOLD]))
        for change, undone in done.items()
        if undone.skipped
    }
    headline = f"Undone: {len(done)} of {number_of(len(asked), 'change')}"
    headline += f", {len(in_part)} of them only in part." if in_part else "."
    if before := len(asked) - len(done) - len(refused):
        headline += f" {before} had been undone already."
    # A message of this level offers Redo.
    messages.info(request, headline, extra_tags=next((each.receipt.change.code for each in done.values()), ""))
    if not (refused or in_part):
        return redirect(back)
    request.session[REPORT] = {"headline": headline, "back": back, "refused": refused, "in_part": in_part}
    return redirect("review:undo_report")


def _named(codes: list[str], actor: Actor) -> QuerySet[Change]:
    plausible = [code for code in codes[: MOST_AT_ONCE + MOST_CLAIMS] if code.isalnum()]
    return history.who_did_what(actor).filter(code__in=plausible)


def _first_of_each_chain(changes: list[Change]) -> list[Change]:
    """Keep the changes in effect, but for those that only undid or redid another of them.

    An app that logged a record and took it back has nothing left to undo, and undoing its undo would bring that back.
    """
    entries.fetch_undos(changes)
    all_of_them = set(changes)
    return [each for each in changes if steps.is_in_effect(each) and all_of_them.isdisjoint(steps.undone_by_it(each))]
