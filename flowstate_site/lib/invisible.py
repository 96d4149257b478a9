"""Characters that show as nothing, and so can hide text from a reader or make two names look the same."""

import re

# The joiners are not listed, since Persian and emoji need them. Nor are the controls and the overrides of direction,
# which callers refuse or mark.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b\u200e\u200f\u2060-\u2065\u206a-\u206f\u3164\ufe00-\ufe0d"
    "\ufeff\uffa0\ufff9-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0080-\U000e0fff]"
)
# `remove` keeps these: the first is Braille's space, and the others choose how an emoji is drawn.
BRAILLE_BLANK = "\u2800"
EMOJI_SELECTORS = "\ufe0e\ufe0f"


def remove(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", text)
