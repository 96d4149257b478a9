"""What changed between two texts, word by word."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

MOST_COMPARISONS = 250_000
"""Past this limit, the part that differs is shown as replaced whole: matching words takes quadratic time."""
CONTEXT, LONGEST, MOST_PIECES = 60, 240, 15


class Piece(NamedTuple):
    text: str
    tag: str = ""
    """The HTML element that marks the piece: "del", "ins", or "" for unchanged text."""


def pieces(old: str, new: str) -> list[Piece]:
    before, after = (re.findall(r"\w+|\s+|.", text) for text in (old, new))
    start = _common_prefix_length(before, after)
    end = _common_prefix_length(before[start:][::-1], after[start:][::-1])
    removed, added = before[start : len(before) - end], after[start : len(after) - end]
    middle = [Piece("".join(removed), "del"), Piece("".join(added), "ins")]
    matcher = SequenceMatcher(None, removed, added)
    if len(removed) * len(added) <= MOST_COMPARISONS and matcher.ratio() > 0.6:
        middle = []
        for verb, low, high, new_low, new_high in matcher.get_opcodes():
            was, now = "".join(removed[low:high]), "".join(added[new_low:new_high])
            middle += [Piece(was)] if verb == "equal" else [Piece(was, "del"), Piece(now, "ins")]
    whole = [Piece("".join(before[:start])), *middle, Piece("".join(before[len(before) - end :]))]
    return [piece for piece in whole if piece.text]


def shortened(whole: list[Piece]) -> list[Piece]:
    """Keep the first differences, each with the words around it."""
    if len(whole) == 1:
        return [_cut(whole[0])]
    kept = []
    for place, piece in enumerate(whole[:MOST_PIECES]):
        if piece.tag:
            kept.append(_cut(piece))
        elif len(piece.text) <= 2 * CONTEXT:
            kept.append(piece)
        else:
            after_one = piece.text[:CONTEXT] if place > 0 else ""
            before_one = piece.text[-CONTEXT:] if place < len(whole) - 1 else ""
            kept.append(Piece(f"{after_one}…{before_one}"))
    return [*kept, Piece(" … and more changes")] if len(whole) > MOST_PIECES else kept


def _cut(piece: Piece) -> Piece:
    return Piece(f"{piece.text[:LONGEST]}…", piece.tag) if len(piece.text) > LONGEST else piece


def _common_prefix_length(one: list[str], other: list[str]) -> int:
    differing = (place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))
