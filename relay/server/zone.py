"""Putting a challenge's value into the operator's DNS zone. It needs the `relay` extra."""

import asyncio
import logging
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import dns.asyncquery
import dns.asyncresolver
import dns.exception
import dns.message
import dns.name
import dns.rcode
import dns.rdatatype
import dns.tsig
import dns.update

from flowstate_site.lib import decoding
from flowstate_site.lib.refusal import Refusal
from identity.actor import label
from relay.transport import protocol

logger = logging.getLogger(__name__)

Server = tuple[str, int]

PORT = 53
TTL = 60
QUERY_SECONDS, COMMAND_SECONDS, SPREAD_SECONDS = 5, 60, 90

_KNOT_KEY = re.compile(r"(?P<algorithm>hmac-\w+):(?P<name>[\w.-]+):(?P<secret>[A-Za-z0-9+/=]+)")
_BIND_KEY = re.compile(
    r'key\s+"?(?P<name>[\w.-]+)"?\s*\{\s*algorithm\s+"?(?P<algorithm>[\w.-]+)"?\s*;\s*secret\s+"(?P<secret>[^"]+)"'
)


class Zone(ABC):
    def __init__(self, domain: str, to_check: Sequence[Server]) -> None:
        """Check published values at the servers `to_check` or, with none given, at the zone's own name servers."""
        self.domain, self._to_check = domain, to_check

    async def publish(self, name: str, value: str) -> None:
        """Set the TXT record, replacing any earlier value, and return once every name server has it."""
        with self._as_refusal():
            await self._change(name, value)
            servers = [[server] for server in self._to_check] or await self._name_servers()
            try:
                async with asyncio.timeout(SPREAD_SECONDS):
                    while servers := [server for server in servers if not await _serves(server, name, value)]:
                        await asyncio.sleep(1)
            except TimeoutError as error:
                raise ValueError(f"{servers[0][0][0]} does not serve the value after {SPREAD_SECONDS} s") from error

    async def clear(self, name: str) -> None:
        with self._as_refusal():
            await self._change(name, "")

    @abstractmethod
    async def _change(self, name: str, value: str) -> None:
        """Replace the TXT record, or delete it if the value is empty."""

    async def _name_servers(self) -> list[list[Server]]:
        """Return all addresses of each name server, since the relay may have no way to those of IPv6."""
        named = await dns.asyncresolver.resolve(await dns.asyncresolver.zone_for_name(self.domain), "NS")
        found = [await dns.asyncresolver.resolve_name(record.target) for record in named]
        return [[(address, PORT) for address in answer.addresses()] for answer in found]

    @contextmanager
    def _as_refusal(self) -> Iterator[None]:
        try:
            yield
        except (dns.exception.DNSException, OSError, ValueError, EOFError) as error:
            cause = label(getattr(error, "strerror", None) or str(error) or "there was no answer").rstrip(".")
            message = f"The DNS of {self.domain} could not be changed: {cause}."
            raise Refusal("relay_unavailable", message, "Check the relay's DNS flags.") from error


class Rfc2136Zone(Zone):
    """Changes the zone by RFC 2136 updates, signed with a TSIG key."""

    def __init__(self, domain: str, to_check: Sequence[Server], primary: Server, key_file: Path) -> None:
        super().__init__(domain, to_check)
        self._primary, self._key = primary, _key_in(key_file)

    async def _change(self, name: str, value: str) -> None:
        reply = await self._ask(dns.message.make_query(self.domain, "SOA"))
        zones = [found.name for found in (*reply.answer, *reply.authority) if found.rdtype == dns.rdatatype.SOA]
        if not zones:
            raise ValueError(f"{self._primary[0]} has no such zone")
        update = dns.update.UpdateMessage(zones[0], keyring=self._key)
        update.delete(dns.name.from_text(name), "TXT")
        if value:
            update.add(dns.name.from_text(name), TTL, "TXT", f'"{value}"')
            await self._stand_in_for_wildcard(zones[0], name, is_needed=True)
        if code := (await self._ask(update)).rcode():
            raise ValueError(f"{self._primary[0]} answered {dns.rcode.to_text(code)}")
        if not value:
            await self._stand_in_for_wildcard(zones[0], name, is_needed=False)

    async def _stand_in_for_wildcard(self, zone: dns.name.Name, name: str, *, is_needed: bool) -> None:
        """Give the device the wildcard's addresses, or take them away again.

        A wildcard does not cover a name that has another below it (RFC 4592), so a challenge would hide the device.
        """
        host = name.partition(".")[2]
        update = dns.update.UpdateMessage(zone, keyring=self._key)
        if host.partition(".")[0] in protocol.RESERVED_HANDLES:  # Those records are the operator's own.
            return
        for kind in (dns.rdatatype.A, dns.rdatatype.AAAA):
            answer = (await self._ask(dns.message.make_query(f"*.{self.domain}", kind))).answer
            if addresses := [record for found in answer if found.rdtype == kind for record in found]:
                update.delete(dns.name.from_text(host), kind)
                if is_needed:
                    update.add(dns.name.from_text(host), TTL, *addresses)
        if update.update and (await self._ask(update)).rcode():
            logger.warning("The key may not change addresses, so %s cannot be looked up during a challenge.", host)

    async def _ask(self, message: dns.message.Message) -> dns.message.Message:
        return await dns.asyncquery.tcp(message, self._primary[0], QUERY_SECONDS, self._primary[1])


class CommandZone(Zone):
    """Changes the zone by running the operator's program with `set NAME VALUE` or `clear NAME`."""

    def __init__(self, domain: str, to_check: Sequence[Server], command: Sequence[str]) -> None:
        super().__init__(domain, to_check)
        self._command = command

    async def _change(self, name: str, value: str) -> None:
        words = [*self._command, "set", name, value] if value else [*self._command, "clear", name]
        try:
            done = await asyncio.to_thread(
                subprocess.run, words, stdin=subprocess.DEVNULL, capture_output=True, timeout=COMMAND_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            raise ValueError(f"{words[0]} took over {COMMAND_SECONDS} s") from error
        if done.returncode:
            stderr = done.stderr.decode(errors="replace")[-100:]
            raise ValueError(f"{Path(words[0]).name} ended with {done.returncode}: {stderr}".rstrip(": "))


async def _serves(addresses: list[Server], name: str, value: str) -> bool:
    for address, port in addresses:
        with suppress(dns.exception.DNSException, OSError):
            reply = await dns.asyncquery.udp(dns.message.make_query(name, "TXT"), address, QUERY_SECONDS, port)
            return any(record.to_text() == f'"{value}"' for found in reply.answer for record in found)
    return False


def _key_in(path: Path) -> dns.tsig.Key:
    next_step = "Make it with `tsig-keygen NAME` or `keymgr -t NAME`."
    try:
        text = decoding.decode_unicode(path.read_bytes())
        found = _BIND_KEY.search(text) or _KNOT_KEY.search(text)
        if not found:
            raise ValueError("it holds no TSIG key")
        key = dns.tsig.Key(found["name"], found["secret"], found["algorithm"].lower())
        dns.tsig.get_context(key)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, NotImplementedError, dns.exception.DNSException) as error:
        raise Refusal("bad_request", f"Cannot use {path}: {getattr(error, 'strerror', error)}.", next_step) from error
    return key
