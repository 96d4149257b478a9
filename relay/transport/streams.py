"""Joining two connections, at either end of the tunnel."""

import asyncio
import time
from contextlib import suppress

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]

CHUNK_BYTES = 65_536
LINGER_SECONDS = 30


async def splice(one: Stream, other: Stream, *, idle_seconds: float) -> None:
    """Copy both ways until either side ends, or nothing has moved for that long. The caller closes them."""
    moved_at = time.monotonic()

    async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal moved_at
        with suppress(OSError):
            while data := await reader.read(CHUNK_BYTES):
                moved_at = time.monotonic()
                await forward(data, writer)

    copying = [asyncio.create_task(copy(one[0], other[1])), asyncio.create_task(copy(other[0], one[1]))]
    try:
        while not any(task.done() for task in copying):
            left = moved_at + idle_seconds - time.monotonic()
            if left <= 0:
                break
            await asyncio.wait(copying, timeout=left, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in copying:
            task.cancel()


async def forward(data: bytes, writer: asyncio.StreamWriter) -> None:
    writer.write(data)
    await writer.drain()


async def close(*writers: asyncio.StreamWriter) -> None:
    """Deliver what has been written, but do not wait for ever on a peer that will not read it."""
    task = asyncio.current_task()
    still_open = list(writers)
    for writer in writers:
        if not writer.is_closing():  # A second close would keep a TLS transport from being aborted.
            writer.close()
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(0 if task and task.cancelling() else LINGER_SECONDS):
                for writer in writers:
                    with suppress(OSError):
                        await writer.wait_closed()
                    still_open.remove(writer)
    finally:
        for writer in still_open:
            writer.transport.abort()
