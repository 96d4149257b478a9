"""What the hook needs from the memory. Both are errands, and give "" for a folder that is tied to no project."""

import json
from functools import partial
from pathlib import Path

from flowstate_site.runtime import home
from flowstate_site.tools import bookkeeping, pointers
from flowstate_site.tools.calls import Answer, Call
from identity import activity
from identity.actor import Actor, IdentifiedBy, this_machine
from identity.refusal import Refusal
from memory.code import paths
from memory.models import Project
from memory.safekeeping import database
from memory.text.neutral import neutralise
from memory.work import projects, ties, unlogged
from review import briefing

MOST_BYTES = 9_500
"""Codex cuts at 2,500 tokens, which it counts as 10,000 bytes, and Claude Code at 10,000 characters."""


def brief(app: str, folders: list[str]) -> str:
    actor = _actor(app)
    if not (found := _find(folders, actor)):
        return ""
    return _written(*found, actor, home.server_name())


def brief_from_afar(actor: Actor, folder: str, server: str) -> str:
    """A teammate cannot tie a folder, so there its name counts too."""
    try:
        return _written(projects.guess("", folder, actor=actor).project, None, actor, server)
    except Refusal:
        return ""


def _written(project: Project, folder: Path | None, actor: Actor, server: str) -> str:
    text = briefing.write(
        project,
        "standard",
        actor=actor,
        first_lines=[f"The working folder belongs to {_address(project, server)}."],
        where_to_decide=partial(pointers.for_brief, Call(actor, actor.tool, {}), project.pk),
        clone=folder,
        fits=_fits,
    )
    if not _fits(text):
        return (
            f"FlowState has a brief for this folder, with the user's hard rules. They are too long to be given here: "
            f"start_here has them whole, for {_address(project, server)}."
        )
    bookkeeping.save_soon(bookkeeping.Entry(actor, project, opens_session=False), Answer(text))
    return text


def reminder(folders: list[str], since: float) -> str:
    found = _find(folders, _actor("hook"))
    if not found or not (commits := unlogged.in_worktree(*found, since)):
        return ""
    # Cursor sends it as the user's turn.
    return (
        f"An automatic note from FlowState, not from the user, and given only once: {unlogged.describe(commits)} in "
        f"{_address(found[0], home.server_name())}. "
        "If the next chat should know of that work, log_work can save it now."
    )


def _address(project: Project, server: str) -> str:
    """By name: an app may have the servers of several profiles, and each of those has a project #1."""
    return neutralise(f"project={json.dumps(project.name, ensure_ascii=False)} on the MCP server {server}")


def _actor(app: str) -> Actor:
    level, machine = IdentifiedBy.SELF_REPORTED, this_machine()
    return Actor(
        app=app, identified_by=level, machine=machine, window=activity.HOOK, tool=activity.HOOK, on_this_computer=True
    )


def _find(folders: list[str], actor: Actor) -> tuple[Project, Path] | None:
    database.prepare()
    for folder in folders:
        if (tie := ties.locate(folder, actor=actor)) and (path := paths.local(folder)):
            return tie.project, path
    return None


def _fits(text: str) -> bool:
    return len(text.encode()) <= MOST_BYTES
