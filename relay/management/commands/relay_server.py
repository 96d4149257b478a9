import argparse
import ipaddress
import json
import logging
import shlex
import shutil
import socket
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management.base import CommandParser
from filelock import FileLock, Timeout

from flowstate_site.lib import private_files
from flowstate_site.lib.base_command import path
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from memory.management import base
from memory.text.counts import number_of
from relay import packages
from relay.models import Device, Invite
from relay.server import registry
from relay.server.registry import Caps
from relay.tls import certificates
from relay.tls.certificates import Pair
from relay.transport import addresses, protocol
from relay.transport.addresses import Address

if TYPE_CHECKING:
    from relay.server.zone import Zone

DEVICE_KEYS = ("handle", "state", "name", "note", "enrolled_at", "seen_at", "agent")
CHECK_HELP = "wait until this name server has each new record. Default: the zone's own name servers"
DEFAULT = "Default: %(default)s"
WAITING_KEYS = ("note", "held_until", "expires_at")


def between(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most:,}")
        return int(text)

    return number


def dns_server(text: str) -> Address:
    try:
        server = Address.parse(text, 53)
        ipaddress.ip_address(server.host)
    except ValueError as error:
        raise argparse.ArgumentTypeError("must be an IP address, with a port if that is not 53") from error
    return server


