"""The inbox: the list beside the open item, one decision at a time."""

import re
from dataclasses import replace
from typing import Any

from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, push_url

from flowstate_site.lib.refusal import Refusal
from identity import phones
from identity.actor import Actor
from identity.signin import signed_in
from memory.text.limits import one_line
from review import decisions, descriptions, kinds, policy, queue, summaries, wording
from review.decisions import Decided
from review.descriptions import Description
from review.kinds.base import Choice
from review.kinds.conflicts import KEEP
from review.kinds.edits import HeldEdit, differences
from review.models import Item, ItemKind, Route
from review.pages import diffs, frame, inbox_list, versions
from review.pages.inbox_forms import DecisionForm, InboxFilter, RejectionForm
from review.policy import Decider

Context = dict[str, Any]

GROUP_AT_ONCE = 500
SUMMARY_RECORDS = 100
RECORD_OUTCOMES = {
    summaries.Verb.KEEP: "Kept",
    summaries.Verb.REMOVE: "Removed",
    summaries.Verb.RESTORE: "Brought back",
}


@require_safe
@signed_in
def inbox(request: HttpRequest, actor: Actor, item_id: int | None = None) -> HttpResponse:
    try:
        item = queue.find(item_id, actor=actor) if item_id else None
    except Refusal as refusal:
        frame.show_error(request, refusal)
        return _redirect_to(request, None)
    if item and _asks_for_the_item_alone(request):
        # If it has been decided elsewhere, its row is brought up to date too.
        row = None if item.is_pending else inbox_list.rows([item], actor)[0]
        return render(request, "inbox/_opened.html", _item_context(item, actor) | {"row": row})
    return _render_page(request, actor, item)


