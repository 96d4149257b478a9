"""The two versions of a row that was changed on two computers, side by side."""

from typing import NamedTuple

from review.kinds import merge_facts
from review.kinds.base import Fact
from review.pages import diffs
from review.pages.diffs import Piece


class Side(NamedTuple):
    name: str
    by: str
    fields: list[tuple[str, list[Piece]]]
    """A piece has a tag if the other side lacks it."""


class Versions(NamedTuple):
    common: list[Fact]
    sides: tuple[Side, Side]


def side_by_side(facts: list[Fact]) -> Versions | None:
    """Lay out the item's facts, which its digest vouches for. Return None if they compare nothing."""
    rest = dict(facts)
    names = [
        label.removeprefix(f"{merge_facts.PRESENT} ") for label in rest if label.startswith(f"{merge_facts.PRESENT} ")
    ]
    if not names:
        return None
    present = Side("As it is now", rest.pop(merge_facts.PRESENT_BY, ""), [])
    other = Side("The other version", rest.pop(merge_facts.OTHER_BY, ""), [])
    for name in names:
        pieces = diffs.pieces(rest.pop(f"{merge_facts.PRESENT} {name}"), rest.pop(f"{merge_facts.OTHER} {name}"))
        present.fields.append((name, [piece for piece in pieces if piece.tag != "ins"]))
        other.fields.append((name, [piece for piece in pieces if piece.tag != "del"]))
    return Versions(list(rest.items()), (present, other))
