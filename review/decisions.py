"""Approving and rejecting. Every route ends here, so all have the same checks."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from uuid import uuid4

from flowstate_site.lib.refusal import Refusal
from memory import journal
from memory.journal import OpenChange, Protected, Receipt
from memory.models import Event, RowChange
from memory.models.snapshots import Snapshot
from memory.text import secrets
from review import kinds, policy, queue
from review.descriptions import Description
from review.kinds.base import Aftermath, Choice, Outcome
from review.models import Item, Route
from review.models.items import EDITS
from review.policy import Decider


@dataclass(frozen=True)
class Decided:
    item: Item
    outcome: Outcome
    aftermath: Aftermath
    receipt: Receipt | None


@dataclass
class DecidedTogether:
    decided: list[Decided] = field(default_factory=list)
    refused: dict[int, Refusal] = field(default_factory=dict)

    @property
    def raised(self) -> list[Item]:
        """Return the new questions that these answers led to."""
        return [item for decided in self.decided for item in decided.aftermath.flagged]


def approve(item: Item, by: Decider, choice: Choice | None = None) -> Decided:
    chosen = choice or Choice()

    def apply(change: OpenChange, item: Item) -> Outcome:
        _check_choice(item, chosen)
        handler = kinds.handler_for(item)
        handler.check(item, by.actor)
        edits = {name: value for name, value in chosen.edits.items() if name in handler.editable(item)}
        try:
            outcome = handler.apply(change, item, replace(chosen, edits=edits), by.actor)
        except Protected as protected:  # Some choices raise this, such as which side of a conflict is kept.
            raise policy.for_the_owner(item, "would then set aside what is the user's own") from protected
        if edits:
            change.update(item, payload={**item.payload, EDITS: edits})
        return outcome

    return _decide(item, by, Item.Status.APPROVED, apply)


def reject(item: Item, by: Decider, reason: str = "") -> Decided:
    secrets.check("reason", reason)
    return _decide(item, by, Item.Status.REJECTED, kinds.handler_for(item).dismiss, reason)


def undone_answer(item: Item) -> Snapshot:
    """Return what the owner's last answer had written to an item that waits again, such as their edits or reason."""
    if not item.is_pending:
        return {}
    entries = RowChange.objects.about(item.record_type, item.pk).order_by("pk")
    closing = entries.filter(before__status=Item.Status.PENDING).select_related("change__author").last()
    if closing is None or not closing.change.author.is_owner:
        return {}
    written = entries.filter(change=closing.change_id).values_list("after", flat=True)
    return {name: value for after in written for name, value in (after or {}).items()}


def decide_together(
    items: Iterable[Item],
    by: Decider,
    decide: Callable[[Item, Decider], Decided],
    seen: Mapping[int, str] | None = None,
) -> DecidedTogether:
    """Decide each in a change of its own, all in one batch. One that is refused does not stop the others.

    `seen` has the digests of those that were shown whole. They are compared first, since deciding one item may change
    how the next reads.
    """
    done = DecidedTogether()
    # A page's request has a batch already, by which Undo knows that it left a step.
    by = replace(by, actor=replace(by.actor, batch=by.actor.batch or uuid4()), seen="")
    items = list(items)
    for item in items:
        with _noting_refusal(done, item):
            if digest := (seen or {}).get(item.pk):
                _check_reads_as_shown(queue.find_pending(item.pk, actor=by.actor), replace(by, seen=digest))
    for item in items:
        if item.pk not in done.refused:
            with _noting_refusal(done, item):
                done.decided.append(decide(item, by))
    return done


@contextmanager
def _noting_refusal(done: DecidedTogether, item: Item) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        done.refused[item.pk] = refusal


def _decide(
    item: Item, by: Decider, status: Item.Status, act: Callable[[OpenChange, Item], Outcome], reason: str = ""
) -> Decided:
    with journal.lock(item.project):
        item = queue.find_pending(item.pk, actor=by.actor)
        policy.check(item, by, kinds.routes(item))
        if by.route == Route.CHAT:
            policy.check_own_words(item, by, Description.for_item(item, by.actor).own_words)
        _check_reads_as_shown(item, by)
        with journal.change(by.actor, project=item.project, by_review=True) as change:
            outcome = act(change, item)
            queue.close(
                change, item, status, by.route, outcome=outcome.message, user_request=by.user_request, reason=reason
            )
            if outcome.row and outcome.event:
                change.describe_as(outcome.row, outcome.event)
            else:
                change.describe_as(item, Event.DECIDED)
        aftermath = outcome.then()
    return Decided(item, outcome, aftermath, aftermath.deleted.receipt if aftermath.deleted else change.receipt)


def _check_reads_as_shown(item: Item, by: Decider) -> None:
    if by.seen and by.seen != Description.for_item(item, by.actor).digest:
        kinds.handler_for(item).check(item, by.actor)  # The handler may be able to name the difference.
        message = f"Item #{item.pk} has changed since it was shown, so nothing was decided."
        raise Refusal("stale_approval", message, "Look at it again.", item_id=item.pk)


def _check_choice(item: Item, choice: Choice) -> None:
    """Refuse secrets, and words that the item would drop. A stray priority or category is only a model's filler."""
    unused = [name for name in ("summary", "details", "component") if name in choice.edits]
    unused = [name for name in unused if name not in kinds.handler_for(item).editable(item)]
    if choice.move_to and not item.target_id:
        unused.append("move_to")
    if unused:
        message = f"Item #{item.pk} ({item.kind}) takes no `{unused[0]}`. Nothing was decided."
        raise Refusal("bad_request", message, "Leave it out.", field=unused[0])
    for name, value in choice.edits.items():
        secrets.check(name, str(value))