@require_POST
@signed_in
def decide(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    item = queue.find(item_id, actor=actor)
    verb = request.POST.get("do", "")
    form = DecisionForm(item, actor, request.POST if verb == "approve" else None)
    rejection = RejectionForm(request.POST if verb == "reject" else None)
    by = _decider(actor, request.POST.get("seen"))
    problem = ""
    try:
        policy.check(item, by, kinds.routes(item))
        if form.is_valid():
            return _render_decided(request, actor, decisions.approve(item, by, form.choice()))
        if rejection.is_valid():
            return _render_decided(request, actor, decisions.reject(item, by, rejection.cleaned_data["reason"]))
        if verb in KEEP and item.conflict_id:
            return _render_decided(request, actor, decisions.approve(item, by, Choice(keep=verb)))
        if not (form.is_bound or rejection.is_bound):
            problem = "The form named no decision."
    except Refusal as refusal:
        field = refusal.extras.get("field")
        if form.is_bound and field in form.fields:
            form.add_error(str(field), wording.refusal(refusal))
        else:
            problem = wording.refusal(refusal)
    return _render_item_again(request, actor, item_id, form=form, rejection=rejection, problem=problem)


@require_POST
@signed_in
def decide_record(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    item = queue.find(item_id, actor=actor)
    verb = next((verb for verb in summaries.Verb if verb in request.POST), summaries.Verb.KEEP)
    try:
        name = summaries.clean_name(request.POST.get(verb, ""))
        receipt = summaries.decide_record(item, name, verb, _decider(actor))
    except Refusal as refusal:
        return _render_item_again(request, actor, item_id, keeps_edits=True, problem=wording.refusal(refusal))
    frame.show_success(request, f"{RECORD_OUTCOMES[verb]} {name.replace(':', ' #')}.", receipt)
    return _render_item_again(request, actor, item_id, keeps_edits=True, chosen=name)


@require_POST
@signed_in
def decide_group(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = InboxFilter(request.GET)
    verb = request.POST.get("do")
    named = re.findall(r"\b([0-9]{1,9}):(\w*)", request.POST.get("items", ""))[:GROUP_AT_ONCE]
    seen = {int(pk): digest for pk, digest in named}
    of_group = filters.items(actor) if filters.value("group") else Item.objects.none()
    items = of_group.filter(pk__in=seen).for_display().order_by("pk")
    if verb in ("approve", "reject"):
        act = decisions.approve if verb == "approve" else decisions.reject
        done = decisions.decide_together(items, _decider(actor), act, seen)
        text = f"{'Approved' if verb == 'approve' else 'Rejected'} {len(done.decided)} of {len(seen)}."
        if done.decided:
            frame.show_success(request, text, done.decided[-1].receipt)
        for item_id, refusal in list(done.refused.items())[:3]:
            frame.show_error(request, f"#{item_id}: {wording.refusal(refusal)}")
    query = request.GET.copy()
    if not filters.items(actor).exists():
        query.pop("group", None)
    return redirect(reverse("review:inbox", query=query if InboxFilter(query).items(actor).exists() else None))


@require_safe
@signed_in
def arrivals(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = InboxFilter(request.GET)
    newest = filters.value("newest") or 0
    waiting = filters.items(actor)
    new = waiting.filter(pk__gt=newest).aggregate(new=Count("pk"), first=Min("pk"))
    if str(new["new"]) == request.GET.get("announced"):
        return HttpResponse(status=204)  # A screen reader would announce the same count again.
    return render(request, "inbox/_arrivals.html", {**new, "newest": newest})


@require_safe
@signed_in
def count(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Render the waiting count. Every open page polls this, which also keeps the service from exiting as idle."""
    return render(request, "pages/_count.html")


def _decider(actor: Actor, seen: str | None = None) -> Decider:
    """Return the actor as a decider. Even a read-only visitor may decide, where the policy allows it.

    A form that lacks the digest of what was shown gets one that matches nothing.
    """
    return Decider(replace(actor, read_only=False), _route(actor), seen=seen or "none")


def _route(actor: Actor) -> Route:
    if not actor.is_owner:
        return Route.LINK
    if actor.on_this_computer:
        return Route.PAGE
    return Route.PHONE if actor.app == phones.APP else Route.TUNNEL


def _is_htmx(request: HttpRequest) -> bool:
    return bool(request.htmx)  # type: ignore[attr-defined]


def _asks_for_the_item_alone(request: HttpRequest) -> bool:
    return bool(request.htmx.target == "open")  # type: ignore[attr-defined]


def _url(request: HttpRequest, item: Item | None) -> str:
    path = reverse("review:item", args=[item.pk]) if item else reverse("review:inbox")
    return f"{path}?{request.GET.urlencode()}" if request.GET else path


def _redirect_to(request: HttpRequest, item: Item | None) -> HttpResponse:
    address = _url(request, item)
    return HttpResponseClientRedirect(address) if _asks_for_the_item_alone(request) else redirect(address)


def _render_item_again(request: HttpRequest, actor: Actor, item_id: int, **more: object) -> HttpResponse:
    frame.note_if_nothing_to_undo(request)
    return _render_page(request, actor, queue.find(item_id, actor=actor), **more)


def _render_decided(request: HttpRequest, actor: Actor, done: Decided) -> HttpResponse:
    text = wording.plain(" ".join([done.outcome.message, *done.aftermath.notes]))
    if not done.item.conflict_id:  # A conflict's outcome names both sides already.
        text = f"{one_line(descriptions.headline(done.item), 60)} — {text}"
    frame.show_success(request, text, done.receipt)
    rest = InboxFilter(request.GET).items(actor).for_display().order_by("pk")
    following = rest.filter(pk__gt=done.item.pk).first() or rest.first()
    if not _is_htmx(request):
        return _redirect_to(request, following)
    # A redirect would cost a slow network a second round for every decision.
    return push_url(_render_page(request, actor, following), _url(request, following))


def _render_page(request: HttpRequest, actor: Actor, item: Item | None, **more: object) -> HttpResponse:
    """Render the inbox with the item open. Without one, it opens the group that is chosen, or else the oldest item."""
    filters = InboxFilter(request.GET)
    waiting = filters.items(actor).for_display().order_by("pk")
    opened: Context = {}
    if item is None and filters.value("group"):
        opened = _group_context(list(waiting[:GROUP_AT_ONCE]), actor)
    elif item := item or waiting.first():
        opened = _item_context(item, actor)
    return render(request, "inbox/page.html", inbox_list.context(actor, filters, item) | opened | more)


def _group_context(items: list[Item], actor: Actor) -> Context:
    """Return a group's items for its form, which names them so that none that arrives later is decided unseen."""
    members = []
    for item, headline in descriptions.with_headlines(items):
        description = None if kinds.handler_for(item).title_says_all(item) else Description.for_item(item, actor)
        members.append((item, headline, description))
    return {"members": members, "are_conflicts": all(item.conflict_id for item in items)}


def _item_context(item: Item, actor: Actor) -> Context:
    handler = kinds.handler_for(item)
    route = _route(actor)
    description = Description.for_item(item, actor)
    context = {
        "item": item,
        "title": descriptions.headline(item),
        "description": description,
        "handler": handler,
        "labels": handler.labels(item),
        "effect": handler.effect(item),
        "outdated": descriptions.why_outdated(item, actor),
        "may_decide": item.is_pending and route in kinds.routes(item),
        "form": DecisionForm(item, actor),
        "rejection": RejectionForm(initial={"reason": decisions.undone_answer(item).get("reason")}),
    }
    if item.conflict:
        context["sides"] = [("a", "Older", item.conflict.older), ("b", "Newer", item.conflict.newer)]
    elif isinstance(handler, HeldEdit) and item.is_pending:
        context["differences"] = [(name, diffs.pieces(*pair)) for name, pair in differences(item).items()]
    elif item.kind == ItemKind.MERGE:
        context["versions"] = versions.side_by_side(description.beyond_title)
    elif item.kind == ItemKind.SESSION_SUMMARY:
        records = summaries.records(item, actor)
        context |= {"records": records[:SUMMARY_RECORDS], "more_records": len(records[SUMMARY_RECORDS:])}
        context["may_decide_records"] = item.is_pending and route in policy.SUMMARY_RECORD_ROUTES
    return context
