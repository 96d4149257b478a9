"""Which guards a tool call runs into."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memory.guards import command_patterns, disk, path_patterns, shell, writes
from memory.guards.published import EVERYWHERE, GuardedRule
from memory.guards.shell import Command
from memory.guards.writes import Write


class Call(NamedTuple):
    commands: Sequence[Command] = ()
    writes: Sequence[Write] = ()

    @classmethod
    def of_line(cls, line: str, folder: str, *, is_powershell: bool = False) -> "Call":
        commands = shell.commands_in(line, folder, is_powershell=is_powershell)
        return cls(commands, writes.by_commands(commands))


class Location(NamedTuple):
    project: int | None
    root: str
    """The folder from which a guard's paths start. It is "" outside all projects and repositories."""


Locate = Callable[[str], Location]


class Match(NamedTuple):
    rule: GuardedRule
    pattern: str
    is_command: bool
    project: int | None
    """The project in which the call was made. For one of Everywhere's guards there may be none."""

    @property
    def outcome(self) -> str:
        return "Let through for now by the lifted" if self.rule.is_lifted else "Stopped by"

    @property
    def forbidden(self) -> str:
        return f"{'the command' if self.is_command else 'any change to'} “{self.pattern}”"


def matches(call: Call, rules: Sequence[GuardedRule], chats_folders: Sequence[str], locate: Locate) -> Iterator[Match]:
    """Yield each pattern that the call matches, even of a guard that is lifted.

    A project's guards hold for what is done in its folders, and for all that a chat in one of them does. Finding a
    folder's project takes far longer than comparing a pattern, so `locate` is called only once one fits.
    """
    locate = cache(locate)

    for rule in rules:
        for pattern in rule.commands:
            places = (command.folder for command in call.commands if command_patterns.matches(pattern, command))
            held = (location for place in places for location in _held_in(rule, place, chats_folders, locate))
            yield from (Match(rule, pattern, True, location.project) for location in islice(held, 1))
        for pattern in rule.paths:
            held = (
                location
                for write in call.writes
                if path_patterns.may_cover(pattern, write)
                for location in _held_in(rule, write.path, chats_folders, locate)
                if path_patterns.covers(pattern, write, location.root)
            )
            yield from (Match(rule, pattern, False, location.project) for location in islice(held, 1))


def _held_in(rule: GuardedRule, place: str, chats_folders: Sequence[str], locate: Locate) -> list[Location]:
    """Return the place's location and the chat's, as far as the rule holds there. Those in a project come first."""
    own, chats = locate(place), [location for location in map(locate, chats_folders) if location.project]
    if not own.root:
        own = own._replace(root=_plain_root(place, chats_folders))
    around = [own, *chats] if own.project else [*chats, own]
    return [location for location in around if rule.project in (EVERYWHERE, location.project)]


def _plain_root(place: str, chats_folders: Sequence[str]) -> str:
    """Return the chat's folder if the place is in it, so that the names of the folders above it match nothing."""
    path = Path(disk.real_path(place))
    return next((folder for folder in chats_folders if path.is_relative_to(disk.real_path(folder))), path.anchor)
