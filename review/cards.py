"""Deciding by a tap on a card in the chat.

A host hides the card's tool from its model, but a host that does not know cards would show it. So a tap also needs a
code, which only the card fetches and which is never part of any text.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, flowstate
from identity.tokens import digest
from memory import journal
from review import policy, queue, trust
from review.descriptions import Description
from review.kinds.settings import offer_cards
from review.models import Item, ItemKind, Route, Tap, TrustedApp
from review.policy import Decider

LIFETIME = timedelta(minutes=15)
LIVE_PER_CARD = 3


def why_locked(item: Item, actor: Actor) -> str:
    """Say why the item's card has no buttons in this app. Return "" if it has them."""
    if not policy.allows(Route.CARD, item.kind):
        return "Only you can decide this, on your own page or in a terminal."
    if policy.was_queued_by(item, actor):
        return "This app queued it, so tell it your answer in your own words, or decide on the review page."
    return ""


def issue_code(description: Description, actor: Actor) -> str:
    """Return a new code for a tap on this card, and drop the window's oldest codes for it."""
    item = description.item
    code = secrets.token_urlsafe(24)
    Tap.objects.filter(expires_at__lt=timezone.now() - LIFETIME).delete()
    own = Tap.objects.filter(item_id=item.pk, window=actor.window)
    own.filter(pk__in=list(own.order_by("-pk").values_list("pk", flat=True)[LIVE_PER_CARD - 1 :])).delete()
    expires_at = timezone.now() + LIFETIME
    Tap.objects.create(
        digest=digest(code), item_id=item.pk, seen=description.digest, window=actor.window, expires_at=expires_at
    )
    return code


@contextmanager
def redeem_tap(item: Item, code: str, actor: Actor) -> Iterator[Decider]:
    """Use up the code, and yield the owner as decider. If the block raises, the code is still good."""
    with journal.lock(item.project):
        tap = Tap.objects.filter(digest=digest(code), item_id=item.pk, window=actor.window).first()
        if tap is None or not trust.is_trusted(actor, trust.Shows.CARDS):
            raise not_a_tap()
        if tap.expires_at <= timezone.now():
            raise Refusal("not_a_card_tap", "The card is too old. Nothing was decided.", "Show it again.", expired=True)
        if why := why_locked(item, actor):
            raise Refusal("own_item", why, "Nothing was decided.")
        tap.delete()
        yield policy.owner_in_app(actor, Route.CARD, tap.seen)


def not_a_tap() -> Refusal:
    return Refusal(
        "not_a_card_tap",
        "Only the user's tap on a card can use this tool. Nothing was decided.",
        "Show the card, or pass on what the user says with manage_review.",
    )


def offer_once(actor: Actor) -> None:
    """Ask the owner whether an app that can draw cards may. Whatever the answer, they are not asked again."""
    name, is_sign_in = trust.known_as(actor)
    if TrustedApp.objects.filter(shows=trust.Shows.CARDS, name=name, is_sign_in=is_sign_in).exists():
        return
    item = offer_cards(name, is_sign_in=is_sign_in)
    if not item.project.review_items.filter(kind=ItemKind.CARD_OFFER, fold=item.fold).exists():
        queue.put(item, actor=flowstate("cards"))