class Command(base.Command):
    help = "Run a relay for other people's FlowStates. It cannot read what it passes on."
    group = Group.REMOTE
    notes = """
        For a DNS host with an API, give `--dns-command`. It is run without a shell, and has a minute to exit with 0.
        `set` has to replace the TXT record, whose value may begin with `-`. While that record exists, the wildcard does
        not cover the device's name, so the command should give that name the wildcard's addresses too.

        Keep `--max-weekly` below 50, the number of new certificates that Let's Encrypt issues for a domain in a week. A
        code that meets a full relay stays valid, and waits in line.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser)
        add = subcommands.add("run", self.run, "Run the relay in this terminal.").add_argument
        add("--domain", help="the domain under which devices get names. Add :PORT if that is not 443")
        add("--listen", metavar="ADDRESS[:PORT]", default="", help="default: every address, and the domain's port")
        add(
            "--dns-server", type=dns_server, metavar="IP[:PORT]", help="the zone's primary server, for RFC 2136 updates"
        )
        add("--dns-key", type=path, metavar="FILE", help="its TSIG key, from `keymgr -t` or `tsig-keygen`")
        add(
            "--dns-command",
            metavar="COMMAND",
            help="instead of those two: run it with `set NAME VALUE` or `clear NAME`",
        )
        add("--dns-check", type=dns_server, action="append", default=[], metavar="IP[:PORT]", help=CHECK_HELP)
        add(
            "--tls-cert",
            type=path,
            metavar="FILE",
            help="a certificate for api.DOMAIN and tunnel.DOMAIN. Default: it gets one",
        )
        add("--tls-key", type=path, metavar="FILE", help="that certificate's key")
        add("--staging", action="store_true", help="get the certificate from Let's Encrypt's test service")
        add(
            "--max-devices",
            type=between(0, 10**6),
            default=Caps.devices,
            metavar="N",
            help=f"devices in all. {DEFAULT}",
        )
        add(
            "--max-weekly",
            type=between(0, 10**6),
            default=Caps.weekly,
            metavar="N",
            help=f"new devices in seven days. {DEFAULT}",
        )
        add("--max-streams", type=between(1, 10**6), default=1_000, metavar="N", help=f"clients at once. {DEFAULT}")
        heartbeat = between(protocol.MIN_HEARTBEAT_SECONDS, protocol.MAX_HEARTBEAT_SECONDS)
        add(
            "--heartbeat",
            type=heartbeat,
            default=protocol.HEARTBEAT_SECONDS,
            metavar="SECONDS",
            help=f"a device that misses three is dropped. {DEFAULT}",
        )
        add(
            "--idle",
            type=between(1, 86_400),
            default=300,
            metavar="SECONDS",
            help=f"close a client's connection after this much silence. {DEFAULT}",
        )
        invite = subcommands.add("invite", self.invite, "Make a code with which one device can enrol.")
        add = invite.add_argument
        add("--minutes", type=between(1, 43_200), default=15, metavar="N", help=f"how long the code lasts. {DEFAULT}")
        add("--note", default="", help="whom it is for, for your list")
        devices = subcommands.add("devices", self.list_devices, "List the devices, and who waits for a place.")
        for subparser in (invite, devices):
            subparser.add_argument("--json", action="store_true", help="print one JSON object")
        revoke = subcommands.add("revoke", self.revoke, "Shut a device out, and free its place.")
        revoke.add_argument("handle", metavar="HANDLE", help="as `relay-server devices` shows it")

    def run(self, **flags: Any) -> None:
        packages.check("relay-server run")
        from relay.server.running import Relay  # Imported late, since it needs the `relay` extra.

        if not flags["domain"]:
            raise Refusal("bad_request", "No domain was given.", "Add --domain relay.example.com.")
        address = addresses.parse_relay(flags["domain"])
        certificate = Pair.from_flags(flags["tls_cert"], flags["tls_key"])
        acme_directory = ""
        if not certificate:
            authority = certificates.LETS_ENCRYPT_STAGING if flags["staging"] else certificates.LETS_ENCRYPT
            acme_directory = settings.RELAY_OVERRIDES.get("acme_directory", authority)
            # Another domain, or the real authority after the test one, needs a certificate of its own.
            certificate = Pair.in_folder(_folder() / address.host / ("staging" if flags["staging"] else ""))
        caps = Caps(flags["max_devices"], flags["max_weekly"])
        zone = self.choose_zone(address.host, **flags)
        relay = Relay(zone, caps, certificate, acme_directory, flags["heartbeat"], flags["idle"], flags["max_streams"])
        try:
            with FileLock(_folder() / "running.lock", timeout=0, mode=0o600), _listen(flags["listen"], address) as port:
                private_files.write(_folder() / "address", address.netloc)
                logging.getLogger("relay").addHandler(logging.StreamHandler())
                relay.run(port, lambda: self.announce(address, port))
        except Timeout as error:
            raise Refusal("relay_unavailable", "A relay already runs on this data folder.", "Stop it first.") from error
        self.say("Stopped.")

    def announce(self, address: Address, port: socket.socket) -> None:
        host, number = port.getsockname()[:2]
        self.say(f"The relay for {address.netloc} listens on {host}, port {number}. Ctrl+C stops it.")

    def choose_zone(self, under: str, **flags: Any) -> "Zone":
        from relay.server import zone

        if flags["dns_server"] and flags["dns_key"] and not flags["dns_command"]:
            return zone.Rfc2136Zone(under, flags["dns_check"], flags["dns_server"], flags["dns_key"])
        if not flags["dns_command"] or flags["dns_server"] or flags["dns_key"]:
            next_step = "Give --dns-server with --dns-key, or else --dns-command."
            raise Refusal("bad_request", "The relay needs one way to change its DNS zone.", next_step)
        try:
            command = (
                [flags["dns_command"]] if shutil.which(flags["dns_command"]) else shlex.split(flags["dns_command"])
            )
        except ValueError:
            command = []
        if not (command and shutil.which(command[0])):
            raise Refusal("bad_request", "--dns-command names no program that can be run.", "Check its path.")
        return zone.CommandZone(under, flags["dns_check"], command)

    def invite(self, *, minutes: int, note: str, **flags: Any) -> None:
        code = registry.invite(timedelta(minutes=minutes), note)
        domain = private_files.read(_folder() / "address")
        if flags["json"]:
            self.stdout.write(json.dumps({"code": code, "relay": domain or None, "minutes": minutes}))
        else:
            self.say(f"This works once, within {number_of(minutes, 'minute')}:")
            self.say(f"flowstate relay enroll --relay {domain or 'DOMAIN'} --code {code}")

    def list_devices(self, **flags: Any) -> None:
        devices = [{key: getattr(device, key) for key in DEVICE_KEYS} for device in Device.objects.order_by("pk")]
        waiting = [{key: getattr(invite, key) for key in WAITING_KEYS} for invite in Invite.objects.in_line()]
        if flags["json"]:
            self.stdout.write(json.dumps({"devices": devices, "waiting": waiting}, default=datetime.isoformat))
            return
        hint = "No device has enrolled. `flowstate relay-server invite` makes a code."
        self.print_table(_headings(DEVICE_KEYS), [list(row.values()) for row in devices], if_empty=hint)
        if waiting:
            self.stdout.write("\nWaiting for a place, the next one first:")
            self.print_table(_headings(WAITING_KEYS), [list(row.values()) for row in waiting])

    def revoke(self, *, handle: str, **flags: Any) -> None:
        device, is_new = registry.revoke(handle)
        self.say(f"{device} is revoked, and its place is free." if is_new else f"{device} was revoked already.")


def _headings(keys: tuple[str, ...]) -> list[str]:
    return [key.removesuffix("_at").replace("_", " ").capitalize() for key in keys]


def _folder() -> Path:
    return private_files.make_folder(settings.DATA_FOLDER / "relay-server")


def _listen(given: str, public: Address) -> socket.socket:
    everywhere = "::" if socket.has_dualstack_ipv6() else "0.0.0.0"
    try:
        return Address.parse(given or everywhere, public.port).listen()
    except (OSError, ValueError, TypeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        message = f"Cannot listen on {given or f'port {public.port}'}: {cause}."
        raise Refusal("relay_unavailable", message, "Choose another with --listen, or mend that.") from error
