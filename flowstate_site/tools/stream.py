"""MCP for one window, over the connection from its shim."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any, cast

from anyio import AsyncFile
from mcp.server.stdio import stdio_server

from flowstate_site.runtime import options, wire
from flowstate_site.tools import server
from flowstate_site.tools.calls import Caller
from identity.actor import Actor, IdentifiedBy, label, this_machine

LINE_BYTES = wire.REQUEST_BYTES + 1024


class Lines:
    """A connection dressed as a text file, so that the SDK's stdio transport does the framing."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def __aiter__(self) -> AsyncIterator[str]:
        with suppress(ConnectionError):  # A killed shim is just a window that has closed.
            async for line in self._reader:
                yield wire.mend(line).decode(errors="replace")

    async def write(self, text: str) -> None:
        if not self._writer.is_closing():
            self._writer.write(text.encode())

    async def flush(self) -> None:
        with suppress(ConnectionError):
            await self._writer.drain()


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, window: Mapping[str, Any]) -> None:
    """Serve until the connection closes. `window` is the shim's id and options; an older shim may send fewer."""
    model, machine = label(window.get("model", "")), label(window.get("workspace", "")) or this_machine()

    def identify(context: server.Context) -> Caller:
        actor = Actor(
            app=server.app_name(context),
            identified_by=IdentifiedBy.SELF_REPORTED,
            model=model,
            machine=machine,
            window=window["id"],
        )
        profile = window.get("tools", options.TOOLS.default)
        return Caller(actor, profile, window.get("call_timeout", options.CALL_TIMEOUT.default))

    mcp, lines = server.build(identify), cast("AsyncFile[str]", Lines(reader, writer))
    async with stdio_server(lines, lines) as (incoming, outgoing):
        await mcp.run(incoming, outgoing, mcp.create_initialization_options())
