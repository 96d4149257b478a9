"""Putting a brief's parts in order, and choosing what gives way when they are too long."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from memory.recall.brief.sizes import Room
from memory.text.quoting import Line, fenced, flat

FOOTER = 'Read a record whole with search(query="decision:12"). Save what you decide or learn with log_work.'
ROOM_BESIDE_RULES = 600


class Item:
    """A record's or a note's line, with the lines that belong below it."""

    def __init__(self, *lines: Line, record: int | None = None, owners_length: int = 0) -> None:
        self.lines = lines
        self.record = record
        self.length = sum(len(str(line)) + 1 for line in lines)
        self.owners_length = owners_length
        """An item of the owner's is this long without the tags and lines that an app can add to it."""
        self.is_owners = owners_length > 0
        """The owner's items get the room first, and give way last."""


@dataclass
class Section:
    heading: str
    items: list[Item]
    room: Room
    total: int = 0
    """How many items exist in all. It is set where the reader should know that some are missing."""
    holds: str = ""
    """What the project has, such as "todos", so that the brief can say so if it shows none."""
    least: int = 1
    """This many of the apps' items stay for as long as any other section has some to spare."""

    def __post_init__(self) -> None:
        # The apps' last items come on top of the room. The owner's lose nothing by them, and news still gets through.
        while len(self.owners) > 1 and sum(item.owners_length for item in self.owners) > self.room.characters:
            self.items.remove(self.owners[-1])
        while self.has_spare and (self.fullness > 1 or len(self.items) > self.room.items):
            self.drop_last()

    @property
    def owners(self) -> list[Item]:
        return [item for item in self.items if item.is_owners]

    @property
    def apps(self) -> list[Item]:
        return [item for item in self.items if not item.is_owners]

    @property
    def has_spare(self) -> bool:
        return len(self.apps) > self.least

    @property
    def fullness(self) -> float:
        return sum(item.length for item in self.items) / self.room.characters

    def drop_last(self) -> None:
        self.items.remove((self.apps or self.items)[-1])

    def put_back(self, whole: list[Item], is_too_long: Callable[[], bool]) -> None:
        """Put back items that were dropped, in order, for as long as they fit."""
        for missing in [item for item in whole if item not in self.items]:
            before = self.items
            self.items = [item for item in whole if item in self.items or item is missing]
            if is_too_long():
                self.items = before
                return

    def render(self, without: set[int] | None = None) -> list[Line]:
        items = [item for item in self.items if item.record not in without] if without else self.items
        cut = f" ({len(items)} of {self.total})" if self.total > len(items) else ""
        return [Line(f"{self.heading}{cut}:"), *_lines(items)] if items else []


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
    handoffs: Section
    focus: list[Section]
    records: list[Section]
    other_sides: Section
    """The section for both sides of open conflicts. It shows those that have no line elsewhere."""
    notes: list[Section] = field(default_factory=list)
    linked: list[Section] = field(default_factory=list)

    def render(self) -> str:
        main = [self.handoffs, *self.notes, *self.focus, *self.records]
        shown = {item.record for section in main for item in section.items if item.record}
        stored = [self.name, *_lines(self.about), *self.apps_rules, *_lines(self.news)]
        stored += [line for section in main for line in section.render()]
        stored += self.other_sides.render(without=shown)
        stored += [line for section in self.linked for line in section.render()]
        has_items = any(section.items for section in [*main, self.other_sides])
        return "\n".join([*self.head, *self.top, *fenced(stored), *self._not_shown(has_items), FOOTER])

    def fit(self, characters: int, fits: Callable[[str], bool]) -> str:
        """Render the brief, trimmed to fit. Notices, rules and the name are never dropped."""
        self.head = list(map(flat, self.head))
        self.top = list(map(flat, self.top))
        uncut = sum(len(str(line)) + 1 for line in [*self.head, *self.apps_rules])
        cap = max(characters, uncut + ROOM_BESIDE_RULES)

        def is_too_long() -> bool:
            text = self.render()
            return len(text) > cap or not fits(text)

        whole = [(section, section.items.copy()) for section in [*self.records, self.other_sides]]
        for step in self._trimming_steps():
            if not is_too_long():
                break
            step()
        # The last step may have freed more than was needed. No app's item comes back while one of the owner's is out.
        if all(item in section.items for section, items in whole for item in items if item.is_owners):
            for section, items in whole[:-1]:
                section.put_back(items, is_too_long)
        return self.render()

    def _trimming_steps(self) -> Iterator[Callable[[], object]]:
        """Yield steps that each shorten the brief a little, beginning with what will be missed least."""
        for section in self.linked:
            while section.items:
                yield section.drop_last
        usual = [*self.records, self.other_sides]
        yield from _fullest_first([self.handoffs, *usual], lambda section: section.has_spare)
        if self.focus:
            yield from _fullest_first([*self.focus, *self.records], lambda section: len(section.items) > 1)
        for section in reversed(self.notes):
            yield section.items.clear
        yield self.about.clear
        for section in reversed(usual):
            while section.apps and any(other.owners for other in usual):
                yield section.drop_last
        yield from _fullest_first(usual, lambda section: len(section.items) > 1)
        for section in reversed([self.handoffs, *self.focus, *usual]):
            yield section.items.clear
        while self.news:
            yield self.news.pop
        while self.top:
            yield self.top.pop

    def _not_shown(self, has_items: bool) -> list[str]:
        sections = [self.handoffs, *self.focus, *self.records]
        shown = {section.holds for section in sections if section.items}
        missing = dict.fromkeys(section.holds for section in sections if section.holds and section.holds not in shown)
        if missing:
            return [f"Not shown here: {', '.join(missing)}."]
        return [] if has_items else ["No records to show."]


def _lines(items: Iterable[Item]) -> list[Line]:
    return [line for item in items for line in item.lines]


def _fullest_first(sections: Sequence[Section], can_spare: Callable[[Section], bool]) -> Iterator[Callable[[], object]]:
    while sparing := list(filter(can_spare, sections)):
        yield max(sparing, key=lambda section: section.fullness).drop_last
