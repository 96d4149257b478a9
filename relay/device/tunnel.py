"""The connection to the relay, kept up, and a further one for each client that the relay announces."""

import asyncio
import ipaddress
import logging
import random
import socket
import ssl
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from enum import StrEnum
from itertools import count

from identity.actor import label
from relay.device import api, renewal, state
from relay.device.state import Enrolment
from relay.tls.certificates import ReloadingContext
from relay.transport import protocol, streams
from relay.transport.addresses import Address
from relay.transport.protocol import Message, ProtocolError
from relay.transport.streams import Stream

logger = logging.getLogger(__name__)

Accept = Callable[[socket.socket, ssl.SSLContext, Address], Awaitable[None]]
"""Takes over a client's socket, and serves HTTPS on it."""

CONNECT_SECONDS, IDLE_SECONDS = 15, 3_600
LONGEST_PAUSE, STEADY_SECONDS = 60, 30
SLOWEST_ATTEMPT = 10
"""From this attempt on, the pause is at its longest."""
FINAL_ERRORS = {
    "revoked": "the relay's operator has revoked this device",
    "unauthorized": "the relay does not take this device's token",
    "unknown_device": "the relay does not know this device",
}


class State(StrEnum):
    CONNECTING = "connecting"
    CONNECTED = "connected"
    RETRYING = "retrying"
    REFUSED = "refused"


class TurnedAwayError(Exception):
    """The relay has refused this device for good."""


class TakenOverError(ProtocolError):
    """A newer connection under the same handle has replaced this one."""


def describe(tunnel_state: str, why: str) -> str:
    return f"The tunnel is {tunnel_state}: {why}." if why else f"The tunnel is {tunnel_state}."


def pause_before(attempt: int) -> float:
    """Return a random pause, so that a relay that comes back does not meet all its devices at once."""
    longest = min(LONGEST_PAUSE, 2 ** min(attempt, SLOWEST_ATTEMPT))
    return random.uniform(longest / 2, longest)


