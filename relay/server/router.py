"""The relay's one port. The name that a client asks for decides where it goes, and only our own two end here."""

import asyncio
import logging
import socket

from relay.server import hello
from relay.server.api import Api
from relay.server.exchange import Exchange
from relay.server.peers import Handshakes, Peer
from relay.server.switchboard import Switchboard
from relay.tls.certificates import ReloadingContext
from relay.transport import protocol, streams

logger = logging.getLogger(__name__)

OWN_LABELS = ("api", "tunnel")


class Router:
    def __init__(self, domain: str, tls: ReloadingContext, api: Api, switchboard: Switchboard) -> None:
        self._domain, self._tls, self._api, self._switchboard = domain, tls, api, switchboard
        self._handshakes = Handshakes()
        self._connections: set[asyncio.Task[None]] = set()

    async def serve(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        try:
            while True:
                try:
                    client, (address, port, *_) = await asyncio.get_running_loop().sock_accept(listener)
                except ConnectionError:
                    continue
                except OSError as error:
                    logger.error("Cannot accept a connection: %s.", error.strerror)
                    await asyncio.sleep(1)
                    continue
                task = asyncio.create_task(self._serve_one(client, Peer(address.removeprefix("::ffff:"), port)))
                self._connections.add(task)
                task.add_done_callback(self._connections.discard)
                await asyncio.sleep(0)  # While connections keep coming, accepting them never yields.
        finally:
            for task in self._connections:
                task.cancel()
            await asyncio.gather(*self._connections, return_exceptions=True)

    async def _serve_one(self, client: socket.socket, peer: Peer) -> None:
        try:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            async with self._handshakes.under_way(peer.network):
                label, _, domain = (await hello.peek_name(client)).partition(".")
            if domain != self._domain:
                return
            if label in OWN_LABELS:
                await self._serve_own(label, client, peer)
            else:
                await self._switchboard.serve_client(label, client, peer)
        except (OSError, ValueError):
            pass  # Junk, silence and hang-ups are the internet's everyday noise.
        except Exception:
            logger.exception("A connection failed.")
        finally:
            client.close()

    async def _serve_own(self, label: str, client: socket.socket, peer: Peer) -> None:
        if (context := self._tls.context()) is None:
            return
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(protocol.LINE_BYTES)
        async with self._handshakes.under_way(peer.network):
            stream_protocol = asyncio.StreamReaderProtocol(reader)
            transport, _ = await loop.connect_accepted_socket(lambda: stream_protocol, client, ssl=context)
        writer = asyncio.StreamWriter(transport, stream_protocol, reader, loop)
        try:
            if label == "api":
                await self._serve_api(reader, writer, peer)
            else:
                await self._serve_tunnel(reader, writer, peer)
        finally:
            # Closing counts as a handshake, or a client that ignores the TLS goodbye would escape every limit.
            async with self._handshakes.under_way(peer.network):
                await streams.close(writer)

    async def _serve_api(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, peer: Peer) -> None:
        exchange = Exchange(reader, writer)
        async with self._handshakes.under_way(peer.network):
            request = await exchange.receive()
        exchange.send(await self._api.answer(request, peer.network))

    async def _serve_tunnel(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, peer: Peer) -> None:
        control = None
        async with self._handshakes.under_way(peer.network):
            first = await protocol.receive(reader)
            if first["type"] == "hello":
                control = await self._switchboard.admit(first, writer)
        if control:
            await self._switchboard.serve_device(control, reader)
        elif first["type"] == "attach":
            await self._switchboard.attach(first, (reader, writer))
