"""A session's summary. Its records were saved when they were written, so neither answer removes any."""

from identity.actor import Actor
from memory.journal import OpenChange
from memory.text.limits import one_line
from memory.work import records
from review import summaries
from review.kinds.base import Choice, Fact, Handler, Outcome
from review.models import Item

LISTED = 60


class SessionSummary(Handler):
    approve_label, reject_label = "Keep all", "Don't keep"

    def editable(self, item: Item) -> tuple[str, ...]:
        return ("summary",)

    def title(self, item: Item) -> str:
        return f"{'[auto-captured, needs review] ' * item.is_pending}{item.summary}"

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        listed = summaries.records(item, reader)
        facts = [
            (f"{one.name} ({one.state})", one_line(one.row.title, 160) if one.row else "") for one in listed[:LISTED]
        ]
        more = [("More", f"{len(listed) - LISTED} records: flowstate review records {item.pk}")] * (
            len(listed) > LISTED
        )
        return [("Summary", item.summary), *facts, *more]

    def effect(self, item: Item) -> str:
        return "Keeps the summary for the next brief, and every record that you have not removed."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        change.update(item, summary=records.clean_summary(choice.edits.get("summary", item.summary)))
        return Outcome("The summary was kept.")

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("The summary was not kept. That removes no record.")
