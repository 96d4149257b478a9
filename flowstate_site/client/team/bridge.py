"""Carries a window's MCP to the team's server, a request for each message. To the shim it looks like a service."""

import base64
import socket
import threading
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, suppress

import httpx2

from flowstate_site.client.team import guards
from flowstate_site.client.team.checkout_header import checkout_header
from flowstate_site.client.team.server import Server, parse_object
from flowstate_site.lib import handshake, jsonrpc
from flowstate_site.lib.control import Connection, Message
from flowstate_site.lib.http_client import RequestError
from flowstate_site.lib.refusal import Refusal

SILENCE_SECONDS = 150
"""The wait for the server is longer than the owner may take over a dialog."""
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
LOST = Refusal(
    "flowstate_unavailable",
    "The team's server did not answer this call, so a write may or may not have been saved.",
    jsonrpc.SEND_AGAIN,
)


class Bridge:
    def __init__(self, shim: socket.socket, window: str) -> None:
        self._shim = shim
        self._window = window
        self._write_lock = threading.Lock()
        self._handshake_lock = threading.Lock()
        self._joined: Server | None = None
        self._handshake: Message | None = None
        self._session = self._version = ""

    def run(self) -> None:
        has_closed = threading.Event()
        threading.Thread(target=guards.follow, args=[has_closed], daemon=True).start()
        with self._shim, self._shim.makefile("rb") as lines:
            for line in lines:
                message = parse_object(jsonrpc.replace_lone_surrogates(line))
                if "id" in message and message.get("method") not in (None, "initialize"):
                    threading.Thread(target=self._forward, args=[message], daemon=True).start()
                else:
                    self._forward(message)  # Later messages depend on this one, so it gets no thread.
            has_closed.set()
            with suppress(Refusal, RequestError):  # If this fails, the sessions end when they fall idle.
                self._notify("POST", "/team/leave")
                if self._session:
                    self._notify("DELETE", "/mcp")

    def _forward(self, message: Message) -> None:
        refusal = LOST
        try:
            with closing(self._exchange(message)) as answers:
                for answer in answers:
                    if "method" not in answer:
                        self._write(answer | {"id": message.get("id")})
                        return
                    self._write(answer)  # The server's own requests and notifications come before its reply.
        except Refusal as error:
            refusal = error
        except RequestError:
            pass  # The call is answered as lost.
        if "id" in message and "method" in message:
            self._write(jsonrpc.refuse(message["id"], refusal, is_tool_call=message["method"] == "tools/call"))

    def _exchange(self, message: Message) -> Generator[Message, None, None]:
        if message.get("method") == "initialize":
            self._handshake = message
            self._session = ""
        session = self._session
        with self._post(message) as reply:
            is_session_lost = reply.status_code == 404 and session and "method" in message
            if not is_session_lost:
                for answer in self._answers(reply):
                    if message is self._handshake and "result" in answer:
                        self._session = reply.headers.get("Mcp-Session-Id", "")
                        self._version = str(answer["result"].get("protocolVersion", ""))
                    yield answer
                return
        # Another server has taken over and has done nothing, so the message can be sent again.
        self._replace_session(session)
        with self._post(message) as reply:
            yield from self._answers(reply)

    def _replace_session(self, lost: str) -> None:
        assert self._handshake
        with self._handshake_lock:
            if self._session != lost:  # Another call has replaced it already.
                return
            with self._post(self._handshake) as reply:
                list(self._answers(reply))
            session = reply.headers.get("Mcp-Session-Id", lost)
            with self._post(INITIALIZED, session):
                self._session = session

    def _answers(self, reply: httpx2.Response) -> Iterator[Message]:
        if reply.headers.get("Content-Type", "").startswith("text/event-stream"):
            for event in httpx2.EventSource(reply, max_event_size=None):
                if answer := parse_object(event.data):
                    yield answer
            return
        answer = parse_object(reply.read())
        if "jsonrpc" in answer:
            yield answer
        elif reply.status_code in (502, 504):
            raise RequestError("a proxy lost the answer")
        elif reply.status_code != 202:
            refusal = self._server().refusal_for(reply.status_code, answer)
            self._joined = None  # The next call may find a new key.
            raise refusal

    def _post(self, message: Message, session: str = "") -> AbstractContextManager[httpx2.Response]:
        headers = self._headers(message)
        if session:
            headers["Mcp-Session-Id"] = session
        return self._server().request("POST", "/mcp", headers, body=handshake.encode(message), seconds=SILENCE_SECONDS)

    def _notify(self, method: str, path: str) -> None:
        with self._server().request(method, path, self._headers({}), seconds=1):
            pass  # The answer does not matter.

    def _headers(self, message: Message) -> dict[str, str]:
        params = _inner(message, "params")
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers["X-FlowState-Window"] = self._window
        if version := _inner(params, "_meta").get(VERSION_KEY):
            name = base64.b64encode(str(params.get("name") or params.get("uri") or "").encode()).decode()
            headers |= {"MCP-Protocol-Version": str(version), "Mcp-Method": str(message.get("method", ""))}
            if name:
                headers["Mcp-Name"] = f"=?base64?{name}?="
        elif message is not self._handshake:
            headers |= {"MCP-Protocol-Version": self._version, "Mcp-Session-Id": self._session}
        if params.get("name") == "start_here":
            arguments = _inner(params, "arguments")
            headers |= checkout_header(str(arguments.get("folder") or arguments.get("project") or ""))
        return headers

    def _server(self) -> Server:
        self._joined = self._joined or Server.joined()
        return self._joined

    def _write(self, message: Message) -> None:
        with self._write_lock, suppress(OSError):  # The window has gone.
            self._shim.sendall(handshake.encode(message))


def connect(window: Message) -> Connection:
    ours, theirs = socket.socketpair()
    threading.Thread(target=Bridge(theirs, window["id"]).run, daemon=True).start()
    return Connection(ours, ours.makefile("rb"), {})


def _inner(outer: Message, name: str) -> Message:
    value = outer.get(name)
    return value if isinstance(value, dict) else {}
