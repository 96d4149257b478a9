"""A web server for each port, and one for the relay."""

import asyncio
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from flowstate_site import asgi
from flowstate_site.lib import listeners, options
from flowstate_site.lib.listeners import Listener
from flowstate_site.service.ports import Port
from relay.transport.addresses import Address

MOST_CONNECTIONS_FROM_ONE = 200
RELAYED_HANDSHAKE_SECONDS = 20
RELAYED_KEEP_ALIVE_SECONDS = 25
"""The keep-alive is longer than usual, since a new connection through the relay costs two handshakes."""
_ARRIVAL_SECONDS = 2 * options.CALL_TIMEOUT.get()


class Server(uvicorn.Server):
    def __init__(self, listener: Listener, **more: Any) -> None:
        config = uvicorn.Config(
            asgi.on(listener),
            http=_protocol_for(listener),
            interface="asgi3",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            date_header=False,  # `asgi.on` adds it.
            access_log=False,
            log_config=None,
            timeout_graceful_shutdown=2,
            **more,
        )
        super().__init__(config)
        self._stopping = asyncio.Event()

    def stop(self) -> None:
        self.should_exit = True
        self._stopping.set()

    async def main_loop(self) -> None:
        """Sleep until stopped. uvicorn's own loop wakes ten times a second, also to renew the Date header."""
        await self._stopping.wait()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The service handles signals, because the web server has to be the last part to stop.


class WebServer(Server):
    def __init__(self, port: Port) -> None:
        self.port = port
        # Accepted connections inherit TCP_NODELAY. Without it each body would wait 40 ms behind its headers.
        port.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        tls = {"ssl_certfile": port.tls.certificate, "ssl_keyfile": port.tls.key} if port.tls else {}
        super().__init__(port.listener, **tls)


class RelayedServer(Server):
    """A server without a port, which the tunnel hands each connection."""

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener, timeout_keep_alive=RELAYED_KEEP_ALIVE_SECONDS)
        self.config.load()

    async def accept(self, connection: socket.socket, context: ssl.SSLContext, client: Address) -> None:
        def speak_http() -> RelayedProtocol:
            http = RelayedProtocol(self.config, self.server_state, {})
            http.real_client = client
            return http

        if connection.family != getattr(socket, "AF_UNIX", None):  # On Windows a socket pair is TCP.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().connect_accepted_socket(
            speak_http, connection, ssl=context, ssl_handshake_timeout=RELAYED_HANDSHAKE_SECONDS
        )


class DeadlineProtocol(H11Protocol):
    """HTTP that hangs up on a slow request, or a peer with too many connections. uvicorn would wait for ever."""

    counts_peers = True
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._update_deadline()
        peer = self.client[0] if self.client else ""
        if self.counts_peers and not listeners.is_loopback(peer) and self._count_from(peer) > MOST_CONNECTIONS_FROM_ONE:
            transport.abort()

    def handle_events(self) -> None:
        super().handle_events()
        self._update_deadline()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._cancel_deadline()

    def _count_from(self, peer: str) -> int:
        clients = [other.client for other in self.connections if isinstance(other, DeadlineProtocol)]
        return sum(1 for client in clients if client and client[0] == peer)

    def _update_deadline(self) -> None:
        if self.conn.their_state not in (h11.IDLE, h11.SEND_BODY):
            self._cancel_deadline()
        elif self._deadline is None:
            self._deadline = self.loop.call_later(_ARRIVAL_SECONDS, self.transport.abort)

    def _cancel_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = None


class BalancerProtocol(DeadlineProtocol):
    counts_peers = False  # The whole team comes from one address.


class RelayedProtocol(DeadlineProtocol):
    real_client: Address

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.client = self.real_client


def _protocol_for(listener: Listener) -> type[H11Protocol]:
    if listener is listeners.PAGES:
        return H11Protocol  # An upload may take its time.
    return BalancerProtocol if listener.is_behind_balancer else DeadlineProtocol
