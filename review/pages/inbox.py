"""The inbox: the list beside the open item, one decision at a time."""

from dataclasses import replace
from typing import Any

from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, push_url

from identity.actor import Actor
from identity.refusal import Refusal
from identity.signin import signed_in
from review import decisions, descriptions, kinds, policy, queue, summaries
from review.decisions import Decided
from review.descriptions import Description
from review.kinds.base import Choice
from review.models import Item, ItemKind, Route
from review.models.items import ItemQuerySet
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
    wanted, verb = InboxFilter(request.GET), request.POST.get("do", "")
    try:
        item = queue.find(item_id, actor=actor)
    except Refusal as refusal:
        frame.warn(request, refusal.message)
        return _go(request, None)
    form = DecisionForm(item, actor, request.POST if verb == "approve" else None)
    rejection = RejectionForm(request.POST if verb == "reject" else None)
    # Without a digest of what was shown, a form could only be a forged one.
    by, done, problem = replace(_decider(actor), seen=request.POST.get("seen") or "none"), None, ""
    try:
        done = _act(item, verb, by, form, rejection)
    except Refusal as refusal:
        beside = "confirm_name" if refusal.code.startswith("confirm_name") else refusal.extras.get("field")
        if form.is_bound and beside in form.fields:
            form.add_error(str(beside), str(refusal))
        else:
            problem = refusal.message
    if done:
        return _after(request, actor, wanted, done)
    shown = _open(queue.find(item_id, actor=actor), actor) | {"form": form, "rejection": rejection, "problem": problem}
    if _is_htmx(request):
        return render(request, "inbox/_item.html", shown)
    return _page(request, actor, wanted, shown)


@require_POST
@signed_in
def decide_group(request: HttpRequest, actor: Actor) -> HttpResponse:
    wanted, verb = InboxFilter(request.GET), request.POST.get("do")
    shown = [int(pk) for pk in request.POST.get("items", "").split()[:GROUP_AT_ONCE] if pk.isdecimal() and len(pk) < 10]
    items = Item.objects.visible_to(actor).pending().filter(pk__in=shown, group=wanted.value("group") or None)

    def one(item: Item, by: Decider) -> Decided:
        return decisions.approve(item, by) if verb == "approve" else decisions.reject(item, by)

    if verb in ("approve", "reject"):
        done = decisions.together(items.select_related("project").order_by("pk"), _decider(actor), one)
        frame.tell(request, f"{'Approved' if verb == 'approve' else 'Rejected'} {len(done.decided)} of {len(shown)}.")
        for item_id, refusal in list(done.refused.items())[:3]:
            frame.warn(request, f"#{item_id}: {refusal.message}")
    return _go(request, None) if wanted.apply(_waiting(actor)).exists() else redirect("review:inbox")


@require_safe
@signed_in
def arrivals(request: HttpRequest, actor: Actor) -> HttpResponse:
    wanted = InboxFilter(request.GET)
    new = wanted.apply(_waiting(actor)).filter(pk__gt=wanted.value("newest") or 0).count()
    if str(new) == request.GET.get("told"):
        return HttpResponse(status=204)  # Or a screen reader would announce it again.
    return render(request, "inbox/_arrivals.html", {"new": new, "newest": wanted.value("newest") or 0})


