"""Two records that may clash, two that do, and the question whether to reopen those that a replacement had closed."""

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory.journal import OpenChange
from memory.models import Conflict, Event, Record
from memory.models.records import short_name
from memory.text import evidence
from memory.text.counts import number_of
from memory.text.limits import one_line
from memory.work import edits
from review import conflicts, policy, queue
from review.kinds.base import Aftermath, Choice, Fact, Handler, Outcome, filled, register
from review.models import Item, ItemKind, Route

KEEP = ("a", "b", "both")
LISTED = 20


@register(ItemKind.DISAGREEMENT, "disagreement", routes=policy.ANY, icon="conflict")
class Disagreement(Handler):
    approve_label = "Settle"
    reject_label = "Dismiss"

    def title(self, item: Item) -> str:
        conflict = _conflict(item)
        topic = f", about {one_line(conflict.topic, 80)}" if conflict.topic else ""
        return f"{_names(conflict)}{topic}: {_words(conflict, 50)}"

    def title_says_all(self, item: Item) -> bool:
        return False  # The title cuts both sides short, and does not say which is side a.

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        conflict = _conflict(item)
        return [*filled(("Topic", conflict.topic)), *_side("A", conflict.older), *_side("B", conflict.newer)]

    def effect(self, item: Item) -> str:
        return "Keeps a (the older), b (the newer) or both. One that is not kept is marked superseded, not deleted."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        conflict = _conflict(item)
        if not choice.keep:
            message = f"Item #{item.pk} is a disagreement, so it needs `keep`. Nothing was decided."
            raise Refusal("keep_required", message, "Give a (the older), b (the newer) or both.")
        if choice.keep == "both":
            return self.dismiss(change, item)
        winner, loser = (conflict.older, conflict.newer) if choice.keep == "a" else (conflict.newer, conflict.older)
        change.update(loser, replaced_by=winner)
        edits.end_work_on(change, loser)
        change.update(conflict, status=Conflict.Status.SETTLED)
        return Outcome(
            f"Kept {winner.reference}, which supersedes {loser.reference}.",
            conflict,
            Event.CONFLICT_RESOLVED,
            then=lambda: Aftermath(reconciled=conflicts.reconcile(item.project)),
        )

    def check(self, item: Item, actor: Actor) -> None:
        conflict = _conflict(item)
        if conflict.older.replaced_by_id or conflict.newer.replaced_by_id:
            raise Refusal("already_resolved", f"One side of {_names(conflict)} has been replaced.", "Reject the item.")

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        conflict = _conflict(item)
        change.update(conflict, status=Conflict.Status.COMPATIBLE)
        return Outcome(f"Both sides of {_names(conflict)} stand.", conflict, Event.CONFLICT_RESOLVED)


@register(ItemKind.CONFLICT, "possible conflict", routes=policy.ANY, icon="conflict")
class PossibleConflict(Disagreement):
    approve_label = "They clash"
    reject_label = "They fit together"

    def effect(self, item: Item) -> str:
        return "Says that the two clash. You then keep a (the older), b (the newer) or both, now or later."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        if choice.keep:
            return super().apply(change, item, choice, actor)
        conflict = _conflict(item)
        change.update(conflict, is_disagreement=True)
        card = queue.add(change, conflicts.question(conflict))
        return Outcome(f"They clash. Item #{card.pk} asks which to keep.", conflict, then=lambda: Aftermath([card]))


@register(ItemKind.REOPEN_CONFLICT, "conflicts to reopen", routes=policy.OWNER_ALONE | {Route.CARD}, icon="conflict")
class Reopening(Handler):
    approve_label = "Reopen"
    reject_label = "Leave closed"

    def title(self, item: Item) -> str:
        return "A replacement was taken back. Reopen the conflicts that it had closed?"

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        revived = _revived(item)
        facts = [(_names(conflict), _words(conflict, 120)) for conflict in revived]
        return facts[:LISTED] + filled(("More", max(0, len(revived) - LISTED)))

    def effect(self, item: Item) -> str:
        return "Flags each pair again, for you to settle."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        cards = []
        for conflict in _revived(item):
            change.update(conflict, status=Conflict.Status.OPEN)
            cards.append(conflicts.ask(change, conflict))
        return Outcome(f"Reopened {number_of(len(cards), 'conflict')}.", then=lambda: Aftermath(cards))

    def dismiss(self, change: OpenChange, item: Item) -> Outcome:
        for conflict in _revived(item):
            change.update(conflict, status=Conflict.Status.COMPATIBLE)
        return Outcome("They stay closed.")


def describe_author(author: Author) -> str:
    """Name the app with its model and machine, which tell two sides apart if one app wrote both."""
    machine = f"on {one_line(author.machine, 40)}" if author.machine else ""
    return ", ".join(filter(None, [one_line(str(author), 60), one_line(author.model, 40), machine]))


def _conflict(item: Item) -> Conflict:
    assert item.conflict
    return item.conflict


def _names(conflict: Conflict) -> str:
    """Name the sides in the order of the choice between them, which is the older first."""
    return " vs ".join(short_name(side.kind, side.number) for side in (conflict.older, conflict.newer))


def _words(conflict: Conflict, most: int) -> str:
    return " or ".join(f'"{one_line(side.summary, most)}"' for side in (conflict.older, conflict.newer))


def _revived(item: Item) -> list[Conflict]:
    return list(item.project.conflicts.revived().for_display().order_by("pk")) if item.is_pending else []


def _side(mark: str, record: Record) -> list[Fact]:
    proof = "an app's evidence" if record.is_confirmed else "evidence"
    return filled(
        (f"{mark}, {short_name(record.kind, record.number)}", record.summary),
        (
            f"{mark}, written by",
            f"{describe_author(record.author)}, {timezone.localtime(record.created_at):%Y-%m-%d %H:%M}",
        ),
        (f"{mark}, details", one_line(record.details, 600)),
        *((f"{mark}, {proof}", evidence.to_text(snippet)) for snippet in record.evidence),
    )
