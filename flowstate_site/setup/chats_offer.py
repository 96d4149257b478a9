"""Asking whether chats may be read, and noting the answer."""

from flowstate_site.lib import console, home
from flowstate_site.lib.system.outcomes import Outcome, Verb
from flowstate_site.setup.clients import Client
from memory.chats import consent, readers, store

MENTION = "`flowstate chats on` lets the next chat know what the last one did, even if it logged nothing."


def ask(apps: list[Client]) -> bool | None:
    """Return the user's answer, or None if there is nothing to ask."""
    return console.ask_yes_no(f"{consent.WHAT_IT_DOES}\nRead your chats?") if _is_open(apps) else None


def mention(apps: list[Client]) -> str:
    return home.in_this_profile(MENTION) if _is_open(apps) else ""


def switch(is_on: bool, *, dry_run: bool) -> Outcome:
    verb = Verb.of_writing(existed=store.exists(), is_same=store.exists() and consent.current().is_on == is_on)
    if is_on and not dry_run:
        consent.switch_on()
    elif not dry_run:
        consent.switch_off()
    note = "Those in tied folders are read." if is_on else "It notes that you said no. No chat is read."
    return Outcome(verb, "Chats", store.file(), note)


def _is_open(apps: list[Client]) -> bool:
    """Return whether any of the apps has transcripts that can be read, and the user has not answered yet."""
    return not store.exists() and any(app.name in readers.ALL for app in apps)