@require_safe
@signed_in
def count(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Every open page asks now and then, which also keeps a service that an app started from going idle."""
    return render(request, "pages/_count.html")


def _act(item: Item, verb: str, by: Decider, form: DecisionForm, rejection: RejectionForm) -> Decided | None:
    match verb.split():
        case ["approve"]:
            return decisions.approve(item, by, form.choice(keep="")) if form.is_valid() else None
        case ["reject"]:
            return decisions.reject(item, by, rejection.cleaned_data["reason"]) if rejection.is_valid() else None
        case ["choose", side] if side in kinds.conflicts.KEEP:
            return decisions.approve(item, by, Choice(keep=side))
        case ["record", action, name] if action in list(summaries.Verb):
            summaries.decide_record(item, summaries.clean_name(name), summaries.Verb(action), by)
            return None
    raise Refusal("bad_request", "The form named no decision.", "Press one of its buttons.")


def _decider(actor: Actor) -> Decider:
    """Deciding is the one kind of write that a visitor may ask for. The policy says of what."""
    return Decider(replace(actor, read_only=False), Route.PAGE if actor.is_owner else Route.LINK)


def _waiting(actor: Actor) -> ItemQuerySet:
    return Item.objects.visible_to(actor).pending()


def _is_htmx(request: HttpRequest) -> bool:
    return bool(request.htmx)  # type: ignore[attr-defined]


def _address(request: HttpRequest, item: Item | None) -> str:
    path = reverse("review:item", args=[item.pk]) if item else reverse("review:inbox")
    return f"{path}?{request.GET.urlencode()}" if request.GET else path


def _go(request: HttpRequest, item: Item | None) -> HttpResponse:
    return (
        HttpResponseClientRedirect(_address(request, item)) if _is_htmx(request) else redirect(_address(request, item))
    )


def _after(request: HttpRequest, actor: Actor, wanted: InboxFilter, done: Decided) -> HttpResponse:
    rest = wanted.apply(_waiting(actor)).for_display().order_by("pk")
    following = rest.filter(pk__gt=done.item.pk).first() or rest.first()
    if not _is_htmx(request):
        frame.tell(request, done.outcome.said, done.receipt)
        return _go(request, following)
    shown = {"done": done, "done_title": descriptions.title(done.item), **_filters(actor, wanted)}
    response = render(request, "inbox/_decided.html", shown | (_open(following, actor) if following else {}))
    return push_url(response, _address(request, following))


def _page(request: HttpRequest, actor: Actor, wanted: InboxFilter, opened: Context) -> HttpResponse:
    waiting = wanted.apply(_waiting(actor)).filter(pk__gt=wanted.value("after") or 0)
    items = list(waiting.for_display().order_by("pk")[: frame.PER_PAGE + 1])
    listed = items[: frame.PER_PAGE]
    shown: Context = {
        "rows": [(item, descriptions.title(item)) for item in listed],
        "more_after": listed[-1].pk if len(items) > len(listed) else None,
        "newest": Item.objects.aggregate(newest=Max("pk"))["newest"] or 0,
        **_filters(actor, wanted),
    }
    if listed and not opened:
        opened = (
            _group(list(waiting.for_display().order_by("pk")[:GROUP_AT_ONCE]))
            if wanted.value("group")
            else _open(listed[0], actor)
        )
    return render(request, "inbox/page.html", shown | opened)


def _filters(actor: Actor, wanted: InboxFilter) -> Context:
    waiting = _waiting(actor)
    by_project = (
        waiting.values_list("project", "project__name").annotate(count=Count("pk")).order_by("-count", "project")
    )
    by_kind: dict[str, int] = dict(wanted.apply(waiting, but="kind").values_list("kind").annotate(Count("pk")))

    def is_worth_a_filter(kind: str) -> bool:
        return by_kind.get(kind, 0) > (0 if kind == wanted.value("kind") else 1)

    return {
        "wanted": wanted,
        "by_project": list(by_project[:LISTED_FILTERS]),
        "by_kind": [(kind, label, by_kind[kind]) for kind, label in ItemKind.choices if is_worth_a_filter(kind)],
        "groups": list(wanted.apply(waiting, but="group").groups().items())[:LISTED_FILTERS],
    }


def _group(items: list[Item]) -> Context:
    """The form names the items that it shows, so that none that arrives later is decided unseen."""
    members = [(item, descriptions.title(item)) for item in items]
    return {"members": members, "are_conflicts": all(item.conflict_id for item in items), "labels": kinds.of(items[0])}


def _open(item: Item, actor: Actor) -> Context:
    handler, description, route = kinds.of(item), Description.of(item, actor), _decider(actor).route
    shown = {
        "item": item,
        "title": descriptions.title(item),
        "description": description,
        "labels": handler,
        "effect": handler.effect(item),
        "outdated": descriptions.outdated(item, actor),
        "may_decide": item.is_pending and policy.allows(route, item.kind),
        "form": DecisionForm(item, actor),
        "rejection": RejectionForm(),
    }
    if item.conflict:
        shown["sides"] = [("a", "Older", item.conflict.older), ("b", "Newer", item.conflict.newer)]
    elif item.kind == ItemKind.EDIT and item.is_pending:
        shown["differences"] = [(name, diffs.pieces(*pair)) for name, pair in kinds.edits.differences(item).items()]
    elif item.kind == ItemKind.SESSION_SUMMARY:
        records = summaries.records(item, actor)
        shown |= {"records": records[:SUMMARY_RECORDS], "more_records": len(records[SUMMARY_RECORDS:])}
        shown["may_decide_records"] = item.is_pending and route in policy.SUMMARY_RECORD_ROUTES
    return shown
