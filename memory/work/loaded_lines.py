"""Finding the folder in which an app works, and so the records that it has loaded from instruction files there."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from identity.actor import Actor
from memory.git import checkouts, paths
from memory.models import Project
from memory.recall.instructions import apps, lines
from memory.recall.instructions.files import Workplace
from memory.recall.instructions.lines import NOTHING, Loaded
from memory.recall.past import Past
from memory.work import ties


def find(project: Project, folders: Sequence[str], past: Past | None = None, *, actor: Actor) -> Loaded:
    """Return the records that the actor need not be told of. `folders` are those that it says it works in."""
    app = apps.named(actor.app) if actor.is_app else None
    # Everywhere's lines are meant for all folders, and its files are in none of them.
    if app is None or project.is_everywhere:
        return NOTHING
    return lines.find(project.pk, app, partial(_workplaces, project, folders, actor), past)


def _workplaces(project: Project, folders: Sequence[str], actor: Actor) -> list[Workplace] | None:
    """Return where in the project the app may be working: nowhere if it works on another, and None if unknown."""
    named = [*folders, actor.folder] if actor.on_this_computer else []
    working = [path for path in map(paths.local_absolute, named) if path]
    for folder in working:
        if root := ties.root_of(folder, project, actor=actor):
            return [Workplace(root, folder)]
    if any(ties.locate(str(folder), actor=actor) for folder in working):
        return []
    local = [path for path in ties.paths_of(project) if not paths.is_on_network(path)]
    tied = [Path(path) for path in local if os.path.isdir(path)]  # noqa: PTH112 - Path's version can raise
    if not tied:
        return None
    # Some apps start their servers in the home folder, so only another repository shows that the app is elsewhere.
    if any(map(checkouts.checkout_of, working)):
        return []
    return [Workplace(checkout.root if (checkout := checkouts.checkout_of(path)) else path, path) for path in tied]
