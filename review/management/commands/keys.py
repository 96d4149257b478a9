from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.refusal import Refusal
from identity.actor import IdentifiedBy
from review.management import sign_ins


class Command(sign_ins.Command):
    help = "A key for each app that connects over HTTP, on this computer or your network."
    name, kind = "keys", IdentifiedBy.APP_KEY

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=["list", "add", "revoke"], default="list")
        parser.add_argument("words", nargs="*", metavar="ID", help="for revoke: the same as --id")
        parser.add_argument("--id", dest="which", default="", metavar="ID", help="for revoke, or --name")
        super().add_arguments(parser)

    def handle(self, *args: Any, action: str, **flags: Any) -> None:
        if flags["words"] and action != "revoke":
            raise Refusal("bad_request", f"`keys {action}` does not take that.", "A new key's name goes after --name.")
        getattr(self, "show" if action == "list" else action)(**flags)
