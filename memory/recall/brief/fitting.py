"""Choosing which pieces of a brief are shown: they are put in the order of their worth, and taken while they fit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memory.recall.brief.parts import ALL_CALLS, ONE_CALL, Conflicts, Parts, Piece
from memory.recall.brief.trimming import Attempts, Item, Rank, RecordItem, Section, length_of
from memory.text.quoting import Line, flat

ROOM_BESIDE_RULES = 600
SHARE_OF_FLAGS = 0.1
"""If the tags that name a record's rivals would take more of the brief than this, they only say that it has one."""
SHORT_FLAG = "unsettled"
OWNERS = (Rank.OWNERS_FIRST, Rank.OWNERS)


class Brief(NamedTuple):
    text: str
    whole: frozenset[int]
    """The keys of the records of which the text leaves out nothing: no word, detail, solution or failed attempt."""


class Step(NamedTuple):
    piece: Piece
    section: Section | None = None
    """Once a step of a section does not fit, its later ones are passed over, so that it has no gaps."""
    is_owners: bool = False
    """Once such a step does not fit, no record of an app's is taken."""


def fit(parts: Parts, characters: int, fits: Callable[[str], bool]) -> Brief:
    """Write the brief with as much as fits. Notices, rules and the name are never dropped."""
    parts = replace(parts, head=list(map(flat, parts.head)), top=list(map(flat, parts.top)))
    pins = sum(length_of(item.without_attempts) for item in parts.pins.records)
    cap = max(characters, length_of([*parts.head, *parts.apps_rules]) + pins + ROOM_BESIDE_RULES)

    # The brief is first chosen as if nothing were flagged, so that a flag cannot cost either side its line.
    unflagged = replace(parts, conflicts=Conflicts())
    shown = _take(unflagged, list(_steps(unflagged)), {}, cap, fits)
    flagged: dict[Item, Line] = {}
    if flags := parts.conflicts.flags:
        parts.conflicts.top = list(map(flat, parts.conflicts.top))
        records = [item for section in parts.sections for item in section.records if item.record in flags]
        sides = [item for item in records if item in shown]
        is_crowded = sum(len(flags[item.record]) for item in sides) > SHARE_OF_FLAGS * characters
        flagged = {item: item.with_flag(SHORT_FLAG if is_crowded else flags[item.record]) for item in records}
        first = [*parts.pins.items, *parts.top, *parts.news, *sides, ONE_CALL]
        kept = [*(piece for piece in first if piece in shown), *parts.conflicts.top]
        cap = max(cap, len(parts.render(set(kept), flagged)))
        steps = [*map(Step, kept), *_steps(parts, have_lines={item.record for item in sides})]
        shown = _take(parts, steps, flagged, cap, fits)
    said = (item for section in parts.sections for item in section.records if item in shown and item.is_whole)
    whole = frozenset(item.record for item in said if not item.has_attempts or Attempts(item) in shown)
    return Brief(parts.render(shown, flagged), whole)


def _steps(parts: Parts, have_lines: set[int] | None = None) -> Iterator[Step]:
    """Yield the pieces, beginning with what would be missed most. `have_lines` are sides that are shown anyway."""
    sides = parts.conflicts.other_sides
    sides = replace(sides, items=[item for item in sides.records if item.record not in (have_lines or ())])
    usual = [*parts.knowledge, *parts.work, *parts.shared, sides]
    every = [*usual, parts.changes]

    yield from (Step(item, is_owners=True) for item in parts.pins.items)
    yield from map(Step, parts.top)
    yield from map(Step, parts.news)
    yield from _in_turn([parts.handoffs, *parts.focus], Rank.OWNERS_FIRST)
    yield from _in_turn([parts.handoffs, *_without_owners(parts.focus)], Rank.APPS_FIRST)
    yield from _in_turn(every, Rank.OWNERS_FIRST)
    yield Step(ONE_CALL)
    if parts.focus:
        # A focus could take all the room, so each other section gets a line before it gets its second.
        yield from _in_turn(_without_owners(every), Rank.APPS_FIRST)
    for_focus = _placed(parts.focus, Rank.OWNERS, Rank.APPS_FIRST, Rank.APPS)
    yield from _emptiest_first([*for_focus, *_placed(every, Rank.OWNERS)])
    yield from _in_turn(every, Rank.APPS_FIRST)
    yield Step(ALL_CALLS)
    yield from (Step(Attempts(item)) for item in _with_attempts([parts.pins, *parts.focus]))
    yield from map(Step, parts.about)
    yield from _in_turn([*parts.conflicts.notes, *parts.notes], Rank.APPS_FIRST)

    attempts = list(_placed_attempts(parts))
    within_room = [(fullness, step) for fullness, step in attempts if fullness <= 1]
    yield from _emptiest_first([*_placed([parts.handoffs, *usual], Rank.APPS), *within_room])
    yield from _in_turn([parts.changes, *parts.linked], Rank.APPS_FIRST, Rank.APPS)

    yield from _in_turn([parts.handoffs, *parts.focus], Rank.BEYOND_THE_ROOM)
    yield from _emptiest_first(_placed(parts.knowledge, Rank.BEYOND_THE_ROOM))
    yield from (step for fullness, step in attempts if fullness > 1)
    yield from _emptiest_first(_placed([*parts.work, *parts.shared, sides], Rank.BEYOND_THE_ROOM))
    yield from _in_turn([parts.changes, *parts.linked], Rank.BEYOND_THE_ROOM)


def _placed(sections: Sequence[Section], *ranks: Rank) -> list[tuple[float, Step]]:
    return [
        (fullness, Step(item, section, is_owners=rank in OWNERS))
        for section in sections
        for rank in ranks
        for fullness, item in section.ranked(rank)
    ]


def _placed_attempts(parts: Parts) -> Iterator[tuple[float, Step]]:
    """Yield each open problem's attempts, with how full they make the attempts' room. The first always fits."""
    used = 0
    for attempts in map(Attempts, _with_attempts(parts.work)):
        is_first = used == 0
        used += attempts.length
        yield 0 if is_first else used / parts.attempts.characters, Step(attempts)


def _in_turn(sections: Sequence[Section], *ranks: Rank) -> list[Step]:
    return [step for _, step in _placed(sections, *ranks)]


def _emptiest_first(placed: list[tuple[float, Step]]) -> list[Step]:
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
        text = parts.render(shown, flagged)
        return cap - len(text) if len(text) > cap or fits(text) else -1

    # Counts and calls shrink as more is shown, so all of it may fit though a little less would not.
    if room_left(set(pieces)) >= 0:
        return set(pieces)
    enough, too_many = 0, len(steps)
    while too_many - enough > 1:
        middle = (enough + too_many) // 2
        enough, too_many = (middle, too_many) if room_left(set(pieces[:middle])) >= 0 else (enough, middle)

    shown = set(pieces[:enough])
    left = room_left(shown)
    closed: set[Section | None] = set()
    lacks_owners = False
    for piece, section, is_owners in steps[enough:]:
        is_apps = isinstance(piece, Attempts | RecordItem) and not is_owners
        if piece in shown or (section and section in closed) or (lacks_owners and is_apps):
            continue
        if _least_length(piece) <= left and (then := room_left(shown | {piece})) >= 0:
            shown.add(piece)
            left = then
        else:
            closed.add(section)
            lacks_owners |= is_owners
    return shown


def _least_length(piece: Piece) -> int:
    """Return what the piece adds at least, which spares writing the brief with one that cannot fit."""
    if isinstance(piece, RecordItem):
        return length_of(piece.without_attempts)
    return 0 if isinstance(piece, str) else piece.length
