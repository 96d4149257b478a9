"""Creating, editing and finding projects."""

import re
from difflib import SequenceMatcher
from enum import Enum, auto
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from flowstate_site.lib.db.prepared import prepared_objects
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, flowstate
from memory import journal
from memory.db import closed_projects
from memory.git import checkouts, paths
from memory.journal import OpenChange, Saved, history
from memory.models import BulkJob, Project
from memory.models.projects import EVERYWHERE, EVERYWHERE_NAME
from memory.text import look_alikes, names
from memory.text.limits import one_line
from memory.work import folders, ties, ties_elsewhere

CANDIDATES = 60
LIKELY = 0.6
SHORTEST_FRAGMENT = 3
ABOUT_EVERYWHERE = "Its hard rules and learnings are in the brief of every project."


class FoundBy(Enum):
    NAME = auto()
    TIE = auto()
    FOLDER_NAME = auto()


class Guess(NamedTuple):
    project: Project
    found_by: FoundBy


def create(
    name: str, *, description: str = "", folder: str = "", only_this_part: bool = False, actor: Actor
) -> Saved[Project]:
    name = names.clean(name)
    with journal.change(actor, project=None) as change:
        _check_name_is_free(name, actor=actor)
        project = change.create(Project(name=name, key=names.key(name), description=description))
        if folder:
            folders.write(change, project, folder, only_this_part=only_this_part, actor=actor)
    return Saved(project, change.receipt)


def edit(change: OpenChange, project: Project, values: dict[str, str], *, actor: Actor) -> None:
    """Set any of `name`, `description` and `status`. A `folder` is added to those that it has."""
    values = dict(values)
    folder = values.pop("folder", "")
    if "name" in values:
        name = names.clean(values["name"])
        if project.is_everywhere and name != project.name:
            raise Refusal("bad_request", f"{project.name} is built in.", "It keeps its name.", field="name")
        _check_name_is_free(name, renaming=project, actor=actor)
        values |= {"name": name, "key": names.key(name)}
    change.update(project, **values)
    if folder:
        folders.write(change, project, folder, actor=actor)


@prepared_objects
def _with_key(key: str, /, visible: frozenset[UUID] | None) -> QuerySet[Project]:
    return Project.objects.among(visible).filter(key=key)


def find(reference: str, *, actor: Actor) -> Project:
    """Find the project by number or name. Never guess: a write in the wrong project is worse than a refusal."""
    matches = set(_with_key(names.key(reference), actor.projects))
    if number := re.fullmatch(r"#?([0-9]{1,9})", reference.strip()):
        matches.update(Project.objects.visible_to(actor).filter(pk=int(number[1])))
    if len(matches) == 1:
        return matches.pop()
    if not matches and names.key(reference) == names.key(EVERYWHERE_NAME) and actor.may_see(EVERYWHERE):
        return everywhere()
    if matches:
        choices = " or ".join(f'"#{project.pk}" for {project.name}' for project in sorted(matches, key=str))
        raise Refusal(
            "ambiguous",
            f'"{reference}" is the name of one project and the number of another.',
            f"Write {choices}.",
            candidates=sorted(map(str, matches)),
        )
    for project in _closed(reference, actor):
        _check_open(project, actor)
    raise not_found(reference, actor=actor)


def _check_open(project: Project, actor: Actor) -> None:
    if project.pk in closed_projects.load() and (job := BulkJob.objects.filter(project=project).first()):
        raise job.refusal(**not_found("", actor=actor).extras)


def _closed(reference: str, actor: Actor) -> list[Project]:
    closed = Project.objects.even_if_closed(actor).filter(pk__in=closed_projects.load())
    return [project for project in closed if is_named(project, reference)]


def everywhere() -> Project:
    if found := Project.objects.filter(uuid=EVERYWHERE).first():
        return found
    with journal.change(flowstate("everywhere"), project=None) as change:
        return Project.objects.filter(uuid=EVERYWHERE).first() or change.create(
            Project(uuid=EVERYWHERE, name=EVERYWHERE_NAME, key=names.key(EVERYWHERE_NAME), description=ABOUT_EVERYWHERE)
        )


def is_named(project: Project, reference: str) -> bool:
    return project.key == names.key(reference) or str(project.pk) == reference.strip().removeprefix("#")


def find_even_if_deleted(reference: str, *, actor: Actor) -> list[Project]:
    """Return every project that has or had this number or name, the living one first."""
    deleted = [project for project in history.deleted_projects(actor) if is_named(project, reference)]
    if closed := _closed(reference, actor):
        return [*closed, *deleted]
    try:
        return [find(reference, actor=actor), *deleted]
    except Refusal as refusal:
        if deleted and refusal.code == "project_not_found":
            return deleted
        raise


