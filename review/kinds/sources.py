"""The question whether the owner said a record's words. Only their yes makes those the owner's words."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange
from memory.models import Record, Source, snapshots
from memory.recall import lookup
from memory.work import edits
from memory.work.edits import Statement
from review import policy
from review.kinds.base import Choice, Fact, Handler, Outcome, filled, named_row, register
from review.models import Item, ItemKind


def request(row: Statement) -> Item:
    item = Item(project=row.project, kind=ItemKind.SOURCE, basis=snapshots.digest(*row.words))
    if isinstance(row, Record):
        item.about = row
        item.fold = f"source:{row.pk}"
    else:
        item.payload = {"record_type": row.record_type, "record_id": row.pk}
        item.fold = f"source:{row.reference}"
    return item


@register(ItemKind.SOURCE, "your own words?", routes=policy.OWNER_ALONE, icon="source")
class Confirmation(Handler):
    approve_label = "Yes, I said it"
    reject_label = "No"

    def title(self, item: Item) -> str:
        return f"Did you say this yourself? {_reference(item)}" + (f": {item.about.summary}" if item.about else "")

    def title_says_all(self, item: Item) -> bool:
        return item.about is not None

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        row = _row(item)
        if row is None:
            return [(_reference(item), "(gone)")]
        tag = f"{row.source.replace('_', ' ')}, by {row.source_set_by}" if row.source else ""
        return filled((row.reference, row.words[0]), ("Details", row.words[1]), ("Tagged", tag))

    def effect(self, item: Item) -> str:
        return "Tags these as your own words, confirmed by you, for as long as they are not changed."

    def check(self, item: Item, actor: Actor) -> None:
        row = _row(item)
        if row is None or snapshots.digest(*row.words) != item.basis:
            message = f"The words of {_reference(item)} have changed since you were asked about them."
            raise Refusal("stale_approval", message, "Reject the item. The app can ask again.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        row = _row(item)
        assert row
        change.update(row, **edits.retag(change, row, Source.USER_STATED))
        return Outcome(f"Confirmed {row.reference} as the user's words.", row)

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("Its tag stays as it is.")


def _reference(item: Item) -> str:
    return item.about.reference if item.about else named_row(item)


def _row(item: Item) -> Statement | None:
    if item.about:
        return item.about
    model: type[Statement] = lookup.model_of(item.payload["record_type"])
    return model.objects.filter(pk=item.payload["record_id"]).first()
