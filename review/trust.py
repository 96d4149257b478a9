"""The apps that are trusted to show a dialog, or a card, to a person. Declaring the capability proves nothing."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, IdentifiedBy, label
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Event
from memory.work import projects
from review.models import TrustedApp

Shows = TrustedApp.Shows

BUILT_IN = {
    Shows.POPUP: (
        "claude-code",
        "cursor",
        "cursor-vscode",
        "vscode",
        "visual studio code",
        "visual-studio-code",
        "visual studio code - insiders",
    ),
    Shows.CARDS: ("claude-ai", "local-agent-mode-*"),
}
# These apps have no dialogs, so whatever answers one in their name is not the user.
NEVER_POPUPS = ("claude-ai", "claude.ai", "claudeai", "anthropic")


def is_trusted(actor: Actor, shows: Shows) -> bool:
    if not could_be_trusted(actor, shows):
        return False
    name, is_sign_in = known_as(actor)
    choices = _owners_choices(shows)
    if (name, is_sign_in) in choices:
        return choices[name, is_sign_in]
    built_in = [pattern for pattern in BUILT_IN[shows] if choices.get((pattern, False), True)]
    return not is_sign_in and any(fnmatchcase(name, pattern) for pattern in built_in)


class AppName(NamedTuple):
    name: str
    is_sign_in: bool

    def __str__(self) -> str:
        return f"{self.name} (sign-in)" if self.is_sign_in else self.name


def known_as(actor: Actor) -> AppName:
    """Return the name that trust goes by: the app's sign-in if it has one, since it can call itself anything."""
    return AppName((actor.sign_in or actor.app).casefold(), bool(actor.sign_in))


def trusted_apps(shows: Shows) -> list[AppName]:
    choices = {(name, False): True for name in BUILT_IN[shows]} | _owners_choices(shows)
    return [AppName(*app) for app, trusted in choices.items() if trusted]


def could_be_trusted(actor: Actor, shows: Shows) -> bool:
    """Whether the caller can be identified well enough. Any app can hold the shared token, under any name."""
    if shows == Shows.CARDS:
        return bool(actor.sign_in) or actor.identified_by == IdentifiedBy.SELF_REPORTED
    return actor.on_this_computer and not _never_shows_popups(actor.app)


def clean_name(shows: Shows, name: str, *, trusted: bool) -> str:
    name = label(name).casefold()
    if not name:
        raise Refusal("bad_request", "No app was named.", "`flowstate apps list` shows their names.")
    if trusted and shows == Shows.POPUP and _never_shows_popups(name):
        raise Refusal("bad_request", "That app has no dialogs.", "Decide its items in the chat or in a terminal.")
    return name


def set_trust(shows: Shows, name: str, *, is_sign_in: bool, trusted: bool, actor: Actor) -> Saved[TrustedApp]:
    with journal.change(actor, project=projects.everywhere(), by_review=True) as change:
        row = write(change, shows, name, is_sign_in=is_sign_in, trusted=trusted)
        change.describe_as(row, Event.MODE)
    return Saved(row, change.receipt)


def write(change: OpenChange, shows: Shows, name: str, *, is_sign_in: bool, trusted: bool) -> TrustedApp:
    if trusted and not change.entry.author.is_owner:
        raise Refusal("user_only", "Only the user trusts an app.", "They can do so in their own terminal.")
    key = {"shows": shows, "name": clean_name(shows, name, trusted=trusted), "is_sign_in": is_sign_in}
    row = TrustedApp.objects.filter(**key).first()
    if row is None:
        return change.create(TrustedApp(project=projects.everywhere(), is_trusted=trusted, **key))
    change.update(row, is_trusted=trusted)
    return row


def _owners_choices(shows: Shows) -> dict[tuple[str, bool], bool]:
    return {(row.name, row.is_sign_in): row.is_trusted for row in TrustedApp.objects.filter(shows=shows).order_by("pk")}


def _never_shows_popups(name: str) -> bool:
    return any(part in name.casefold() for part in NEVER_POPUPS)
