"""What blocked commands and blocked paths share: how they are typed, how they are refused, and their wildcards."""

from flowstate_site.lib.refusal import Refusal

LONGEST = 200
_LONGEST_QUOTED = 40


def without_quotes(pattern: str) -> str:
    """Take off the quotes or backticks that a pattern was copied with."""
    pattern = pattern.strip()
    for opening, closing in zip("`\"'“\u2018", "`\"'”\u2019", strict=True):
        if pattern.startswith(opening) and pattern.find(closing, 1) == len(pattern) - 1:
            pattern = pattern[1:-1].strip()
    return pattern


def refusal(pattern: str, cause: str, next_step: str) -> Refusal:
    """Name the pattern in the refusal, since it may be one of twenty that were given at once."""
    if len(pattern) > _LONGEST_QUOTED:
        pattern = pattern[:_LONGEST_QUOTED] + "…"
    return Refusal("bad_request", f"“{pattern}” cannot be a guard. {cause}", next_step)


def fits(pattern: str, text: str, *, any_one: str = "") -> bool:
    """Return whether the whole text fits. `*` stands for any text, and `any_one` for one character.

    `fnmatch` compiles a regular expression for each pattern, which a hook cannot afford, and gives brackets a meaning.
    """
    first, *rest = pattern.split("*")
    if not rest:
        return len(text) == len(first) and _is_at(first, text, 0, any_one)
    *middle, last = rest
    start, end = len(first), len(text) - len(last)
    if start > end or not _is_at(first, text, 0, any_one) or not _is_at(last, text, end, any_one):
        return False
    for piece in middle:
        # The first place that fits is never worse than a later one, so no other is tried.
        start = _find(piece, text, start, end, any_one)
        if start < 0:
            return False
        start += len(piece)
    return True


def _is_at(piece: str, text: str, start: int, any_one: str) -> bool:
    if any_one and any_one in piece:
        return all(wanted in (any_one, text[place]) for place, wanted in enumerate(piece, start))
    return text.startswith(piece, start)


def _find(piece: str, text: str, start: int, end: int, any_one: str) -> int:
    if any_one and any_one in piece:
        return next((place for place in range(start, end - len(piece) + 1) if _is_at(piece, text, place, any_one)), -1)
    return text.find(piece, start, end)
