"""A web server for each port."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from flowstate_site import asgi, listeners
from flowstate_site.runtime import options
from flowstate_site.runtime.ports import Port

MOST_CONNECTIONS_FROM_ONE = 200
_ARRIVAL_SECONDS = 2 * options.CALL_TIMEOUT.get()


class WebServer(uvicorn.Server):
    def __init__(self, port: Port) -> None:
        self.port = port
        # Its connections inherit this. Otherwise each body would wait 40 ms for its headers to be acknowledged.
        port.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        certificate, key = port.tls or (None, None)
        config = uvicorn.Config(
            asgi.on(port.listener),
            http=H11Protocol if port.listener is listeners.PAGES else Impatient,  # An upload may take its time.
            ssl_certfile=certificate,
            ssl_keyfile=key,
            interface="asgi3",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            access_log=False,
            log_config=None,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The service handles them, because the web server has to be the last part to stop.


class Impatient(H11Protocol):
    """It hangs up on a request that is slow to arrive. uvicorn itself would wait for ever."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._follow()
        peer = self.client[0] if self.client else ""
        others = (
            each for each in self.connections if isinstance(each, Impatient) and (each.client or [None])[0] == peer
        )
        if not listeners.is_loopback(peer) and sum(1 for _ in others) > MOST_CONNECTIONS_FROM_ONE:
            transport.abort()

    def handle_events(self) -> None:
        super().handle_events()
        self._follow()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._relax()

    def _follow(self) -> None:
        if self.conn.their_state not in (h11.IDLE, h11.SEND_BODY):
            self._relax()
        elif self._deadline is None:
            self._deadline = self.loop.call_later(_ARRIVAL_SECONDS, self.transport.abort)

    def _relax(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = None
