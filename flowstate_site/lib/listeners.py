"""The ports that FlowState answers on. The socket tells which one a request came to, so no header can."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.http import HttpRequest, JsonResponse

from flowstate_site.lib import options
from flowstate_site.lib.rates import network_of
from flowstate_site.lib.refusal import Refusal

# A proxy on this computer can bring in callers from anywhere.
PROXY_HEADERS = (
    *("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP"),
    *("X-Client-IP", "CF-Connecting-IP", "True-Client-IP", "Via"),
)
_LAN_PROXY = options.LAN_PROXY.get()


@dataclass(frozen=True)
class Listener:
    urlconf: str = ""
    """If this is empty, ROOT_URLCONF applies, which has the pages."""
    is_on_lan: bool = False
    """Other computers reach the port, under whatever name they know this one by."""
    public_url: str = ""
    takes_shared_token: bool = True
    is_relay: bool = False
    takes_keys: bool = True
    owners_urlconf: str = ""
    """This replaces `urlconf` for a browser that has given the passphrase."""
    is_behind_balancer: bool = False
    """Whoever connects is the operator's proxy, from whichever machine."""

    @property
    def public_host(self) -> str:
        return urlsplit(self.public_url).netloc


PAGES = Listener()


def listener_of(request: HttpRequest) -> Listener:
    listener: Listener = getattr(request, "scope", {}).get("listener", PAGES)
    return listener


def is_loopback(address: str) -> bool:
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return address == "localhost"
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback


def is_from_this_computer(request: HttpRequest) -> bool:
    is_proxied = _LAN_PROXY or listener_of(request).public_url or any(name in request.headers for name in PROXY_HEADERS)
    return is_loopback(request.META.get("REMOTE_ADDR", "")) and not is_proxied


def address_of(request: HttpRequest) -> str:
    """Return the caller's address, for rate limits only. A trusted proxy appends it to X-Forwarded-For."""
    peer: str = request.META.get("REMOTE_ADDR", "")
    if listener_of(request).is_relay:  # No proxy has seen the request, so its headers are all the caller's own.
        return f"via {network_of(peer)}"
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()[:64]
    if forwarded and (is_loopback(peer) or listener_of(request).is_behind_balancer):
        return f"via {network_of(forwarded)}"
    return peer


def rate_limited_response(seconds: int) -> JsonResponse:
    refusal = Refusal("rate_limited", "There have been too many requests.", f"Wait {seconds} seconds.")
    return JsonResponse(refusal.as_dict(), status=429, headers={"Retry-After": str(seconds)})
