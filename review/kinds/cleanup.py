"""One question of tidying: cancel this todo, or move this record?"""

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange, protection
from memory.models import Kind, Record, snapshots
from memory.text.limits import one_line
from memory.work import clutter, edits, moves
from memory.work.clutter import Finding, Flaw
from review import policy
from review.kinds.base import Choice, Fact, Handler, Outcome, filled, register, safety_copy
from review.models import Item, ItemKind


def request(finding: Finding) -> Item:
    flaw, record, original, target, mentions = finding
    payload = {
        "flaw": flaw,
        "original": original.number if original else None,
        "mentions": mentions,
        "was": state(record),
    }
    return Item(
        project=record.project,
        kind=ItemKind.CLEANUP,
        about=record,
        target=target,
        payload={name: value for name, value in payload.items() if value} | {"original_was": state(original)},
        fold=f"cleanup:{flaw}:{record.pk}",
        basis=snapshots.digest(state(record), state(original)),
        group=todays_group(),
    )


@register(ItemKind.CLEANUP, "clean-up", routes=policy.ANY, icon="cleanup")
class Cleanup(Handler):
    def title(self, item: Item) -> str:
        assert item.about
        named = f'{item.about.reference} "{one_line(item.about.summary, 50)}"'
        match item.payload["flaw"]:
            case Flaw.DUPLICATE:
                return f"Cancel {named}? It repeats todo #{item.payload['original']}."
            case Flaw.STALE:
                return f"Cancel {named}? Nobody has touched it for over {clutter.STALE_DAYS} days."
        return f"Move {named} from {item.project} to {item.target}? It mentions {item.payload['mentions']}."

    def touches_the_owners(self, item: Item) -> bool:
        assert item.about
        if item.target_id and item.about.mutes.exists():  # They would leave with the record.
            return True
        new = {"project": item.target} if item.target_id else {"status": Record.Status.CANCELLED}
        return protection.forbids(item.about, new)

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        assert item.about
        facts = filled(
            ("Question", self.title(item)), (item.about.reference, item.about.summary), ("Details", item.about.details)
        )
        if original := _original(item):
            facts += filled((original.reference, original.summary))
        return facts

    def effect(self, item: Item) -> str:
        return "Moves the record. It keeps its id." if item.target_id else "Marks the todo as cancelled."

    def check(self, item: Item, actor: Actor) -> None:
        assert item.about
        compared: dict[str, tuple[Record | None, dict[str, object]]] = {
            item.about.reference: (item.about, item.payload["was"])
        }
        if number := item.payload.get("original"):
            compared[f"todo #{number}"] = _original(item), item.payload["original_was"]
        for reference, (record, was) in compared.items():
            if changed := [name for name in was if state(record).get(name) != was[name]]:
                what = f"the {' and '.join(changed)} of {reference} changed" if record else f"{reference} was deleted"
                raise Refusal("changed_since_request", f"Since this was suggested, {what}.", "Reject it.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        record = item.about
        assert record
        copy = safety_copy(item, record)
        if item.target:
            target = choice.move_to or item.target
            moves.move(change, record, target)
            return Outcome(f"Moved {record.reference} to {target.name}.", record, safety_copy=copy)
        edits.write(change, record, {"status": Record.Status.CANCELLED}, actor=actor)
        return Outcome(f"Cancelled {record.reference}.", record, safety_copy=copy)


def todays_group() -> str:
    return f"cleanup-{timezone.localdate()}"


def _original(item: Item) -> Record | None:
    return Record.objects.filter(kind=Kind.TODO, number=item.payload.get("original", 0)).first()


def state(record: Record | None) -> dict[str, object]:
    if record is None:
        return {}
    words = snapshots.digest(record.summary, record.details)
    return {"text": words, "status": record.status, "priority": record.priority, "project": record.project_id}
