"""The tools of the in-chat cards: two that a model calls to show one, and two that only the card calls."""

from collections.abc import Callable
from typing import Annotated, Any

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.card_pages import CONFLICT_PAGE, REVIEW_PAGE
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import answers, card_rows, review_links, review_rows
from memory.models import Project
from memory.text import limits
from review import cards, decisions, queue, summaries
from review.decisions import Decided
from review.descriptions import Description
from review.kinds.base import Choice
from review.kinds.conflicts import KEEP
from review.models import Item
from review.policy import Decider

AT_ONCE = 5
RECORD_VERBS = {f"{verb}_record": verb for verb in summaries.Verb}

Fetch = Annotated[bool, Arg("Decide nothing, and return the cards as they are now, with fresh codes.")]
Code = Annotated[str, Arg("The card's one-use code.", may_hold_secrets=True)]
ModelWords = Annotated[str, Arg(limit=limits.DETAILS, listed=False)]
"""A card never sends these, so a call that has one comes from a model, and is refused."""

show_conflict_card = Tool("show_conflict_card", "Show conflicts as cards", profile=Profile.CORE, page=CONFLICT_PAGE)
show_review_card = Tool("show_review_card", "Show what waits as cards", profile=Profile.CORE, page=REVIEW_PAGE)
resolve_conflict_card = Tool(
    "resolve_conflict_card", "A tap on a conflict card", profile=Profile.CORE, page=CONFLICT_PAGE, for_page_only=True
)
resolve_review_card = Tool(
    "resolve_review_card", "A tap on a review card", profile=Profile.CORE, page=REVIEW_PAGE, for_page_only=True
)


@show_conflict_card.action(effect=Effect.READ)
def show_conflicts(call: Call, project: Project | None = None, item_id: int | None = None) -> Reply:
    """Show the user the records that clash, side by side, for them to tap which to keep."""
    return _show(call, project, item_id, conflicts=True)


@show_review_card.action(effect=Effect.READ)
def show_items(call: Call, project: Project | None = None, item_id: int | None = None) -> Reply:
    """Show the user what waits for their review, five at a time, for them to tap Approve or Reject."""
    return _show(call, project, item_id, conflicts=False)


@resolve_conflict_card.action(effect=Effect.DESTRUCTIVE, repeatable=True)
def resolve_conflict(
    call: Call,
    project: Project | None = None,
    item_id: int | None = None,
    keep: Annotated[str, Arg(choices=list(KEEP))] = "",
    tap: Code = "",
    fetch: Fetch = False,
    user_request: ModelWords = "",
    message: ModelWords = "",
    text: ModelWords = "",
    reason: ModelWords = "",
) -> Reply:
    """Records the user's tap on a conflict card. Only the card's buttons can call it, never a model."""
    if fetch:
        return _show(call, project, item_id, conflicts=True, with_codes=True)
    item = _tapped_item(call, project, item_id, [user_request, message, text, reason], conflicts=True)
    if not keep:
        raise Refusal("keep_required", "The tap names no side.", "Give a, b or both.")
    return _decide(call, item, tap, {"keep": keep}, lambda by: decisions.approve(item, by, Choice(keep=keep)))


@resolve_review_card.action(effect=Effect.DESTRUCTIVE, repeatable=True)
def resolve_item(
    call: Call,
    project: Project | None = None,
    item_id: int | None = None,
    decision: Annotated[str, Arg(choices=("approve", "reject", *RECORD_VERBS))] = "",
    record: Annotated[str, Arg("One record of a session's summary, such as change:12.")] = "",
    reject_reason: Annotated[str, Arg(limit=300)] = "",
    tap: Code = "",
    fetch: Fetch = False,
    user_request: ModelWords = "",
    message: ModelWords = "",
    text: ModelWords = "",
    reason: ModelWords = "",
) -> Reply:
    """Records the user's tap on a review card. Only the card's buttons can call it, never a model."""
    if fetch:
        return _show(call, project, item_id, conflicts=False, with_codes=True)
    item = _tapped_item(call, project, item_id, [user_request, message, text, reason], conflicts=False)

    def decide(by: Decider) -> Decided | None:
        if decision in RECORD_VERBS:
            summaries.decide_record(item, summaries.clean_name(record), RECORD_VERBS[decision], by)
            return None
        return decisions.approve(item, by) if decision == "approve" else decisions.reject(item, by, reject_reason)

    if not decision:
        raise Refusal("bad_request", "The tap names no decision.", "Give approve or reject.", field="decision")
    return _decide(call, item, tap, {"decision": decision}, decide)


