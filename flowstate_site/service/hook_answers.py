"""The hook's brief and its reminder. The text of each is "" if there is nothing to say."""

import re
import time
from functools import partial
from pathlib import Path

from flowstate_site.client import service_requests
from flowstate_site.lib import home
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log
from flowstate_site.mcp.calls import Answer, Call
from flowstate_site.mcp.wording import notices, review_links
from identity import activity
from identity.actor import Actor, IdentifiedBy, this_machine
from memory.db import database
from memory.git import paths
from memory.models import Project, Reason
from memory.recall.brief import name_line, without_project
from memory.recall.unasked import Recalled
from memory.text.injected import REMINDER_OPENING
from memory.text.quoting import fenced
from memory.work import projects, ties_elsewhere, unlogged, visits
from relay.sync import arrivals
from review import briefing

MOST_BYTES = 9_500
"""Codex cuts at 2,500 tokens, which it counts as 10,000 bytes, and Claude Code at 10,000 characters."""


def brief(app: str, folders: list[str], session: str = "") -> Recalled:
    """Return the brief, with the keys of the records that the chat then needs no more telling of."""
    actor = actor_for(app)
    found = find_project(folders, actor)
    arrivals.note_brief(session, found[0] if found else None)
    if not found:
        return Recalled(for_any_folder(), [])
    return _write_brief(*found, actor, home.server_name())


def for_any_folder() -> str:
    return without_project(notices.for_brief())


def brief_for_teammate(actor: Actor, folder: str, server: str) -> Recalled:
    project = teammates_project(folder, actor)
    return _write_brief(project, None, actor, server) if project else Recalled("", [])


def teammates_project(folder: str, actor: Actor) -> Project | None:
    """Teammates cannot tie folders, so a folder's name also counts."""
    try:
        return projects.guess("", folder, actor=actor).project
    except Refusal:
        return None


def _write_brief(project: Project, folder: Path | None, actor: Actor, server: str) -> Recalled:
    entry = call_log.Entry(actor, project, opens_session=False)
    until = time.monotonic() + service_requests.SECONDS
    text, whole, quoted = briefing.render(
        project,
        "standard",
        actor=actor,
        visit=visits.without_session(project, actor),
        notices=notices.for_brief(),
        first_lines=[
            f"The working folder belongs to this project. Call it by its name, on {_server_in_words(server)}."
        ],
        where_to_decide=partial(review_links.for_brief, Call(actor, actor.tool, {}), project.pk),
        clone=folder,
        folder=str(folder or ""),
        fits=fits,
    )
    if not fits(text):
        pointer = (
            f"FlowState has a brief for this folder, with the user's hard rules. They are too long to be given here: "
            f"start_here has them whole, for the project named below, on {_server_in_words(server)}.\n"
            f"{fenced_name(project)}"
        )
        return Recalled(pointer, [])
    if time.monotonic() < until:  # After that, the hook has stopped waiting for this answer.
        call_log.count_soon(entry, Reason.BRIEF, Answer(text, read=quoted))
    call_log.save_soon(entry, Answer(text))
    call_log.flush()  # The next brief finds the time of this visit in the log.
    return Recalled(text, sorted(whole))


def reminder(folders: list[str], since: float, with_edits: bool) -> str:
    found = find_project(folders, actor_for(activity.HOOK))
    if not found or not (work := unlogged.in_chat(*found, since, with_edits=with_edits)):
        return ""
    # Cursor sends this text as the user's turn, so the text has to say whose it is.
    return (
        f"{REMINDER_OPENING}, and given only once: {work} in "
        f"the project named below, on {_server_in_words(home.server_name())}. "
        f"If the next chat should know of that work, log_work can save it now.\n{fenced_name(found[0])}"
    )


def _server_in_words(server: str) -> str:
    """Name the MCP server for the model. A teammate's hook sends the name, so it must be one that set-up gives."""
    return f"the MCP server {server if re.fullmatch(r'flowstate(-[a-z0-9-]{1,30})?', server) else 'flowstate'}"


def fenced_name(project: Project) -> str:
    """Name the project. Its id would not do: an app may have the servers of several profiles, each with a #1."""
    return "\n".join(fenced([name_line(project)]))


def actor_for(app: str) -> Actor:
    level, machine = IdentifiedBy.SELF_REPORTED, this_machine()
    return Actor(
        app=app, identified_by=level, machine=machine, window=activity.HOOK, tool=activity.HOOK, on_this_computer=True
    )


def find_project(folders: list[str], actor: Actor) -> tuple[Project, Path] | None:
    database.prepare()
    for folder in folders:
        if (tie := ties_elsewhere.locate(folder, actor=actor)) and (path := paths.local_absolute(folder)):
            return tie.project, path
    return None


def fits(text: str) -> bool:
    return len(text.encode()) <= MOST_BYTES
