from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import popups
from flowstate_site.mcp.actions import common
from flowstate_site.mcp.actions.common import Limit, UserRequest
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import answers, review_rows
from flowstate_site.mcp.wording.answers import Row
from memory.models import Category, Kind, Project
from memory.models.projects import EVERYWHERE
from memory.text import limits
from review import decisions, intake, queue, safeguards
from review import kinds as review_kinds
from review.decisions import Decided
from review.kinds.base import Choice
from review.kinds.conflicts import KEEP
from review.models import Item, Mode, Route, Safeguards
from review.policy import Decider
from review.queue import Queued

LIST_BYTES = 10_000
GROUP_AT_ONCE = 200

Group = Annotated[str, Arg(notes="A whole group, not item_id.")]

manage_review = Tool(
    "manage_review",
    "The user's review queue",
    "What waits for the user. Decide an item or set the mode only when they tell you to.",
    Profile.CORE,
)


@manage_review.action("list", effect=Effect.READ, self_evident=True)
def list_items(
    call: Call,
    project: Project | None = None,
    item_id: int | None = None,
    status: Annotated[str, Arg(choices=(*Item.Status.values, "all"))] = Item.Status.PENDING,
    group: Group = "",
    limit: Limit = 20,
    after: int = 0,
    offset: Annotated[int, Arg(listed=False)] = 0,
) -> Reply:
    """The queue, or one item_id whole."""
    if item_id:
        item = queue.find(item_id, project=project, actor=call.actor)
        body = {"records_are": answers.RECORDS_ARE, **review_rows.in_full(item, call, offset)}
        return Reply(body, read=[item.reference])
    filters = common.given(project=project, status=None if status == "all" else status)
    items = Item.objects.visible_to(call.actor).filter(**filters)
    folded: Row = {}
    if group:
        items = items.in_group(group)
    elif status == Item.Status.PENDING:
        items, folded = items.waiting(), review_rows.folded_summaries(call, project)
    page = review_rows.page(call, items, after=after, limit=limit, room=LIST_BYTES) | folded
    if not page["items"]:
        return Reply({**page, "status": status, "note": "Nothing waits." if status == "pending" else "There are none."})
    page |= {"status": status, "full_item": 'manage_review(action="list", item_id=...)'}
    return Reply({**page, "note": "Oldest first.", "how_to_decide": review_rows.HOW_TO_DECIDE})


@manage_review.action("walk", effect=Effect.DESTRUCTIVE, repeatable=True)
def walk(call: Call, project: Project | None = None, after: int = 0) -> Reply:
    """When the user asks what waits: a dialog for each."""
    return popups.walk(call, project.pk if project else None, after)


@manage_review.action("approve", effect=Effect.DESTRUCTIVE, repeatable=True, self_evident=True)
def approve(
    call: Call,
    project: Project,
    user_request: UserRequest,
    item_id: int | None = None,
    group: Group = "",
    keep: Annotated[str, Arg("A conflict's side: a is older.", choices=list(KEEP))] = "",
    summary: Annotated[str, common.edited_text("summary", limits.SUMMARY, f"{limits.RULE} for a rule")] = "",
    details: Annotated[str, common.edited_text("details", limits.DETAILS)] = "",
    component: str = "",
    priority: common.RarePriority = None,
    category: Annotated[Category | None, Arg(is_rare=True)] = None,
    move_to: Project | None = None,
    confirm_name: Annotated[str, Arg(listed=False)] = "",
) -> Reply:
    """Accept, with any edits."""
    edits = common.given(summary=summary, details=details, component=component, priority=priority, category=category)
    by = Decider(call.actor, Route.CHAT, user_request)
    if not item_id and group:
        if move_to or edits.keys() - {"priority", "category"}:
            raise Refusal("bad_request", "A group is approved as it is.", "Make edits one item at a time.")
        call.refuse_unused("priority", "category", because="A group is approved as it is")
        return _decide_group(call, project, group, by, partial(decisions.approve, choice=Choice(keep=keep)), "approved")
    item = _item(call, project, item_id)
    editable = review_kinds.handler_for(item).editable(item)
    if not item.conflict_id:
        call.refuse_unused("keep", because=f"Item #{item.pk} is no conflict")
    done = decisions.approve(item, by, Choice(edits, keep, move_to, confirm_name))
    body = review_rows.decided(done, call.actor, edited=bool(edits.keys() & editable))
    return Reply(body | common.gradings_ignored(call, editable), done.receipt)


