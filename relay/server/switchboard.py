"""The devices that are connected, and the joining of each client to its own."""

import asyncio
import hmac
import logging
import secrets
import socket
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from asgiref.sync import sync_to_async
from django.db import DatabaseError, transaction
from django.utils import timezone

from identity.actor import label
from identity.tokens import digest
from relay.models import SEEN_EVERY, Device
from relay.server.peers import Peer
from relay.transport import protocol, streams
from relay.transport.protocol import Message
from relay.transport.streams import Stream

logger = logging.getLogger(__name__)

ATTACH_SECONDS = 10
STREAMS_FROM_ONE = protocol.MOST_STREAMS // 2
"""Handles are public, in the certificate logs, so one stranger must not be able to take up all of a device's."""


@dataclass
class Control:
    """A device's control connection."""

    handle: str
    token_digest: str
    writer: asyncio.StreamWriter
    name: str
    agent: str


@dataclass
class Pending:
    """A client that has been announced to its device."""

    control: Control
    attached: "asyncio.Future[Stream | None]" = field(default_factory=asyncio.Future)
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Switchboard:
    def __init__(self, *, heartbeat: int, idle_seconds: float, most_streams: int) -> None:
        self._heartbeat, self._idle_seconds, self._most_streams = heartbeat, idle_seconds, most_streams
        self._controls: dict[str, Control] = {}
        self._streams: dict[str, Pending] = {}
        self._clients: defaultdict[str, dict[asyncio.Task[None], str]] = defaultdict(dict)
        """Each handle's clients, with their networks. They outlast the control connection that opened them."""
        self._saved: dict[str, tuple[str, str]] = {}
        self._saved_at = 0.0

    async def serve_client(self, handle: str, client: socket.socket, peer: Peer) -> None:
        task = asyncio.current_task()
        control = self._controls.get(handle)
        if not (task and control) or len(self._streams) >= self._most_streams:
            return
        others = self._clients[handle]
        if len(others) >= protocol.MOST_STREAMS or Counter(others.values())[peer.network] >= STREAMS_FROM_ONE:
            return
        stream = secrets.token_urlsafe(24)
        others[task] = peer.network
        pending = self._streams[stream] = Pending(control)
        protocol.send(control.writer, "open", stream=stream, client=str(peer))
        try:
            if device := await asyncio.wait_for(pending.attached, ATTACH_SECONDS):
                await self._join(client, device)
        finally:
            pending.over.set()
            del others[task], self._streams[stream]

    async def attach(self, message: Message, device: Stream) -> None:
        """Join a device's new connection to its client, until the stream ends. A wrong token leaves it waiting."""
        pending = self._waiting_in(message)
        token = protocol.text_field(message, "token", protocol.TOKEN)
        is_its_own = pending and hmac.compare_digest(digest(token), pending.control.token_digest)
        if pending and is_its_own and message.get("v") == protocol.VERSION:
            pending.attached.set_result(device)
            await pending.over.wait()

    async def admit(self, hello: Message, writer: asyncio.StreamWriter) -> Control | None:
        try:
            device = await Device.objects.filter(
                handle=protocol.text_field(hello, "handle", protocol.DEVICE_HANDLE)
            ).afirst()
            error = _error_for(hello, device)
        except DatabaseError:
            logger.exception("The database refused.")
            device, error = None, "busy"
        if error or device is None:
            protocol.send(writer, "error", code=error)
            return None
        return Control(device.handle, device.digest, writer, _name_in(hello), label(str(hello.get("agent", ""))))

    async def serve_device(self, control: Control, reader: asyncio.StreamReader) -> None:
        if earlier := self._controls.get(control.handle):
            protocol.send(earlier.writer, "goaway")
            earlier.writer.close()
        self._controls[control.handle] = control
        protocol.send(control.writer, "welcome", v=protocol.VERSION, heartbeat=self._heartbeat)
        logger.info("%s has connected.", control.handle)
        try:
            while await self._handle_message(control, reader):
                await asyncio.sleep(0)  # Yield, or a device that never pauses would have the loop to itself.
        finally:
            if self._controls.get(control.handle) is control:
                del self._controls[control.handle]
                logger.info("%s has gone.", control.handle)

    async def sync_with_database(self) -> None:
        """Cut off revoked devices and save who is connected, since the operator's commands run in other processes."""
        async for handle in Device.objects.exclude(revoked_at=None).values_list("handle", flat=True):
            if control := self._controls.pop(handle, None):
                logger.info("%s has been revoked.", handle)
                protocol.send(control.writer, "error", code="revoked")
                control.writer.close()
            for client in self._clients.pop(handle, ()):
                client.cancel()
        now = {handle: (control.name, control.agent) for handle, control in self._controls.items()}
        if now != self._saved or time.monotonic() - self._saved_at > SEEN_EVERY.total_seconds():
            await sync_to_async(_save_connected)(now, self._saved)
            self._saved, self._saved_at = now, time.monotonic()

    async def _handle_message(self, control: Control, reader: asyncio.StreamReader) -> bool:
        """Act on the device's next message. Return False if it has said goodbye."""
        async with asyncio.timeout(protocol.MISSED_HEARTBEATS_LIMIT * self._heartbeat):
            await control.writer.drain()
            message = await protocol.receive(reader)
        if message["type"] == "ping":
            protocol.pong(control.writer, message)
        elif message["type"] == "name":
            control.name = _name_in(message)
        elif message["type"] == "reject":
            pending = self._waiting_in(message)
            if pending and pending.control is control:
                pending.attached.set_result(None)
        return bool(message["type"] != "bye")

    def _waiting_in(self, message: Message) -> Pending | None:
        pending = self._streams.get(protocol.text_field(message, "stream", protocol.STREAM_ID))
        return pending if pending and not pending.attached.done() else None

    async def _join(self, client: socket.socket, device: Stream) -> None:
        outside = await asyncio.open_connection(sock=client)
        try:
            await streams.splice(outside, device, idle_seconds=self._idle_seconds)
        finally:
            await streams.close(outside[1], device[1])


def _error_for(hello: Message, device: Device | None) -> str:
    if (hello.get("v"), hello.get("proto"), hello.get("role")) != (protocol.VERSION, protocol.NAME, "control"):
        return "upgrade_required"
    if device is None:
        return "unknown_device"
    if not hmac.compare_digest(digest(protocol.text_field(hello, "token", protocol.TOKEN)), device.digest):
        return "unauthorized"
    return "revoked" if device.revoked_at else ""


def _name_in(message: Message) -> str:
    name = message.get("name")
    return label(name)[: protocol.DEVICE_NAME_CHARACTERS] if isinstance(name, str) else ""


@transaction.atomic
def _save_connected(connected: dict[str, tuple[str, str]], before: dict[str, tuple[str, str]]) -> None:
    Device.objects.filter(was_connected=True).update(was_connected=False)
    Device.objects.filter(handle__in=connected).update(was_connected=True, seen_at=timezone.now())
    for handle, (name, agent) in connected.items() - before.items():
        Device.objects.filter(handle=handle).update(name=name, agent=agent)
