"""The inbox: the list beside the open item, one decision at a time."""

import re
from dataclasses import replace
from typing import Any

from django.db.models import Count, Max, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, push_url

from flowstate_site.lib.refusal import Refusal
from identity import phones
from identity.actor import Actor
from identity.signin import signed_in
from review import decisions, descriptions, kinds, policy, queue, summaries
from review.decisions import Decided
from review.descriptions import Description
from review.kinds.base import Choice
from review.kinds.conflicts import KEEP
from review.kinds.edits import HeldEdit, differences
from review.models import Item, ItemKind, Route
from review.models.items import kind_choices
from review.pages import diffs, frame
from review.pages.inbox_forms import DecisionForm, InboxFilter, RejectionForm
from review.policy import Decider

Context = dict[str, Any]

GROUP_AT_ONCE = 500
SUMMARY_RECORDS = 100
LISTED_FILTERS = 8


@require_safe
@signed_in
def inbox(request: HttpRequest, actor: Actor, item_id: int | None = None) -> HttpResponse:
    wanted = InboxFilter(request.GET)
    try:
        item = queue.find(item_id, actor=actor) if item_id else None
    except Refusal as refusal:
        frame.warn(request, refusal.message)
        return _go(request, None)
    if item and _is_htmx(request):
        return render(request, "inbox/_item.html", _open(item, actor))
    return _page(request, actor, wanted, _open(item, actor) if item else {})


