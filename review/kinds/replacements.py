"""An app's request that one stored decision replace another, which is the owner's."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange
from memory.models import Event, Kind, LinkType, Record, snapshots
from memory.text.limits import one_line
from memory.work import links
from review import conflicts, policy
from review.kinds.base import Aftermath, Choice, Fact, Handler, Outcome, filled, register
from review.models import Item, ItemKind, Route


def request(newer: Record, older: Record, note: str) -> Item:
    return Item(
        project=older.project,
        kind=ItemKind.REPLACEMENT,
        about=older,
        details=note,
        payload={"successor": newer.number},
        fold=f"replace:{older.reference} by {newer.reference}",
        basis=_basis(newer, older),
    )


@register(
    ItemKind.REPLACEMENT,
    "replacing your decision",
    routes=policy.OWNER_ALONE | {Route.POPUP, Route.CARD},
    icon="decision",
)
class Replacement(Handler):
    approve_label = "Replace"
    reject_label = "Keep mine"

    def title(self, item: Item) -> str:
        older = _older(item)
        return f'Replace D{older.number} "{one_line(older.summary, 60)}" by D{item.payload.get("successor", 0)}?'

    def title_says_all(self, item: Item) -> bool:
        return False

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        older, newer = _older(item), _newer(item)
        facts = filled((f"Yours, D{older.number}", older.summary), ("Its details", older.details))
        if newer:
            facts += filled((f"In its place, D{newer.number}", newer.summary), ("New details", newer.details))
        return facts + filled(("The app's note", item.details))

    def effect(self, item: Item) -> str:
        return f"Marks D{_older(item).number} as superseded, so that it leaves the brief. It is not deleted."

    def check(self, item: Item, actor: Actor) -> None:
        older, newer = _older(item), _newer(item)
        if newer is None or _basis(newer, older) != item.basis:
            message = "One of the two decisions has been changed, replaced or deleted since this was asked."
            raise Refusal("request_outdated", message, "Reject it. The app can ask again.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        older, newer = _older(item), _newer(item)
        assert newer
        link = links.write(change, newer, LinkType.SUPERSEDES, older, note=item.details)
        return Outcome(
            f"{newer.reference} supersedes {older.reference}.",
            link,
            Event.LINK_ADDED,
            then=lambda: Aftermath(reconciled=conflicts.reconcile(item.project)),
        )


def _older(item: Item) -> Record:
    assert item.about
    return item.about


def _newer(item: Item) -> Record | None:
    return item.project.records.filter(kind=Kind.DECISION, number=item.payload.get("successor", 0)).first()


def _basis(*sides: Record) -> str:
    return snapshots.digest([(side.words, side.standing) for side in sides])
