"""Addresses as people type them."""

import re
import socket
from typing import NamedTuple

from flowstate_site.lib.refusal import Refusal
from identity.actor import label
from relay import protocol

HTTPS = 443


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def read(cls, text: str, usual_port: int) -> "Address":
        """HOST, HOST:PORT or [IPV6]:PORT. Raises ValueError."""
        found = re.fullmatch(
            r"(?:\[([\w:.%]+)\]|([\w.-]+))(?::([0-9]{1,5}))?|([0-9a-f:.]+)", text.strip().lower(), re.A
        )
        if not found or int(found[3] or 0) > 65_535:
            raise ValueError(f"{label(text)!r} is not HOST or HOST:PORT")
        return cls(found[1] or found[2] or found[4], int(found[3] or usual_port))

    @property
    def netloc(self) -> str:
        """As in an https address."""
        return (f"[{self.host}]" if ":" in self.host else self.host) + f":{self.port}" * (self.port != HTTPS)

    @property
    def to_dial(self) -> tuple[str, int]:
        """A name under .localhost is this computer (RFC 6761), which not every system's resolver knows."""
        return "127.0.0.1" if self.host.endswith(".localhost") else self.host, self.port

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        both = self.host == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(self, family=family, backlog=1024, dualstack_ipv6=both)


def of_relay(text: str) -> Address:
    """DOMAIN or DOMAIN:PORT, also as it is pasted from a browser."""
    try:
        host, port = Address.read(re.sub(r"^https://|/$", "", text.strip(), flags=re.I), HTTPS)
    except ValueError:
        host, port = "", HTTPS
    if not (port and protocol.DOMAIN.fullmatch(host := host.removesuffix("."))):
        raise Refusal("bad_request", f"{label(text)!r} is not a relay's domain.", "Write it like relay.example.com.")
    return Address(host, port)
