"""Asking the owner through an app's own dialog, in steps of "question out, answer in" that fit any protocol.

A client can replay an answer, or send one that nobody asked for. So each question has a code that works once, for one
window, and an answer that comes faster than a person could give it counts as unseen.
"""

import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from django.utils import timezone

from flowstate_site.lib import terminal
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.tokens import digest
from memory.text.neutral import neutralise
from review import decisions, descriptions, kinds, policy, queue
from review.decisions import Decided
from review.descriptions import Description
from review.kinds.base import Choice
from review.kinds.conflicts import KEEP
from review.kinds.deletes import name_to_confirm
from review.models import Dialog, Item, Route

WAIT = timedelta(seconds=120)
QUICKEST = timedelta(seconds=1)
MESSAGE_CHARACTERS = 3_000
NOTE_CHARACTERS = 300


class Result(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"
    SKIPPED = "skipped"
    REFUSED = "not decided"
    CLOSED = "the dialog was closed"
    UNANSWERED = "the dialog got no answer in time"
    UNSEEN = "the app answered in under a second, so the user cannot have seen the dialog"


ENDINGS = (Result.CLOSED, Result.UNANSWERED, Result.UNSEEN)


@dataclass(frozen=True)
class Question:
    code: str
    message: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Response:
    code: str
    action: str
    """The protocol's accept, decline or cancel. Anything else means that no answer came."""
    content: Mapping[str, object] = field(default_factory=dict)
    sent_at: datetime | None = None
    """When the question really left, where the transport knows."""
    at: datetime = field(default_factory=timezone.now)


@dataclass(frozen=True)
class Walk:
    """How far a series of dialogs has come through the queue."""

    project: int | None
    after: int
    questions_left: int
    walked: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Answered:
    item_id: int
    result: Result
    walk: Walk | None
    decided: Decided | None = None
    refusal: Refusal | None = None

    def __str__(self) -> str:
        head = f"#{self.item_id}: {self.result}."
        if self.decided:
            return f"{head} {self.decided.outcome.message}"
        return f"{head} {self.refusal.message}" if self.refusal else head


def ask(item: Item, actor: Actor, walk: Walk | None = None) -> Question:
    """Return the question about an item. The caller has checked that the app is trusted with dialogs."""
    description = Description.for_item(item, actor)
    labels = kinds.handler_for(item).labels(item)
    code = secrets.token_urlsafe(24)
    how = f'Tick "{labels.approve}" and submit. Submitting it unticked means "{labels.reject}".'
    if why := descriptions.why_outdated(item, actor):
        how = f'{terminal.escape(why)} So it cannot be approved: submit it unticked for "{labels.reject}".'
    rest = "Decline to skip it, or close this to stop." if walk else "Decline to decide later."
    message = neutralise(f"FlowState asks you.\n{description.as_text(most=MESSAGE_CHARACTERS)}\n{how} {rest}")
    Dialog.objects.filter(issued_at__lt=timezone.now() - 10 * WAIT).delete()
    Dialog.objects.create(
        digest=digest(code),
        item_id=item.pk,
        seen=description.digest,
        window=actor.window,
        walk=asdict(walk) if walk else None,
        issued_at=timezone.now(),
    )
    return Question(code, message, _form(item))


def ask_next(walk: Walk, actor: Actor) -> Question | None:
    """Ask about the next item that a dialog may decide. Return None if the walk is over."""
    items = Item.objects.waiting_for(actor, walk.project).filter(pk__gt=walk.after)
    items = items.filter(kind__in=[kind for kind in policy.ROUTES if policy.allows(Route.POPUP, kind)])
    item = items.for_display().order_by("pk").first() if walk.questions_left else None
    return ask(item, actor, replace(walk, after=item.pk, questions_left=walk.questions_left - 1)) if item else None


def answer(response: Response, actor: Actor) -> Answered:
    dialog = Dialog.objects.filter(digest=digest(response.code), window=actor.window).first()
    if dialog is None or not dialog.delete()[0]:
        raise Refusal(
            "stale_approval",
            "That answers no open dialog of this window: it was used before, or never asked for. Nothing was decided.",
            'To ask the user, call manage_review(action="walk").',
        )
    answered = Answered(dialog.item_id, Result.REFUSED, Walk(**dialog.walk) if dialog.walk else None)
    took = response.at - (response.sent_at or dialog.issued_at)
    if took > WAIT or response.action not in ("accept", "decline", "cancel"):
        return replace(answered, result=Result.UNANSWERED)
    if took < QUICKEST:
        return replace(answered, result=Result.UNSEEN)
    if response.action != "accept":
        return replace(answered, result=Result.SKIPPED if response.action == "decline" else Result.CLOSED)
    try:
        decided = _decide(dialog, response.content, actor)
    except Refusal as refusal:  # Raising the refusal would roll back the use of the code.
        return replace(answered, refusal=refusal)
    return replace(answered, result=Result(decided.item.status), decided=decided)


def _decide(dialog: Dialog, form: Mapping[str, object], actor: Actor) -> Decided:
    ticked, keep = form.get("approve"), form.get("keep") or ""
    if not isinstance(ticked, bool) or keep not in ("", *KEEP):
        raise Refusal("bad_request", "The app's answer does not fit the dialog's form.", "Decide it another way.")
    item = queue.find(dialog.item_id, actor=actor)
    by = policy.owner_in_app(actor, Route.POPUP, dialog.seen)
    if ticked:
        return decisions.approve(item, by, Choice(keep=str(keep), confirm_name=str(form.get("confirm_name") or "")))
    if keep in ("a", "b"):
        raise Refusal("bad_request", "One side was chosen, but the box was not ticked.", "Walk the queue again.")
    return decisions.reject(item, by, str(form.get("note") or "")[:NOTE_CHARACTERS])


def _form(item: Item) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "approve": {"type": "boolean", "title": kinds.handler_for(item).labels(item).approve, "default": False}
    }
    if item.conflict_id:
        fields["keep"] = {"type": "string", "title": "Keep", "enum": list(KEEP)}
    if name_to_confirm(item):
        fields["confirm_name"] = {"type": "string", "title": "Type the project's name"}
    fields["note"] = {"type": "string", "title": "Reason, if you reject it", "maxLength": NOTE_CHARACTERS}
    return {"type": "object", "properties": fields, "required": ["approve"]}
