"""Wildcards, matched without backtracking.

`fnmatch` compiles a regular expression for each pattern, which a hook cannot afford, and gives brackets a meaning.
"""


def fits(pattern: str, text: str, *, any_one: str = "") -> bool:
    """Return whether the whole text fits. `*` stands for any text, and `any_one` for one character."""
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
