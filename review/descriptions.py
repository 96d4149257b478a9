"""An item as the owner is shown it, the same on every route."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from flowstate_site.lib import terminal
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.models import snapshots
from memory.text import limits
from review import kinds, summary_lines, wording
from review.kinds.base import Fact
from review.models import Item


@dataclass(frozen=True)
class Description:
    item: Item
    facts: list[Fact]
    beyond_facts: list[object]

    @classmethod
    def for_item(cls, item: Item, reader: Actor) -> "Description":
        handler = kinds.handler_for(item)
        # It is read first, so that a change between the two reads makes the digest stale rather than too new.
        beyond_facts = handler.beyond_facts(item)
        approved = item.as_approved()
        facts = handler.facts(approved, reader)
        if approved.summary != item.summary:
            facts.append(("Summary, as proposed", item.summary))
        if approved.details != item.details:
            facts.append(("Details, as proposed", item.details))
        return cls(item, facts, beyond_facts)

    @property
    def digest(self) -> str:
        return snapshots.digest(self.item.pk, self.facts, *self.beyond_facts)

    @property
    def beyond_title(self) -> list[Fact]:
        """Return the facts, without any that only repeats the title."""
        heading = title(self.item)
        facts = [(wording.plain(label), text) for label, text in self.facts]
        return [(label, text) for label, text in facts if heading != text and not heading.endswith(f": {text}")]

    @property
    def own_words(self) -> str:
        return "\n".join(
            [title(self.item), kinds.handler_for(self.item).effect(self.item), *(text for _, text in self.facts)]
        )

    def as_text(self, *, most: int | None = None) -> str:
        """Return text that is safe for a terminal. What an app wrote is indented, so it cannot pose as our line.

        With `most`, it is cut to about that many characters, and says so.
        """
        item = self.item
        again = f", asked {item.repeats + 1} times" if item.repeats else ""
        head = [
            f"Item #{item.pk} in {item.project.name}: {item.get_kind_display()}",
            f"From {item.author}, {timezone.localtime(item.created_at):%Y-%m-%d %H:%M}{again}",
        ]
        whole = [_indented(label, text) for label, text in self.facts]
        shown = whole
        if most and sum(map(len, whole)) > most:
            shown = limits.take_within((limits.shorten(line, most // 5) for line in whole), most, len)
        lines = [*map(terminal.escape, head), *shown]
        if shown != whole:
            lines.append(f"Shortened. `flowstate review {item.pk}` shows all of it.")
        if item.is_pending:
            lines.append(f"Approving: {kinds.handler_for(item).effect(item)}")
        else:
            lines.append(f"{item.status.capitalize()}. {item.outcome}")
        return "\n".join(lines)


def title(item: Item) -> str:
    return kinds.handler_for(item).title(item.as_approved())


def headline(item: Item) -> str:
    return kinds.handler_for(item).headline(item.as_approved())


def with_headlines(items: Sequence[Item]) -> list[tuple[Item, str]]:
    """Return each item with its headline. More items cost no more queries."""
    of_summaries = summary_lines.for_items(items)
    return [(item, of_summaries.get(item.pk) or headline(item)) for item in items]


def why_outdated(item: Item, reader: Actor) -> str:
    """Say why a waiting item can no longer be approved. Return "" if it can."""
    try:
        if item.is_pending:
            kinds.handler_for(item).check(item, reader)
    except Refusal as refusal:
        return wording.cause(refusal)
    return ""


def _indented(label: str, text: str) -> str:
    return f"  {label}: " + "\n    | ".join(map(terminal.escape, text.replace("\r\n", "\n").split("\n")))
