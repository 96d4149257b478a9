"""Opening the sockets that the service listens on."""

import socket
from contextlib import ExitStack
from dataclasses import dataclass

from flowstate_site.lib import home, listeners, options
from flowstate_site.lib.listeners import Listener
from flowstate_site.lib.refusal import Refusal
from relay.tls.certificates import Pair
from relay.transport.addresses import Address

LOOPBACK = "127.0.0.1"
APPS_URLCONF = "flowstate_site.urls.apps"


@dataclass(frozen=True)
class Port:
    socket: socket.socket
    listener: Listener
    tls: Pair | None = None

    @property
    def address(self) -> str:
        host, number = self.socket.getsockname()[:2]
        scheme = "https" if self.tls else "http"
        return f"{scheme}://[{host}]:{number}" if ":" in host else f"{scheme}://{host}:{number}"


@dataclass(frozen=True)
class Ports:
    apps: Port
    pages: Port | None
    public: Port | None

    def all(self) -> list[Port]:
        return [port for port in (self.apps, self.pages, self.public) if port]


class PortOpener:
    """Only `serve` opens anything to other computers, and never a service that an app has started."""

    def __init__(self, *, automatic: bool) -> None:
        self.automatic = automatic
        self.host = LOOPBACK if automatic else options.HOST.get()
        self.tls = None if automatic else _tls()
        self.public_url = "" if automatic else options.PUBLIC_URL.get()
        if not (automatic or self.public_url) and (options.TEAM.get() or options.TEAM_PAGES.get()):
            raise Refusal("bad_request", "A team comes in at a public address.", "Add --public-url https://HOST.")
        self.number, self.pages_number = options.PORT.get(), options.REVIEW_PORT.get()

    def is_held_by(self, address: str) -> bool:
        return address.endswith(f":{options.USUAL_PORT if self.number is None else self.number}")

    def open_for_apps(self, life: ExitStack) -> Port:
        is_on_lan = not listeners.is_loopback(self.host)
        # Other computers are told the port, so it must not quietly become another.
        insist = not self.automatic and (self.number is not None or is_on_lan)
        opened = _listen(self.host, options.USUAL_PORT if self.number is None else self.number, "--port", insist=insist)
        return Port(life.enter_context(opened), Listener(APPS_URLCONF, is_on_lan=is_on_lan), self.tls)

    def open_public(self, life: ExitStack) -> Port | None:
        if not self.public_url:
            return None
        opened = _listen(options.PUBLIC_HOST.get(), options.PUBLIC_PORT.get(), "--public-port", insist=True)
        return Port(life.enter_context(opened), _public_listener(self.public_url))

    def open_pages(self, life: ExitStack) -> Port | None:
        if self.pages_number is None:
            return None
        return Port(life.enter_context(_listen(LOOPBACK, self.pages_number, "", insist=False)), listeners.PAGES)


def _tls() -> Pair | None:
    named = options.TLS_CERT.get(), options.TLS_KEY.get()
    return Pair.from_flags(*(home.absolute(name, home.data_folder()) if name else None for name in named))


def _listen(host: str, number: int, flag: str, *, insist: bool) -> socket.socket:
    try:
        return Address(host, number).listen()
    except (OSError, TypeError) as error:
        if number == 0 or insist:
            cause = (getattr(error, "strerror", "") or "that is no host name").partition(" (")[0]
            where = f"port {number}"
            next_step = f"Choose another with {flag}, or {flag} 0 for any free one."
            if host != LOOPBACK:
                where = f"{host}, {where}"
                next_step += " Check --host too."
            raise Refusal("flowstate_unavailable", f"Cannot listen on {where}: {cause}.", next_step) from error
    return _listen(host, 0, flag, insist=True)


def _public_listener(url: str) -> Listener:
    has_team_pages = options.TEAM_PAGES.get()
    return Listener(
        "flowstate_site.urls.team_door" if has_team_pages else "flowstate_site.urls.public",
        public_url=url,
        takes_shared_token=options.ALLOW_MASTER_TOKEN.get(),
        takes_keys=options.TEAM.get(),
        owners_urlconf="flowstate_site.urls.team_pages" if has_team_pages else "",
        is_behind_balancer=not listeners.is_loopback(options.PUBLIC_HOST.get()),
    )


def relay_listener(url: str) -> Listener:
    return Listener(
        "flowstate_site.urls.relayed", public_url=url, is_relay=True, takes_shared_token=False, takes_keys=False
    )
