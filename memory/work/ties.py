"""Finding the tie that a folder falls under."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from django.db.models import QuerySet

from flowstate_site.lib.db.prepared import prepared_objects
from identity.actor import Actor
from memory.db import closed_projects
from memory.git import checkouts, moved_repositories, paths, tied_folders
from memory.git.checkouts import Place
from memory.git.tied_folders import TiedFolder, find_at
from memory.models import Folder, Project

COMMON_FOLDERS = frozenset(
    """admin android api app application apps assets backend bin blog bot build cli client code common components config
    core dashboard data database db demo deploy desktop dev dist doc docs documents downloads example examples frontend
    gateway home infra infrastructure ios lib library main master misc mobile monorepo new notes old package packages
    platform playground portal project projects prototype public repo repos sandbox scratch scripts sdk server service
    services shared site source src temp terraform test tests tmp tools ui utils web webapp website work worker
    workspace www""".split()  # noqa: SIM905 - a list would take a line for each
)
"""Unrelated folders share these names, so they say nothing about a project."""


class Tie(TiedFolder):
    row: Folder

    def would_take_from(self, outer: Self) -> bool:
        if outer.row.created_at > self.row.updated_at or not outer.row.project.has_rules():
            return False
        return Folder.objects.made_by_apps().filter(pk=self.row.pk).exists()


@prepared_objects
def _all_folders() -> QuerySet[Folder]:
    return Folder.objects.select_related("project").order_by("pk")


def load(places: Sequence[Place]) -> list[Tie]:
    """Return every tie, oldest first, ready to be compared with these places."""
    return _as_ties(_all_folders(), places)


def _as_ties(rows: Sequence[Folder], places: Sequence[Place]) -> list[Tie]:
    nearby = tied_folders.repositories_of(places)
    return [Tie(row, nearby) for row in rows]


def locate(folder: str, *, actor: Actor) -> Folder | None:
    """Return the tie that the folder falls under, if the actor may see it."""
    tie = locate_even_if_closed(folder, actor=actor)
    return None if tie is None or tie.project_id in closed_projects.load() else tie


def locate_even_if_closed(folder: str, *, actor: Actor) -> Folder | None:
    tie, reaches_folder = nearest(folder, actor=actor)
    return tie if tie and reaches_folder and actor.may_see(tie.project.uuid) else None


def nearest(folder: str, *, actor: Actor) -> tuple[Folder | None, bool]:
    """Return the nearest tie at or above the folder, whoever may see it, and whether that tie reaches the folder.

    A caller on another computer describes its repository.
    """
    if actor.checkout and not actor.on_this_computer:
        rows = Folder.objects.filter(remote=actor.checkout.remote).select_related("project").order_by("pk")
        return tied_folders.find_by_remote(actor.checkout.remote, actor.checkout.subfolder, rows), True
    path = paths.local_absolute(folder) if actor.on_this_computer else None
    if path is None or not (folders := _all_folders()):
        return None, False
    places = checkouts.ancestry(path)
    tie, reaches_folder = tied_folders.nearest(places, _as_ties(folders, places))
    return (tie.row if tie else None), reaches_folder


def working_copy(project: Project, folder: str, *, actor: Actor) -> Path | None:
    """Return the folder's path on this computer, if it belongs to the project."""
    tie = locate(folder, actor=actor) if actor.on_this_computer else None
    return paths.local_absolute(folder) if tie and tie.project_id == project.pk else None


def root_of(folder: Path, project: Project, *, actor: Actor) -> Path | None:
    """Return the checkout or plain folder from which the project names the files in this folder, if they are its."""
    path = paths.local_absolute(str(folder))
    if not (path and actor.on_this_computer and actor.may_see(project.uuid)):
        return None
    places = checkouts.ancestry(path)
    ties = load(places)
    tie, reaches_folder = tied_folders.nearest(places, ties)
    if not (tie and reaches_folder and tie.row.project_id == project.pk):
        return None
    return tied_folders.root_of(places, tie.row, ties)


def paths_of(project: Project) -> list[str]:
    """Return where the project's folders are today, oldest tie first."""
    return [str(moved_repositories.current_path(row)) for row in sorted(project.folders.all(), key=lambda row: row.pk)]


def subfolders_in(checkout: checkouts.Checkout, project: Project) -> list[str]:
    """Return the parts of the repository that the project is tied to. There are none if it is tied to the whole."""
    own = [Tie(row, [checkout]) for row in project.folders.order_by("pk")]
    here = [tie.row.subfolder for tie in own if find_at(Place(checkout.root / tie.row.subfolder, checkout), [tie])]
    return here if all(here) else []


def untied_repositories_in(tie: Tie) -> list[Path]:
    """Return the repositories directly in a plain folder that no tie reaches."""
    if tie.place.checkout:
        return []
    children = map(checkouts.checkout_at, checkouts.folders_in(tie.place.path))
    inside = [Place(checkout.root, checkout) for checkout in children if checkout]
    ties = load(inside) if inside else []
    return [place.path for place in inside if not find_at(place, ties)]
