"""Serve a window inside its own process, when the service is switched off or cannot be had."""

import asyncio
import socket
import sys
import threading

from flowstate_site.lib import django_setup, folder_care
from flowstate_site.lib.control import Connection, Message
from flowstate_site.service import sdk

django_setup.set_up_django()
sdk.load()

# These modules load models, and so can be imported only once Django is set up.
from flowstate_site.mcp import workers  # noqa: E402
from flowstate_site.mcp.transports import stream  # noqa: E402
from flowstate_site.service import jobs  # noqa: E402


def connect(window: Message) -> Connection:
    """A connection like one to the service, so that the shim has a single way of working."""
    for warning in folder_care.repair():
        print(f"flowstate: {warning}", file=sys.stderr)
    ours, theirs = socket.socketpair()

    async def serve() -> None:
        reader, writer = await asyncio.open_connection(sock=theirs, limit=stream.LINE_BYTES)
        no_more_jobs = jobs.start()
        try:
            await stream.serve(reader, writer, window)
        finally:
            no_more_jobs.set()
            jobs.finish_before_exit()
            workers.close_connections()
            writer.close()

    threading.Thread(target=asyncio.run, args=[serve()], daemon=True).start()
    return Connection(ours, ours.makefile("rb"), {})
