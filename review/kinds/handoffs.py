"""A handoff note that was held instead of left."""

from identity.actor import Actor
from memory.journal import OpenChange
from memory.models import Kind, Project, Record, snapshots
from memory.work import handoffs
from review import policy, queue
from review.kinds.base import Choice, Fact, Handler, Outcome, filled, register
from review.models import Item

KIND = "handoff"


def request(project: Project, where_i_was: str, next_step: str, *, todo: Record | None = None, actor: Actor) -> Item:
    payload = {"todo": todo.number} if todo else {}
    return Item(
        project=project,
        kind=KIND,
        summary=where_i_was,
        details=next_step,
        payload=payload,
        fold=snapshots.digest(KIND, where_i_was, next_step, payload),
        group=queue.session_group(actor),
    )


@register(KIND, "handoff note", routes=policy.ANY, icon="handoff")
class HeldHandoff(Handler):
    approve_label = "Save"
    reject_label = "Don't save"

    def editable(self, item: Item) -> tuple[str, ...]:
        return ("summary", "details")

    def title(self, item: Item) -> str:
        return item.summary

    def title_says_all(self, item: Item) -> bool:
        return False

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        todo = item.payload.get("todo")
        return filled(
            ("Where it was", item.summary), ("Next step", item.details), ("For", f"todo #{todo}" if todo else "")
        )

    def effect(self, item: Item) -> str:
        return "Shows the note first in the project's brief, until an app picks it up."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        where = choice.edits.get("summary", item.summary)
        step = choice.edits.get("details", item.details)
        todo = item.project.records.filter(kind=Kind.TODO, number=item.payload.get("todo", 0)).first()
        note = handoffs.write(change, item.project, where, step, todo=todo, author=choice.author(item))
        return Outcome(f"Saved as {note.reference}.", note)

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        return Outcome("It was not saved.")