@require_POST
@signed_in
def decide(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    item, verb = queue.find(item_id, actor=actor), request.POST.get("do", "")
    form = DecisionForm(item, actor, request.POST if verb == "approve" else None)
    rejection = RejectionForm(request.POST if verb == "reject" else None)
    by, problem = _decider(actor, request.POST.get("seen")), ""
    try:
        policy.check(item, by, kinds.routes(item))
        if form.is_valid():
            return _after(request, actor, decisions.approve(item, by, form.choice()))
        if rejection.is_valid():
            return _after(request, actor, decisions.reject(item, by, rejection.cleaned_data["reason"]))
        if verb in KEEP and item.conflict_id:
            return _after(request, actor, decisions.approve(item, by, Choice(keep=verb)))
        if not (form.is_bound or rejection.is_bound):
            problem = "The form named no decision."
    except Refusal as refusal:
        beside = refusal.extras.get("field")
        if form.is_bound and beside in form.fields:
            form.add_error(str(beside), str(refusal))
        else:
            problem = refusal.message
    return _again(request, actor, item_id, form=form, rejection=rejection, problem=problem)


@require_POST
@signed_in
def decide_record(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    item = queue.find(item_id, actor=actor)
    verb = next((verb for verb in summaries.Verb if verb in request.POST), summaries.Verb.KEEP)
    try:
        name = summaries.clean_name(request.POST.get(verb, ""))
        summaries.decide_record(item, name, verb, _decider(actor))
    except Refusal as refusal:
        return _again(request, actor, item_id, keeps_edits=True, problem=refusal.message)
    return _again(request, actor, item_id, keeps_edits=True, said=f"Done: {verb} {name}.")


@require_POST
@signed_in
def decide_group(request: HttpRequest, actor: Actor) -> HttpResponse:
    wanted, verb = InboxFilter(request.GET), request.POST.get("do")
    named = re.findall(r"\b([0-9]{1,9}):(\w*)", request.POST.get("items", ""))[:GROUP_AT_ONCE]
    seen = {int(pk): digest for pk, digest in named}
    items = (
        Item.objects.waiting_for(actor)
        .filter(pk__in=seen, group=wanted.value("group") or None)
        .for_display()
        .order_by("pk")
    )

    def one(item: Item, by: Decider) -> Decided:
        return decisions.approve(item, by) if verb == "approve" else decisions.reject(item, by)

    if verb in ("approve", "reject"):
        done = decisions.together(items, _decider(actor), one, seen)
        frame.tell(request, f"{'Approved' if verb == 'approve' else 'Rejected'} {len(done.decided)} of {len(seen)}.")
        for item_id, refusal in list(done.refused.items())[:3]:
            frame.warn(request, f"#{item_id}: {refusal.message}")
    return _go(request, None) if wanted.apply(Item.objects.waiting_for(actor)).exists() else redirect("review:inbox")


@require_safe
@signed_in
def arrivals(request: HttpRequest, actor: Actor) -> HttpResponse:
    wanted = InboxFilter(request.GET)
    newest = wanted.value("newest") or 0
    new = (
        wanted.apply(Item.objects.waiting_for(actor)).filter(pk__gt=newest).aggregate(new=Count("pk"), first=Min("pk"))
    )
    if str(new["new"]) == request.GET.get("told"):
        return HttpResponse(status=204)  # Or a screen reader would announce it again.
    return render(request, "inbox/_arrivals.html", {**new, "newest": newest})


@require_safe
@signed_in
def count(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Every open page asks now and then, which also keeps a service that an app started from going idle."""
    return render(request, "pages/_count.html")


def _decider(actor: Actor, seen: str | None = None) -> Decider:
    """Deciding is the one kind of write that a visitor may ask for. The policy says of what.

    A form that lacks the digest of what was shown gets one that matches nothing.
    """
    from_afar = Route.PHONE if actor.app == phones.APP else Route.TUNNEL
    route = (Route.PAGE if actor.on_this_computer else from_afar) if actor.is_owner else Route.LINK
    return Decider(replace(actor, read_only=False), route, seen=seen or "none")


def _is_htmx(request: HttpRequest) -> bool:
    return bool(request.htmx)  # type: ignore[attr-defined]


def _address(request: HttpRequest, item: Item | None) -> str:
    path = reverse("review:item", args=[item.pk]) if item else reverse("review:inbox")
    return f"{path}?{request.GET.urlencode()}" if request.GET else path


def _go(request: HttpRequest, item: Item | None) -> HttpResponse:
    return (
        HttpResponseClientRedirect(_address(request, item)) if _is_htmx(request) else redirect(_address(request, item))
    )


def _again(request: HttpRequest, actor: Actor, item_id: int, **more: object) -> HttpResponse:
    """The same item, as it now is."""
    shown = _open(queue.find(item_id, actor=actor), actor) | more
    if _is_htmx(request):
        return render(request, "inbox/_item.html", shown)
    return _page(request, actor, InboxFilter(request.GET), shown)


def _after(request: HttpRequest, actor: Actor, done: Decided) -> HttpResponse:
    wanted = InboxFilter(request.GET)
    rest = wanted.apply(Item.objects.waiting_for(actor)).for_display().order_by("pk")
    following = rest.filter(pk__gt=done.item.pk).first() or rest.first()
    if not _is_htmx(request):
        frame.tell(request, " ".join([done.outcome.said, *done.aftermath.notes]), done.receipt)
        return _go(request, following)
    shown = {"done": done, "done_title": descriptions.headline(done.item), **_filters(actor, wanted)}
    response = render(request, "inbox/_decided.html", shown | (_open(following, actor) if following else {}))
    return push_url(response, _address(request, following))


def _page(request: HttpRequest, actor: Actor, wanted: InboxFilter, opened: Context) -> HttpResponse:
    waiting = wanted.apply(Item.objects.waiting_for(actor)).filter(pk__gt=wanted.value("after") or 0)
    items = list(waiting.for_display().order_by("pk")[: frame.PER_PAGE + 1])
    listed = items[: frame.PER_PAGE]
    shown: Context = {
        "rows": [(item, descriptions.headline(item)) for item in listed],
        "more_after": listed[-1].pk if len(items) > len(listed) else None,
        "newest": Item.objects.aggregate(newest=Max("pk"))["newest"] or 0,
        **_filters(actor, wanted),
    }
    if listed and not opened:
        opened = (
            _group(list(waiting.for_display().order_by("pk")[:GROUP_AT_ONCE]), actor)
            if wanted.value("group")
            else _open(listed[0], actor)
        )
    return render(request, "inbox/page.html", shown | opened)


def _filters(actor: Actor, wanted: InboxFilter) -> Context:
    waiting = Item.objects.waiting_for(actor)
    by_project = (
        waiting.values_list("project", "project__name").annotate(count=Count("pk")).order_by("-count", "project")
    )
    by_kind: dict[str, int] = dict(wanted.apply(waiting, but="kind").values_list("kind").annotate(Count("pk")))

    def is_worth_a_filter(kind: str) -> bool:
        return by_kind.get(kind, 0) > (0 if kind == wanted.value("kind") else 1)

    return {
        "wanted": wanted,
        "by_project": list(by_project[:LISTED_FILTERS]),
        "by_kind": [(kind, label, by_kind[kind]) for kind, label in kind_choices() if is_worth_a_filter(kind)],
        "groups": list(wanted.apply(waiting, but="group").groups().items())[:LISTED_FILTERS],
    }


def _group(items: list[Item], actor: Actor) -> Context:
    """The form names the items that it shows, so that none that arrives later is decided unseen."""
    members = [
        (
            item,
            descriptions.headline(item),
            None if kinds.of(item).title_says_all(item) else Description.of(item, actor),
        )
        for item in items
    ]
    return {"members": members, "are_conflicts": all(item.conflict_id for item in items)}


def _open(item: Item, actor: Actor) -> Context:
    handler, description, route = kinds.of(item), Description.of(item, actor), _decider(actor).route
    shown = {
        "item": item,
        "title": descriptions.headline(item),
        "description": description,
        "handler": handler,
        "effect": handler.effect(item),
        "outdated": descriptions.outdated(item, actor),
        "may_decide": item.is_pending and route in kinds.routes(item),
        "form": DecisionForm(item, actor),
        "rejection": RejectionForm(),
    }
    if item.conflict:
        shown["sides"] = [("a", "Older", item.conflict.older), ("b", "Newer", item.conflict.newer)]
    elif isinstance(handler, HeldEdit) and item.is_pending:
        shown["differences"] = [(name, diffs.pieces(*pair)) for name, pair in differences(item).items()]
    elif item.kind == ItemKind.SESSION_SUMMARY:
        records = summaries.records(item, actor)
        shown |= {"records": records[:SUMMARY_RECORDS], "more_records": len(records[SUMMARY_RECORDS:])}
        shown["may_decide_records"] = item.is_pending and route in policy.SUMMARY_RECORD_ROUTES
    return shown
