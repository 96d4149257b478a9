"""Choosing which pieces of a brief are shown: they are put in the order of their worth, and taken while they fit."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memory.recall.brief.parts import ALL_CALLS, ONE_CALL, Conflicts, Parts, Piece
from memory.recall.brief.trimming import Attempts, Item, Rank, RecordItem, Section, length_of
from memory.text.quoting import Line, flat

ROOM_BESIDE_RULES = 600
"""However long the rules and pins are, the rest of the brief has this many characters."""
SHARE_OF_FLAGS = 0.1
"""If the tags that name a record's rivals would take more of the brief than this, they only say that it has one."""
SHORT_FLAG = "unsettled"
OWNERS = (Rank.OWNERS_FIRST, Rank.OWNERS)


class Brief(NamedTuple):
    text: str
    whole: frozenset[int]
    """The keys of the records of which the text leaves out nothing: no word, detail, solution or failed attempt."""
    quoted: list[str]
    """The references of all records that have a line in the text."""


class Step(NamedTuple):
    piece: Piece
    section: Section | None = None
    """Once a step of a section does not fit, its later ones are passed over, so that it has no gaps."""
    is_owners: bool = False
    """Once such a step does not fit, no record of an app's is taken."""


def fit(parts: Parts, characters: int, fits: Callable[[str], bool]) -> Brief:
    """Write the brief with as much as fits. Notices, rules and the name are never dropped.

    `characters` is the size asked for, which long rules and pins may stretch. `fits` is the limit of whatever carries
    the brief, which they may not.
    """
    conflicts = replace(parts.conflicts, top=list(map(flat, parts.conflicts.top)))
    parts = replace(parts, head=list(map(flat, parts.head)), top=list(map(flat, parts.top)), conflicts=conflicts)
    pins = sum(length_of(item.without_attempts) for item in parts.pins.records)
    cap = max(characters, length_of([*parts.head, *parts.apps_rules]) + pins + ROOM_BESIDE_RULES)

    # The brief is first chosen as if nothing were flagged, so that a flag cannot cost either side its line.
    unflagged = replace(parts, conflicts=Conflicts())
    shown = _take(unflagged, list(_steps(unflagged)), {}, cap, fits)
    flagged: dict[Item, Line] = {}
    if parts.conflicts.flags:
        sides = [item for item in _with_flags(parts) if item in shown]
        flagged = _flagged_lines(parts, sides, characters)
        # The brief is then chosen again. These pieces keep their places, even if the flags take it over its size.
        first = [*parts.pins.items, *parts.top, *parts.news, *sides, ONE_CALL]
        kept = [*(piece for piece in first if piece in shown), *parts.conflicts.top]
        cap = max(cap, len(parts.render(set(kept), flagged)))
        steps = [*map(Step, kept), *_steps(parts, have_lines={item.record for item in sides})]
        shown = _take(parts, steps, flagged, cap, fits)
    said = (item for section in parts.sections for item in section.records if item in shown and item.is_whole)
    whole = frozenset(item.record for item in said if not item.has_attempts or Attempts(item) in shown)
    quoted = [item.quotes for section in parts.sections for item in parts.items_in(section, shown) if item.quotes]
    return Brief(parts.render(shown, flagged), whole, quoted)


def _with_flags(parts: Parts) -> list[RecordItem]:
    return [item for section in parts.sections for item in section.records if item.record in parts.conflicts.flags]


def _flagged_lines(parts: Parts, sides: Sequence[RecordItem], characters: int) -> dict[Item, Line]:
    """Return the first line of each flagged record, with its tag. `sides` are those that are sure to be shown."""
    flags = parts.conflicts.flags
    is_crowded = sum(len(flags[item.record]) for item in sides) > SHARE_OF_FLAGS * characters
    return {item: item.with_flag(SHORT_FLAG if is_crowded else flags[item.record]) for item in _with_flags(parts)}


