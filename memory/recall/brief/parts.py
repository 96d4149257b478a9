"""The parts of a brief, and their text once it is settled which pieces are shown."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from memory.recall.brief import more
from memory.recall.brief.sizes import Room
from memory.recall.brief.trimming import Attempts, Item, RecordItem, Section
from memory.text.quoting import Line, fenced

FOOTER = 'Read a record whole with search(query="decision:12"). Save what you decide or learn with log_work.'
ONE_CALL = "one call that lists what was left out"
ALL_CALLS = "all the calls that list what was left out"
"""These two stand for the line with those calls among the pieces, since its words depend on what else is shown."""

Piece = Item | Attempts | str
"""A piece is shown whole or not at all. A text is one of the lines above the fence."""


@dataclass
class Conflicts:
    """All that open conflicts add to a brief."""

    flags: dict[int, str] = field(default_factory=dict)
    """The tag of each side, by its key."""
    top: list[str] = field(default_factory=list)
    notes: list[Section] = field(default_factory=list)
    other_sides: Section = field(default_factory=lambda: Section("", [], Room(0, 0)))
    """The section for both sides of some conflicts. It shows those that have no line elsewhere."""


class Count(NamedTuple):
    """How many of all that a section counts are shown in it, and how many others in other sections."""

    here: int
    elsewhere: int
    total: int

    @property
    def left_out(self) -> int:
        return max(0, self.total - self.here - self.elsewhere)

    def __str__(self) -> str:
        if not self.left_out:
            return ""
        others = f", and {self.elsewhere} in other sections" if self.elsewhere else ""
        return f" ({self.here} of {self.total}{others})"


@dataclass
class Parts:
    """The parts of a brief. Only a `Line` can hold what an app chose, and every `Line` stands inside the fence."""

    head: list[str]
    """The head has the notices, the header and the owner's hard rules."""
    top: list[str]
    name: Line
    apps_rules: list[Line]
    about: list[Item]
    news: list[Item]
    pins: Section
    handoffs: Section
    focus: list[Section]
    work: list[Section]
    knowledge: list[Section]
    """The project's decisions and learnings, which get whatever room the other sections do not need."""
    changes: Section
    conflicts: Conflicts
    attempts: Room
    notes: list[Section] = field(default_factory=list)
    shared: list[Section] = field(default_factory=list)
    captured: list[Section] = field(default_factory=list)
    """These are no records, and so are read last. Every section of records gets a line before they do."""
    linked: list[Section] = field(default_factory=list)
    commits: list[Section] = field(default_factory=list)
    loaded: list[Section] = field(default_factory=list)
    """These only count the records that the reader has from its own instruction files."""

    @property
    def sections(self) -> list[Section]:
        """Return the sections in the order in which they are read."""
        first = [self.pins, self.handoffs, *self.conflicts.notes, *self.notes, *self.focus]
        return [
            *first,
            *self.work,
            *self.knowledge,
            *self.shared,
            self.changes,
            self.conflicts.other_sides,
            *self.captured,
            *self.linked,
            *self.commits,
            *self.loaded,
        ]

    def render(self, shown: Collection[Piece], flagged: Mapping[Item, Line]) -> str:
        """Return the text with these pieces. `flagged` has the first lines that carry a conflict's tag."""
        stored = [self.name, *_lines(self.about, shown), *self.apps_rules, *_lines(self.news, shown)]
        missing, calls = [], list[more.More]()
        has_items = False
        for section in self.sections:
            items = self.items_in(section, shown)
            count = _count(section, items, shown)
            if count.left_out:
                calls += section.more
            if items:
                has_items = True
                stored += [Line(f"{section.heading}{count}:"), *_lines(items, shown, flagged)]
            elif count.left_out:
                other = "other " if count.elsewhere else ""
                missing.append(f"{count.left_out} {other}{section.noun.format(s='' if count.left_out == 1 else 's')}")
        end = [f"Not shown here: {', '.join(missing)}."] if missing else []
        if not (missing or has_items):
            end.append("No records to show.")
        if calls and ONE_CALL in shown:
            end.append(more.describe(calls, briefly=ALL_CALLS not in shown))
        top = [line for line in (*self.top, *self.conflicts.top) if line in shown]
        return "\n".join([*self.head, *top, *fenced(stored), *end, FOOTER])

    def items_in(self, section: Section, shown: Collection[Piece]) -> list[Item]:
        items = [item for item in section.items if item in shown]
        if items and section is self.conflicts.other_sides:
            taken = {item.record for item in section.elsewhere if isinstance(item, RecordItem) and item in shown}
            return [item for item in section.records if item in shown and item.record not in taken]
        return items


def _count(section: Section, items: list[Item], shown: Collection[Piece]) -> Count:
    here = {key for item in items for key in item.stands_for}
    elsewhere = {key for item in section.elsewhere if item in shown for key in item.stands_for}
    return Count(len(here), len(elsewhere - here), section.total)


def _lines(items: list[Item], shown: Collection[Piece], flagged: Mapping[Item, Line] | None = None) -> Iterator[Line]:
    for item in items:
        if item not in shown or not item.lines:
            continue
        first, *below = item.lines
        if isinstance(item, RecordItem) and item.has_attempts and Attempts(item) not in shown:
            first, *below = item.without_attempts
        yield flagged.get(item, first) if flagged else first
        yield from below
