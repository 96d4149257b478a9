from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.management import base
from review import naming


class Command(base.Command):
    help = "Show or set the name on this FlowState's pages."
    group = Group.SERVICE

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", nargs="?", default="")
        parser.add_argument("--reset", action="store_true", help=f"go back to {naming.DEFAULT}")

    def handle(self, *args: Any, name: str, reset: bool, **options: Any) -> None:
        if name and reset:
            raise Refusal("bad_request", "Both a name and --reset were given.", "Give one or the other.")
        if name or reset:
            naming.rename(name, actor=command_line.actor("name"))
        self.say(naming.display_name())
