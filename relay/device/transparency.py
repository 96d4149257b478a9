"""Noticing a certificate for our name that is not ours.

The relay's operator controls the DNS zone, and so could get one and pose as this computer. But every certificate that
a client trusts stands in public logs.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, label
from relay.device import ct_logs, state
from relay.device.ct_logs import LoggedCertificate, UnansweredError
from relay.device.state import Enrolment

logger = logging.getLogger(__name__)

JOB = "relay-transparency"
NOTES = "ct.json"
EVERY, AFTER_A_FAILURE, STALE = timedelta(days=1), timedelta(hours=1), timedelta(days=3)
CLEAN, FOREIGN, UNKNOWN = "clean", "foreign", "unknown"


@dataclass
class Alert:
    id: str
    issuer: str
    names: list[str]
    not_before: str
    not_after: str
    spki_sha256: str
    found_at: str
    acknowledged: bool = False


@dataclass
class Findings:
    checked_at: str = ""
    error: str = ""
    alerts: list[Alert] = field(default_factory=list)
    fetched: list[str] = field(default_factory=list)
    """The ids of the certificates from crt.sh that need not be fetched again."""

    @property
    def when(self) -> datetime | None:
        return datetime.fromisoformat(self.checked_at) if self.checked_at else None

    @property
    def open_alerts(self) -> list[Alert]:
        return [alert for alert in self.alerts if not alert.acknowledged]

    @property
    def verdict(self) -> str:
        if self.open_alerts:
            return FOREIGN
        if self.when and not self.error and timezone.now() - self.when < STALE:
            return CLEAN
        return UNKNOWN

    def __str__(self) -> str:
        at = f"{timezone.localtime(self.when):%Y-%m-%d %H:%M}" if self.when else ""
        if self.verdict == FOREIGN:
            return "FOREIGN: somebody else has a certificate for your address"
        if self.verdict == CLEAN and self.alerts:
            return f"clean at {at}, but for {len(self.alerts)} that you have acknowledged"
        if self.verdict == CLEAN:
            return f"clean at {at}"
        if self.error:
            return f"unknown: the check at {at} failed ({self.error})"
        return f"unknown: not checked since {at}" if at else "unknown: not checked yet"


def last_findings() -> Findings:
    """Return the saved findings. If the file is damaged, the next check finds the same certificates again."""
    saved = state.read_notes(NOTES)
    with suppress(TypeError, ValueError):
        saved["alerts"] = [Alert(**alert) for alert in saved.get("alerts", [])]
        found = Findings(**saved)
        if isinstance(found.fetched, list) and (found.when is None or found.when.tzinfo):
            return found
    return Findings()


def check_if_due() -> None:
    if not state.in_use():
        return
    found = last_findings()
    interval = AFTER_A_FAILURE if found.error else EVERY
    is_recent = found.when and timedelta() <= timezone.now() - found.when < interval
    if not is_recent:
        check()


def check() -> Findings:
    """Ask Cert Spotter, or crt.sh if that fails, and save what is found."""
    enrolment = state.load()
    fetched = last_findings().fetched
    seen: list[LoggedCertificate] = []
    errors = []
    for source in (ct_logs.by_cert_spotter(enrolment), _search_crtsh(enrolment, fetched)):
        try:
            seen.extend(source)
        except (UnansweredError, Refusal) as error:
            errors.append(str(error))
        else:
            errors.clear()
            break
    with state.lock("logs"):  # Locked only now, so that acknowledging need not wait for a slow service.
        found = last_findings()
        current = state.load()
        if current.hostname == enrolment.hostname:
            found.checked_at = timezone.now().isoformat()
            found.error = "; ".join(errors)
            found.fetched = fetched
            _add_alerts(found, [logged for logged in seen if logged.spki_sha256 not in current.known_spki])
            state.write_notes(NOTES, asdict(found))
    return found


def find_alert(alert_id: str) -> Alert:
    for alert in last_findings().open_alerts:
        if alert.id == alert_id.strip():
            return alert
    raise Refusal("bad_request", f"There is no open alert {label(alert_id)!r}.", "`flowstate relay status` lists them.")


def acknowledge(alert: Alert, *, actor: Actor) -> None:
    if not actor.is_owner:
        raise Refusal("user_only", "Only the user acknowledges that.", "They can do so in their own terminal.")
    with state.lock("logs"):
        found = last_findings()
        for saved in found.alerts:
            if saved == alert:
                saved.acknowledged = True
        state.write_notes(NOTES, asdict(found))


def _search_crtsh(enrolment: Enrolment, fetched: list[str]) -> Iterator[LoggedCertificate]:
    for logged in ct_logs.by_crtsh(enrolment, fetched):
        fetched.append(logged.id)
        yield logged


def _add_alerts(found: Findings, foreign: list[LoggedCertificate]) -> None:
    """Add one alert for each certificate, whichever service shows it, with or without its precertificate."""
    known = {(alert.spki_sha256, alert.not_before) for alert in found.alerts}
    for logged in foreign:
        if (logged.spki_sha256, logged.not_before) not in known:
            known.add((logged.spki_sha256, logged.not_before))
            found.alerts.append(Alert(**asdict(logged), found_at=found.checked_at))
            logger.error("Somebody else has a certificate for the relay address: %s.", logged.id)
