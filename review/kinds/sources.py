"""Did you say this yourself? Only the owner's yes turns a stored record into the owner's words."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange
from memory.models import Record, Source, snapshots
from memory.recall import lookup
from memory.work import edits
from memory.work.edits import Statement
from review.kinds.base import Choice, Fact, Handler, Outcome, filled, named_row
from review.models import Item, ItemKind


def request(row: Statement) -> Item:
    item = Item(project=row.project, kind=ItemKind.SOURCE, basis=snapshots.digest(*row.words))
    if isinstance(row, Record):
        item.about, item.fold = row, f"source:{row.pk}"
    else:
        item.payload, item.fold = {"record_type": row.record_type, "record_id": row.pk}, f"source:{row.reference}"
    return item


class Confirmation(Handler):
    approve_label, reject_label = "Yes, I said it", "No"

    def title(self, item: Item) -> str:
        return f"Did you say this yourself? {_reference(item)}" + (f": {item.about.summary}" if item.about else "")

    def title_says_all(self, item: Item) -> bool:
        return item.about is not None

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        row = _row(item)
        if row is None:
            return [(_reference(item), "(gone)")]
        tag = row.source and f"{row.source.replace('_', ' ')}, by {row.source_set_by}"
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
    return (
        item.about or lookup.model_of(item.payload["record_type"]).objects.filter(pk=item.payload["record_id"]).first()
    )
