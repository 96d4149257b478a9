"""MCP over HTTP: a Django view that checks the token and hands the request to the SDK's session manager."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator
from typing import cast

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.views.decorators.csrf import csrf_exempt
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from starlette.types import Message

from flowstate_site.runtime import options, wire
from flowstate_site.tools import bookkeeping, server
from flowstate_site.tools.calls import Caller
from identity import tokens
from identity.actor import Actor, IdentifiedBy, label, this_machine
from identity.refusal import Refusal

SESSION_IDLE_SECONDS = 2 * 60 * 60
# The listener is on loopback, but a proxy there can bring in callers from anywhere.
PROXY_HEADERS = (
    "Forwarded",
    "X-Forwarded-For",
    "X-Forwarded-Host",
    "X-Real-IP",
    "X-Client-IP",
    "CF-Connecting-IP",
    "True-Client-IP",
    "Via",
)

# Read once, so that a bad value stops the service at its start and not a call later on.
_PROFILE, _SECONDS, _WORKSPACE = options.TOOLS.get(), options.CALL_TIMEOUT.get(), options.WORKSPACE.get()
_IDLE_MINUTES = options.IDLE_MINUTES.get()

PRESENCE = f"service-{os.urandom(8).hex()}"
"""MCP sessions live in this process's memory, so the windows that they are end with it."""


def _identify(context: server.Context) -> Caller:
    assert context.request is not None
    request: HttpRequest = context.request.scope["django"]
    stateless = context.protocol_version in MODERN_PROTOCOL_VERSIONS
    actor = Actor(
        app=server.app_name(context),
        identified_by=IdentifiedBy.SHARED_TOKEN,
        model=_header(request, "X-FlowState-Model"),
        machine=_header(request, "X-FlowState-Workspace") or label(_WORKSPACE) or this_machine(),
        window="" if stateless else _window(request),
        presence="" if stateless else PRESENCE,
        idle_minutes=_IDLE_MINUTES,
        on_this_computer=not any(name in request.headers for name in PROXY_HEADERS),
    )
    return Caller(actor, _PROFILE, _SECONDS, stateless)


def _window(request: HttpRequest) -> str:
    # Hashed, because the session id lets its holder into the session, and a window id is stored and shown.
    return hashlib.sha256(request.headers["Mcp-Session-Id"].encode()).hexdigest()[:32]


def _header(request: HttpRequest, name: str) -> str:
    value = request.headers.get(name, "")
    try:
        return label(value.encode("latin-1").decode())  # Django reads headers as Latin-1; most apps send UTF-8.
    except UnicodeDecodeError:
        return label(value)


sessions = StreamableHTTPSessionManager(server.build(_identify), session_idle_timeout=SESSION_IDLE_SECONDS)


class Exchange:
    """One request, run through the session manager, which is an ASGI application of its own."""

    def __init__(self, request: ASGIRequest) -> None:
        self._body: bytes | None = wire.mend(request.body)
        self._sent: asyncio.Queue[Message | None] = asyncio.Queue()
        self._client_gone = asyncio.Event()
        # The manager ties each session to the credential that opened it.
        user = AuthenticatedUser(AccessToken(token="", client_id=IdentifiedBy.SHARED_TOKEN, scopes=[]))
        scope = {**request.scope, "django": request, "user": user}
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
        if headers.get("content-type", "").startswith("text/event-stream"):
            return StreamingHttpResponse(self._chunks(), status=start["status"], headers=headers)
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


@csrf_exempt
async def mcp(request: HttpRequest) -> HttpResponseBase:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not tokens.accepts(token.strip()):
        refusal = Refusal(
            "unauthorized",
            "The bearer token is missing or wrong.",
            "Send `Authorization: Bearer <token>`. `flowstate token show` prints the token.",
        )
        return JsonResponse(refusal.as_dict(), status=401, headers={"WWW-Authenticate": 'Bearer realm="flowstate"'})
    response = await Exchange(cast("ASGIRequest", request)).response()
    if request.method == "DELETE" and response.status_code == 200:
        await asyncio.wrap_future(bookkeeping.flush(ending=_window(request)))
    return response
