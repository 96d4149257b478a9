"""Finding the tie that a folder falls under."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from identity.actor import Actor, Checkout, IdentifiedBy
from memory.git import checkouts, paths
from memory.git.checkouts import Place
from memory.models import Folder, Project, RowChange
from memory.work import moved_repositories

COMMON_FOLDERS = frozenset(
    """admin android api app application apps assets backend bin blog bot build cli client code common components config
    core dashboard data database db demo deploy desktop dev dist doc docs documents downloads example examples frontend
    gateway home infra infrastructure ios lib library main master misc mobile monorepo new notes old package packages
    platform playground portal project projects prototype public repo repos sandbox scratch scripts sdk server service
    services shared site source src temp terraform test tests tmp tools ui utils web webapp website work worker
    workspace www""".split()  # noqa: SIM905 - a list would take a line for each
)
"""Unrelated folders share these names, so they say nothing about a project."""


@dataclass
class Tie:
    """A stored tie as it stands on the disk today. Looking takes time, so it is done only when needed."""

    row: Folder
    nearby: Sequence[checkouts.Checkout] = ()
    """One of these repositories may be the tie's own, under a new name."""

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


def load(places: Sequence[Place]) -> list[Tie]:
    """Return every tie, oldest first, ready to be compared with these places."""
    roots = {place.checkout.main_root for place in places if place.checkout}
    nearby = [checkout for root in roots if (checkout := checkouts.checkout_at(root))]
    return [Tie(row, nearby) for row in Folder.objects.select_related("project").order_by("pk")]


def locate(folder: str, *, actor: Actor) -> Folder | None:
    """Return the tie that the folder falls under, if the actor may see it."""
    tie, reaches_folder = nearest(folder, actor=actor)
    return tie if tie and reaches_folder and actor.may_see(tie.project.uuid) else None


def nearest(folder: str, *, actor: Actor) -> tuple[Folder | None, bool]:
    """Return the nearest tie at or above the folder, whoever may see it, and whether that tie reaches the folder.

    A plain folder's tie does not reach into a repository. A caller on another computer describes its repository.
    """
    if actor.checkout and not actor.on_this_computer:
        return _find_by_remote(actor.checkout), True
    path = paths.local_absolute(folder) if actor.on_this_computer else None
    if path is None or not Folder.objects.exists():
        return None, False
    places = checkouts.ancestry(path)
    ties = load(places)
    if tie := _find_first([place for place in places if place.checkout], ties):
        return tie.row, True
    tie = _find_first([place for place in places if not place.checkout], ties)
    return (tie.row if tie else None), places[0].checkout is None


def working_copy(project: Project, folder: str, *, actor: Actor) -> Path | None:
    """Return the folder's path on this computer, if it belongs to the project."""
    tie = locate(folder, actor=actor) if actor.on_this_computer else None
    return paths.local_absolute(folder) if tie and tie.project_id == project.pk else None


def root_of(folder: Path, project: Project, *, actor: Actor) -> Path | None:
    """Return the checkout or plain folder from which the project names the files in this folder, if they are its."""
    tie = locate(str(folder), actor=actor)
    if tie is None or tie.project_id != project.pk:
        return None
    places = checkouts.ancestry(folder)
    roots = (
        place.checkout.root if place.checkout else place.path
        for place, found in find_along(places, load(places))
        if found.row == tie
    )
    return next(roots, None)


def paths_of(project: Project) -> list[str]:
    """Return where the project's folders are today, oldest tie first."""
    return [str(moved_repositories.current_path(row)) for row in sorted(project.folders.all(), key=lambda row: row.pk)]


def subfolders_in(checkout: checkouts.Checkout, project: Project) -> list[str]:
    """Return the parts of the repository that the project is tied to. There are none if it is tied to the whole."""
    own = [Tie(row, [checkout]) for row in project.folders.order_by("pk")]
    here = [tie.row.subfolder for tie in own if find_at(Place(checkout.root / tie.row.subfolder, checkout), [tie])]
    return here if all(here) else []


def find_at(place: Place, ties: Sequence[Tie]) -> Tie | None:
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


def find_along(places: Sequence[Place], ties: Sequence[Tie]) -> Iterator[tuple[Place, Tie]]:
    return ((place, tie) for place in places if (tie := find_at(place, ties)))


def untied_repositories_in(tie: Tie) -> list[Path]:
    """Return the repositories directly in a plain folder that no tie reaches."""
    if tie.place.checkout:
        return []
    children = map(checkouts.checkout_at, checkouts.folders_in(tie.place.path))
    inside = [Place(checkout.root, checkout) for checkout in children if checkout]
    ties = load(inside) if inside else []
    return [place.path for place in inside if not find_at(place, ties)]


def _find_first(places: Sequence[Place], ties: Sequence[Tie]) -> Tie | None:
    found = find_along(places, ties)
    place, tie = next(found, (None, None))
    if place is None or tie is None or tie.is_at(place.path):
        return tie
    # The place is a clone or a worktree. Nobody could know, when its source was tied, which repositories hold one.
    outer = next((other for where, other in found if where.checkout != place.checkout), None)
    return outer if outer and _would_take_from(tie.row, outer.row) else tie


def _would_take_from(inner: Folder, outer: Folder) -> bool:
    """Whether an app made the inner tie when the outer one was there, and hard rules are at stake."""
    if outer.created_at > inner.updated_at or not outer.project.has_rules():
        return False
    written = RowChange.objects.filter(record_type=inner.record_type, record_id=inner.pk)
    return not written.filter(change__author__identified_by=IdentifiedBy.OWNER).exists()


def _find_by_remote(checkout: Checkout) -> Folder | None:
    ties = Folder.objects.filter(remote=checkout.remote).exclude(remote="").select_related("project").order_by("pk")
    holding = [tie for tie in ties if PurePosixPath(checkout.subfolder).is_relative_to(tie.subfolder)]
    return max(holding, key=lambda tie: len(tie.subfolder), default=None)
