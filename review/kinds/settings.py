"""An app's request to have less held for review, and letting an app show cards."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import OpenChange
from memory.models import Event, Project, snapshots
from memory.work import projects
from review import policy, safeguards, trust
from review.kinds.base import Choice, Fact, Handler, Outcome, filled, register
from review.models import Item, ItemKind, Mode, Route
from review.safeguards import Level


def request_mode(scope: Project, new: Level, user_request: str) -> Item:
    return Item(
        project=scope,
        kind=ItemKind.SETTING,
        details=user_request,
        payload=new._asdict() | {"kinds": list(new.kinds)},
        fold=":".join(["mode", new.mode, *new.kinds]),
        basis=_basis(scope),
    )


def offer_cards(app: str, *, is_sign_in: bool = True) -> Item:
    name = trust.clean_name(trust.Shows.CARDS, app, trusted=True)
    fold = snapshots.digest(ItemKind.CARD_OFFER, name, is_sign_in)
    payload = {"name": name, "is_sign_in": is_sign_in}
    return Item(project=projects.everywhere(), kind=ItemKind.CARD_OFFER, payload=payload, fold=fold)


@register(ItemKind.SETTING, "review mode", routes=policy.OWNER_ALONE | {Route.POPUP}, icon="setting")
class ModeChange(Handler):
    def title(self, item: Item) -> str:
        where = "all projects" if item.project.is_everywhere else item.project.name
        if item.payload["mode"] == Mode.OFF:
            return f"Turn review off for {where}?"
        return f"Hold less for review in {where}?"

    def loosens(self, item: Item) -> bool:
        return True

    def facts(self, item: Item, reader: Actor) -> list[Fact]:
        new = _requested_level(item) if item.payload["mode"] else f"none of its own, so {_resulting_level(item)}"
        now = safeguards.in_force(item.project).level
        return filled(
            ("Question", self.title(item)),
            ("Mode now", now),
            ("New mode", new),
            ("The app says you said", item.details),
        )

    def effect(self, item: Item) -> str:
        return f"From then on {Mode(_resulting_level(item).mode).label}."

    def check(self, item: Item, actor: Actor) -> None:
        if _basis(item.project) != item.basis:
            raise Refusal("request_outdated", "The review mode has changed since this was asked.", "Reject the item.")

    def apply(self, change: OpenChange, item: Item, choice: Choice, actor: Actor) -> Outcome:
        row = safeguards.write_mode(change, item.project, _requested_level(item), item.details)
        now = _resulting_level(item)
        return Outcome("Review is off." if now.mode == Mode.OFF else f"The review mode is {now}.", row, Event.MODE)


@register(ItemKind.CARD_OFFER, "cards in an app", routes=policy.OWNER_ALONE, icon="setting")
class CardOffer(Handler):
    approve_label = "Allow"
    reject_label = "Don't allow"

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


def _requested_level(item: Item) -> Level:
    return Level(item.payload["mode"], tuple(item.payload.get("kinds", ())))


def _resulting_level(item: Item) -> Level:
    return safeguards.resulting(item.project, _requested_level(item))


def _basis(scope: Project) -> str:
    return snapshots.digest(safeguards.in_force(scope).level, safeguards.in_force(None).level)
