from datetime import timedelta
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import launch
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.subcommands import Subcommands
from identity import access, command_line, phones
from memory.management import base
from relay.device import state, status
from relay.phone import qr


class Command(base.Command):
    help = "Pair a phone, to review from it. It opens your inbox through the relay or your tunnel."
    group = Group.REMOTE

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="list")
        subcommands.add("list", self.list_phones, "List the paired phones.")
        pair = subcommands.add("pair", self.pair, "Show a code for a phone to scan. This needs a real terminal.")
        pair.add_argument(
            "--through", choices=["relay", "tunnel"], default="", help="which address the phone uses, if you have both"
        )
        revoke = subcommands.add("revoke", self.revoke, "Shut a phone out.")
        revoke.add_argument("phone", metavar="PHONE", help="its id or name")

    def revoke(self, *, phone: str, **flags: Any) -> None:
        found = phones.find(phone)
        phones.revoke(found, actor=command_line.actor("phone"))
        self.say(f"{found} is revoked, also on a page that is open.")

    def pair(self, *, through: str, **flags: Any) -> None:
        actor = command_line.owner("phone")  # Whoever reads the code can become the owner's phone.
        link = phones.pairing_link(status.address_for_phone(through), actor=actor)
        if state.in_use():
            launch.running_service()
        self.stdout.write(f"{qr.for_terminal(link)}\n{link}\n\n")
        minutes = phones.CODE_LASTS // timedelta(minutes=1)
        self.say(f"Scan it with your phone's camera. It works once, within {minutes} minutes. Show it to nobody else.")

    def list_phones(self, **flags: Any) -> None:
        rows = [(phone.pk, phone.name, phone.address, phone.paired_at, phone.seen_at) for phone in phones.paired()]
        hint = "No phone is paired. `flowstate phone pair` shows a code to scan."
        self.print_table(["Id", "Name", "Address", "Paired", "Last seen"], rows, if_empty=hint)
        if not access.PHONES.is_on():
            self.say(str(phones.switched_off()))
