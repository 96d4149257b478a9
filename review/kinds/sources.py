"""Did you say this yourself? Only the owner's yes turns a stored record into the owner's words."""

from identity.actor import Actor
from identity.refusal import Refusal
from memory.journal import OpenChange
from memory.models import Record, Source, snapshots
from memory.work import edits
from review.kinds.base import Choice, Fact, Handler, Outcome, filled
from review.models import Item, ItemKind


def request(record: Record) -> Item:
    fold = f"source:{record.pk}"
    return Item(project=record.project, kind=ItemKind.SOURCE, about=record, fold=fold, basis=_words(record))


class Confirmation(Handler):
    approve_label, reject_label = "Yes, I said it", "No"

    def title(self, item: Item) -> str:
        assert item.about
        return f"Did you say this yourself? {item.about.reference}: {item.about.summary}"

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        record = item.about
        assert record
        tag = record.source and f"{record.source.replace('_', ' ')}, by {record.source_set_by}"
        return filled((record.reference, record.summary), ("Details", record.details), ("Tagged", tag))

    def effect(self, item: Item) -> str:
        return "Tags these as your own words, confirmed by you, for as long as they are not changed."

    def check(self, item: Item, actor: Actor) -> None:
        assert item.about
        if _words(item.about) != item.basis:
            message = f"The words of {item.about.reference} have changed since you were asked about them."
            raise Refusal("stale_approval", message, "Reject the item. The app can ask again.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        assert item.about
        change.update(item.about, **edits.retag(change, item.about, Source.USER_STATED))
        return Outcome(f"Confirmed {item.about.reference} as the user's words.", item.about)

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("Its tag stays as it is.")


def _words(record: Record) -> str:
    return snapshots.digest(record.summary, record.details)
