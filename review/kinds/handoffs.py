"""A handoff note that was held instead of left."""

from identity.actor import Actor
from memory.journal import OpenChange
from memory.models import Kind, Project, Record, snapshots
from memory.work import handoffs
from review import queue
from review.kinds.base import Choice, Fact, Handler, Outcome, filled
from review.models import Item, ItemKind


def request(project: Project, where_i_was: str, next_step: str, *, todo: Record | None = None, actor: Actor) -> Item:
    payload = {"todo": todo.number} if todo else {}
    return Item(
        project=project,
        kind=ItemKind.HANDOFF,
        summary=where_i_was,
        details=next_step,
        payload=payload,
        fold=snapshots.digest(ItemKind.HANDOFF, where_i_was, next_step, payload),
        group=queue.session_group(actor),
    )


class HeldHandoff(Handler):
    approve_label, reject_label = "Save", "Don't save"

    def editable(self, item: Item) -> tuple[str, ...]:
        return ("summary", "details")

    def title(self, item: Item) -> str:
        return item.summary

    def title_says_all(self, item: Item) -> bool:
        return False

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        todo = item.payload.get("todo")
        return filled(("Where it was", item.summary), ("Next step", item.details), ("For", todo and f"todo #{todo}"))

    def effect(self, item: Item) -> str:
        return "Shows the note first in the project's brief, until an app picks it up."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        where, step = choice.edits.get("summary", item.summary), choice.edits.get("details", item.details)
        todo = item.project.records.filter(kind=Kind.TODO, number=item.payload.get("todo", 0)).first()
        note = handoffs.write(change, item.project, where, step, todo=todo, author=choice.author(item))
        return Outcome(f"Saved as {note.reference}.", note)

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("It was not saved.")
