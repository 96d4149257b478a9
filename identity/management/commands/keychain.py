from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command
from identity import credentials
from identity.credentials import Store


class Command(base_command.Command):
    help = "Say whether the system's credential store is in use, or try it again after it refused."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action",
            choices=["status", "retry"],
            nargs="?",
            default="status",
            help="retry: forget a refusal, and move the secrets from their files into the store",
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        before = credentials.in_files()
        state = credentials.retry() if action == "retry" else credentials.state()
        in_files = credentials.in_files()
        self.stdout.write(f"The credential store {state}.")
        if moved := [name for name in before if name not in in_files]:
            self.stdout.write(f"Moved into it: {', '.join(moved)}.")
        if in_files:
            self.stdout.write(f"Kept in owner-only files in {credentials.file_for('')}: {', '.join(in_files)}.")
        if action == "retry" and state is not Store.WORKS:
            raise SystemExit(1)
        if action == "status" and (in_files or state is Store.REFUSED):
            self.stdout.write("`flowstate keychain retry` tries the store again.")
