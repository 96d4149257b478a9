"""Requests from a teammate's computer to the team's server."""

import json
import os
import ssl
import sys
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from flowstate_site.lib import options
from flowstate_site.lib.refusal import Refusal
from identity import credentials
from identity.actor import this_machine
from memory.git import checkouts, paths

KEY = "server-key"
CONNECT_SECONDS = 5
JOIN_AGAIN = "Ask for a key, and run `flowstate setup --server {}`."


class LostError(Exception):
    """The request has gone out, and no answer has come."""


@dataclass
class Server:
    url: str
    key: str

    @classmethod
    def joined(cls, url: str = "") -> "Server":
        """The key is kept together with its address, so that no change of the option sends it elsewhere."""
        os.environ["DJANGO_SETTINGS_MODULE"] = "flowstate_site.settings"
        if sys.platform == "linux":  # Some apps start their servers without it, and the credential store needs it.
            os.environ.setdefault("DBUS_SESSION_BUS_ADDRESS", f"unix:path=/run/user/{os.getuid()}/bus")
        url, (its_url, _, key) = url or options.SERVER.get(), credentials.load(KEY).partition(" ")
        if its_url != url:
            raise Refusal("unauthorized", f"This computer has no key for {url}.", JOIN_AGAIN.format(url))
        return cls(url, key)

    def remember(self) -> None:
        credentials.save(KEY, f"{self.url} {self.key}")

    def send(self, method: str, path: str, body: bytes, headers: dict[str, str], seconds: float) -> HTTPResponse:
        """No redirect is followed, since the key would go along."""
        place = urlsplit(self.url)
        try:
            peer: HTTPConnection = HTTPConnection(place.netloc, timeout=CONNECT_SECONDS)
            if place.scheme == "https":
                peer = HTTPSConnection(place.netloc, timeout=CONNECT_SECONDS, context=self._trust)
            peer.connect()
        except (OSError, HTTPException) as error:
            message = f"Cannot reach {self.url}: {getattr(error, 'strerror', None) or error}. Nothing was saved."
            raise Refusal("flowstate_unavailable", message, "Check the network, and try again.") from error
        own = {"Authorization": f"Bearer {self.key}", "Connection": "close"}
        own["X-FlowState-Workspace"] = options.WORKSPACE.get() or this_machine()
        own["X-FlowState-Model"] = options.MODEL.get()
        try:
            peer.sock.settimeout(seconds)
            sent = {
                name: " ".join(text.split()).encode(errors="replace") for name, text in (own | headers).items() if text
            }
            peer.request(method, path, body or None, sent)
            return peer.getresponse()
        except (OSError, HTTPException) as error:
            peer.close()
            raise LostError from error

    def ask(self, path: str, headers: dict[str, str] | None = None, **query: str) -> dict[str, Any]:
        try:
            with self.send("GET", f"/team/{path}?{urlencode(query)}", b"", headers or {}, CONNECT_SECONDS) as reply:
                body = reply.read()
        except (LostError, OSError, HTTPException) as error:
            raise Refusal("flowstate_unavailable", f"{self.url} did not answer.", "Try again.") from error
        if reply.status != 200 or not (answer := object_in(body)):
            raise self.refusal_in(reply.status, body)
        return answer

    def refusal_in(self, status: int, body: bytes) -> Refusal:
        if status == 401:
            message = f"{self.url} does not take this key: it is wrong or revoked, or `serve` lacks --team."
            return Refusal("unauthorized", message, JOIN_AGAIN.format(self.url))
        said = object_in(body)
        if all(isinstance(said.get(name), str) for name in ("error", "message", "next")):
            return Refusal(said["error"], said["message"], said["next"])
        message = f"{self.url} answered with status {status}, and not as FlowState does."
        return Refusal("flowstate_unavailable", message, "Check the address, or try again in a moment.")

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=options.server_ca_file())


def checkout_header(folder: str) -> dict[str, str]:
    """What the server cannot find out about a folder on this computer."""
    path = paths.local(folder)
    if not path or not (place := checkouts.ancestry(Path(path))[0]).checkout:
        return {}
    return {"X-FlowState-Checkout": json.dumps([place.remote, place.subfolder, place.checkout.main_root.name])}


def object_in(body: bytes) -> dict[str, Any]:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
