import webbrowser
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import launch
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from identity import signin
from memory.management import base


class Command(base.Command):
    help = (
        "Open the pages in your browser. It prints a new sign-in link, opens it if you are at a terminal, and starts "
        "the service if needed."
    )
    group = Group.MEMORY

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--no-browser", action="store_true", help="only print the link")

    def handle(self, *args: Any, no_browser: bool, **options: Any) -> None:
        if not (pages := launch.running_service().get("pages")):
            next_step = "Remove FLOWSTATE_REVIEW_PORT=off, and run `flowstate stop`."
            raise Refusal("flowstate_unavailable", "The pages are switched off.", next_step)
        at_terminal = self.stdout.isatty()
        link = pages + signin.make_link(for_terminal=at_terminal)
        self.stdout.write(link)
        if at_terminal and not no_browser:
            webbrowser.open(link)
