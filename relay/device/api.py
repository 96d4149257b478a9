"""Calling the relay's API."""

import http.client
import json
import socket
import ssl
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from flowstate_site.lib.refusal import Refusal
from identity.actor import label
from relay import protocol
from relay.addresses import HTTPS, Address
from relay.device.state import Enrolment
from relay.protocol import Message

CONNECT_SECONDS, ANSWER_SECONDS = 15, 180
"""A DNS value is answered for only once it has spread."""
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
    context = ssl.create_default_context()
    if enrolment.ca_file:
        try:
            context.load_verify_locations(enrolment.ca_file)
        except OSError as error:
            cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
            message = f"Cannot use {enrolment.ca_file}: {cause}."
            raise Refusal("relay_unavailable", message, "Check FLOWSTATE_RELAY_CA_FILE.") from error
    return context


def post(enrolment: Enrolment, call: str, body: Message, token: str = "") -> Reply:
    """It follows no redirect, which would take the code or the token elsewhere."""
    headers = {"Content-Type": "application/json", "User-Agent": agent()}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    try:
        url = urlsplit(enrolment.api)
        if url.scheme != "https" and url.hostname != "127.0.0.1":
            raise ValueError("only https will do")
        address = Address(url.hostname or "", url.port or HTTPS)
        with closing(http.client.HTTPConnection(*address)) as peer:
            peer.sock = socket.create_connection(address.to_dial, CONNECT_SECONDS)
            if url.scheme == "https":
                peer.sock = trust(enrolment).wrap_socket(peer.sock, server_hostname=address.host)
            peer.sock.settimeout(ANSWER_SECONDS)
            peer.request("POST", f"{url.path.rstrip('/')}/{call}", json.dumps(body), {"Host": url.netloc, **headers})
            reply = peer.getresponse()
            return Reply(reply.status, protocol.parse(reply.read(protocol.LINE_BYTES)) or {})
    except (OSError, ValueError, http.client.HTTPException) as error:
        message = f"Cannot reach the relay at {enrolment.api}: {cause_of(error)}."
        raise Refusal("relay_unavailable", message, "Check its domain and your network.") from error


def cause_of(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, ConnectionRefusedError):
        return "nothing listens there"
    if isinstance(error, ssl.SSLError | ConnectionResetError | BrokenPipeError):
        return "it closed the connection"
    return label(getattr(error, "strerror", None) or str(error) or type(error).__name__)[:SHOWN_CHARACTERS]
