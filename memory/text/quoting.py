"""Lines of plain text for a model, in which FlowState's labels cannot be forged.

Our words come first. Text that anybody else chose comes after a bar, and runs to the end of the line. So there is no
closing mark to imitate, and quotes, brackets and code stay as they were written. Only a line break would lead out.
"""

import re
from collections.abc import Iterable

from flowstate_site.lib import invisible
from identity.names import skeleton
from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN, neutralise

BAR = "|"

_OPENING = "(\\[{\u207d\u208d\u2768\u276a\u27ee\u2985\u3010\u3014\ufd3e\ufe59\uff08\uff3b\uff5f"
_CLOSING = ")\\]}\u207e\u208e\u2769\u276b\u27ef\u2986\u3011\u3015\ufd3f\ufe5a\uff09\uff3d\uff60"
_BRACKETED = re.compile(f"[{_OPENING}]([^{_OPENING}{_CLOSING}]*+)[{_CLOSING}]?")
_USERS_TAGS = tuple(map(skeleton, ("user, confirmed by", "user, via", "set by the user", "pinned by the user")))


class Line:
    """`label` is FlowState's own: fixed words, numbers, dates and the values of choices. All else is `stored`."""

    def __init__(self, label: str, stored: str | None = None) -> None:
        self._text = label if stored is None else f"{label} {BAR} {_clean_stored(stored)}".rstrip()

    def __str__(self) -> str:
        return self._text


def fenced(lines: Iterable[Line]) -> list[str]:
    return [FENCE_OPEN, *map(str, lines), FENCE_CLOSE]


def flat(text: str) -> str:
    """Return the text on one line, with nothing in it that cannot be seen or that a chat window would act on."""
    return neutralise(" ".join(invisible.remove(text).split()))


def _clean_stored(stored: str) -> str:
    return flat(_BRACKETED.sub(_break_tag_shape, stored))


def _break_tag_shape(bracketed: re.Match[str]) -> str:
    """Swap the brackets for quotes if their words look like the user's tag, so that skimming cannot mislead."""
    words = bracketed[1]
    is_like_a_tag = "=" not in words and skeleton(words).startswith(_USERS_TAGS)  # send(user, via=sms) is code.
    return f'"{words}"' if is_like_a_tag else bracketed[0]
