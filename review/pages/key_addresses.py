"""Where a new key works, by the listeners that the running service really has open."""

import ipaddress
import json
import socket
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from flowstate_site.lib import control, home
from identity.actor import IdentifiedBy


class Way(NamedTuple):
    title: str
    address: str
    config: str
    is_only_here: bool = False
    is_unencrypted: bool = False


def ways_in(kind: IdentifiedBy, secret: str) -> list[Way]:
    """Return the ways in for a credential of this kind. The secret is shown only once, so this never refuses."""
    service = control.published()
    with suppress(control.NotRunningError):
        service = control.status() or {}

    def way(title: str, base: str, **marks: bool) -> Way:
        entry = {"type": "http", "url": f"{base}/mcp", "headers": {"Authorization": f"Bearer {secret}"}}
        return Way(title, f"{base}/mcp", json.dumps({"mcpServers": {home.server_name(): entry}}, indent=2), **marks)

    ways = []
    is_key = kind == IdentifiedBy.APP_KEY
    if is_key and (address := service.get("address")):
        if ipaddress.ip_address(urlsplit(address).hostname or "").is_loopback:
            ways.append(way("On this computer", address, is_only_here=True))
        else:
            ways.append(way("On your network", _by_name(address), is_unencrypted=address.startswith("http:")))
    if service.get("public_url") and (service.get("is_team") or not is_key):
        ways.append(way("At your team's address" if is_key else "Through your tunnel", service["public_url"]))
    if service.get("relay_url") and not is_key:
        ways.append(way("Through the relay", service["relay_url"]))
    return ways


def _by_name(address: str) -> str:
    """Replace an address such as 0.0.0.0, which only means that all of this computer's are listened on."""
    parts = urlsplit(address)
    if ipaddress.ip_address(parts.hostname or "").is_unspecified:
        return f"{parts.scheme}://{socket.gethostname()}:{parts.port}"
    return address
