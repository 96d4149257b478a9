"""Tying projects to folders, and who may do that."""

import os
import re
from pathlib import Path

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, flowstate
from memory import journal
from memory.git import checkouts, moved_repositories, paths, tied_folders
from memory.git.checkouts import Place
from memory.journal import Saved
from memory.journal.changes import OpenChange
from memory.models import Folder, Project
from memory.models.projects import EVERYWHERE
from memory.text import names
from memory.text.limits import one_line
from memory.work import ties
from memory.work.ties import Tie


def bind(project: Project, folder: str, *, only_this_part: bool = False, actor: Actor) -> Saved[Folder]:
    with journal.change(actor, project=project) as change:
        tie = write(change, project, folder, only_this_part=only_this_part, actor=actor)
    return Saved(tie, change.receipt)


def write(change: OpenChange, project: Project, folder: str, *, only_this_part: bool = False, actor: Actor) -> Folder:
    """Tie the repository that the folder is in, or the folder itself if it is in none."""
    if project.is_everywhere:
        raise _bad_folder(f"{project.name} is in every brief, and so has no folder.", "Name another project.")
    _check_may_tie(project, actor)
    place = checkouts.ancestry(_existing_folder(folder))[0]
    if place.checkout and not only_this_part:
        place = Place(place.checkout.root, place.checkout)
    path = place.main_path
    check_may_be_tied(path)

    locks.hold("folders")
    others = ties.load([place])
    _store_moves(others, path)
    here = next((tie for tie in others if tie.row.key == paths.key(path)), None)
    _check_is_free(place, project, here, others)
    values = {"path": str(path), "remote": place.remote, "subfolder": place.subfolder, "anchor": _anchor(place, here)}
    if actor.is_app and here:
        _check_stays_the_same(here, values)
    if actor.is_app and not (here and here.is_intact):
        _check_takes_no_rules_away(place, project, others)

    if here:
        row = here.row
        change.update(row, **values)
    else:
        row = change.create(Folder(project=project, key=paths.key(path), **values))
    if place.checkout and (main := checkouts.checkout_at(place.checkout.main_root)):
        moved_repositories.remember(row, main)
    return row


def check_may_be_tied(path: Path) -> None:
    if Path(os.path.realpath(Path.home())).is_relative_to(path):
        raise _bad_folder(f"Nearly every folder is inside {path}.", "Take the project's own folder.")


def check_may_restore(row: Folder) -> None:
    """Check a tie that an app's undo has brought back: another project's rules may hold there by now."""
    place = checkouts.ancestry(Path(row.path))[0]
    _check_takes_no_rules_away(place, row.project, [tie for tie in ties.load([place]) if tie.row != row])


def unbind(project: Project, folder: str = "", *, actor: Actor) -> list[Folder]:
    """Untie the folder, even one that no longer exists. With no folder named, untie all of the project's."""
    with journal.change(actor, project=project) as change:
        rows = list(project.folders.all())
        if folder:
            key = paths.key(paths.local_absolute(folder) or "")
            named = [row for row in rows if key in (row.key, paths.key(moved_repositories.current_path(row)))]
            rows = named or [row for row in rows if row == ties.locate(folder, actor=actor)]
        if not rows:
            raise _bad_folder(
                f"{project.name} is not tied to {folder or 'any folder'}.", "`flowstate projects` lists them."
            )
        if actor.is_app and project.has_rules():
            message = f"The hard rules of {project.name} hold in its folders, so only the user unties one."
            raise Refusal("user_only", message, _ask_to_run("unbind", project))
        for row in rows:
            change.delete(row)
    return rows


def _check_may_tie(project: Project, actor: Actor) -> None:
    """Refuse before looking at the disk: whether a tie succeeds would tell which paths exist, and whose they are."""
    if not actor.on_this_computer:
        message = "Only an app on the computer that FlowState runs on can tie a folder."
        raise Refusal("not_allowed_remotely", message, "Leave `folder` out.")
    if actor.projects is not None:
        message = "A sign-in that is limited to certain projects cannot tie a folder."
        raise Refusal("not_allowed_remotely", message, f"Leave `folder` out. {_ask_to_run('bind', project)}")


