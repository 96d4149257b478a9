"""One HTTP request to the relay's API, and its answer.

This uses h11 and not uvicorn, which owns its connections. The router has to drop a client that is slow to send its
request when others need the room, and the protocol wants even malformed HTTP to be answered in JSON.
"""

import asyncio
import json
from http import HTTPStatus
from typing import NamedTuple

import h11

from relay.transport import protocol
from relay.transport.protocol import Message

MOST_BYTES = 8_192


class Request(NamedTuple):
    method: bytes
    target: bytes
    token: str
    body: Message | None


class Answer(NamedTuple):
    status: int
    body: Message
    wait_seconds: int = 0

    @classmethod
    def error(cls, status: int, code: str, wait_seconds: int = 0) -> "Answer":
        return cls(status, {"error": code}, wait_seconds)


class Exchange:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._http = h11.Connection(h11.SERVER)
        self._head: h11.Request | None = None

    async def receive(self) -> Request | None:
        """Return the request, or None if it is too long or not HTTP."""
        room = MOST_BYTES
        body = b""
        while True:
            try:
                event = self._http.next_event()
            except h11.RemoteProtocolError:
                return None
            if event is h11.NEED_DATA:
                data = await self._reader.read(room)  # With no room left this is empty, which h11 takes for the end.
                room -= len(data)
                self._http.receive_data(data)
            elif isinstance(event, h11.Request):
                self._head = event
            elif isinstance(event, h11.Data):
                body += event.data
            elif self._head:
                return Request(self._head.method, self._head.target, _bearer_token(self._head), protocol.parse(body))
            else:
                raise ConnectionError("it hung up without a request")

    def send(self, answer: Answer) -> None:
        body = json.dumps(answer.body).encode()
        headers = [
            ("Content-Type", "application/json"),
            ("Content-Length", str(len(body))),
            ("Cache-Control", "no-store"),
            ("Connection", "close"),
        ]
        if answer.wait_seconds:
            headers.append(("Retry-After", str(answer.wait_seconds)))
        head = h11.Response(status_code=answer.status, headers=headers, reason=HTTPStatus(answer.status).phrase)
        self._writer.write(self._http.send(head))
        if not (self._head and self._head.method == b"HEAD"):
            self._writer.write(self._http.send(h11.Data(body)))


def _bearer_token(head: h11.Request) -> str:
    scheme, _, token = dict(head.headers).get(b"authorization", b"").decode("latin-1").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""
