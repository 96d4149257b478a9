"""Turning review off while approvals are on, and letting an app show cards."""

from identity.actor import Actor
from identity.refusal import Refusal
from memory.journal import OpenChange
from memory.models import Event, Project, snapshots
from memory.work import projects
from review import safeguards, trust
from review.kinds.base import Choice, Fact, Handler, Outcome, filled
from review.models import Item, ItemKind, Mode
from review.safeguards import Level


def request_mode(scope: Project, new: Level, user_request: str) -> Item:
    return Item(
        project=scope,
        kind=ItemKind.SETTING,
        details=user_request,
        payload=new._asdict() | {"kinds": list(new.kinds)},
        fold=f"mode:{new.mode}",
        basis=_basis(scope),
    )


def offer_cards(app: str, *, is_sign_in: bool = True) -> Item:
    name = trust.clean(trust.Shows.CARDS, app, trusted=True)
    fold, payload = snapshots.digest(ItemKind.CARD_OFFER, name, is_sign_in), {"name": name, "is_sign_in": is_sign_in}
    return Item(project=projects.everywhere(), kind=ItemKind.CARD_OFFER, payload=payload, fold=fold)


class ModeChange(Handler):
    def title(self, item: Item) -> str:
        return f"Turn review off for {'the whole install' if item.project.is_everywhere else item.project.name}?"

    def loosens(self, item: Item) -> bool:
        return True

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        new = item.payload["mode"] or "none of its own, so the install's"
        now = safeguards.in_force(item.project).level
        return filled(
            ("Question", self.title(item)),
            ("Mode now", now),
            ("New mode", new),
            ("The app says you said", item.details),
        )

    def effect(self, item: Item) -> str:
        return f"From then on {Mode.OFF.label if item.payload['mode'] else 'it follows the install'}."

    def check(self, item: Item, actor: Actor) -> None:
        if _basis(item.project) != item.basis:
            raise Refusal("request_outdated", "The review mode has changed since this was asked.", "Reject the item.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        new = Level(item.payload["mode"], tuple(item.payload["kinds"]))
        return Outcome("Review is off.", safeguards.write_mode(change, item.project, new, item.details), Event.MODE)


class CardOffer(Handler):
    approve_label, reject_label = "Allow", "Don't allow"

    def title(self, item: Item) -> str:
        return f"Allow tap cards in {item.payload['name']}?"

    def loosens(self, item: Item) -> bool:
        return True

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        return [("Sign-in" if item.payload["is_sign_in"] else "App on this computer", item.payload["name"])]

    def effect(self, item: Item) -> str:
        return "A tap on a card in that app then counts as your decision."

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        row = trust.write(change, trust.Shows.CARDS, **item.payload, trusted=True)
        return Outcome("Cards are allowed there.", row, Event.MODE)


def _basis(scope: Project) -> str:
    return snapshots.digest(safeguards.in_force(scope).level, safeguards.in_force(None).level)