def _steps(parts: Parts, have_lines: Collection[int] = ()) -> Iterator[Step]:
    """Yield the pieces, beginning with what would be missed most. `have_lines` are sides that are shown anyway.

    A piece may be yielded twice, and then its first place counts.
    """
    sides = parts.conflicts.other_sides
    sides = replace(sides, items=[item for item in sides.records if item.record not in have_lines])
    usual = [*parts.knowledge, *parts.work, *parts.shared, sides]
    every = [*usual, parts.changes]

    # First come the pins and the news, a line of each handoff and focus section, and the owner's first in the others.
    yield from (Step(item, is_owners=True) for item in parts.pins.items)
    yield from map(Step, parts.top)
    yield from map(Step, parts.news)
    yield from _section_by_section([parts.handoffs, *parts.focus], Rank.OWNERS_FIRST)
    yield from _section_by_section([parts.handoffs, *_without_owners(parts.focus)], Rank.APPS_FIRST)
    yield from _section_by_section(every, Rank.OWNERS_FIRST)
    yield Step(ONE_CALL)
    if parts.focus:
        # A focus could take all the room, so each other section gets a line before it gets its second.
        yield from _section_by_section(_without_owners(every), Rank.APPS_FIRST)

    # Then the focus and the owner's records fill their rooms, and each section gets the apps' first item.
    for_focus = _with_fullness(parts.focus, Rank.OWNERS, Rank.APPS_FIRST, Rank.APPS)
    yield from _emptiest_first([*for_focus, *_with_fullness(every, Rank.OWNERS)])
    yield from _section_by_section(every, Rank.APPS_FIRST)
    yield Step(ALL_CALLS)
    yield from (Step(Attempts(item)) for item in _with_attempts([parts.pins, *parts.focus]))
    yield from map(Step, parts.about)
    yield from _section_by_section([*parts.conflicts.notes, *parts.notes, *parts.captured], Rank.APPS_FIRST)
    yield from _section_by_section(parts.commits, Rank.APPS_FIRST)

    # Then the apps' other items fill what is left of each room.
    attempts = list(_attempts_with_fullness(parts))
    within_room = [(fullness, step) for fullness, step in attempts if fullness <= 1]
    yield from _emptiest_first([*_with_fullness([parts.handoffs, *usual], Rank.APPS), *within_room])
    yield from _section_by_section([parts.changes, *parts.captured, *parts.linked], Rank.APPS_FIRST, Rank.APPS)

    # Last, the room that some sections did not need goes to the others.
    yield from _section_by_section([parts.handoffs, *parts.focus], Rank.BEYOND_THE_ROOM)
    yield from _emptiest_first(_with_fullness(parts.knowledge, Rank.BEYOND_THE_ROOM))
    yield from (step for fullness, step in attempts if fullness > 1)
    yield from _emptiest_first(_with_fullness([*parts.work, *parts.shared, sides], Rank.BEYOND_THE_ROOM))
    yield from _section_by_section([parts.changes, *parts.linked, *parts.captured], Rank.BEYOND_THE_ROOM)
    yield from _section_by_section(parts.commits, Rank.APPS, Rank.BEYOND_THE_ROOM)


def _with_fullness(sections: Sequence[Section], *ranks: Rank) -> list[tuple[float, Step]]:
    """Return a step for each item of these ranks, with how full its section's room is once it is taken."""
    return [
        (fullness, Step(item, section, is_owners=rank in OWNERS))
        for section in sections
        for rank in ranks
        for fullness, item in section.ranked(rank)
    ]


def _attempts_with_fullness(parts: Parts) -> Iterator[tuple[float, Step]]:
    """Yield each open problem's attempts, with how full they make the attempts' room. The first always fits."""
    used = 0
    for attempts in map(Attempts, _with_attempts(parts.work)):
        is_first = used == 0
        used += attempts.length
        yield 0 if is_first else used / parts.attempts.characters, Step(attempts)


def _section_by_section(sections: Sequence[Section], *ranks: Rank) -> list[Step]:
    return [step for _, step in _with_fullness(sections, *ranks)]


def _emptiest_first(placed: list[tuple[float, Step]]) -> list[Step]:
    """Mix the steps of several sections, so that their rooms fill at the same pace."""
    return [step for _, step in sorted(placed, key=lambda pair: pair[0])]


def _without_owners(sections: Sequence[Section]) -> list[Section]:
    return [section for section in sections if not any(item.is_owners for item in section.items)]


def _with_attempts(sections: Sequence[Section]) -> list[RecordItem]:
    return [item for section in sections for item in section.records if item.has_attempts]


def _take(
    parts: Parts, steps: list[Step], flagged: Mapping[Item, Line], cap: int, fits: Callable[[str], bool]
) -> set[Piece]:
    """Take the longest run of first steps that fits, and then any later ones that fit what is left."""
    pieces = [step.piece for step in steps]

    def room_left(shown: set[Piece]) -> int:
        """Return the characters that are left, which is negative if the brief does not fit."""
        text = parts.render(shown, flagged)
        if len(text) > cap or not fits(text):
            return -1
        return cap - len(text)

    # Counts and calls shrink as more is shown, so all of it may fit though a little less would not.
    if room_left(set(pieces)) >= 0:
        return set(pieces)
    enough, too_many = 0, len(steps)
    while too_many - enough > 1:
        middle = (enough + too_many) // 2
        if room_left(set(pieces[:middle])) >= 0:
            enough = middle
        else:
            too_many = middle

    shown = set(pieces[:enough])
    left = room_left(shown)
    closed: set[Section | None] = set()
    lacks_owners = False
    for piece, section, is_owners in steps[enough:]:
        is_apps = isinstance(piece, Attempts | RecordItem) and not is_owners
        if piece in shown or (section and section in closed) or (lacks_owners and is_apps):
            continue
        if _least_length(piece) <= left and (left_with_it := room_left(shown | {piece})) >= 0:
            shown.add(piece)
            left = left_with_it
        else:
            closed.add(section)
            if is_owners:
                lacks_owners = True
    return shown


def _least_length(piece: Piece) -> int:
    """Return what the piece adds at least, which spares writing the brief with one that cannot fit."""
    if isinstance(piece, RecordItem):
        return length_of(piece.without_attempts)
    return 0 if isinstance(piece, str) else piece.length
