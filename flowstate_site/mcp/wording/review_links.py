"""Telling an app where its user can decide what waits: the review page, the phone, and cards in the chat."""

from flowstate_site.mcp.calls import Call, format_call
from flowstate_site.mcp.wording import answers
from flowstate_site.mcp.wording.answers import Row
from identity import phones, signin
from relay.device import state
from review import cards, policy, trust
from review.models import Item

pages_address = ""
"""The service sets this while it serves the pages."""
ON_THE_PHONE = "The user can open the inbox on their paired phone, from the link that they have saved."


def gets_links(call: Call) -> bool:
    """Return whether to show links. Elsewhere 127.0.0.1 is another computer, and the pages allow more than a key."""
    actor = call.actor
    return actor.on_this_computer and actor.projects is None and not (actor.read_only or actor.sign_in)


def review_page(call: Call) -> str:
    if not (pages_address and gets_links(call)):
        return ""
    try:
        return pages_address + signin.link_for_chat()
    except OSError:  # The first link has to save the key that signs it, and a full disk must not cost the answer.
        return ""


def phone(call: Call) -> str:
    """Return the link to the phone's inbox, or only a mention of it, since the link has the relay address in it."""
    link = phones.inbox_link()
    if not link:
        return ""
    relay = state.find()
    if relay and not relay.is_on and link.startswith(f"{relay.url}/"):
        return ""
    return link if gets_links(call) else ON_THE_PHONE


def has_cards(call: Call) -> bool:
    return call.draws_cards and trust.is_trusted(call.actor, trust.Shows.CARDS)


def card_calls(call: Call, project: int | None) -> list[str]:
    waiting = Item.objects.waiting_for(call.actor, project)
    scope = {"project": f"#{project}"} if project else {}
    by_tool = {"show_conflict_card": waiting.exclude(conflict=None), "show_review_card": waiting.filter(conflict=None)}
    return [format_call(tool, **scope) for tool, items in by_tool.items() if items.exists()]


def for_answer(call: Call, project: int | None, *, is_writing: bool) -> Row:
    """Return the keys to add to an answer that says that something waits."""
    keys = answers.non_empty(review_page=review_page(call), phone=phone(call))
    if policy.is_barred_from_chat(call.actor):
        keys["how_to_decide"] = policy.NOT_IN_THIS_CHAT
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
    """Return the lines for a brief whose project has something waiting."""
    link = review_page(call)
    lines = [f"Review page, for the user only: {link}" if link else "The user can run `flowstate review-page`."]
    if inbox := phone(call):
        lines.append(inbox if inbox == ON_THE_PHONE else f"On their paired phone: {inbox}")
    if has_cards(call) and (calls := card_calls(call, project)):
        lines.append(f"If the user asks what waits, show it with {' and '.join(calls)}.")
    return lines
