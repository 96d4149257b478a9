from datetime import timedelta
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import launch, terminal
from flowstate_site.lib.refusal import Refusal
from identity import access, command_line, phones
from relay import status
from relay.device import state
from relay.phone import qr
from review.management import base


class Command(base.Command):
    help = "Pair a phone, so that it opens your inbox through the relay or your tunnel."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=["list", "pair", "revoke"], default="list")
        parser.add_argument("which", nargs="?", default="", metavar="PHONE", help="for revoke: its id or name")
        parser.add_argument("--through", choices=["relay", "tunnel"], default="", help="for pair, if you have both")

    def handle(self, *args: Any, action: str, which: str, through: str, **flags: Any) -> None:
        if bool(which) != (action == "revoke"):
            message = "`phone revoke` takes a phone's id or name, and the other actions take none."
            raise Refusal("bad_request", message, "`flowstate phone list` has them.")
        if action == "pair":
            self.pair(through)
        elif action == "revoke":
            phones.revoke(phone := phones.find(which), actor=command_line.actor("phone"))
            self.say(f"{phone} is revoked, also on a page that is open.")
        else:
            self.show()

    def pair(self, way: str) -> None:
        actor = command_line.owner("phone")  # Whoever reads the code can become the owner's phone.
        link = phones.pairing_link(status.address_for_phone(way), actor=actor)
        if state.in_use():
            launch.running_service()
        self.stdout.write(f"{qr.for_terminal(link)}\n{link}\n\n")
        minutes = phones.CODE_LASTS // timedelta(minutes=1)
        self.say(f"Scan it with your phone's camera. It works once, within {minutes} minutes. Show it to nobody else.")

    def show(self) -> None:
        rows = [(phone.pk, phone.name, phone.address, phone.paired_at, phone.seen_at) for phone in phones.paired()]
        if rows:
            self.stdout.write(terminal.table(["Id", "Name", "Address", "Paired", "Last seen"], rows))
        else:
            self.say("No phone is paired. `flowstate phone pair` shows a code to scan.")
        if not access.PHONES.is_on():
            self.say(str(phones.switched_off()))