def _show(
    call: Call, project: Project | None, item_id: int | None, *, conflicts: bool, with_codes: bool = False
) -> Reply:
    if with_codes and not review_links.has_cards(call):
        raise cards.not_a_tap()
    waiting = Item.objects.waiting_for(call.actor, project)
    clashes = waiting.exclude(conflict=None)
    more = 0
    if item_id:
        shown = [queue.find(item_id, project=project, actor=call.actor)]
        if bool(shown[0].conflict_id) != conflicts:
            other = "show_review_card" if conflicts else "show_conflict_card"
            raise Refusal("bad_request", f"Item #{item_id} has the other kind of card.", f"Call {other}.")
    else:
        chosen = clashes if conflicts else waiting.filter(conflict=None)
        shown = list(chosen.for_display().order_by("pk")[:AT_ONCE])
        more = chosen.count() - len(shown)

    described = [Description.for_item(item, call.actor) for item in shown]
    body: answers.Row = {"records_are": answers.RECORDS_ARE, "shown": len(shown), **_as_text(described, conflicts)}
    body |= answers.non_empty(more=more or None)
    if not conflicts and (count := clashes.count()):
        show_card = review_links.card_calls(call, project.pk if project else None)[0]
        body["disagreements"] = {"waiting": count, "show_card": show_card}
    if not review_links.has_cards(call):
        note = "This app shows no cards, so show the user this text." if shown else "Nothing waits."
        return Reply({**body, "note": note, "how_to_decide": review_rows.HOW_TO_DECIDE})
    note = "The user sees these as cards, and taps their answer. Do not decide for them." if shown else "Nothing waits."
    body |= answers.non_empty(note=note, review_page=review_links.review_page(call))
    return Reply(body, **_for_page(call, described, more, with_codes=with_codes))


def _tapped_item(
    call: Call, project: Project | None, item_id: int | None, words: list[str], *, conflicts: bool
) -> Item:
    if any(words) or not item_id or not review_links.has_cards(call):
        raise cards.not_a_tap()
    item = queue.find(item_id, project=project, actor=call.actor)
    if bool(item.conflict_id) != conflicts:
        raise cards.not_a_tap()
    return item


def _decide(
    call: Call, item: Item, code: str, asked: answers.Row, decide: Callable[[Decider], Decided | None]
) -> Reply:
    with cards.redeem_tap(item, code, call.actor) as by:
        done = decide(by)
    item = queue.find(item.pk, actor=call.actor)
    body = review_rows.decided(done, call.actor) if done else {"note": "The summary can still be kept."}
    body |= {"resolved": not item.is_pending, **asked, "text": item.outcome or "Done."}
    described = [Description.for_item(item, call.actor)]
    body |= _as_text(described, bool(item.conflict_id))
    return Reply(body, done.receipt if done else None, **_for_page(call, described, 0, with_codes=True))


def _as_text(described: list[Description], conflicts: bool) -> answers.Row:
    room = answers.ROWS_BYTES // (AT_ONCE + 1)
    texts = [{"review_item_id": card.item.pk, "text": review_rows.as_text(card, room)} for card in described]
    return {"conflict_cards" if conflicts else "review_cards": texts}


def _for_page(call: Call, described: list[Description], more: int, *, with_codes: bool) -> dict[str, Any]:
    """Return a reply's `structured` and `meta`. Codes go in `meta`, which hosts give to the page and not the model."""
    link = review_links.review_page(call)
    drawn, codes = [], {}
    for description in described:
        item = description.item
        locked = cards.why_locked(item, call.actor) if item.is_pending else ""
        drawn.append(card_rows.card(description, call.actor, link=link, locked=locked))
        if with_codes and item.is_pending and not locked:
            codes[str(item.pk)] = cards.issue_code(description, call.actor)
    return {"structured": {"cards": drawn, "more": more}, "meta": {"flowstate/taps": codes} if with_codes else None}
