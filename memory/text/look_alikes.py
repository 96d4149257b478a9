"""Names that a reader could take for each other."""

import re
import unicodedata

from flowstate_site.lib import invisible
from identity.names import skeleton
from memory.text.names import key

# These capitals pass for another letter than their small forms do, so they are replaced before case is folded.
_CAPITALS = str.maketrans("I\u0412\u0392\u0396\u0397\u039c\u039d\u03a5", "lBBZHMNY")
_BLANK = re.compile(f"[{invisible.BRAILLE_BLANK}{invisible.EMOJI_SELECTORS}]")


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