@manage_review.action("reject", effect=Effect.DESTRUCTIVE, repeatable=True)
def reject(
    call: Call,
    project: Project,
    user_request: UserRequest,
    reason: Annotated[str, Arg(limit=limits.SUMMARY, missing="reason_required")],
    item_id: int | None = None,
    group: Group = "",
) -> Reply:
    """Decline. In a conflict, both stand."""
    by = Decider(call.actor, Route.CHAT, user_request)
    if not item_id and group:
        return _decide_group(call, project, group, by, lambda item, by: decisions.reject(item, by, reason), "rejected")
    done = decisions.reject(_item(call, project, item_id), by, reason)
    return Reply(review_rows.decided(done, call.actor), done.receipt)


@manage_review.action("get_mode", effect=Effect.READ, self_evident=True)
def get_mode(call: Call, project: Project | None = None) -> Reply:
    """What is held for review."""
    now = safeguards.in_force(project)
    row = Safeguards.objects.filter(project=project).first() if now.source == "project" else None
    row = row or Safeguards.objects.filter(project__uuid=EVERYWHERE).exclude(mode="").first()
    when = answers.non_empty(updated_at=row.mode_set_at, updated_by=str(row.mode_set_by)) if row else {}
    note = "Whatever the mode, a write to Everywhere and a change to the hard rules wait for the user."
    return Reply({**_mode(now), **when, "approvals": now.approvals, "modes": dict(Mode.choices), "note": note})


@manage_review.action("set_mode", effect=Effect.DESTRUCTIVE, repeatable=True)
def set_mode(
    call: Call,
    user_request: UserRequest,
    project: Project | None = None,
    mode: Annotated[Mode | None, Arg(invalid="bad_mode")] = None,
    kinds: Annotated[Sequence[Kind], Arg(invalid="bad_kinds")] = (),
    clear: bool = False,
) -> Reply:
    """Omit project to set all.

    `types` needs kinds.
    """
    old = safeguards.in_force(project)
    result = intake.set_mode(project, safeguards.parse_level(mode, kinds, clear=clear), user_request, actor=call.actor)
    if isinstance(result, Queued):
        return popups.request(call, result)
    now = _mode(safeguards.in_force(project))
    scope = f"project:{project.pk}" if project else "install"
    body = {"scope": scope, "old": _mode(old), "now": now, "text": now["text"], "logged": result.receipt is not None}
    if result.receipt:
        body["log_id"] = result.receipt.change.code
    return common.edited(body, result.receipt)


def _mode(now: safeguards.InForce) -> Row:
    mode, kinds = now.level
    return {"mode": mode, "kinds": kinds, "source": now.source, "text": f"{now.level}: {Mode(mode).label}."}


def _item(call: Call, project: Project, item_id: int | None) -> Item:
    if not item_id:
        raise Refusal("item_id_required", "No item was named.", "Give item_id, or a group from the list.")
    return queue.find(item_id, project=project, actor=call.actor)


def _decide_group(
    call: Call, project: Project, group: str, by: Decider, decide: Callable[[Item, Decider], Decided], verb: str
) -> Reply:
    waiting = project.review_items.visible_to(call.actor).pending().in_group(group.strip())
    items = list(waiting.select_related("project").order_by("pk")[:GROUP_AT_ONCE])
    if not items:
        raise Refusal("invalid_item_id", f"Nothing in {project.name} waits in that group.", "List the queue again.")
    done = decisions.decide_together(items, by, decide)
    if not done.decided:
        raise next(iter(done.refused.values()))
    refused = [{"item_id": pk, **refusal.as_dict()} for pk, refusal in done.refused.items()]
    body = {
        "group": group,
        f"{verb}_items": [decided.item.pk for decided in done.decided],
        "still_waiting": waiting.count(),
    }
    raised = answers.within(map(review_rows.line, done.raised), review_rows.PART_BYTES)
    body |= answers.non_empty(now_waiting=raised, refused=answers.within(refused, review_rows.PART_BYTES))
    return Reply(body, done.decided[-1].receipt)
