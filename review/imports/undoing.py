"""Taking a whole import back."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.db import seat
from memory.models import RowChange
from review import decisions, intake, queue
from review.imports import batches
from review.models import Item, ItemKind
from review.policy import Decider


def find(item_id: int, actor: Actor) -> Item:
    item = queue.find(item_id, actor=actor)
    if item.kind != ItemKind.IMPORT:
        raise Refusal("invalid_item_id", f"Item #{item_id} is no import.", "Give the number that the import printed.")
    return item


def check_is_approved(item: Item) -> None:
    if item.status != Item.Status.APPROVED:
        raise Refusal(
            "nothing_to_undo",
            f"Import #{item.pk} {'still waits' if item.is_pending else 'was turned down or undone'}.",
            "Only an approved one is saved.",
        )
    # Its entries have stayed where it was made. Only a sync would take the undo there, and the records out here.
    if seat.current() is None and not batches.entries(item).exists():
        step = "Undo it there and import the export again, or delete its records here."
        raise Refusal("nothing_to_undo", f"Import #{item.pk} was made in another memory.", step, for_owner=step)


def undo(item: Item, decider: Decider) -> Item:
    """Undo the approval and reject the import. `batches` then removes its records, except those now in use."""
    with journal.lock(item.project):
        item = find(item.pk, decider.actor)
        check_is_approved(item)
        approval = RowChange.objects.filter(record_type=item.record_type, record_id=item.pk).latest("pk").change
        intake.undo_change(approval, project=item.project, actor=decider.actor)
        return decisions.reject(item, decider, "The import was undone.").item
