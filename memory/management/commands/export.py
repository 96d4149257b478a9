from contextlib import closing
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import progress
from flowstate_site.lib.help_groups import Group
from memory.export import archive
from memory.management import base, exporting


class Command(base.Command):
    help = "Write the whole memory, with its history and attachments, as JSON Lines that `flowstate import` reads."
    group = Group.TRANSFER

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", nargs="?", metavar="FILE", help="a file or a folder (default: print it)")
        parser.add_argument("--out", metavar="FILE", help="the same")

    def handle(self, *args: Any, path: str | None, out: str | None, **flags: Any) -> None:
        with closing(progress.Stages()) as bars:
            lines = archive.write(bars.begin("Writing", None) if path or out else None)
            saved = exporting.save(lines, path or out, "flowstate-export.jsonl", archive.FIRST_LINE)
        if saved:
            self.say(f"The whole memory is in {saved}.")
