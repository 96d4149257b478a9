from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.subcommands import Subcommands
from identity.actor import IdentifiedBy
from review.management import sign_ins


class Command(sign_ins.Command):
    help = "Give an app a key of its own. It is for an app that connects over HTTP, on this computer or your network."
    group = Group.REMOTE
    name = "keys"
    kind = IdentifiedBy.APP_KEY

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="list")
        subcommands.add("list", self.list_credentials, "List the keys.")
        self.add_credential_arguments(subcommands.add("add", self.add, "Make a key, which is shown only once."))
        self.add_revoke_arguments(subcommands.add("revoke", self.revoke, "Stop a key from working, at once."), "--id")
