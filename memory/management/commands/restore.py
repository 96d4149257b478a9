from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from memory.management import base
from memory.safekeeping import restoring


class Command(base.Command):
    help = "Check a backup, and restore it to a new file. With --force it replaces the memory that is in use."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a path, or a name from `flowstate backup --list`")
        self.add_target_arguments(parser)

    def handle(self, *args: Any, file: str, to: Path | None, force: bool, **flags: Any) -> None:
        self.tell_of(restoring.restore(restoring.find(file), to, force=force))
