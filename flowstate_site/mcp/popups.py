"""What a call asks through the app's dialogs, and what it says once they are answered."""

from dataclasses import replace

from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.wording import answers, review_rows
from flowstate_site.mcp.wording.answers import Row
from memory.text.limits import one_line
from review import dialogs, queue, safeguards, trust
from review.dialogs import Answered, Response, Result, Walk
from review.models import Item, ItemKind
from review.queue import Queued

PAGE = 20
LINES_BYTES = 6_000


def are_shown(call: Call) -> bool:
    return call.most_questions > 0 and trust.is_trusted(call.actor, trust.Shows.POPUP)


def request(call: Call, queued: Queued) -> Reply:
    """Reply that a delete or a change of mode waits. A dialog pops up only if the owner has turned approvals on."""
    item = queued.item
    approvals = safeguards.in_force(item.project).approvals or item.kind == ItemKind.SETTING
    question = dialogs.ask(item, call.actor) if approvals and are_shown(call) else None
    return Reply(review_rows.requested(item, call.actor), queued.receipt, question=question)


def walk(call: Call, project: int | None, after: int) -> Reply:
    if not are_shown(call):
        return Reply(_listing(call, project, after, "This app shows no dialogs, so nothing was decided."))
    if question := dialogs.ask_next(Walk(project, after, call.most_questions), call.actor):
        return Reply({}, question=question)
    return Reply(_listing(call, project, after, "Nothing waits that a dialog can decide."))


def answer(call: Call, response: Response) -> Reply:
    """Act on the answer to a dialog. In a walk through the queue, go on to the next dialog if there is one."""
    answered = dialogs.answer(response, call.actor)
    receipt = answered.decided.receipt if answered.decided else None
    if answered.walk is None:
        return Reply(_after_request(call, answered), receipt)
    if answered.result in dialogs.ENDINGS:
        note = f"Stopped at #{answered.item_id}, which was not decided: {answered.result}."
        return Reply(_after_walk(call, answered.walk, note), receipt)

    progress = replace(answered.walk, walked=[*answered.walk.walked, one_line(str(answered), 240)])
    if question := dialogs.ask_next(progress, call.actor):
        return Reply({}, receipt, question=question)
    remaining = Item.objects.waiting_for(call.actor, progress.project).filter(pk__gt=progress.after)
    if not progress.questions_left and remaining.exists():
        note = "That is as many dialogs as one call can show. To go on, call next_page."
        body = _after_walk(call, progress, note, after=progress.after)
        return Reply(body | {"next_page": call.again(after=progress.after)}, receipt)
    return Reply(_after_walk(call, progress, "Done."), receipt)


def _after_walk(call: Call, progress: Walk, note: str, after: int = 0) -> Row:
    body = _listing(call, progress.project, after, note)
    return {**body, "walked": answers.within(progress.walked, LINES_BYTES // 2), "still_waiting": body["waiting"]}


def _after_request(call: Call, answered: Answered) -> Row:
    if answered.decided:
        body = review_rows.decided(answered.decided, call.actor)
        where = "approved_in" if answered.result == Result.APPROVED else "rejected_in"
        return {**body, "status": answered.decided.item.status, where: "popup"}
    item = queue.find_pending(answered.item_id, actor=call.actor)
    why = answered.refusal.message if answered.refusal else f"Nothing was decided: {answered.result}."
    return {**review_rows.requested(item, call.actor), "note": why}


def _listing(call: Call, project: int | None, after: int, note: str) -> Row:
    waiting = Item.objects.waiting_for(call.actor, project)
    page = review_rows.page(call, waiting, after=after, limit=PAGE, room=LINES_BYTES)
    advice = " Show the user the list." if page["items"] else ""
    page |= {"waiting": page["total"], "note": note + advice}
    if page["total"]:
        page["how_to_decide"] = (
            "They can tell you what to approve or reject, or run `flowstate review` in their terminal."
        )
    return page