def _store_moves(others: list[Tie], path: Path) -> None:
    """Store the new path of a repository that has moved to this one or away from it. A path has room for one tie."""
    key = paths.key(path)
    leaving = [tie for tie in others if tie.row.key == key]
    arriving = [tie for tie in others if tie.is_at(path)]
    for tie in leaving + arriving:
        now = tie.place.path
        if tie.place.checkout and not Folder.objects.filter(key=paths.key(now)).exists():
            with journal.change(flowstate("folders"), project=tie.row.project) as change:
                change.update(tie.row, path=str(now), key=paths.key(now))
            moved_repositories.remember(tie.row, tie.place.checkout)


def _check_is_free(place: Place, project: Project, here: Tie | None, others: list[Tie]) -> None:
    # Tying it again must not give it the remote of another project either.
    for holder in (here, tied_folders.find_at(place, [tie for tie in others if tie is not here])):
        if holder and holder.row.project != project:
            raise Refusal(
                "folder_taken",
                f"{place.main_path} belongs to {holder.row.project.name}.",
                "Use that project. The user can part the two with `flowstate projects unbind`.",
            )


def _check_stays_the_same(tie: Tie, values: dict[str, str]) -> None:
    """Refuse to change the remote or anchor of a project with rules: its clones are recognised by them."""
    row = tie.row
    marks = ["remote"] if tie.is_same_repository else ["remote", "anchor"]  # History may have been rewritten.
    is_altered = any(getattr(row, name) not in ("", values[name]) for name in marks)
    if (is_altered or row.subfolder != values["subfolder"]) and row.project.has_rules():
        message = (
            f"{row.path} holds another repository or remote than when it was tied. "
            f"Tying it anew would lift the hard rules of {row.project.name} from the earlier one."
        )
        raise Refusal("user_only", message, _ask_to_run("bind", row.project))


def _check_takes_no_rules_away(place: Place, project: Project, others: list[Tie]) -> None:
    """Refuse a tie that would lift another project's hard rules from the place.

    A repository in a plain folder counts too: the user may well mean the folder's rules for it.
    """
    command = "flowstate projects bind NAME --subfolder" if place.subfolder else "flowstate projects bind NAME"
    next_step = f"Use that project, or leave `folder` out. Only the user can tie it, with `{command}` there."
    for path in dict.fromkeys([place.path, place.main_path]):
        _, holder = next(tied_folders.find_along(checkouts.ancestry(path), others), (None, None))
        if holder and holder.row.project != project and holder.row.project.has_rules():
            message = f"{path} lies in a folder of {holder.row.project.name}, which has hard rules."
            raise Refusal("folder_taken", message, next_step)
        if not holder and (namesake := _namesake_with_rules(path, place, project)):
            message = f"{path} is or holds the folder that {namesake.name} is found by, and that has hard rules."
            raise Refusal("folder_taken", message, next_step)


def _namesake_with_rules(path: Path, place: Place, project: Project) -> Project | None:
    """Return the untied project with hard rules that is found by this folder's name, or by one inside it.

    Finding a project by name stops once its folder, or the one above, is tied.
    """
    if place.subfolder:
        return None
    inside = [] if place.checkout else checkouts.folders_in(path)
    keys = {names.key(folder.name) for folder in (path, *inside)} - ties.COMMON_FOLDERS
    untied = Project.objects.filter(folders=None).exclude(pk=project.pk).exclude(uuid=EVERYWHERE)
    return next((other for other in untied if other.key in keys and other.has_rules()), None)


def _anchor(place: Place, here: Tie | None) -> str:
    if place.checkout is None:
        return ""
    if here and here.row.anchor and place.checkout.has(here.row.anchor):
        return here.row.anchor
    return place.checkout.first_commit()


def _ask_to_run(action: str, project: Project) -> str:
    return f'The user can run `flowstate projects {action} "#{project.pk}" FOLDER` in a terminal.'


def _existing_folder(folder: str) -> Path:
    path = paths.local_absolute(folder)
    if path is None:
        raise _bad_folder(f'"{one_line(folder, 200)}" is not a full path.', "Write it from the root.")
    if re.search("[\x00-\x1f\ud800-\udfff]", str(path)):
        raise _bad_folder("The folder's path has characters that are not text.", "Rename the folder.")
    if not (paths.is_on_network(path) or os.path.isdir(path)):  # noqa: PTH112 - Path's version can raise
        raise _bad_folder(f"There is no folder {one_line(str(path), 200)}.", "Check the path.")
    return path


def _bad_folder(message: str, next_step: str) -> Refusal:
    return Refusal("bad_request", message, next_step, field="folder")
