"""Calling the relay's API."""

import json
import ssl
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from flowstate_site.lib import http_client
from flowstate_site.lib.refusal import Refusal
from identity.actor import label
from relay.device.state import Enrolment
from relay.transport import protocol
from relay.transport.addresses import HTTPS, Address
from relay.transport.protocol import Message

CONNECT_SECONDS = 15
ANSWER_SECONDS = 180
"""The relay confirms a DNS value only once all name servers have it."""
SHOWN_CHARACTERS = 80


class Reply(NamedTuple):
    status: int
    body: Message

    @property
    def error(self) -> str:
        return label(str(self.body.get("error") or f"status {self.status}"))[:SHOWN_CHARACTERS]


def agent() -> str:
    return f"flowstate/{settings.VERSION}"


def trust(enrolment: Enrolment) -> ssl.SSLContext:
    """Return a TLS context that trusts the system's store and the enrolment's CA file."""
    try:
        context = http_client.system_trust()
    except http_client.RequestError as error:
        raise Refusal("relay_unavailable", f"{error}.", "Correct it, or unset it.") from error
    if enrolment.ca_file:
        try:
            context.load_verify_locations(enrolment.ca_file)
        except OSError as error:
            cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
            message = f"Cannot use {enrolment.ca_file}: {cause}."
            raise Refusal("relay_unavailable", message, "Check FLOWSTATE_RELAY_CA_FILE.") from error
    return context


def post(enrolment: Enrolment, call: str, body: Message, token: str = "") -> Reply:
    """Call the API. No redirect is followed, since it would take the code or the token elsewhere."""
    try:
        url = urlsplit(enrolment.api)
        if url.scheme != "https" and url.hostname != "127.0.0.1":
            raise ValueError("only https will do")
        headers = {"Host": url.netloc, "Content-Type": "application/json", "User-Agent": agent()}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        target = Address(url.hostname or "", url.port or HTTPS).to_dial
        reply = http_client.fetch(
            "POST",
            f"{url.scheme}://{target}{url.path.rstrip('/')}/{call}",
            headers=headers,
            content=json.dumps(body).encode(),
            trust=trust(enrolment),
            server_name=url.hostname,
            connect_seconds=CONNECT_SECONDS,
            seconds=ANSWER_SECONDS,
            most_bytes=protocol.LINE_BYTES,
        )
    except (http_client.RequestError, ValueError) as error:
        message = f"Cannot reach the relay at {enrolment.api}: {cause_of(error)}."
        raise Refusal("relay_unavailable", message, "Check its domain and your network.") from error
    return Reply(reply.status, protocol.parse(reply.body) or {})


def cause_of(error: Exception) -> str:
    """Return why a connection failed, as one short line, since it may quote what the other end sent."""
    cause = str(error) if isinstance(error, http_client.RequestError) else http_client.describe(error)
    return label(cause)
