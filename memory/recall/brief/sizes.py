"""The three sizes of a brief, and how many items and characters each gives to its sections."""

from typing import NamedTuple

from memory.models import Kind


class Room(NamedTuple):
    items: int
    characters: int


class Size(NamedTuple):
    characters: int
    records: dict[Kind, Room]
    handoffs: Room
    shared_learnings: Room
    focus: Room
    other_sides: Room
    """This room is for the sides of open conflicts that have no line elsewhere."""
    instead: dict[Kind, Room] = {}
    """These kinds are shown only if there is nothing of the others."""
    is_thorough: bool = True
    """Whether the brief also has the lines on linked projects and stale facts, and more than one delete."""


SIZES = {
    "quick": Size(
        1_500,
        {Kind.TODO: Room(5, 520), Kind.PROBLEM: Room(3, 260), Kind.DECISION: Room(2, 260)},
        handoffs=Room(2, 440),
        shared_learnings=Room(2, 260),
        focus=Room(4, 800),
        other_sides=Room(2, 450),
        instead={Kind.CHANGE: Room(3, 400), Kind.LEARNING: Room(4, 550)},
        is_thorough=False,
    ),
    "standard": Size(
        4_000,
        {
            Kind.TODO: Room(15, 1_100),
            Kind.PROBLEM: Room(6, 500),
            Kind.CHANGE: Room(8, 900),
            Kind.DECISION: Room(5, 450),
            Kind.LEARNING: Room(8, 900),
        },
        handoffs=Room(2, 1_200),
        shared_learnings=Room(5, 600),
        focus=Room(10, 2_400),
        other_sides=Room(6, 1_100),
    ),
    "deep": Size(
        12_000,
        {
            Kind.TODO: Room(40, 3_600),
            Kind.PROBLEM: Room(15, 1_500),
            Kind.CHANGE: Room(20, 2_200),
            Kind.DECISION: Room(12, 1_500),
            Kind.LEARNING: Room(20, 2_600),
        },
        handoffs=Room(2, 3_300),
        shared_learnings=Room(12, 1_600),
        focus=Room(28, 7_000),
        other_sides=Room(16, 3_000),
    ),
}
