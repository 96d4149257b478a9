"""The ASGI application. `flowstate serve` runs it, together with the MCP session manager that /mcp needs."""

import json
import os
from typing import cast

from django.core.asgi import get_asgi_application
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from flowstate_site.runtime import wire

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "flowstate_site.settings")
django_application = cast("ASGIApp", get_asgi_application())


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    """Django, behind the size limit. On its own it would spool a body of any size to disk before looking at it."""
    declared = dict(scope["headers"]).get(b"content-length", b"0")
    received = 0

    async def refuse() -> None:
        body = json.dumps(wire.refuse(None, wire.too_long(), is_tool_call=False)).encode()
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 413, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received <= wire.REQUEST_BYTES:
            return message
        await refuse()
        return {"type": "http.disconnect"}

    if int(declared) > wire.REQUEST_BYTES:
        await refuse()
    else:
        await django_application(scope, receive_within_limit, send)
