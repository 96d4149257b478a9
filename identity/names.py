"""Names of apps and of sign-ins, which must not pass for one another, or for the owner."""

import re
import unicodedata

from flowstate_site.lib import invisible
from flowstate_site.lib.refusal import Refusal
from identity.actor import label

LIMIT = 50

# Cyrillic and Greek letters, and digits, that look like Latin ones.
_LOOK_ALIKES = str.maketrans(
    "\u0430\u0441\u0501\u0435\u04bb\u043d\u0456\u0458\u043a\u04cf\u043c\u043e\u0440\u0433\u0455\u0442\u0445\u0443\u051d"
    "\u03b1\u03b5\u03b7\u03b9\u03ba\u03bc\u03bd\u03bf\u03c1\u03c4\u03c5\u03c7\u0585\u057d\u0131",
    "acdehhijklmoprstxyw" + "aenikuvoptuxoui",
)
_RESERVED = ("user", "the user", "you", "owner", "the owner", "phone", "system", "FlowState", "pages", "tunnel page")
_SUFFIX = re.compile(r"[(\[{][^(\[{]*")


def skeleton(name: str) -> str:
    """Return the form that all names share which look like this one."""
    plain = unicodedata.normalize("NFKD", name).casefold().translate(_LOOK_ALIKES)
    letters = "".join(char for char in invisible.remove(plain) if char.isalnum())  # Hangul's fillers count as letters.
    return letters.replace("0", "o").replace("1", "l").replace("i", "l")


def clean_app_name(reported: str) -> str:
    """Clean the name that an app reports: drop a forged "(via ...)", and mark a name that FlowState itself uses."""
    name = label(reported)
    normalized = unicodedata.normalize("NFKC", name)
    if any(_poses_as_sign_in(suffix) for suffix in _SUFFIX.findall(normalized)):
        name = label(_SUFFIX.sub(lambda part: "" if _poses_as_sign_in(part[0]) else part[0], normalized))
    if reserved := _reserved(name):
        return reserved if "user" in reserved else f"{reserved} (an app)"  # `author_name` marks "user".
    return name


def clean_sign_in_name(given: str) -> str:
    """Return the name for a key or token, or refuse one that could be mistaken for something else."""
    name = label(given)
    if not skeleton(name) or len(name) > LIMIT or name.lstrip("#").isdigit():
        raise Refusal(
            "bad_request", f"A name has up to {LIMIT} characters, and is no number.", "Choose another.", field="name"
        )
    if clean_app_name(name) != name or _reserved(name):
        message = "That name could be taken for you, for FlowState, or for another sign-in."
        raise Refusal("name_taken", message, "Choose another.", field="name")
    return name


def _poses_as_sign_in(bracketed: str) -> bool:
    first = re.split(r"\s", bracketed[1:].strip())[0]
    return skeleton(first) == skeleton("via") or skeleton(bracketed).startswith(skeleton("signed in as"))


def _reserved(name: str) -> str:
    return next((reserved for reserved in _RESERVED if skeleton(reserved) == skeleton(name)), "")
