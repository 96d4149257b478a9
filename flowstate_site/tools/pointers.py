"""Telling an app where its user can decide what waits: the review page, and cards in the chat."""

from flowstate_site.tools import answers
from flowstate_site.tools.answers import Row
from flowstate_site.tools.calls import Call, spell
from identity import signin
from review import cards, trust
from review.models import Item

pages_address = ""
"""Set by the service while it serves the pages."""


def review_page(call: Call) -> str:
    """On another computer 127.0.0.1 is that computer, and the pages show more than a key may see or do."""
    actor = call.actor
    is_entitled = actor.on_this_computer and actor.projects is None and not (actor.read_only or actor.sign_in)
    return pages_address + signin.link_for_chat() if pages_address and is_entitled else ""


def has_cards(call: Call) -> bool:
    return call.draws_cards and trust.is_trusted(call.actor, trust.Shows.CARDS)


def card_calls(call: Call, project: int | None) -> list[str]:
    waiting = Item.objects.waiting_for(call.actor, project)
    scope = {"project": f"#{project}"} if project else {}
    wanted = {
        "show_conflict_card": waiting.exclude(conflict=None),
        "show_review_card": waiting.filter(conflict=None),
    }
    return [spell(tool, **scope) for tool, items in wanted.items() if items.exists()]


def for_answer(call: Call, project: int | None, *, is_writing: bool) -> Row:
    """The keys for an answer that says that something waits."""
    keys = answers.filled(review_page=review_page(call))
    if has_cards(call):
        if calls := card_calls(call, project):
            note = "Call it to show the user a card that they can tap. You cannot tap it for them."
            keys |= {"show_card": calls[0] if len(calls) == 1 else calls, "card_note": note}
    elif call.draws_cards and trust.could_be_trusted(call.actor, trust.Shows.CARDS):
        if is_writing:
            cards.offer_once(call.actor)
        keys["cards_off"] = "This app could show tap cards. The user can allow that on their own review page."
    return keys


def for_brief(call: Call, project: int) -> list[str]:
    """The lines for a brief whose project has something waiting."""
    link = review_page(call)
    lines = [f"Review page, for the user only: {link}" if link else "The user can run `flowstate review-page`."]
    if has_cards(call) and (calls := card_calls(call, project)):
        lines.append(f"If the user asks what waits, show it with {' and '.join(calls)}.")
    return lines
