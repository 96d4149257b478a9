from collections.abc import Awaitable, Callable

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils.decorators import async_only_middleware

from identity.refusal import Refusal

View = Callable[[HttpRequest], Awaitable[HttpResponseBase]]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


@async_only_middleware
def this_computer_only(get_response: View) -> View:
    """Keep out the web pages that the owner visits: they can reach loopback too, directly or by DNS rebinding."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        try:
            host = request.get_host()
        except DisallowedHost:
            refusal = Refusal("bad_host", "FlowState does not answer to this host name.", "Use 127.0.0.1.")
            return JsonResponse(refusal.as_dict(), status=421)
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            refusal = Refusal("bad_origin", "Other sites may not call FlowState.", "Connect from an app instead.")
            return JsonResponse(refusal.as_dict(), status=403)
        if urlconf := getattr(request, "scope", {}).get("urlconf"):
            request.urlconf = urlconf  # type: ignore[attr-defined]
        response = await get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        return response

    return middleware
