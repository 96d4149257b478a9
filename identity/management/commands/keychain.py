from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.subcommands import Subcommands
from identity import credentials
from identity.credentials import Store


class Command(base_command.Command):
    help = "See or retry the system's credential store."
    group = Group.SERVICE
    notes = """
        The shared token and the off-site key go into files if the store cannot be used. A store that has refused once
        is not asked again until `retry`.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="status")
        subcommands.add("status", self.status, "Say whether the store is in use.")
        subcommands.add("retry", self.retry, "Forget a refusal, and move the secrets from their files into the store.")

    def status(self, **flags: Any) -> None:
        state = credentials.state()
        self.say(f"The credential store {state}.")
        self.list_files()
        if credentials.in_files() or state is Store.REFUSED:
            self.say("`flowstate keychain retry` tries the store again.")

    def retry(self, **flags: Any) -> None:
        before = credentials.in_files()
        state = credentials.retry()
        self.say(f"The credential store {state}.")
        if moved := [name for name in before if name not in credentials.in_files()]:
            self.say(f"Moved into it: {', '.join(moved)}.")
        self.list_files()
        if state is not Store.WORKS:
            raise SystemExit(1)

    def list_files(self) -> None:
        if names := credentials.in_files():
            self.say(f"Kept in owner-only files in {credentials.file_for('')}: {', '.join(names)}.")
