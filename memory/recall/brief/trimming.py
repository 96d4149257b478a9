"""The items and sections of a brief, and how a section ranks its items for when not all of them fit."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from memory.recall.brief.more import More
from memory.recall.brief.sizes import Room
from memory.text.quoting import Line


class Item:
    """A note's line, with the lines that belong below it."""

    is_owners = False
    """The owner's items get the room first, and give way last."""

    def __init__(self, *lines: Line, quotes: str = "") -> None:
        self.lines = lines
        self.quotes = quotes
        """The reference of the record whose words these are, if they are a record's."""
        self.length = length_of(lines)
        self.least_length = self.length
        """How much of its section's room the item uses up."""
        self.stands_for: Collection[object] = (self,)
        """What a section's count takes as shown once this item is."""


class RecordItem(Item):
    """A record's line, with the lines that belong below it."""

    def __init__(
        self,
        *lines: Line,
        record: int,
        quotes: str,
        repeats: Iterable[int],
        without_attempts: Sequence[Line],
        with_flag: Callable[[str], Line],
        owners_length: int,
        is_whole: bool,
    ) -> None:
        super().__init__(*lines, quotes=quotes)
        self.record = record
        self.stands_for = {record, *repeats}
        self.without_attempts = tuple(without_attempts)
        """These are the lines if there is only room to count what was tried in vain."""
        self.has_attempts = self.without_attempts != lines
        self.with_flag = with_flag
        """This makes the first line anew, with a conflict's tag."""
        self.is_owners = owners_length > 0
        # The tags and lines that an app can add to an item of the owner's must not use up the owner's room.
        self.least_length = owners_length or length_of(self.without_attempts)
        self.is_whole = is_whole
        """Whether `lines` leave out nothing that the record says."""


class Attempts(NamedTuple):
    """The lines on what was tried in vain. They give way apart from their problem's own."""

    below: RecordItem

    @property
    def length(self) -> int:
        return self.below.length - length_of(self.below.without_attempts)


class Rank(Enum):
    """Where an item stands in its section: the owner's or the apps' first, a later one within the room, or past it."""

    OWNERS_FIRST = auto()
    OWNERS = auto()
    APPS_FIRST = auto()
    APPS = auto()
    BEYOND_THE_ROOM = auto()


@dataclass(eq=False)
class Section:
    heading: str
    items: list[Item]
    room: Room
    total: int = 0
    """How many exist in all. It is 0 for a note, which lists nothing."""
    noun: str = ""
    """What `total` counts, with {s} where the plural has its s."""
    more: Sequence[More] = ()
    """These calls list what the section leaves out."""
    elsewhere: Sequence[Item] = ()
    """The items of other sections that are part of `total` too."""
    _ranked: dict[Rank, list[tuple[int, Item]]] = field(init=False)
    """The items of each rank, each with the characters that the section has used once it is taken."""

    def __post_init__(self) -> None:
        owners = [item for item in self.items if item.is_owners]
        # The apps' first item comes on top of the owner's, who lose nothing by it, and news still gets through.
        apps = [item for item in self.items if not item.is_owners][: max(1, self.room.items - len(owners))]
        self.items = [item for item in self.items if item.is_owners or item in apps]
        self._ranked = {rank: [] for rank in Rank}
        used = 0
        for items, first, others in ((owners, Rank.OWNERS_FIRST, Rank.OWNERS), (apps, Rank.APPS_FIRST, Rank.APPS)):
            for item in items:
                used += item.least_length
                if item is items[0] and self.room.characters:
                    rank = first
                elif used <= self.room.characters:
                    rank = others
                else:
                    rank = Rank.BEYOND_THE_ROOM
                self._ranked[rank].append((used, item))

    def ranked(self, rank: Rank) -> Iterator[tuple[float, Item]]:
        """Yield the items of the rank, each with the share of the room that is then full, or the characters over it."""
        for used, item in self._ranked[rank]:
            if rank is Rank.BEYOND_THE_ROOM:
                yield used - self.room.characters, item
            else:
                yield used / self.room.characters, item

    @property
    def records(self) -> list[RecordItem]:
        return [item for item in self.items if isinstance(item, RecordItem)]


def length_of(lines: Iterable[Line | str]) -> int:
    return sum(len(str(line)) + 1 for line in lines)
