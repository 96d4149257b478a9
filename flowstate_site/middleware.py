"""What differs between the listeners, for every request."""

from collections.abc import Awaitable, Callable

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponseBase, HttpResponsePermanentRedirect, JsonResponse
from django.http.request import split_domain_port
from django.middleware.security import SecurityMiddleware
from django.urls import is_valid_path, set_urlconf
from django.utils.decorators import async_only_middleware

from flowstate_site import error_pages
from flowstate_site.lib import listeners
from flowstate_site.lib.listeners import Listener
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.transports import http, throttles
from identity import passphrase, phones
from memory.db import database

View = Callable[[HttpRequest], Awaitable[HttpResponseBase]]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'{}; base-uri 'none'; frame-ancestors 'none'"
)
OWN_HOSTS = ("127.0.0.1", "localhost", "[::1]")
FOR_STRANGERS = ("/register", "/authorize", "/token", "/revoke", "/review/tunnel/sign-in")
"""These paths may write to the database for anyone, so each address is throttled there."""


@async_only_middleware
def own_host_only(get_response: View) -> View:
    """Keep out the web pages that the owner visits: they can reach loopback too, directly or by DNS rebinding."""
    security = SecurityMiddleware(get_response)

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        listener = listeners.listener_of(request)
        if rejection := _check_host_and_origin(request, listener):
            return rejection
        is_open_to_all = listener.public_url and request.path in FOR_STRANGERS
        if is_open_to_all and (wait := await throttles.strangers.take(listeners.address_of(request))):
            return listeners.rate_limited_response(wait)
        request.urlconf = listener.urlconf or settings.ROOT_URLCONF  # type: ignore[attr-defined]
        request.public_url = listener.public_url  # type: ignore[attr-defined]
        request.is_relayed = listener.is_relay  # type: ignore[attr-defined]
        request.caller = listeners.address_of(request)  # type: ignore[attr-defined]
        request.is_from_this_computer = listeners.is_from_this_computer(request)  # type: ignore[attr-defined]
        response = await get_response(request)
        # These are for what `straight_to_mcp` answers, faults included. Any other response has its headers already.
        security.process_response(request, response)  # type: ignore[arg-type]
        response.headers.setdefault("X-Frame-Options", settings.X_FRAME_OPTIONS)
        # A browser holds the redirect after a form to this too.
        policy = CONTENT_SECURITY_POLICY.format(f" {getattr(response, 'form_targets', '')}".rstrip())
        response.headers.setdefault("Content-Security-Policy", policy)
        if not listener.public_url:
            del response["Strict-Transport-Security"]  # It would hold for all else that this host name serves.
        return response

    return middleware


@async_only_middleware
def straight_to_mcp(get_response: View) -> View:
    """Spare tool calls the middleware below this one. It is for browsers, and would change threads a dozen times."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        urlconf = request.urlconf  # type: ignore[attr-defined]
        route = request.method == "POST" and is_valid_path(request.path_info, urlconf)
        if not route or route.func is not http.mcp:
            return await get_response(request)
        set_urlconf(urlconf)  # It has the view for a fault.
        return await http.mcp(request)

    return middleware


@async_only_middleware
def cookies_of_the_listener(get_response: View) -> View:
    """Django has one name for each of its cookies. The public listener gets its own, and loopback has no TLS."""
    public = {settings.SESSION_COOKIE_NAME: "__Host-flowstate", settings.CSRF_COOKIE_NAME: "__Host-flowstate-csrf"}
    taken = public | {name: name for name in (phones.COOKIE, passphrase.COOKIE)}

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if is_public := bool(listeners.listener_of(request).public_url):
            request.COOKIES = {ours: request.COOKIES[sent] for ours, sent in taken.items() if sent in request.COOKIES}
        response = await get_response(request)
        for name in public.keys() & response.cookies.keys():
            cookie = response.cookies[name]
            cookie["secure"] = True if is_public else ""
            cookie.set(public[name] if is_public else name, cookie.value, cookie.coded_value)
        return response

    return middleware


@async_only_middleware
def pages_for_the_passphrase(get_response: View) -> View:
    async def middleware(request: HttpRequest) -> HttpResponseBase:
        listener = listeners.listener_of(request)
        if not (listener.owners_urlconf and request.COOKIES):
            return await get_response(request)
        try:
            is_owner = (await request.auser()).get_username() == passphrase.USERNAME
        except Error as error:
            if not database.is_outage(error):
                raise
            # What a stranger may ask for answers by itself, such as the style of this very page.
            if not is_valid_path(request.path_info, listener.urlconf):
                return error_pages.page(request, error_pages.AWAY)
            is_owner = False
        if is_owner:
            request.urlconf, request.has_all_pages = listener.owners_urlconf, True  # type: ignore[attr-defined]
            request.COOKIES.pop(phones.COOKIE, None)
        return await get_response(request)

    return middleware


def _check_host_and_origin(request: HttpRequest, listener: Listener) -> HttpResponseBase | None:
    host = (request.headers.get("Host") or request.META["SERVER_NAME"]).lower()
    if listener.public_url:
        is_ours, origin = host.removesuffix(":443") == listener.public_host, listener.public_url
    elif listener.is_on_lan:  # Its names are not known. It has no page, and nothing that a cookie would open.
        is_ours, origin = True, None
    else:
        is_ours, origin = split_domain_port(host)[0] in OWN_HOSTS, f"{request.scheme}://{host}"
    if not is_ours:
        refusal = Refusal("bad_host", "FlowState does not answer to this host name.", "Use the one that it prints.")
        return JsonResponse(refusal.as_dict(), status=421)
    if request.headers.get("Origin", origin) != origin and not request.path.startswith("/.well-known/"):
        refusal = Refusal("bad_origin", "Other sites may not call FlowState.", "Connect from an app instead.")
        return JsonResponse(refusal.as_dict(), status=403)
    if listener.public_url and request.headers.get("X-Forwarded-Proto") == "http":
        return HttpResponsePermanentRedirect(listener.public_url + request.get_full_path())
    return None
