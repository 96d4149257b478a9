"""Who may decide which kind of item, by which route. Every door asks here.

The one setting that bears on it is whether an app that comes through the relay may pass on an answer.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

from flowstate_site.lib.refusal import Refusal
from identity import access
from identity.actor import Actor, IdentifiedBy
from identity.models import Author
from memory.models import Change, Event
from memory.recall import words
from review.models import Item, Route

OWNER_ALONE = frozenset({Route.PAGE, Route.TERMINAL, Route.TUNNEL, Route.PHONE})
ANY = OWNER_ALONE | {Route.CHAT, Route.POPUP, Route.CARD, Route.LINK}

ROUTES: dict[str, frozenset[Route]] = {}
"""The routes that may decide each kind of item. `review.kinds.base.register` fills it, and there is no default."""
SUMMARY_RECORD_ROUTES = OWNER_ALONE | {Route.CARD}
"""The routes that may keep, remove or bring back one record of a session summary."""

WITHOUT_PROOF = (Route.CHAT, Route.LINK)
"""The routes that an AI can take with no person there. All others need the owner as their actor."""
FEWEST_OWN_WORDS = 2
NOT_IN_THIS_CHAT = (
    "The user decides themselves, and not in this chat: on their paired phone, from the link that they have saved, "
    "or with `flowstate review` on FlowState's computer."
)


@dataclass(frozen=True)
class Decider:
    actor: Actor
    route: Route
    user_request: str = ""
    seen: str = ""
    """A digest of what the decider was shown. If the item now reads otherwise, their answer does not count."""


def owner_in_app(actor: Actor, route: Route, seen: str) -> Decider:
    """Return the owner as decider, once a dialog's or a card's code has proved the answer. It joins no session."""
    return Decider(replace(actor, identified_by=IdentifiedBy.OWNER, session=None), route, seen=seen)


def allows(route: Route, kind: str) -> bool:
    return route in ROUTES[kind]


def is_barred_from_chat(actor: Actor) -> bool:
    return actor.through_relay and not access.RELAY_CHAT.is_on()


def how_to_decide(item: Item) -> str:
    """Return the commands that decide the item. They hold only ids, since the user may paste them into a shell."""
    return f"`flowstate approve {item.pk}` or `flowstate reject {item.pk}` in their own terminal"


def for_the_owner(item: Item, why: str = "is the user's alone") -> Refusal:
    return Refusal(
        "user_only",
        f"Item #{item.pk} ({item.kind}) {why}, and cannot be decided this way. Nothing was decided.",
        f"The user can run {how_to_decide(item)}. Do not run it for them.",
        item_id=item.pk,
        kind=item.kind,
        status=item.status,
    )


def check(item: Item, by: Decider, routes: frozenset[Route]) -> None:
    if by.route not in routes or not (by.actor.is_owner or by.route in WITHOUT_PROOF):
        raise for_the_owner(item)
    if by.route == Route.CHAT and is_barred_from_chat(by.actor):
        raise Refusal(
            "phone_only",
            "An app that comes through the relay cannot decide items in the chat. Nothing was decided.",
            NOT_IN_THIS_CHAT,
            item_id=item.pk,
            kind=item.kind,
            status=item.status,
            how_to_decide=NOT_IN_THIS_CHAT,
        )
    if by.route == Route.CHAT and not by.user_request.strip():
        raise Refusal("user_request_required", "Only the user decides an item.", "Ask them, and quote their answer.")


def check_own_words(item: Item, by: Decider, own_text: str) -> None:
    """Refuse an app that answers its own item by quoting it. This is a check of wording, and no proof."""
    if _has_words_of_its_own(by.user_request, own_text):
        return
    if not (item.author.may_be(Author.objects.for_actor(by.actor)) or was_queued_by(item, by.actor)):
        return
    raise Refusal(
        "own_item",
        f"You queued item #{item.pk}, and user_request is too short or only repeats the item. Nothing was decided.",
        f"Quote what the user said about it, in {FEWEST_OWN_WORDS} words or more. If they have said nothing, it waits.",
        item_id=item.pk,
    )


def was_queued_by(item: Item, actor: Actor) -> bool:
    """Whether this app made the request. What FlowState queued about an app's work was not queued by the app."""
    caller = Author(app=actor.app, sign_in=actor.sign_in, identified_by=actor.identified_by)
    changes = Change.objects.filter(rows__record_type=item.record_type, rows__record_id=item.pk)
    changes = changes.filter(event__in=[Event.QUEUED, Event.CONFLICT_FLAGGED]).select_related("author")
    return any(change.author.may_be(caller) or (actor.window and change.window == actor.window) for change in changes)


def _has_words_of_its_own(quote: str, own_text: str) -> bool:
    """Whether enough of the quote is left once each pair of words that the item also has is taken out."""
    quoted, own = words.tokenize(quote), words.tokenize(own_text)
    own_pairs = set(pairwise(own))
    copied = {place + side for place, pair in enumerate(pairwise(quoted)) if pair in own_pairs for side in (0, 1)}
    left = {word for place, word in enumerate(quoted) if place not in copied}
    return len(left) >= FEWEST_OWN_WORDS and not left <= set(own)
