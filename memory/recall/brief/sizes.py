"""The three sizes of a brief, and how many items and characters each gives to its sections."""

from typing import NamedTuple

from memory.models import Kind

SUMMARY = {Kind.TODO: 90, Kind.PROBLEM: 90, Kind.CHANGE: 70, Kind.DECISION: 140, Kind.LEARNING: 160}
"""A record's usual line has this many characters of its summary."""


class Room(NamedTuple):
    items: int
    """A section never has more items than this."""
    characters: int
    """What is beyond this is shown only if the other sections leave room. With 0, that holds for the first item too."""


class Size(NamedTuple):
    characters: int
    pins: int
    """The pinned records share this many characters for their words."""
    records: dict[Kind, Room]
    attempts: Room
    """This room is for what was tried in vain: so many items below each problem, and so many characters in all."""
    handoffs: Room
    shared_learnings: Room
    focus: Room
    other_sides: Room
    """This room is for the sides of open conflicts that have no line elsewhere."""
    linked: Room
    chats: Room
    """This room is for what the last chats did and did not log."""
    commits: Room
    is_thorough: bool = True
    """Whether the brief also has the lines on stale facts and the last session, and more than one delete."""


SIZES = {
    "quick": Size(
        1_500,
        pins=450,
        records={
            Kind.TODO: Room(5, 260),
            Kind.PROBLEM: Room(3, 200),
            Kind.DECISION: Room(12, 450),
            Kind.LEARNING: Room(8, 0),
            Kind.CHANGE: Room(3, 0),
        },
        attempts=Room(1, 180),
        handoffs=Room(2, 440),
        shared_learnings=Room(2, 260),
        focus=Room(4, 800),
        other_sides=Room(2, 450),
        linked=Room(0, 0),
        chats=Room(1, 300),
        commits=Room(1, 0),
        is_thorough=False,
    ),
    "standard": Size(
        4_000,
        pins=1_500,
        records={
            Kind.TODO: Room(15, 600),
            Kind.PROBLEM: Room(6, 550),
            Kind.DECISION: Room(40, 1_400),
            Kind.LEARNING: Room(30, 800),
            Kind.CHANGE: Room(8, 300),
        },
        attempts=Room(2, 550),
        handoffs=Room(2, 1_200),
        shared_learnings=Room(5, 450),
        focus=Room(10, 2_400),
        other_sides=Room(6, 350),
        linked=Room(5, 400),
        chats=Room(2, 1_100),
        commits=Room(3, 350),
    ),
    "deep": Size(
        12_000,
        pins=4_500,
        records={
            Kind.TODO: Room(40, 1_800),
            Kind.PROBLEM: Room(15, 1_200),
            Kind.DECISION: Room(120, 4_000),
            Kind.LEARNING: Room(80, 2_400),
            Kind.CHANGE: Room(20, 900),
        },
        attempts=Room(3, 1_600),
        handoffs=Room(2, 3_300),
        shared_learnings=Room(12, 1_200),
        focus=Room(28, 7_000),
        other_sides=Room(16, 1_200),
        linked=Room(5, 400),
        chats=Room(4, 3_000),
        commits=Room(6, 350),
    ),
}
