"""The service's end of the connection that `handshake` describes."""

import asyncio
import json
import logging
import os
from collections.abc import Callable
from contextlib import suppress

from flowstate_site.client import service_requests
from flowstate_site.lib import control, handshake
from flowstate_site.lib.control import Message
from flowstate_site.mcp import workers
from flowstate_site.mcp.transports import stream
from flowstate_site.mcp.workers import Job
from flowstate_site.service import requests
from flowstate_site.service.forwarded_hooks import ForwardedHooks

logger = logging.getLogger(__name__)


class ShimListener:
    def __init__(self, status: Callable[[], Message], on_stop: Callable[[], None]) -> None:
        self.secret = os.urandom(32).hex()
        self.windows: set[asyncio.StreamWriter] = set()
        self.requests = 0
        self._waiting_for_stop: list[asyncio.StreamWriter] = []
        self._hooks = ForwardedHooks()
        self._status = status
        self._on_stop = on_stop

    async def start(self) -> int:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=stream.LINE_BYTES)
        return int(self._server.sockets[0].getsockname()[1])

    def announce_leaving(self) -> None:
        """Take no new windows, and ask the present ones to hang up once their calls are answered."""
        self._server.close()
        for window in self.windows:
            window.write(control.LEAVING)

    def hang_up_windows(self) -> None:
        for window in self.windows:
            window.transport.abort()

    def confirm_stop(self) -> None:
        for caller in self._waiting_for_stop:
            caller.close()

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            request = await self._authenticate(reader, writer)
            if request is None or not self._server.is_serving():
                return
            writer.write(handshake.encode(self._status()))
            if request.get("want") == "mcp":
                self.windows.add(writer)
                await stream.serve(reader, writer, request["window"])
            elif request.get("want") == "hook":
                self.requests += 1
                await self._hooks.serve(reader, writer, request)
                writer.close()
                await self._hooks.look_for_newer_code()
            elif request.get("want") == "request":
                self.requests += 1
                job: Job[Message] = Job(lambda job: requests.answer(request), workers.readers)
                writer.write(handshake.encode(await job.result(service_requests.SECONDS)))
            elif request.get("want") == "stop":
                self._waiting_for_stop.append(writer)
                self._on_stop()
        except Exception:
            logger.exception("A window's connection failed.")
        finally:
            self.windows.discard(writer)
            if writer not in self._waiting_for_stop:
                writer.close()

    async def _authenticate(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Message | None:
        # Anything on this computer can connect, so whatever is not the handshake just gets the door shut.
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            async with asyncio.timeout(2 * control.HANDSHAKE_SECONDS):
                nonces = (json.loads(await reader.readline())["nonce"], os.urandom(16).hex())
                proof = handshake.proof(self.secret, "service", nonces)
                writer.write(handshake.encode({"nonce": nonces[1], "proof": proof}))
                request: Message = json.loads(await reader.readline())
                if request["proof"] == handshake.proof(self.secret, "caller", nonces):
                    return request
        return None
