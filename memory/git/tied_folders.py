"""Which tie a place on the disk falls under. It needs no database, so the guards' hook can ask too."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Protocol, Self, TypeVar

from memory.git import checkouts, moved_repositories, paths
from memory.git.checkouts import Place


class Stored(moved_repositories.Followed, Protocol):
    @property
    def key(self) -> str: ...


class TiedFolder(ABC):
    """A stored tie as it stands on the disk today. Looking takes time, so it is done only when needed."""

    def __init__(self, row: Stored, nearby: Sequence[checkouts.Checkout] = ()) -> None:
        """One of the `nearby` repositories may be the tie's own, under a new name."""
        self.row, self.nearby = row, nearby

    @abstractmethod
    def would_take_from(self, outer: Self) -> bool:
        """Whether an app made this tie when the outer one was there, and hard rules are at stake."""

    @cached_property
    def place(self) -> Place:
        return checkouts.ancestry(moved_repositories.current_path(self.row, self.nearby))[0]

    @cached_property
    def is_intact(self) -> bool:
        """Whether the folder still holds what was tied, and not an unrelated repository of the same name."""
        if self.place.checkout:
            return self.place.checkout.fits(self.row.remote, self.row.anchor) or self.is_same_repository
        return not (self.row.remote or self.row.anchor)

    @property
    def is_same_repository(self) -> bool:
        return self.place.checkout is not None and moved_repositories.was_seen_as(self.row, self.place.checkout)

    @property
    def checkout(self) -> checkouts.Checkout | None:
        return self.place.checkout if self.is_intact else None

    def is_at(self, path: Path) -> bool:
        return paths.key(self.place.path) == paths.key(path) and self.is_intact

    def is_source_of(self, place: Place) -> bool:
        """Whether the place is in another clone. A repository often gets its own remote only after it was tied."""
        if not place.remote or self.row.subfolder != place.subfolder:
            return False
        if self.checkout and self.place.subfolder == self.row.subfolder:
            if place.remote in (self.checkout.remote or self.row.remote, paths.key(self.checkout.main_root)):
                return True
            if place.remote == self.row.remote:
                return self._shares_former_remote(place)
            # A clone of the folder itself goes on naming the path that the folder had before it moved.
            return place.remote == self.row.key and not checkouts.checkout_at(Path(self.row.path))
        return place.remote == self.row.remote

    def _shares_former_remote(self, place: Place) -> bool:
        """Whether the place is a clone that kept the repository's old address, and not a clone of its template."""
        assert self.checkout
        if self.row.remote in self.checkout.remotes or self.checkout.has_dropped_its_source():
            return False
        # The old address may have been given to an unrelated repository.
        return not self.row.anchor or bool(place.checkout and place.checkout.has(self.row.anchor))


Row = TypeVar("Row", bound=Stored)
T = TypeVar("T", bound=TiedFolder)


def repositories_of(places: Sequence[Place]) -> list[checkouts.Checkout]:
    """Return the main checkouts of these places, which a tie needs as its `nearby` to be compared with them."""
    roots = {place.checkout.main_root for place in places if place.checkout}
    return [checkout for root in roots if (checkout := checkouts.checkout_at(root))]


def nearest(places: Sequence[Place], ties: Sequence[T]) -> tuple[T | None, bool]:
    """Return the nearest tie of a folder's ancestry, and whether it reaches the folder.

    A plain folder's tie does not reach into a repository.
    """
    if tie := _find_first([place for place in places if place.checkout], ties):
        return tie, True
    return _find_first([place for place in places if not place.checkout], ties), places[0].checkout is None


def root_of(places: Sequence[Place], row: Stored, ties: Sequence[T]) -> Path | None:
    """Return the checkout or plain folder among these places from which the tie's project names its files."""
    held = (place for place, tie in find_along(places, ties) if tie.row == row)
    return next((place.checkout.root if place.checkout else place.path for place in held), None)


def find_at(place: Place, ties: Sequence[T]) -> T | None:
    """Return the tie of this very folder, whether here, in the main checkout or in another clone."""
    names = {paths.key(place.path), paths.key(place.main_path)}
    likely = [tie for tie in ties if tie.row.key in names]
    moved = [tie for tie in ties if place.checkout and tie.row.subfolder == place.subfolder]
    for tie in likely + moved:
        if tie.is_at(place.path) or tie.is_at(place.main_path):
            return tie
    clones = [tie for tie in ties if tie.is_source_of(place)]
    # If a second project's repository has been given the same remote since, the clones stay with the first.
    return min(clones, key=lambda tie: tie.row.remote != place.remote, default=None)


def find_along(places: Sequence[Place], ties: Sequence[T]) -> Iterator[tuple[Place, T]]:
    return ((place, tie) for place in places if (tie := find_at(place, ties)))


def find_by_remote(remote: str, subfolder: str, rows: Iterable[Row]) -> Row | None:
    """Return the tie of a place in a repository that is on another computer than the tied folders."""
    holding = [
        row
        for row in rows
        if remote and row.remote == remote and PurePosixPath(subfolder).is_relative_to(row.subfolder)
    ]
    return max(holding, key=lambda row: len(row.subfolder), default=None)


def _find_first(places: Sequence[Place], ties: Sequence[T]) -> T | None:
    found = find_along(places, ties)
    place, tie = next(found, (None, None))
    if place is None or tie is None or tie.is_at(place.path):
        return tie
    # The place is a clone or a worktree. Nobody could know, when its source was tied, which repositories hold one.
    outer = next((other for where, other in found if where.checkout != place.checkout), None)
    return outer if outer and tie.would_take_from(outer) else tie
