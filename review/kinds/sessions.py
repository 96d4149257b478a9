"""A session's summary. Its records were saved when they were written, so neither answer removes any."""

from identity.actor import Actor
from memory.journal import OpenChange
from memory.text.limits import one_line
from memory.work import records
from review import policy, summaries, summary_lines
from review.kinds.base import Choice, Fact, Handler, Outcome, register
from review.models import Item, ItemKind

LISTED = 60


@register(ItemKind.SESSION_SUMMARY, "session summary", routes=policy.ANY, icon="session_summary")
class SessionSummary(Handler):
    approve_label = "Keep all"
    reject_label = "Don't keep"

    def editable(self, item: Item) -> tuple[str, ...]:
        return ("summary",)

    def title(self, item: Item) -> str:
        return f"[auto-captured] {self.headline(item)}" if item.is_pending else self.headline(item)

    def headline(self, item: Item) -> str:
        return summary_lines.for_item(item)

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        listed = summaries.records(item, reader)
        facts = [("Summary", self.headline(item))]
        for record in listed[:LISTED]:
            facts.append((f"{record.name} ({record.state})", one_line(record.title, 160)))
        if len(listed) > LISTED:
            facts.append(("More", f"{len(listed) - LISTED} records: flowstate review records {item.pk}"))
        return facts

    def effect(self, item: Item) -> str:
        return "Keeps the summary for the next brief, and every record that you have not removed."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        if "summary" in choice.edits:
            change.update(item, summary=records.clean_summary(choice.edits["summary"]))
        return Outcome("The summary was kept.")

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("The summary was not kept. That removes no record.")
