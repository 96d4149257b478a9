import re
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, decoding
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import tokens

FILE_BYTES = 4096


class Command(base_command.Command):
    help = "Show or reset the shared token for MCP over HTTP."
    group = Group.REMOTE

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="status")
        subcommands.add("status", self.status, "Say where the token is kept.")
        subcommands.add("show", self.show, "Print the token.")
        subcommands.add("reset", self.reset, "Make a new token, and print it.")
        migrate = subcommands.add("migrate", self.migrate, "Take over the token in a file.")
        migrate.add_argument("--from", dest="source", metavar="FILE", help="a file with the token alone")

    def status(self, **flags: Any) -> None:
        self.say(f"The token is {tokens.describe_storage()}.")

    def show(self, **flags: Any) -> None:
        self.stdout.write(tokens.reveal())

    def reset(self, **flags: Any) -> None:
        self.stdout.write(tokens.reset())

    def migrate(self, *, source: str | None, **flags: Any) -> None:
        tokens.reset(self.read(source))
        self.say(f"The token from {source} is now the only one, and is {tokens.describe_storage()}. Delete that file.")

    def read(self, source: str | None) -> str:
        if not source:
            raise Refusal("bad_request", "No file was named.", "Write `flowstate token migrate --from FILE`.")
        try:
            with Path(source).open("rb") as file:
                raw = file.read(FILE_BYTES)
        except OSError as error:
            raise Refusal("bad_request", f"Cannot read {source}: {error.strerror}.", "Check the path.") from error
        token = decoding.decode_unicode(raw).strip()
        if not re.fullmatch(rf"[!-~]{{{tokens.SHORTEST},1000}}", token):
            message = f"{source} does not hold just a token: {tokens.SHORTEST} to 1,000 ASCII characters, no spaces."
            raise Refusal("bad_request", message, "The present token stays.")
        return token
