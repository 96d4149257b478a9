"""Tying a clone to the project that the owner's other computers have tied its repository to.

Folders do not sync, since a path means nothing on another computer. A repository's address does, so a chat that starts
in a clone finds its project, and the project's guards hold there, with nothing to set up.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from uuid import UUID

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, flowstate
from memory.db import seat
from memory.git import checkouts, paths
from memory.models import BulkJob, Folder, Project, RowChange
from memory.work import folders, ties

Repository = tuple[str, str, str]
"""A remote, the part of it that is tied, and the project's UUID."""


def own(kept_out: Collection[UUID]) -> list[Repository]:
    """Return what this computer tells the others."""
    tied = Folder.objects.exclude(remote="").exclude(project__uuid__in=kept_out)
    rows = tied.values_list("remote", "subfolder", "project__uuid")
    return sorted({(remote, subfolder, str(project)) for remote, subfolder, project in rows})


def note(told: Iterable[Repository]) -> None:
    text = json.dumps(sorted(set(told)))
    if text != private_files.read(_file()):
        private_files.write(_file(), text)


def locate(folder: str, *, actor: Actor) -> Folder | None:
    """Return the tie that the folder falls under, here or by what the other computers have told."""
    adopt(folder, actor=actor)
    return ties.locate(folder, actor=actor)


def locate_or_refuse(folder: str, *, actor: Actor) -> Folder | None:
    """Do as `locate` does, but refuse if the project is closed. A person must not be told that there is no tie."""
    adopt(folder, actor=actor)
    if tie := ties.locate_even_if_closed(folder, actor=actor):
        BulkJob.check_open(tie.project_id)
    return tie


def adopt(folder: str, *, actor: Actor) -> None:
    """Tie the folder's repository as another computer has, unless a tie reaches the folder already."""
    told = json.loads(private_files.read(_file()) or "[]")
    path = paths.local_absolute(folder) if told and actor.on_this_computer and actor.projects is None else None
    place = checkouts.ancestry(path)[0] if path else None
    if place is None or place.checkout is None:
        return
    inside = PurePosixPath(place.subfolder)
    holding = [(part, uuid) for remote, part, uuid in told if remote == place.remote and inside.is_relative_to(part)]
    if not holding or ties.locate(folder, actor=actor):
        return
    nearest = max((part for part, _ in holding), key=len)
    projects = list(Project.objects.filter(uuid__in=[uuid for part, uuid in holding if part == nearest]))
    # It is not for FlowState to choose between two projects, nor to tie again what someone has untied here.
    untied = RowChange.objects.removals().filter(record_type=Folder.type_name(), before__remote=place.remote)
    if len(projects) == 1 and not untied.filter(project=projects[0]).exists():
        itself = replace(flowstate("sync"), on_this_computer=True)
        with suppress(Refusal):
            folders.bind(projects[0], str(place.checkout.root / nearest), only_this_part=bool(nearest), actor=itself)


def _file() -> Path:
    return seat.sync_folder() / "repositories.json"
