"""`flowstate mcp`: carries one window's MCP between its stdio and the service.

Django and the SDK cost seconds and about 90 MB, so a window loads neither. The shim reads the messages only as far
as it needs to outlive the service: it keeps the handshake to replay it, and knows which requests await an answer.
Until it is first connected, it answers the opening requests itself.
"""

import codecs
import json
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, NamedTuple, NoReturn

from flowstate_site.client import opening
from flowstate_site.lib import control, handshake, home, jsonrpc, launch, options, presence
from flowstate_site.lib.control import Connection, Message
from flowstate_site.lib.refusal import Refusal

REPLAY_ID = "flowstate-replay"
LAST_ANSWER_SECONDS = 1.5
"""After stdin closes, how long to wait for each answer that is still due."""
SILENCE_SECONDS = 2
"""How far past a call's time limit the service may be silent before it is asked whether it is alive."""
LEAVE_SECONDS = 1.5
RESENDS = 2
END_BYTES = 4096

LOST = Refusal(
    "flowstate_unavailable",
    "FlowState's service stopped or froze during this call, so a write may or may not have been saved.",
    jsonrpc.SEND_AGAIN,
)


class Request(NamedTuple):
    line: bytes
    method: str
    resent: int = 0


ServeHere = Callable[[Message], Connection]
"""Serves a window inside this process, when the service is switched off or cannot be had."""


