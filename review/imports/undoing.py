"""Taking a whole import back."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.models import RowChange
from review import decisions, intake, queue
from review.models import Item, ItemKind
from review.policy import Decider


def find(item_id: int, actor: Actor) -> Item:
    item = queue.find(item_id, actor=actor)
    if item.kind != ItemKind.IMPORT:
        raise Refusal("invalid_item_id", f"Item #{item_id} is no import.", "Give the number that the import printed.")
    return item


def check(item: Item) -> None:
    if item.status != Item.Status.APPROVED:
        raise Refusal(
            "nothing_to_undo",
            f"Import #{item.pk} {'still waits' if item.is_pending else 'was turned down or undone'}.",
            "Only an approved one is saved.",
        )


def take_back(item: Item, by: Decider) -> Item:
    """Undo its approval, and turn it down. `batches` then removes its records, but for those that are in use since."""
    with journal.lock(item.project):
        item = find(item.pk, by.actor)
        check(item)
        approval = RowChange.objects.filter(record_type=item.record_type, record_id=item.pk).latest("pk").change
        intake.take_back(approval, project=item.project, actor=by.actor)
        return decisions.reject(item, by, "The import was undone.").item
