"""Names of projects and components, which models spell a little differently each time."""

import re
import unicodedata

from flowstate_site.lib import invisible
from flowstate_site.lib.refusal import Refusal
from identity.names import skeleton
from memory.text import limits

# These capitals pass for another letter than their small forms do, so they are replaced before case is folded.
_CAPITALS = str.maketrans("I\u0412\u0392\u0396\u0397\u039c\u039d\u03a5", "lBBZHMNY")
_BLANK = re.compile(f"[{invisible.BRAILLE_BLANK}{invisible.EMOJI_SELECTORS}]")


def key(name: str) -> str:
    """Return what two spellings of one name share: `Atlas VPN` and `atlas-vpn` have the same key.

    Letters of every script count, and so do symbols, so `C++` and `C#` stay apart. So do `v1.0` and `v10`.
    """
    # Answers show some < as U+2039 and some & as U+FF06, and a name must be found again as it was shown.
    folded = unicodedata.normalize("NFKC", name).casefold().replace("\u2039", "<")
    spaced = "".join(char if char == "#" or unicodedata.category(char)[0] not in "PZC" else " " for char in folded)
    return re.sub(r"(?<=\d) (?=\d)", ".", " ".join(spaced.split())).replace(" ", "")


def shape(text: str) -> str:
    """Return what texts that look alike share. Some that do not look alike share it too."""
    return skeleton(text.translate(_CAPITALS))


def look_alike(one: str, other: str) -> bool:
    """Whether a reader could take one name for the other, as when a Cyrillic letter stands for a Latin one.

    Skeletons are compared a letter at a time. Whole ones would also unite `Mail` and `Mall`, `C++` and `C#`, and
    words that differ in an accent or a vowel sign.
    """
    return _read_the_same(one, other) or _read_the_same(one.translate(_CAPITALS), other.translate(_CAPITALS))


def _read_the_same(one: str, other: str) -> bool:
    first, second = (unicodedata.normalize("NFD", _BLANK.sub("", invisible.remove(key(name)))) for name in (one, other))
    return len(first) == len(second) and all(map(_passes_for, first, second))


def _passes_for(one: str, other: str) -> bool:
    if one == other:
        return True
    return not (one + other).isascii() and skeleton(one) == skeleton(other) != ""


def clean(name: str, field: str = "name") -> str:
    """Return the name on one line, or refuse it if nothing could find it again."""
    name = " ".join(name.split())
    limits.check_text(field, name, limits.NAME)
    if not key(name) or re.fullmatch(r"#\d+", name):
        raise Refusal(
            "bad_request",
            f"`{field}` needs a letter or a digit, and may not look like an id such as #12.",
            "Choose another name.",
            field=field,
        )
    if any(unicodedata.category(char) == "Cc" for char in name):
        raise Refusal("bad_request", f"`{field}` contains a control character.", "Leave it out.", field=field)
    return name
