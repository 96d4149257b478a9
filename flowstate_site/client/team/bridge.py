"""Carries a window's MCP to the team's server, a request for each message. To the shim it looks like a service."""

import base64
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException, HTTPResponse

from flowstate_site.client.team.server import LostError, Server, checkout_header, object_in
from flowstate_site.lib import control, jsonrpc
from flowstate_site.lib.control import Connection, Message
from flowstate_site.lib.refusal import Refusal

SILENCE_SECONDS = 150
"""Longer than the owner may take over a dialog."""
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
LOST = Refusal(
    "flowstate_unavailable",
    "The team's server did not answer this call, so a write may or may not have been saved.",
    jsonrpc.SEND_AGAIN,
)


class Bridge:
    def __init__(self, end: socket.socket, window: str) -> None:
        self._window = window
        self._end, self._writing, self._greeting = end, threading.Lock(), threading.Lock()
        self._joined: Server | None = None
        self._handshake: Message | None = None
        self._session = self._version = ""

    def run(self) -> None:
        with self._end, self._end.makefile("rb") as lines:
            for line in lines:
                message = object_in(jsonrpc.replace_lone_surrogates(line))
                if "id" in message and message.get("method") not in (None, "initialize"):
                    threading.Thread(target=self._pass_on, args=[message], daemon=True).start()
                else:
                    self._pass_on(message)  # What follows depends on it.
            with suppress(Refusal, LostError):  # Its sessions then end when they fall idle.
                self._server().send("POST", "/team/leave", b"", self._headers({}), 1).close()
                if self._session:
                    self._server().send("DELETE", "/mcp", b"", self._headers({}), 1).close()

    def _pass_on(self, message: Message) -> None:
        try:
            for answer in self._exchange(message):
                self._write(answer)
                if "method" not in answer:
                    return
            refusal = LOST
        except Refusal as error:
            refusal = error
        except (LostError, OSError, HTTPException):
            refusal = LOST
        if "id" in message and "method" in message:
            self._write(jsonrpc.refuse(message["id"], refusal, is_tool_call=message["method"] == "tools/call"))

    def _exchange(self, message: Message) -> Iterator[Message]:
        if message.get("method") == "initialize":
            self._handshake, self._session = message, ""
        session, reply = self._session, self._post(message)
        if reply.status == 404 and session and "method" in message:  # Another server has taken over, and did nothing.
            reply.close()
            self._greet_anew(session)
            reply = self._post(message)
        with reply:
            for answer in self._answers(reply):
                if message is self._handshake and "result" in answer:
                    self._session = reply.getheader("Mcp-Session-Id", "")
                    self._version = str(answer["result"].get("protocolVersion", ""))
                yield answer if "method" in answer else answer | {"id": message.get("id")}

    def _greet_anew(self, lost: str) -> None:
        assert self._handshake
        with self._greeting:
            if self._session == lost:
                with self._post(self._handshake) as reply:
                    list(self._answers(reply))
                session = reply.getheader("Mcp-Session-Id", lost)
                self._post(INITIALIZED, session).close()
                self._session = session

    def _answers(self, reply: HTTPResponse) -> Iterator[Message]:
        if reply.getheader("Content-Type", "").startswith("text/event-stream"):
            yield from filter(None, (object_in(line[5:]) for line in reply if line.startswith(b"data:")))
        elif "jsonrpc" in (answer := object_in(body := reply.read())):
            yield answer
        elif reply.status in (502, 504):
            raise LostError
        elif reply.status != 202:
            server, self._joined = self._server(), None  # The next call may find a new key.
            raise server.refusal_in(reply.status, body)

    def _post(self, message: Message, session: str = "") -> HTTPResponse:
        headers = self._headers(message) | ({"Mcp-Session-Id": session} if session else {})
        return self._server().send("POST", "/mcp", control.encode(message), headers, SILENCE_SECONDS)

    def _headers(self, message: Message) -> dict[str, str]:
        params = _inner(message, "params")
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers["X-FlowState-Window"] = self._window
        if version := _inner(params, "_meta").get(VERSION_KEY):
            name = base64.b64encode(str(params.get("name") or params.get("uri") or "").encode()).decode()
            headers |= {"MCP-Protocol-Version": str(version), "Mcp-Method": str(message.get("method", ""))}
            headers["Mcp-Name"] = name and f"=?base64?{name}?="
        elif message is not self._handshake:
            headers |= {"MCP-Protocol-Version": self._version, "Mcp-Session-Id": self._session}
        if params.get("name") == "start_here":
            given = _inner(params, "arguments")
            headers |= checkout_header(str(given.get("folder") or given.get("project") or ""))
        return headers

    def _server(self) -> Server:
        self._joined = self._joined or Server.joined()
        return self._joined

    def _write(self, message: Message) -> None:
        with self._writing, suppress(OSError):  # The window has gone.
            self._end.sendall(control.encode(message))


def connect(window: Message) -> Connection:
    ours, theirs = socket.socketpair()
    threading.Thread(target=Bridge(theirs, window["id"]).run, daemon=True).start()
    return Connection(ours, ours.makefile("rb"), {})


def _inner(outer: Message, name: str) -> Message:
    return found if isinstance(found := outer.get(name), dict) else {}
