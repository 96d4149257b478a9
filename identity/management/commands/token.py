from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from identity import tokens


class Command(BaseCommand):
    help = "Show or replace the bearer token for apps that connect over HTTP."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action", choices=["show", "reset"], help="show: print the token. reset: make a new one and print it."
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        self.stdout.write(tokens.reveal() if action == "show" else tokens.reset())
