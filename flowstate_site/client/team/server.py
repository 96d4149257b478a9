"""Requests from a teammate's computer to the team's server."""

import json
import os
import socket
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import httpx2

from flowstate_site.lib import http_client, options
from flowstate_site.lib.refusal import Refusal
from identity import credentials

KEY = "server-key"
CONNECT_SECONDS = 5
JOIN_AGAIN = "Ask for a key, and run `flowstate setup --server {}`."


@dataclass
class Server:
    url: str
    key: str

    @classmethod
    def joined(cls, url: str = "") -> "Server":
        """Return the server with its saved key. The key is tied to one address, so no option can send it elsewhere."""
        os.environ["DJANGO_SETTINGS_MODULE"] = "flowstate_site.settings"
        if sys.platform == "linux":  # The credential store needs D-Bus, and some apps do not pass its address on.
            os.environ.setdefault("DBUS_SESSION_BUS_ADDRESS", f"unix:path=/run/user/{os.getuid()}/bus")
        url = url or options.SERVER.get()
        saved_url, _, key = credentials.load(KEY).partition(" ")
        if saved_url != url:
            raise Refusal("unauthorized", f"This computer has no key for {url}.", JOIN_AGAIN.format(url))
        return cls(url, key)

    def warm_up(self) -> None:
        """Load the certificates, and the modules that httpx2 imports only for its first request."""
        with suppress(http_client.NotSentError):  # A request reports that.
            httpx2.HTTPTransport(verify=self._trust).close()

    def remember(self) -> None:
        credentials.save(KEY, f"{self.url} {self.key}")

    @contextmanager
    def request(
        self, method: str, path: str, headers: dict[str, str], *, seconds: float, body: bytes | None = None
    ) -> Iterator[httpx2.Response]:
        """Yield the response. Raises a Refusal if nothing was sent, and RequestError if the answer is lost."""
        headers = {
            "Authorization": f"Bearer {self.key}",
            "X-FlowState-Workspace": options.WORKSPACE.get() or socket.gethostname(),
            "X-FlowState-Model": options.MODEL.get(),
            **headers,
        }
        try:
            with http_client.stream(
                method,
                self.url + path,
                headers={name: " ".join(value.split()) for name, value in headers.items() if value},
                content=body,
                seconds=seconds,
                connect_seconds=CONNECT_SECONDS,
                trust=self._trust,
            ) as response:
                yield response
        except http_client.NotSentError as error:
            message = f"Cannot reach {self.url}: {error}. Nothing was saved."
            raise Refusal("flowstate_unavailable", message, "Check the network, and try again.") from error

    def ask(self, path: str, headers: dict[str, str] | None = None, **query: str) -> dict[str, Any]:
        return self._exchange("GET", f"/team/{path}?{urlencode(query)}", headers or {})

    def post(self, path: str, headers: dict[str, str], message: object, **query: str) -> dict[str, Any]:
        """Ask with the message in the body. Proxies and servers write an address into their logs."""
        headers = {**headers, "Content-Type": "application/json"}
        return self._exchange("POST", f"/team/{path}?{urlencode(query)}", headers, json.dumps(message).encode())

    def _exchange(self, method: str, path: str, headers: dict[str, str], body: bytes | None = None) -> dict[str, Any]:
        try:
            with self.request(method, path, headers, seconds=CONNECT_SECONDS, body=body) as reply:
                answer = parse_object(reply.read())
        except http_client.RequestError as error:
            raise Refusal("flowstate_unavailable", f"{self.url} did not answer.", "Try again.") from error
        if reply.status_code != 200 or not answer:
            raise self.refusal_for(reply.status_code, answer)
        return answer

    def refusal_for(self, status: int, answer: dict[str, Any]) -> Refusal:
        if status == 401:
            message = f"{self.url} does not take this key: it is wrong or revoked, or `serve` lacks --team."
            return Refusal("unauthorized", message, JOIN_AGAIN.format(self.url))
        if all(isinstance(answer.get(name), str) for name in ("error", "message", "next")):
            return Refusal(answer["error"], answer["message"], answer["next"])
        message = f"{self.url} answered with status {status}, and not as FlowState does."
        return Refusal("flowstate_unavailable", message, "Check the address, or try again in a moment.")

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        ca_file = options.server_ca_file()
        if not ca_file:
            return http_client.system_trust()
        try:
            return ssl.create_default_context(cafile=ca_file)
        except OSError as error:
            raise http_client.NotSentError(f"{ca_file} is no file of certificates") from error


def parse_object(body: bytes | str) -> dict[str, Any]:
    """Return the JSON object, or an empty one if the body is anything else."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
