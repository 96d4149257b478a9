"""Which project a folder belongs to, by the published ties. The answer is the one that its brief goes by."""

from pathlib import Path
from typing import Self

from memory.git import checkouts, paths, tied_folders
from memory.git.checkouts import Place
from memory.git.tied_folders import TiedFolder
from memory.guards.published import Published, Tie
from memory.guards.verdict import Location
from memory.text import names


class _PublishedTie(TiedFolder):
    row: Tie

    def would_take_from(self, outer: Self) -> bool:
        return 0 < outer.row.rules_since <= self.row.by_app_at


def locate(folder: str, published: Published) -> Location:
    path = paths.local_absolute(folder)
    if path is None:
        return Location(None, folder)
    places = checkouts.ancestry(path)
    found = _on_this_computer(places, published) if published.names is None else _in_team(places, published)
    return found or Location(None, str(places[0].checkout.root) if places[0].checkout else "")


def _on_this_computer(places: list[Place], published: Published) -> Location | None:
    nearby = tied_folders.repositories_of(places)
    ties = [_PublishedTie(row, nearby) for row in published.ties]
    tie, reaches_folder = tied_folders.nearest(places, ties)
    if not (tie and reaches_folder):
        return None
    return Location(tie.row.project, str(tied_folders.root_of(places, tie.row, ties)))


def _in_team(places: list[Place], published: Published) -> Location | None:
    """A teammate cannot tie folders, so a repository is known by its remote, and otherwise by its name."""

    def named(path: Path) -> int | None:
        return (published.names or {}).get(names.key(path.name))

    here = places[0]
    if not here.checkout:
        return next((Location(project, str(place.path)) for place in places if (project := named(place.path))), None)
    tie = tied_folders.find_by_remote(here.remote, here.subfolder, published.ties)
    return Location(tie.project if tie else named(here.checkout.main_root), str(here.checkout.root))
