"""The ASGI application. `flowstate serve` runs it, together with the MCP session manager that /mcp needs."""

import json
import os
from functools import partial
from typing import Any, cast

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.utils.http import http_date
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from flowstate_site.lib import jsonrpc
from flowstate_site.lib.listeners import PAGES, Listener
from flowstate_site.lib.refusal import Refusal

UPLOAD_BYTES = 200 * 1024 * 1024
BACKUP_BYTES = 4096 * 1024 * 1024
UPLOADS = {"/import/": UPLOAD_BYTES, "/backups/choose/": BACKUP_BYTES}

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "flowstate_site.settings")
django_application = cast("Any", get_asgi_application())


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    """Run Django behind a limit on the request's size. Alone, it would spool a body of any size to disk."""
    headers, received = dict(scope["headers"]), 0
    most = UPLOADS[scope["path"]] if _is_upload(scope, headers) else jsonrpc.REQUEST_BYTES

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received <= most:
            return message
        await _refuse(send, 413, _too_long(most))
        return {"type": "http.disconnect"}

    if int(headers.get(b"content-length", b"0")) > most:
        await _refuse(send, 413, _too_long(most))
    elif b"*" in headers.get(b"content-type", b""):  # Django raises on an extended parameter in an unknown charset.
        await _refuse(send, 400, Refusal("bad_request", "The Content-Type is not understood.", "Send a plain one."))
    elif scope["method"] == "POST" and scope["path"] in ("/mcp", "/mcp/"):
        # Calling the application would start a thread for the request's own use. Tool calls have theirs already.
        await django_application.handle(scope, receive_within_limit, send)
    else:
        await django_application(scope, receive_within_limit, send)


def on(listener: Listener) -> ASGIApp:
    async def routed(scope: Scope, receive: Receive, send: Send) -> None:
        secure = {"scheme": "https"} if listener.public_url else {}  # The tunnel has ended the TLS.
        await application({**scope, **secure, "listener": listener}, receive, partial(_with_date, send))

    return routed


async def _with_date(send: Send, message: Message) -> None:
    if message["type"] == "http.response.start":
        message = {**message, "headers": [*message["headers"], (b"date", http_date().encode())]}
    await send(message)


def _is_upload(scope: Scope, headers: dict[bytes, bytes]) -> bool:
    """Return whether this is a signed-in upload. Another site's form cannot make the browser send our cookie."""
    has_cookie = f"{settings.SESSION_COOKIE_NAME}=".encode() in headers.get(b"cookie", b"")
    return scope.get("path") in UPLOADS and scope.get("listener", PAGES) is PAGES and has_cookie


def _too_long(most: int) -> Refusal:
    if most not in UPLOADS.values():
        return jsonrpc.too_long()
    next_step = "Use `flowstate import` in a terminal." if most == UPLOAD_BYTES else "Go back, and give its path."
    return Refusal("too_large", f"An upload may have {most >> 20} MB.", next_step)


async def _refuse(send: Send, status: int, refusal: Refusal) -> None:
    body = json.dumps(jsonrpc.refuse(None, refusal, is_tool_call=False)).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
