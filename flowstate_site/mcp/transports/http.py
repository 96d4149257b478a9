"""MCP over HTTP: a Django view that admits a request and hands it to the SDK's session manager."""

import asyncio
import hashlib
import json
import os
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import cast
from uuid import UUID

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.views.decorators.csrf import csrf_exempt
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from starlette.types import Message

from flowstate_site.lib import jsonrpc, listeners, options
from flowstate_site.mcp import call_log, connections, server
from flowstate_site.mcp.calls import Caller
from flowstate_site.mcp.transports import authentication
from flowstate_site.mcp.transports.authentication import Admitted
from identity.actor import Actor, Checkout, IdentifiedBy, label, this_machine

RECHECK_SECONDS = 0.5

# These are read once, so that a bad value stops the service at its start and not a call later on.
_PROFILE = options.TOOLS.get()
_SECONDS = options.CALL_TIMEOUT.get()
_IDLE_MINUTES = options.IDLE_MINUTES.get()

PRESENCE = f"service-{os.urandom(8).hex()}"
"""MCP sessions live in this process's memory, so their windows all end when this process does."""


def _identify(context: server.Context) -> Caller:
    assert context.request is not None
    request: HttpRequest = context.request.scope["django"]
    admitted: Admitted = context.request.scope["admitted"]
    actor = actor_for(request, admitted, server.app_name(context))
    if window := own_window(request, admitted):
        return Caller(replace(actor, window=window), _PROFILE, _SECONDS)
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return Caller(actor, _PROFILE, _SECONDS, stateless=True)
    return Caller(
        replace(actor, window=_window(request.headers["Mcp-Session-Id"]), presence=PRESENCE), _PROFILE, _SECONDS
    )


def actor_for(request: HttpRequest, admitted: Admitted, app: str) -> Actor:
    key = admitted.credential
    machine = key.workspace if key and key.workspace else _header(request, "X-FlowState-Workspace")
    if not machine and admitted.is_local:
        machine = this_machine()
    return Actor(
        app=app,
        identified_by=IdentifiedBy(key.kind) if key else IdentifiedBy.SHARED_TOKEN,
        sign_in=key.name if key else "",
        read_only=bool(key and key.read_only),
        projects=frozenset(map(UUID, key.projects)) if key and key.projects is not None else None,
        model=_header(request, "X-FlowState-Model"),
        machine=machine,
        checkout=_checkout(request),
        idle_minutes=_IDLE_MINUTES,
        on_this_computer=admitted.is_local,
        through_relay=listeners.listener_of(request).is_relay,
    )


def own_window(request: HttpRequest, admitted: Admitted) -> str:
    """Return the window that a teammate's shim names, or "". It stays the same on every server and in either era."""
    given = request.headers.get("X-FlowState-Window")
    return hashlib.sha256(f"{admitted.client} {given}".encode()).hexdigest()[:32] if given else ""


def _checkout(request: HttpRequest) -> Checkout | None:
    with suppress(ValueError, TypeError, RecursionError):
        found = Checkout(*json.loads(request.headers.get("X-FlowState-Checkout", "")))
        return found if all(isinstance(part, str) and part.isprintable() for part in found) else None
    return None


def _window(session_id: str) -> str:
    # The session id is hashed, because it lets its holder into the session and a window id is stored and shown.
    return hashlib.sha256(session_id.encode()).hexdigest()[:32]


def _header(request: HttpRequest, name: str) -> str:
    value = request.headers.get(name, "")
    try:
        return label(value.encode("latin-1").decode())  # Django reads headers as Latin-1; most apps send UTF-8.
    except UnicodeDecodeError:
        return label(value)


sessions = StreamableHTTPSessionManager(server.build(_identify), session_idle_timeout=connections.IDLE_SECONDS)


class Exchange:
    """One request, run through the session manager, which is an ASGI application of its own."""

    def __init__(self, request: ASGIRequest, admitted: Admitted) -> None:
        self._request = request
        self._body: bytes | None = jsonrpc.replace_lone_surrogates(request.body)
        self._sent: asyncio.Queue[Message | None] = asyncio.Queue()
        self._client_gone = asyncio.Event()
        # The manager ties each session to the credential that opened it.
        user = AuthenticatedUser(AccessToken(token="", client_id=admitted.client, scopes=[]))
        scope = {**request.scope, "django": request, "user": user, "admitted": admitted}
        self._task = asyncio.create_task(sessions.handle_request(scope, self._receive, self._sent.put))
        self._task.add_done_callback(lambda _: self._sent.put_nowait(None))

    async def response(self) -> HttpResponseBase:
        try:
            start = await self._sent.get()
        except asyncio.CancelledError:
            self._client_gone.set()
            raise
        if start is None:
            await self._task  # Raises whatever kept it from answering.
            return HttpResponse(status=503)
        headers = {name.decode().lower(): value.decode() for name, value in start["headers"]}
        window = _window(headers["mcp-session-id"]) if "mcp-session-id" in headers and start["status"] < 400 else ""
        if window:
            connections.note_request(window)
        if headers.get("content-type", "").startswith("text/event-stream"):
            return StreamingHttpResponse(self._while_admitted(window), status=start["status"], headers=headers)
        body = b"".join([chunk async for chunk in self._chunks()])
        return HttpResponse(body, status=start["status"], headers=headers)

    async def _receive(self) -> Message:
        if self._body is not None:
            body, self._body = self._body, None
            return {"type": "http.request", "body": body, "more_body": False}
        await self._client_gone.wait()
        return {"type": "http.disconnect"}

    async def _chunks(self) -> AsyncIterator[bytes]:
        try:
            while message := await self._sent.get():
                yield message.get("body", b"")
        finally:
            self._client_gone.set()

    async def _while_admitted(self, window: str) -> AsyncIterator[bytes]:
        """Yield a stream's chunks until it ends or its credential is revoked, by whichever process."""

        async def watch() -> None:
            await asyncio.sleep(RECHECK_SECONDS)
            while await authentication.is_still_admitted(self._request):
                await asyncio.sleep(RECHECK_SECONDS)
            self._sent.put_nowait(None)

        watching = asyncio.create_task(watch())
        try:
            with connections.streaming(window):
                async for chunk in self._chunks():
                    yield chunk
        except (asyncio.CancelledError, GeneratorExit):
            if self._request.method == "GET":  # An app may drop the stream of a single call and carry on.
                connections.note_hang_up(window)
            raise
        finally:
            watching.cancel()
            self._client_gone.set()


@csrf_exempt
async def mcp(request: HttpRequest) -> HttpResponseBase:
    admitted = await authentication.admit(request)
    if not isinstance(admitted, Admitted):
        return admitted
    response = await Exchange(cast("ASGIRequest", request), admitted).response()
    if request.method == "DELETE" and response.status_code == 200:
        window = _window(request.headers["Mcp-Session-Id"])
        connections.forget(window)
        await asyncio.wrap_future(call_log.flush(ending=window))
    return response