class Link:
    """One connection, and the requests on it that have no answer yet."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.pending: dict[str | int, Request] = {}
        self.usable = True
        self.quiet_since = time.monotonic()

    def hang_up(self) -> None:
        self.usable = False
        with suppress(OSError):  # The other end may have hung up first.
            self.connection.socket.shutdown(socket.SHUT_RDWR)


class Shim:
    def __init__(self, output: BinaryIO, serve_here: ServeHere) -> None:
        self._output = output
        self._serve_here = serve_here
        self._use_service = options.SERVICE.get()
        self._presence = control.presence_folder() / os.urandom(16).hex()
        self._window: Message = {
            "id": self._presence.name,
            "folder": os.environ.get("CLAUDE_PROJECT_DIR") or home.working_folder(),
            "idle_minutes": options.IDLE_MINUTES.get(),
            "tools": options.TOOLS.get(),
            "model": options.MODEL.get(),
            "workspace": options.WORKSPACE.get(),
            "call_timeout": options.CALL_TIMEOUT.get(),
        }
        self._initialize: Message | None = None
        self._stateless_opening: Message | None = None
        self._links: list[Link] = []
        self._is_opening = _will_reach_this_build()
        self._first_connection = threading.Thread(target=self._connect_ahead, daemon=True)
        self._sending = threading.Lock()  # Held while connecting and sending, which can block.
        self._state = threading.Condition()  # Guards the links' fields and the output. Taken after _sending.

    def read(self, source: BinaryIO) -> None:
        """Forward the app's messages until it closes stdin, then wait for the answers that are due."""
        while line := source.readline(jsonrpc.REQUEST_BYTES + 2):
            if len(line.rstrip(b"\r\n")) > jsonrpc.REQUEST_BYTES:
                self._answer(jsonrpc.refuse_oversized(line[:END_BYTES], _skip_to_end(line, source)))
            elif message := line.removeprefix(codecs.BOM_UTF8).strip():
                self._from_app(message + b"\n")
        with self._state:
            while any(link.pending for link in self._links) and self._state.wait(LAST_ANSWER_SECONDS):
                pass

    def leave(self) -> None:
        """Tell the other end that this window is over, and give it a moment to close the window's sessions."""
        presence.release(self._presence)
        with self._state:
            for link in self._links:
                link.pending.clear()
                with suppress(OSError):
                    link.connection.socket.shutdown(socket.SHUT_WR)
            self._state.wait_for(lambda: not self._links, LEAVE_SECONDS)
        launch.stop_tied_service()

    def _from_app(self, line: bytes) -> None:
        try:
            message = json.loads(line.decode())
        except (ValueError, RecursionError):
            self._answer(
                jsonrpc.error(None, jsonrpc.PARSE_ERROR, "Parse error: send one JSON object a line, in UTF-8.")
            )
            return
        if not isinstance(message, dict):
            self._answer(
                jsonrpc.error(None, jsonrpc.INVALID_REQUEST, "Send one JSON object a line. There are no batches.")
            )
        elif isinstance(message.get("id"), str | int) and isinstance(message.get("method"), str):
            if not self._answer_opening(message):
                self._request(message["id"], Request(line, message["method"]))
        elif message.keys() & {"method", "result", "error"}:
            self._broadcast(line, message)
        else:
            self._answer(jsonrpc.error(message.get("id"), jsonrpc.INVALID_REQUEST, "A request needs a method."))

    def _answer_opening(self, request: Message) -> bool:
        """Answer a request that needs no service, and connect meanwhile. Return whether it was such a one."""
        with self._state:
            result = opening.result_for(request, self._initialize, self._window["tools"]) if self._is_opening else None
            if result is None:
                return False
            if request["method"] == "initialize":
                self._initialize = request
            elif not self._initialize:
                self._stateless_opening = request
            self._answer({"jsonrpc": "2.0", "id": request["id"], "result": result})
        if not self._first_connection.ident:
            self._first_connection.start()
        return True

    def _connect_ahead(self) -> None:
        with self._sending:
            try:
                if self._is_opening:
                    self._connect()
            except Refusal as refusal:
                print(f"flowstate: {home.in_this_profile(str(refusal))}", file=sys.stderr)

    def _request(self, request_id: str | int, request: Request) -> None:
        with self._sending:
            try:
                link = self._track(request_id, request) or self._track(request_id, request, self._connect())
            except Refusal as refusal:
                if not self._first_connection.ident:
                    raise
                # The app was told that all is well, so the model has to hear why it is not.
                self._answer(jsonrpc.refuse(request_id, refusal, is_tool_call=request.method == "tools/call"))
                return
            if link is None:
                self._answer_lost(request_id, request)
            else:
                _send(link, request.line)

    def _track(self, request_id: str | int, request: Request, link: Link | None = None) -> Link | None:
        """Note the request as pending on the link, by default the newest. Return None if that takes no requests."""
        with self._state:
            if link is None and self._links:
                link = self._links[-1]
            if link is None or not link.usable:
                return None
            if not link.pending:
                link.quiet_since = time.monotonic()
            link.pending[request_id] = request
            return link

    def _broadcast(self, line: bytes, message: Message) -> None:
        """Pass on a notification or a reply. Neither is worth starting a service for."""
        with self._state:
            if self._is_opening:  # The service is told of the handshake once it is there.
                return
        with self._sending:
            with self._state:
                links = list(self._links)
                params = message.get("params")
                if message.get("method") == "notifications/cancelled" and isinstance(params, dict):
                    cancelled = params.get("requestId")
                    if isinstance(cancelled, str | int):
                        for link in links:
                            link.pending.pop(cancelled, None)
            for link in links:
                _send(link, line)

    def _open_connection(self) -> Connection:
        if options.SERVER.get():
            from flowstate_site.client.team import bridge  # Imported late: it loads keyring and the HTTP client.

            return bridge.connect(self._window)
        if self._use_service:
            try:
                return launch.connect_to_service("mcp", window=self._window)
            except control.NotRunningError:
                log = home.data_folder() / "logs" / "flowstate.log"
                print(f"flowstate: no shared service (see {log}), so this window serves itself.", file=sys.stderr)
        return self._serve_here(self._window)

    def _connect(self) -> Link:
        if "presence" not in self._window:
            self._window["presence"] = ""
            with suppress(OSError, Refusal):  # Without the file, sessions end with the connection or when idle.
                presence.hold(self._presence)
                self._window["presence"] = self._presence.name
        link = Link(self._open_connection())
        with self._state:
            if self._initialize:
                _send(link, handshake.encode({**self._initialize, "id": REPLAY_ID}))
                _send(link, handshake.encode({"jsonrpc": "2.0", "method": "notifications/initialized"}))
            elif self._stateless_opening:  # The service words its errors by the era that the app began in.
                _send(link, handshake.encode({**self._stateless_opening, "id": REPLAY_ID}))
            self._is_opening = False
            self._links.append(link)
        threading.Thread(target=self._listen, args=[link], daemon=True).start()
        if link.connection.status:
            threading.Thread(target=self._watch, args=[link], daemon=True).start()
        return link

    def _watch(self, link: Link) -> None:
        """Hang up on a service that has frozen. It enforces the time limit on calls itself, so none would fire."""
        while link in self._links:
            time.sleep(SILENCE_SECONDS)
            if link.pending and time.monotonic() - link.quiet_since > self._window["call_timeout"] + SILENCE_SECONDS:
                try:
                    control.status()
                    link.quiet_since = time.monotonic()
                except control.NotAnsweringError:
                    link.hang_up()

    def _listen(self, link: Link) -> None:
        with suppress(OSError):  # A reset ends the link just as its last line does.
            for line in link.connection.lines:
                if line.endswith(b"\n"):  # Otherwise the service died in mid-line.
                    self._from_service(link, line)
        with self._state:
            link.hang_up()
            unanswered = dict(link.pending)
        for request_id, request in unanswered.items():
            # A tool call may have had its effect. Anything else only reads, and can simply be asked again.
            if request.method == "tools/call" or request.resent >= RESENDS:
                self._answer_lost(request_id, request)
            else:
                self._request(request_id, request._replace(resent=request.resent + 1))
        with self._sending, self._state:
            self._links.remove(link)
            link.connection.close()
            self._state.notify_all()

    def _from_service(self, link: Link, line: bytes) -> None:
        message = json.loads(line)
        with self._state:
            link.quiet_since = time.monotonic()
            if line == control.LEAVING:
                link.usable = False
            elif message.get("id") != REPLAY_ID:
                request = None if "method" in message else link.pending.pop(message.get("id"), None)
                if request and request.method == "initialize" and "result" in message:
                    self._initialize = json.loads(request.line)
                self._write(line)
                self._state.notify_all()
            if not link.usable and not link.pending:
                link.hang_up()

    def _answer_lost(self, request_id: str | int, request: Request) -> None:
        self._answer(jsonrpc.refuse(request_id, LOST, is_tool_call=request.method == "tools/call"))

    def _answer(self, message: Message) -> None:
        with self._state:
            self._write(handshake.encode(message))

    def _write(self, line: bytes) -> None:
        try:
            self._output.write(line)
            self._output.flush()
        except OSError:
            _exit()  # The app has gone.


