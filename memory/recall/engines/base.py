"""What both indexes are given, and what they give back."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from memory.models import Kind

K1, B = 1.2, 0.75  # BM25's constants, as FTS5 has them.
SUMMARY_WEIGHT = 3.0
REPLACED_WEIGHT = 0.3
SOLUTION = "solution"
"""Searching for this kind finds the problems that are solved."""
COMMIT = "commit"
"""The changes that were taken from git have a shelf of their own, so that a search can pass over them."""
CHAT = "chat"
"""No record is of this kind. A search for it finds passages of chats, which have an index of their own."""
SHELVES: dict[str, int] = {
    Kind.DECISION: 0,
    Kind.CHANGE: 1,
    Kind.PROBLEM: 2,
    Kind.LEARNING: 3,
    Kind.TODO: 4,
    SOLUTION: 5,
    COMMIT: 6,
    CHAT: 7,
}


@dataclass(frozen=True)
class Within:
    projects: Collection[int] | None
    """None stands for every project."""
    kinds: Collection[str] = ()
    only_current: bool = False
    up_to: int | None = None
    """Records with a higher primary key are left out."""
    without: Collection[int] = ()
    """The records with these keys are left out too."""
    with_commits: bool = True

    def logged(self) -> "Within":
        """Return the same, but without commits."""
        return replace(self, kinds=self.kinds or Kind.values, with_commits=False)

    @property
    def shelves(self) -> list[int]:
        kinds = [*self.kinds, SOLUTION] if Kind.PROBLEM in self.kinds else self.kinds
        if Kind.CHANGE in kinds and self.with_commits:
            kinds = [*kinds, COMMIT]
        return [SHELVES[kind] for kind in kinds]

    def admits(self, project: int, *, is_replaced: bool) -> bool:
        return (self.projects is None or project in self.projects) and not (self.only_current and is_replaced)


class Match(NamedTuple):
    pk: int
    score: float
    """The score is BM25, with nothing taken off for having been replaced."""
    is_replaced: bool


class Entry(NamedTuple):
    pk: int
    project: int
    shelf: int
    is_replaced: bool
    summary: str
    """The summary and the details are already cut into words."""
    details: str
