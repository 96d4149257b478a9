"""Tying projects to folders, and finding the project that a folder belongs to."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from identity import locks
from identity.actor import Actor, Checkout
from identity.refusal import Refusal
from memory import journal
from memory.code import checkouts, paths
from memory.code.checkouts import Place
from memory.journal import Saved
from memory.journal.changes import OpenChange
from memory.models import Folder, Project
from memory.text.limits import one_line


def locate(folder: str, *, actor: Actor) -> Folder | None:
    """The nearest tie at or above the folder. A caller elsewhere has to describe its repository."""
    if actor.checkout and not actor.on_this_computer:
        return _tie_from_afar(actor.checkout, actor)
    path = paths.local(folder) if actor.on_this_computer else None
    ties = list(Folder.objects.visible_to(actor).select_related("project")) if path else []
    places = checkouts.ancestry(path) if path and ties else []
    return next((tie for place in places if (tie := _tie_at(place, ties))), None)


def working_copy(project: Project, folder: str, *, actor: Actor) -> Path | None:
    """The folder's path on this computer, if it belongs to the project."""
    tie = locate(folder, actor=actor) if actor.on_this_computer else None
    return paths.local(folder) if tie and tie.project_id == project.pk else None


def bind(project: Project, folder: str, *, only_this_part: bool = False, actor: Actor) -> Saved[Folder]:
    with journal.change(actor, project=project) as change:
        tie = write(change, project, folder, only_this_part=only_this_part, actor=actor)
    return Saved(tie, change.receipt)


def write(change: OpenChange, project: Project, folder: str, *, only_this_part: bool = False, actor: Actor) -> Folder:
    """Tie the repository that the folder is in, or the folder itself if it is in none."""
    if project.is_everywhere:
        raise _bad(f"{project.name} is in every brief, and so has no folder.", "Name another project.")
    place = checkouts.ancestry(_existing(folder, actor))[0]
    if place.checkout and not only_this_part:
        place = Place(place.checkout.root, place.checkout)
    path = place.main_path
    check_may_be_tied(path)

    locks.hold("folders")
    ties = list(Folder.objects.select_related("project"))
    here = next((tie for tie in ties if tie.key == paths.key(path)), None)
    if (other := here or _tie_at(place, ties)) and other.project != project:
        holder = other.project.name if actor.may_see(other.project.uuid) else "another project"
        raise Refusal(
            "folder_taken",
            f"{path} belongs to {holder}.",
            "Use that project. The user can part the two with `flowstate projects unbind`.",
        )
    values = {"path": str(path), "remote": place.remote, "subfolder": place.subfolder}
    values["anchor"] = place.checkout.first_commit() if place.checkout else ""
    if here is None:
        return change.create(Folder(project=project, key=paths.key(path), **values))
    change.update(here, **values)
    return here


def check_may_be_tied(path: Path) -> None:
    if Path(os.path.realpath(Path.home())).is_relative_to(path):
        raise _bad(f"Nearly every folder is inside {path}.", "Take the project's own folder.")


def unbind(project: Project, folder: str = "", *, actor: Actor) -> list[Folder]:
    """Without a folder, all of the project's. One that no longer exists can be named too."""
    with journal.change(actor, project=project) as change:
        ties = list(project.folders.all())
        if folder:
            named = [tie for tie in ties if tie.key == paths.key(paths.local(folder) or "")]
            ties = named or [tie for tie in ties if tie == locate(folder, actor=actor)]
        if not ties:
            raise _bad(f"{project.name} is not tied to {folder or 'any folder'}.", "`flowstate projects` lists them.")
        for tie in ties:
            change.delete(tie)
    return ties


def is_what_was_tied(tie: Folder, place: Place) -> bool:
    """Its folder may have been cleared since, and given to an unrelated repository of the same name."""
    if tie.remote in place.remotes or not (tie.remote or tie.anchor):
        return True
    return bool(tie.anchor and place.checkout and place.checkout.has(tie.anchor))


def _tie_at(place: Place, ties: Sequence[Folder]) -> Folder | None:
    names = {paths.key(place.path), paths.key(place.main_path)}
    for tie in ties:
        if tie.key in names and is_what_was_tied(tie, place):
            return tie
    if not place.remote:
        return None
    clones = [tie for tie in ties if tie.subfolder == place.subfolder and place.remote in _sources(tie)]
    return clones[0] if len({tie.project_id for tie in clones}) == 1 else None


def _tie_from_afar(checkout: Checkout, actor: Actor) -> Folder | None:
    ties = Folder.objects.visible_to(actor).filter(remote=checkout.remote).exclude(remote="").select_related("project")
    above = [tie for tie in ties if PurePosixPath(checkout.subfolder).is_relative_to(tie.subfolder)]
    nearest = [tie for tie in above if len(tie.subfolder) == max(len(each.subfolder) for each in above)]
    return nearest[0] if len({tie.project_id for tie in nearest}) == 1 else None


def _sources(tie: Folder) -> list[str]:
    """What another clone may have been made from. A repository often gets its own remote only after it was tied."""
    place = checkouts.ancestry(Path(tie.path))[0]
    if place.checkout and place.subfolder == tie.subfolder and is_what_was_tied(tie, place):
        return [place.remote or tie.remote, paths.key(place.checkout.main_root)]
    return [tie.remote]


def _existing(folder: str, actor: Actor) -> Path:
    if not actor.on_this_computer:
        message = "Only an app on the computer that FlowState runs on can tie a folder."
        raise Refusal("not_allowed_remotely", message, "Leave `folder` out.")
    path = paths.local(folder)
    if path is None:
        raise _bad(f'"{one_line(folder, 200)}" is not a full path.', "Write it from the root.")
    if re.search("[\x00-\x1f\ud800-\udfff]", str(path)):
        raise _bad("The folder's path has characters that are not text.", "Rename the folder.")
    if not (paths.is_on_network(path) or os.path.isdir(path)):  # noqa: PTH112 - Path's version can raise
        raise _bad(f"There is no folder {one_line(str(path), 200)}.", "Check the path.")
    return path


def _bad(message: str, next_step: str) -> Refusal:
    return Refusal("bad_request", message, next_step, field="folder")