def run(serve_here: ServeHere) -> NoReturn:
    source, output = _claim_stdio()
    shim = Shim(output, serve_here)
    shim.read(source)
    shim.leave()
    _exit()


def _will_reach_this_build() -> bool:
    """Whether the window's calls will be answered by this very program, and not by a team's server or another build."""
    if options.SERVER.get():
        return False
    service = control.published()
    return not service or service.get("build") == control.this_build() or control.is_outdated(service)


def _send(link: Link, line: bytes) -> None:
    try:
        link.connection.socket.sendall(line)
    except OSError:
        link.hang_up()  # Its listener then deals with what was pending.


def _skip_to_end(start: bytes, source: BinaryIO) -> bytes:
    """Read past the rest of an oversized line, keeping only its end."""
    tail = start[-END_BYTES:]
    while not tail.endswith(b"\n") and (chunk := source.readline(1 << 20)):
        tail = (tail + chunk)[-END_BYTES:]
    return tail


def _claim_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Move the protocol to private descriptors. A stray print then lands on stderr, and children inherit neither."""
    source, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2 if sys.stderr else nothing, 1)
    os.close(nothing)
    return source, output


def _exit() -> NoReturn:
    # Not sys.exit: that would wait for a fallback's thread that is stuck behind a locked database. Every write
    # that has a receipt is on disk already.
    os._exit(0)
