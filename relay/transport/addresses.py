"""Addresses as people type them."""

import re
import socket
from typing import NamedTuple

from flowstate_site.lib.refusal import Refusal
from identity.actor import label
from relay.transport import protocol

HTTPS = 443


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str, usual_port: int) -> "Address":
        """Parse HOST, HOST:PORT or [IPV6]:PORT. Raises ValueError for anything else."""
        found = re.fullmatch(
            r"(?:\[([\w:.%]+)\]|([\w.-]+))(?::([0-9]{1,5}))?|([0-9a-f:.]+)", text.strip().lower(), re.A
        )
        if not found or int(found[3] or 0) > 65_535:
            raise ValueError(f"{label(text)!r} is not HOST or HOST:PORT")
        return cls(found[1] or found[2] or found[4], int(found[3] or usual_port))

    @property
    def netloc(self) -> str:
        """Return the host and port as an https URL has them."""
        return str(self).removesuffix(f":{HTTPS}")

    @property
    def to_dial(self) -> "Address":
        """Return the address to connect to. Not every resolver knows that .localhost is this computer (RFC 6761)."""
        return Address("127.0.0.1", self.port) if self.host.endswith(".localhost") else self

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        both = self.host == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(self, family=family, backlog=1024, dualstack_ipv6=both)


def parse_relay(text: str) -> Address:
    """Parse a relay's DOMAIN or DOMAIN:PORT, also as it is pasted from a browser."""
    try:
        host, port = Address.parse(re.sub(r"^https://|/$", "", text.strip(), flags=re.I), HTTPS)
    except ValueError:
        host, port = "", HTTPS
    host = host.removesuffix(".")
    if not (port and protocol.DOMAIN.fullmatch(host)):
        raise Refusal("bad_request", f"{label(text)!r} is not a relay's domain.", "Write it like relay.example.com.")
    return Address(host, port)