class Tunnel:
    def __init__(self, enrolment: Enrolment, accept: Accept, name: Callable[[], Awaitable[str | None]]) -> None:
        """Prepare the tunnel. `name` gives the owner's label for this computer, if they have set one."""
        self.state, self.why = State.CONNECTING, ""
        self._enrolment, self._accept, self._name = enrolment, accept, name
        self._token = state.token()
        self._trust = api.trust(enrolment)
        self._tls = ReloadingContext(renewal.pair(), ["http/1.1"])
        self._streams: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Stay connected until cancelled, or until the relay says that there is no use in trying again."""
        try:
            await self._stay_connected()
        except TurnedAwayError as error:
            self._set_state(State.REFUSED, str(error))
        finally:
            for stream in self._streams:
                stream.cancel()
            await asyncio.gather(*self._streams, return_exceptions=True)

    async def _stay_connected(self) -> None:
        attempt = 0
        while True:
            began = time.monotonic()
            try:
                await self._connect()
            except (OSError, ValueError) as error:
                if isinstance(error, TakenOverError):
                    # Wait long, or two copies of one data folder would take the name from each other every second.
                    attempt = SLOWEST_ATTEMPT
                elif self.state == State.CONNECTED and time.monotonic() - began > STEADY_SECONDS:
                    attempt = 0
                self._set_state(State.RETRYING, api.cause_of(error))
            await asyncio.sleep(pause_before(attempt))
            attempt += 1

    def _set_state(self, new: State, why: str = "") -> None:
        if (new, why) != (self.state, self.why):
            logger.info("%s", describe(new, why))
        self.state, self.why = new, why

    async def _dial(self) -> Stream:
        to = self._enrolment
        async with asyncio.timeout(CONNECT_SECONDS):
            return await asyncio.open_connection(
                *Address(to.tunnel_host, to.tunnel_port).to_dial,
                ssl=self._trust,
                server_hostname=to.tunnel_sni or to.tunnel_host,
                limit=protocol.LINE_BYTES,
                happy_eyeballs_delay=0.25,
            )

    async def _connect(self) -> None:
        name = await self._name()
        reader, writer = await self._dial()
        heartbeats = None
        who = {"handle": self._enrolment.handle, "token": self._token, "agent": api.agent(), "name": name}
        try:
            protocol.send(writer, "hello", v=protocol.VERSION, role="control", proto=protocol.NAME, **who)
            async with asyncio.timeout(CONNECT_SECONDS):
                welcome = await _receive(reader)
                while welcome["type"] != "welcome":
                    welcome = await _receive(reader)
            heartbeat = _heartbeat_in(welcome)
            self._set_state(State.CONNECTED)
            heartbeats = asyncio.create_task(self._send_heartbeats(writer, heartbeat, name))
            while True:
                async with asyncio.timeout(protocol.MISSED_HEARTBEATS_LIMIT * heartbeat):
                    await writer.drain()
                    self._answer(await _receive(reader), writer)
        except asyncio.CancelledError:
            protocol.send(writer, "bye")
            raise
        finally:
            if heartbeats:
                heartbeats.cancel()
            writer.transport.abort()  # A dead connection would never finish a goodbye.

    async def _send_heartbeats(self, writer: asyncio.StreamWriter, heartbeat: float, sent_name: str | None) -> None:
        for number in count(1):
            await asyncio.sleep(heartbeat)
            name = await self._name()
            if name != sent_name:
                protocol.send(writer, "name", name=name)
                sent_name = name
            protocol.send(writer, "ping", seq=number)

    def _answer(self, message: Message, writer: asyncio.StreamWriter) -> None:
        if message["type"] == "ping":
            protocol.pong(writer, message)
        elif message["type"] == "open" and (stream := protocol.text_field(message, "stream", protocol.STREAM_ID)):
            if (context := self._tls.context()) is None:
                protocol.send(writer, "reject", stream=stream, reason="no_certificate")
            elif len(self._streams) >= protocol.MOST_STREAMS:
                protocol.send(writer, "reject", stream=stream, reason="busy")
            else:
                task = asyncio.create_task(self._serve(stream, context, _client_in(message)))
                self._streams.add(task)
                task.add_done_callback(self._streams.discard)

    async def _serve(self, stream: str, context: ssl.SSLContext, client: Address) -> None:
        """Serve one client through a socket pair. With a port, any program here could pose as the relay."""
        with suppress(OSError):
            outer = await self._dial()
            to_close = [outer[1]]
            try:
                protocol.send(outer[1], "attach", v=protocol.VERSION, stream=stream, token=self._token)
                ours, theirs = socket.socketpair()
                inner = await asyncio.open_connection(sock=ours)
                to_close.append(inner[1])

                async def carry() -> None:
                    await streams.splice(outer, inner, idle_seconds=IDLE_SECONDS)
                    # Close now, or a client that hangs up in its handshake would keep its place until a timeout.
                    inner[1].close()

                await asyncio.gather(self._accept(theirs, context, client), carry())
            finally:
                await streams.close(*to_close)


async def _receive(reader: asyncio.StreamReader) -> Message:
    await asyncio.sleep(0)  # Yield, or a relay that never pauses would have the service's loop to itself.
    message = await protocol.receive(reader)
    if message["type"] == "goaway":
        raise TakenOverError("another computer has connected under this name")
    if message["type"] == "error":
        code = label(str(message.get("code")))
        if code in FINAL_ERRORS:
            raise TurnedAwayError(FINAL_ERRORS[code])
        raise ProtocolError(f"it said {code}")
    return message


def _heartbeat_in(welcome: Message) -> float:
    seconds = welcome.get("heartbeat")
    seconds = seconds if isinstance(seconds, int | float) and seconds > 0 else protocol.HEARTBEAT_SECONDS
    return min(max(seconds, protocol.MIN_HEARTBEAT_SECONDS), protocol.MAX_HEARTBEAT_SECONDS)


def _client_in(message: Message) -> Address:
    """Return the client's address as the relay reports it. Only the rate limits go by it."""
    with suppress(ValueError):
        client = Address.parse(str(message.get("client")), 0)
        ipaddress.ip_address(client.host)  # This raises for anything but an IP address.
        return client
    return Address("unknown", 0)