def guess(reference: str, folder: str, *, actor: Actor) -> Guess:
    """Find a project to read from. Unlike `find`, let the folder say which is meant if none is named."""
    if paths.is_absolute(reference):
        reference, folder = "", reference
    ties_elsewhere.adopt(folder, actor=actor)
    if reference:
        try:
            return Guess(find(reference, actor=actor), FoundBy.NAME)
        except Refusal as refusal:
            tie = ties.locate(folder, actor=actor) if refusal.code == "project_not_found" else None
            if tie is None:
                raise
            raise _pointing_to(tie.project, refusal, "That folder is tied to the first one listed.") from None
    tie, reaches_folder = ties.nearest(folder, actor=actor)
    visible = tie.project if tie and actor.may_see(tie.project.uuid) else None
    if visible and reaches_folder:
        _check_open(visible, actor)
        return Guess(visible, FoundBy.TIE)
    folder_name = actor.checkout.name if actor.checkout else paths.last_part(folder)
    if not tie and (namesake := _namesake(folder_name, folder, actor)):
        return Guess(namesake, FoundBy.FOLDER_NAME)
    unknown = not_found(folder_name, actor=actor)
    if not folder:
        raise unknown
    untied = Refusal(unknown.code, "No project is tied to that folder.", unknown.next_step, **unknown.extras)
    if visible:
        hint = "It lies in the folder of the first one listed. If it is part of that, manage_projects update ties it."
        raise _pointing_to(visible, untied, hint)
    raise untied


def _namesake(folder_name: str, folder: str, actor: Actor) -> Project | None:
    """Return the untied project that the folder is named after, unless anything suggests that this is chance."""
    if names.key(folder_name) in ties.COMMON_FOLDERS:
        return None
    path = paths.local_absolute(folder) if actor.on_this_computer else None
    if path and actor.projects is not None:  # Whether it is found would tell a limited key what lies at that path.
        return None
    if path and checkouts.ancestry(path)[0].subfolder:  # The folder is only a part of some repository.
        return None
    visible = Project.objects.visible_to(actor).exclude(uuid=EVERYWHERE)
    further_up = {names.key(part) for part in re.split(r"[/\\]", folder)} - {names.key(folder_name)}
    if visible.filter(key__in=further_up - ties.COMMON_FOLDERS).exists():
        return None
    # Once a project is tied, a folder that only shares its name is known to be something else.
    return visible.filter(key=names.key(folder_name), folders=None).first()


def _pointing_to(project: Project, refusal: Refusal, hint: str) -> Refusal:
    others = refusal.extras["candidates"]
    assert isinstance(others, list)
    candidates = [*dict.fromkeys([project.name, *others])][:CANDIDATES]
    return Refusal(refusal.code, f"{refusal.message} {hint}", refusal.next_step, candidates=candidates)


def not_found(reference: str, *, actor: Actor) -> Refusal:
    """Return the refusal for a missing or unknown project, listing first the names that were most likely meant."""
    key = names.key(reference)

    def likeness(project: Project) -> float:
        score = SequenceMatcher(None, key, project.key).ratio()
        if score >= LIKELY:
            return score
        shorter, longer = sorted([key, project.key], key=len)
        return LIKELY if len(shorter) >= SHORTEST_FRAGMENT and shorter in longer else 0

    projects = Project.objects.visible_to(actor).last_changed_first().only("uuid", "name", "key", "status")
    ranked = sorted(
        projects,
        key=lambda project: (-likeness(project), project.is_everywhere, project.status != Project.Status.ACTIVE),
    )
    candidates = [project.name for project in ranked[:CANDIDATES]]
    create_hint = 'For a new project, call manage_projects(action="create", name=..., folder=...).'
    next_step = f"Use one of the listed names, and ask the user if unsure. {create_hint}" if ranked else create_hint
    if not reference:
        return Refusal("project_required", "No project was named.", next_step, candidates=candidates)
    message = f'No project is called "{one_line(reference, 120)}".'
    return Refusal("project_not_found", message, next_step, candidates=candidates)


def _check_name_is_free(name: str, *, actor: Actor, renaming: Project | None = None) -> None:
    if paths.is_absolute(name):
        raise Refusal(
            "bad_request", "That is a path, not a name.", "Give a short name, and the path as `folder`.", field="name"
        )
    if renaming and renaming.key == names.key(name):  # A project keeps its name, even beside a stored look-alike.
        return
    if look_alikes.look_alike(name, EVERYWHERE_NAME):
        raise Refusal("name_taken", f"{EVERYWHERE_NAME} is a built-in project. {ABOUT_EVERYWHERE}", "Just name it.")
    holder = Project.objects.filter(key=names.key(name)).first()
    if holder is None:
        others = (other for other in Project.objects.only("name") if other != renaming)
        holder = next((other for other in others if look_alikes.look_alike(name, other.name)), None)
    if holder is None:
        return
    if not actor.may_see(holder.uuid):
        raise Refusal("name_taken", "That name cannot be used.", "Choose another.")
    if job := BulkJob.objects.filter(project=holder).first():
        raise Refusal("name_taken", f"{job}, and has that name.", "Choose another, or try again in a minute.")
    raise Refusal(
        "name_taken", f'Project #{holder.pk} is already called "{holder.name}".', "Use it, or choose another name."
    )
