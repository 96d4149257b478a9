"""An imported question from FlowState 2 that has not been put into today's form, or could not be."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange
from review.kinds.base import Choice, Fact, Handler, Outcome, filled
from review.models import Item

UNPLACED = "unplaced"
"""The `basis` of an imported question that has yet to be asked anew about the imported rows."""


class Unplaced(Handler):
    def title(self, item: Item) -> str:
        return f"From an older FlowState: {item.get_kind_display()}"

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        return filled(
            ("About", " #".join(str(item.payload.get(key, "")) for key in ("record_type", "record_id"))),
            ("Text", item.summary),
        )

    def effect(self, item: Item) -> str:
        return "Nothing."

    def check(self, item: Item, actor: Actor) -> None:
        raise Refusal("request_outdated", "Its import was cut off.", "Run the import again, or reject the item.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        raise NotImplementedError("`check` refuses first.")
