"""Which guards a tool call runs into."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from memory.guards import command_patterns, path_patterns, shell, writes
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
    """The folder from which a guard's paths start."""


Locate = Callable[[str], Location]


class Match(NamedTuple):
    rule: GuardedRule
    pattern: str
    is_command: bool
    project: int | None
    """The project in which the call was made. For one of Everywhere's guards there may be none."""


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
    around = [own, *chats] if own.project else [*chats, own]
    return [location for location in around if rule.project in (EVERYWHERE, location.project)]
