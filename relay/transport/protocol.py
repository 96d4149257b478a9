"""Version 1 of the relay protocol, which FlowState 2.4 speaks too: what both ends have to agree on.

The API takes and gives JSON, by POST to https://api.DOMAIN/api/NAME. An error is {"error": CODE}.

    enroll          Takes code, agent and protocol, and gives handle, device_token and hostname.
                    Errors: 400 invalid_code or upgrade_required, 429 rate_limited, and 429 waitlisted, which has
                    reason (weekly or active), position, retry_after and message.
    dns-challenge   Takes the device's token as a bearer, with action (set or clear), name and value, and gives ok.
                    Errors: 400 bad_value, 401 unauthorized, 403 not_your_name, 429 rate_limited and 502 dns_failed.

The tunnel is TLS to tunnel.DOMAIN, with one JSON object on each line. Unknown types and fields are skipped.

    type        from    fields
    hello       device  v, role, proto, handle, token, agent, name. It opens the control connection.
    welcome     relay   v, heartbeat
    error       relay   code. The relay then closes. After unauthorized, revoked or unknown_device, a device gives up.
    ping, pong  either  seq
    name        device  name. Its owner has renamed it.
    open        relay   stream, client. A client is waiting.
    reject      device  stream, reason. The relay drops that client.
    attach      device  v, stream, token. It opens a new connection, which then carries that client's bytes.
    goaway      relay   A newer connection has taken over.
    bye         device  It is stopping.
"""

import asyncio
import json
import re
from typing import Any

Message = dict[str, Any]

VERSION = 1
NAME = "flowstate-relay/1"

DEVICE_HANDLE = re.compile(r"[a-z0-9]{4,32}")
RESERVED_HANDLES = frozenset({"api", "tunnel", "www", "mail", "relay", "status", "admin", "app", "docs", "help"})
TOKEN = re.compile(r"[!-~]{32,512}")
STREAM_ID = re.compile(r"[A-Za-z0-9_-]{16,128}")
INVITE_CODE = re.compile(r"[A-Za-z0-9-]{4,64}")
ACME_DNS_VALUE = re.compile(r"[A-Za-z0-9_-]{43}")
DOMAIN = re.compile(r"(?=.{1,200}$)(?:[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z](?:[a-z0-9-]{0,61}[a-z0-9])?")

LINE_BYTES = 65_536
DEVICE_NAME_CHARACTERS = 40
MOST_STREAMS = 64
HEARTBEAT_SECONDS = 25
MIN_HEARTBEAT_SECONDS = 5
MAX_HEARTBEAT_SECONDS = 120
MISSED_HEARTBEATS_LIMIT = 3


class ProtocolError(ConnectionError):
    pass


def text_field(message: Message, key: str, form: re.Pattern[str]) -> str:
    """Return the field, or "" if it is missing or has another form."""
    value = message.get(key)
    return value if isinstance(value, str) and form.fullmatch(value) else ""


def challenge_name(hostname: str) -> str:
    return f"_acme-challenge.{hostname}"


def parse(raw: bytes) -> Message | None:
    try:
        message = json.loads(raw.decode())
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) else None


def send(writer: asyncio.StreamWriter, kind: str, **fields: object) -> None:
    if not writer.is_closing():
        writer.write(json.dumps({"type": kind, **fields}, separators=(",", ":")).encode() + b"\n")


def pong(writer: asyncio.StreamWriter, ping: Message) -> None:
    send(writer, "pong", seq=ping["seq"] if isinstance(ping.get("seq"), int | float | str) else None)


async def receive(reader: asyncio.StreamReader) -> Message:
    """Read one message. The reader's limit must be LINE_BYTES."""
    try:
        message = parse(await reader.readuntil())
    except asyncio.IncompleteReadError as error:
        raise ProtocolError("it closed the connection") from error
    except asyncio.LimitOverrunError as error:
        raise ProtocolError("it sent a line that is too long") from error
    if message is None or not isinstance(message.get("type"), str):
        raise ProtocolError("it does not speak the relay protocol")
    return message
