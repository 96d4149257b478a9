from importlib import import_module
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command

PAGES = ["tools", "commands", "settings", "apps", "errors", "limits", "files", "export-types"]


class Command(base_command.Command):
    help = "Print one of the manual's reference pages."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("page", choices=PAGES)

    def handle(self, *args: Any, page: str, **options: Any) -> None:
        # `flowstate --help` loads every command, and these modules import most of FlowState between them.
        module = import_module(f"flowstate_site.reference.{page.replace('-', '_')}")
        self.stdout.write(module.page())
