"""Putting items in the queue, finding them and closing them. What an item means is for its kind to say."""

from dataclasses import dataclass

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import OpenChange, Receipt
from memory.models import Event, Project, RowChange
from review.models import Item, Route


@dataclass(frozen=True)
class Queued:
    item: Item
    receipt: Receipt | None

    @property
    def is_repeat(self) -> bool:
        return self.item.repeats > 0


def put(item: Item, *, actor: Actor, in_place_of: Item | None = None) -> Queued:
    with journal.change(actor, project=item.project, by_review=True) as change:
        if in_place_of:
            withdraw(change, in_place_of, "It was asked anew, with more to it.")
        item = add(change, item)
        change.describe_as(item, Event.QUEUED)
    return Queued(item, change.receipt)


def add(change: OpenChange, item: Item) -> Item:
    """Save and return the item. If the same question already waits, count a repeat of that and return it instead."""
    if earlier := find_by_fold(item.project_id, item.fold):
        if earlier.basis == item.basis:
            change.update(earlier, repeats=earlier.repeats + 1)
            return earlier
        withdraw(change, earlier, "It was asked anew, after what it is about had changed.")
    item.author_id = item.author_id or change.entry.author.pk
    return change.create(item)


def find_by_fold(project: int, fold: str) -> Item | None:
    return Item.objects.pending().filter(project=project, fold=fold).first()


def session_group(actor: Actor) -> str:
    return f"session-{actor.session}" if actor.session else ""


def close(
    change: OpenChange,
    item: Item,
    status: Item.Status,
    route: Route,
    *,
    outcome: str,
    user_request: str = "",
    reason: str = "",
) -> None:
    change.update(
        item,
        status=status,
        decided_at=change.entry.recorded_at,
        decided_by=None if route == Route.AUTOMATIC else change.entry.author,
        route=route,
        outcome=outcome,
        user_request=user_request.strip(),
        reason=reason.strip(),
    )


def withdraw(change: OpenChange, item: Item, why: str) -> None:
    close(change, item, Item.Status.REJECTED, Route.AUTOMATIC, outcome=f"Withdrawn. {why}")


def put_back(change: OpenChange, item: Item) -> None:
    change.update(item, status=Item.Status.PENDING, decided_at=None, decided_by=None, route="", outcome="")


def find(item_id: int, *, project: Project | None = None, actor: Actor) -> Item:
    item = Item.objects.visible_to(actor).for_display().filter(pk=item_id).first()
    if item is None:
        history = RowChange.objects.visible_to(actor).filter(record_type=Item.type_name(), record_id=item_id)
        if last := history.gone().order_by("-pk").first():
            how = "it has been erased" if last.is_erased else f"it went with {last.change.reference}"
            message = f"Item #{item_id} no longer waits: {how}."
            raise Refusal("already_decided", message, "There is nothing left to decide.", item_id=item_id)
        raise Refusal("invalid_item_id", f"There is no review item #{item_id}.", "List the queue to see what waits.")
    if project and item.project_id != project.pk:
        message = f"Item #{item_id} belongs to {item.project.name}, not to {project.name}."
        raise Refusal("project_mismatch", message, "Check the id, or name that project.")
    return item


def find_pending(item_id: int, *, actor: Actor) -> Item:
    """Return the item, or refuse if it is decided. Under the project's lock, this stops the second of two deciders."""
    item = find(item_id, actor=actor)
    if item.is_pending:
        return item
    how = "closed" if item.route == Route.AUTOMATIC else f"{item.status} by {item.decided_by} ({item.route})"
    raise Refusal(
        "already_resolved" if item.conflict_id else "already_decided",
        f"Item #{item.pk} was already {how}. {item.outcome}",
        "Nothing was changed.",
        item_id=item.pk,
        status=item.status,
    )
