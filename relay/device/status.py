"""How the outside reaches this FlowState just now, for the commands, the pages and `doctor`."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from flowstate_site.lib import control, options
from flowstate_site.lib.refusal import Refusal
from relay.device import renewal, state, transparency
from relay.device.state import Enrolment
from relay.device.transparency import Findings
from relay.device.tunnel import State

OFF, STOPPED = "off", "stopped"


@dataclass(frozen=True)
class RelayStatus:
    enrolment: Enrolment
    tunnel: str
    why: str
    expires: datetime | None
    has_key: bool
    renewal_error: str
    logs: Findings

    @classmethod
    def now(cls) -> "RelayStatus":
        enrolment = state.load()
        live = control.known_status().get("relay") or {"state": STOPPED, "why": ""}
        tunnel, why = (live["state"], live["why"]) if enrolment.is_on else (OFF, "")
        pair = renewal.pair()
        return cls(
            enrolment,
            tunnel,
            why,
            pair.expires(),
            pair.has_its_key(),
            renewal.last_error(),
            transparency.last_findings(),
        )

    @property
    def has_certificate(self) -> bool:
        return bool(self.expires and self.expires > timezone.now() and self.has_key)

    @property
    def tunnel_in_words(self) -> str:
        if self.enrolment.enabled and not self.enrolment.is_on:
            return f"off, as it was enrolled for {self.enrolment.database or 'an older FlowState'}"
        return {
            STOPPED: "down, as the service is not running",
            State.RETRYING: f"down, and being tried again: {self.why}",
            State.REFUSED: f"down: {self.why}",
        }.get(self.tunnel, self.tunnel)

    @property
    def certificate_in_words(self) -> str:
        if not self.expires:
            words = "none yet"
        elif not self.has_key:
            words = "of no use, as its key is missing or another"
        elif self.has_certificate:
            words = f"valid until {timezone.localtime(self.expires):%Y-%m-%d}"
        else:
            words = f"EXPIRED on {timezone.localtime(self.expires):%Y-%m-%d}"
        if self.expires and self.enrolment.staging:
            words += ", from the test service, which no app trusts"
        if self.renewal_error:
            words += f". The last try failed. {self.renewal_error}"
        return words

    def facts(self) -> dict[str, str]:
        return {
            "For apps": f"{self.enrolment.url}/mcp",
            "Tunnel": self.tunnel_in_words,
            "Certificate": self.certificate_in_words,
            "Certificate logs": str(self.logs),
        }


def addresses() -> dict[str, str]:
    """Return the addresses at which a phone could be paired, the relay's first."""
    enrolment = state.in_use()
    service = control.known_status()
    is_refused = (service.get("relay") or {}).get("state") == State.REFUSED
    found = {
        "relay": enrolment.url if enrolment and not is_refused else "",
        "tunnel": service.get("public_url") or options.PUBLIC_URL.get(),
    }
    return {way: url for way, url in found.items() if url}


def address_for_phone(way: str = "") -> str:
    known = addresses()
    found = known.get(way) if way else known.get("relay") or known.get("tunnel")
    if found:
        return found
    message = f"No phone could reach this FlowState: it has no {way or 'relay or tunnel'} that is on."
    next_step = "Run `flowstate relay enroll`, or `flowstate serve --public-url URL` behind your own tunnel."
    raise Refusal("phone_approvals_unavailable", message, next_step)
