import re
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, decoding
from flowstate_site.lib.refusal import Refusal
from identity import tokens

FILE_BYTES = 4096


class Command(base_command.Command):
    help = "The bearer token for apps that connect over HTTP."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action",
            choices=["status", "show", "reset", "migrate"],
            nargs="?",
            default="status",
            help="status: say where it is kept. show: print it. reset: make a new one and print it. "
            "migrate: take over the one in a file.",
        )
        parser.add_argument("--from", dest="source", metavar="FILE", help="migrate: a file with the token alone")

    def handle(self, *args: Any, action: str, source: str | None, **options: Any) -> None:
        if action == "migrate":
            tokens.reset(self.read(source))
            said = f"The token from {source} is now the only one, and is {tokens.whereabouts()}. Delete that file."
            self.say(said)
        elif action == "status":
            self.stdout.write(f"The token is {tokens.whereabouts()}.")
        else:
            self.stdout.write(tokens.reveal() if action == "show" else tokens.reset())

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
