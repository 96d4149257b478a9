"""Quick ways to the few places where a pattern can match.

A pattern that begins with a choice or a look-behind is tried at every character, which takes seconds in a large file.
Looking for a plain string is some fifty times as fast.
"""

import re
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_SPACE_OR_X = bytes(ord(" ") if chr(code).isspace() else ord("x") for code in range(256))


def places(lower: str, words: Iterable[str]) -> list[int]:
    """Return each place where one of the words begins, in order."""
    found = []
    for word in words:
        at = lower.find(word)
        while at >= 0:
            found.append(at)
            at = lower.find(word, at + 1)
    return sorted(found)


def matches(pattern: re.Pattern[str], lower: str, starts: Iterable[int]) -> Iterator[re.Match[str]]:
    """Yield what `finditer` would, for a pattern that can begin only at those places."""
    end = 0
    for start in starts:
        if start >= end and (match := pattern.match(lower, start)):
            end = match.end()
            yield match


def around(starts: Iterable[int], *, before: int, after: int) -> list[Span]:
    """Return the stretches around those places, joined where they touch."""
    stretches: list[Span] = []
    for start in starts:
        begins = max(0, start - before)
        if stretches and begins <= stretches[-1][1]:
            begins = stretches.pop()[0]
        stretches.append((begins, start + after))
    return stretches


def long_words(lower: str, shortest: int) -> Iterator[Span]:
    """Yield the stretches between spaces that have at least `shortest` characters."""
    shapes = lower.encode().translate(_SPACE_OR_X)
    return (word.span() for word in re.finditer(b"x" * shortest + b"x*+", shapes))
