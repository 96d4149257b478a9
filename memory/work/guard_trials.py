"""Trying a command or a change of a file against the guards, as the hook would. Nothing is run or logged."""

from functools import partial

from flowstate_site.lib import options
from identity.actor import Actor
from memory.db import guard_file
from memory.guards import places, published, verdict, writes
from memory.guards.verdict import Call, Location, Match
from memory.models import Project, Rule
from memory.work import ties

LONGEST = 10_000


def in_folder(command: str, path: str, folder: str) -> list[Match]:
    """Try it for a chat in the folder. On a computer that has joined a team, the guards are the team's."""
    if not options.SERVER.get():
        guard_file.refresh()
    guards = published.read(published.file_in_use())
    return list(
        verdict.matches(_call(command, path, folder), guards.rules, [folder], partial(places.locate, published=guards))
    )


def in_project(command: str, path: str, project: Project, *, actor: Actor) -> list[Match]:
    """Try it at the top of the project's first folder, against its guards and Everywhere's."""
    folders = ties.paths_of(project) if actor.on_this_computer else []
    folder = next(iter(folders), str(published.folder() / "untied"))  # A path needs a start, which need not exist.
    rules = guard_file.guards_of(Rule.objects.of(project))
    return list(verdict.matches(_call(command, path, folder), rules, [folder], lambda _: Location(project.pk, folder)))


def _call(command: str, path: str, folder: str) -> Call:
    line = Call.of_line(command, folder)
    return Call(line.commands, [*line.writes, *([writes.to_file(path, folder)] if path else [])])
