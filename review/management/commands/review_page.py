import webbrowser
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, launch
from flowstate_site.lib.refusal import Refusal
from identity import signin
from memory.db import database


class Command(base_command.Command):
    help = "Print a new sign-in link to the pages and, at a terminal, open it. Starts the service if needed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--no-browser", action="store_true", help="only print the link")

    def handle(self, *args: Any, no_browser: bool, **options: Any) -> None:
        database.prepare()
        if not (pages := launch.running_service().get("pages")):
            next_step = "Remove FLOWSTATE_REVIEW_PORT=off, and run `flowstate stop`."
            raise Refusal("flowstate_unavailable", "The pages are switched off.", next_step)
        at_terminal = self.stdout.isatty()
        link = pages + signin.make_link(for_terminal=at_terminal)
        self.stdout.write(link)
        if at_terminal and not no_browser:
            webbrowser.open(link)
