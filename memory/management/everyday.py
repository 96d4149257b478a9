"""What the everyday commands share. Those that only read usually run inside the service."""

import json
from argparse import ArgumentTypeError
from dataclasses import replace
from typing import Any

from django.core.management.base import CommandParser
from django.core.serializers.json import DjangoJSONEncoder

from flowstate_site.lib import home, terminal
from flowstate_site.lib.refusal import Refusal
from identity import command_line, pauses
from identity.actor import Actor, IdentifiedBy
from memory.management import base
from memory.models import Project
from memory.text import secrets
from memory.work import projects, ties_elsewhere

READ_ONLY_ACTOR = Actor(
    app="command line", identified_by=IdentifiedBy.SELF_REPORTED, read_only=True, on_this_computer=True
)
MOST_ROWS = 10_000
SUMMARY_WIDTH = 80


class MemoryCommand(base.Command):
    cwd = ""
    """The user's working folder, when the command runs inside the service."""
    has_terminal = False
    """Whether the user's process has a terminal, when the command runs inside the service."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", dest="as_json", action="store_true", help="print one JSON object")

    def writes(self, flags: dict[str, Any]) -> bool:
        """Return whether this call writes. If so it runs at the terminal, which decides who the writer is."""
        return False

    def checked_writer(self, command: str, **texts: str) -> Actor:
        """Return who is at the keyboard, once they and what they would store have passed the checks on a write."""
        actor = replace(command_line.actor(command), folder=self.working_folder())
        if not actor.is_owner:
            pauses.check(actor)
        for name, text in texts.items():
            secrets.check(name, text)
        secrets.check_together(texts)
        return actor

    def working_folder(self) -> str:
        return self.cwd or home.working_folder()

    def add_project_argument(self, parser: CommandParser) -> None:
        parser.add_argument("name", nargs="?", metavar="PROJECT", help="default: the one that this folder is tied to")
        parser.add_argument("--project", help="the same, as a flag")

    def add_as_of_argument(self, parser: CommandParser) -> None:
        parser.add_argument("--as-of", default="", metavar="DATE", help="as it was at the end of that day, or minute")

    def project_to_read(self, flags: dict[str, Any]) -> Project:
        if (name := flags["name"] or flags["project"]) is not None:
            return self.find_project(name, READ_ONLY_ACTOR)
        if tie := ties_elsewhere.locate_or_refuse(self.working_folder(), actor=READ_ONLY_ACTOR):
            return tie.project
        unknown = projects.not_found("", actor=READ_ONLY_ACTOR)
        message = "No project was named, and none is tied to this folder by `flowstate projects bind NAME`."
        raise self.unknown_project(Refusal(unknown.code, message, "", **unknown.extras))

    def print_json(self, value: dict[str, object]) -> None:
        self.stdout.write(json.dumps(value, cls=DjangoJSONEncoder))  # Escaped to ASCII, so safe in any terminal.

    def print_lines(self, text: str) -> None:
        self.stdout.write("\n".join(terminal.escape(line.expandtabs(4)) for line in text.split("\n")))

    def say_if_limited(self, shown: int, total: int) -> None:
        if total > shown:
            self.say(f"These are {shown} of {total}. --limit shows more.")


def row_limit(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and 1 <= int(text) <= MOST_ROWS):
        raise ArgumentTypeError(f"give a number from 1 to {MOST_ROWS}")
    return int(text)
