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
from relay.device import logs, state
from relay.device.logs import Logged, UnansweredError
from relay.device.state import Enrolment

logger = logging.getLogger(__name__)

JOB, NOTES = "relay-transparency", "ct.json"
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
    """The ids of those from crt.sh, which need not be fetched again."""

    @property
    def when(self) -> datetime | None:
        return datetime.fromisoformat(self.checked_at) if self.checked_at else None

    @property
    def open_alerts(self) -> list[Alert]:
        return [alert for alert in self.alerts if not alert.acknowledged]

    @property
    def verdict(self) -> str:
        is_known = self.when and not self.error and timezone.now() - self.when < STALE
        return FOREIGN if self.open_alerts else CLEAN if is_known else UNKNOWN

    def __str__(self) -> str:
        at = f"{timezone.localtime(self.when):%Y-%m-%d %H:%M}" if self.when else ""
        if self.verdict == FOREIGN:
            return "FOREIGN: somebody else has a certificate for your address"
        if self.verdict == CLEAN:
            return f"clean at {at}" + f", but for {len(self.alerts)} that you have acknowledged" * bool(self.alerts)
        if self.error:
            return f"unknown: the check at {at} failed ({self.error})"
        return f"unknown: not checked {f'since {at}' if at else 'yet'}"


def last() -> Findings:
    """If the file is damaged, the next check finds the same certificates again."""
    saved = state.read_notes(NOTES)
    with suppress(TypeError, ValueError):
        saved["alerts"] = [Alert(**each) for each in saved.get("alerts", [])]
        found = Findings(**saved)
        if isinstance(found.fetched, list) and (found.when is None or found.when.tzinfo):
            return found
    return Findings()


def check_if_due() -> None:
    if state.in_use():
        found = last()
        if not (
            found.when and timedelta() <= timezone.now() - found.when < (AFTER_A_FAILURE if found.error else EVERY)
        ):
            check()


def check() -> Findings:
    enrolment, seen, fetched, errors = state.load(), list[Logged](), last().fetched, []
    for source in (logs.by_cert_spotter(enrolment), _noting_ids(enrolment, fetched)):
        try:
            seen.extend(source)
        except (UnansweredError, Refusal) as error:
            errors.append(str(error))
        else:
            errors.clear()
            break
    with state.turn("logs"):  # Only now, so that acknowledging need not wait for a slow service.
        found, now = last(), timezone.now().isoformat()
        if (present := state.load()).hostname == enrolment.hostname:
            found.checked_at, found.error, found.fetched = now, "; ".join(errors), fetched
            _add_alerts(found, (each for each in seen if each.spki_sha256 not in present.known_spki))
            state.write_notes(NOTES, asdict(found))
    return found


def find_alert(wanted: str) -> Alert:
    for alert in last().open_alerts:
        if alert.id == wanted.strip():
            return alert
    raise Refusal("bad_request", f"There is no open alert {label(wanted)!r}.", "`flowstate relay status` lists them.")


def acknowledge(alert: Alert, *, actor: Actor) -> None:
    if not actor.is_owner:
        raise Refusal("user_only", "Only the user acknowledges that.", "They can do so in their own terminal.")
    with state.turn("logs"):
        found = last()
        for each in found.alerts:
            each.acknowledged |= each == alert
        state.write_notes(NOTES, asdict(found))


def _noting_ids(enrolment: Enrolment, fetched: list[str]) -> Iterator[Logged]:
    for each in logs.by_crtsh(enrolment, fetched):
        fetched.append(each.id)
        yield each


def _add_alerts(found: Findings, foreign: Iterator[Logged]) -> None:
    """A certificate is one alert, whichever service shows it, and with or without its precertificate."""
    known = {(alert.spki_sha256, alert.not_before) for alert in found.alerts}
    for each in foreign:
        if (each.spki_sha256, each.not_before) not in known:
            known.add((each.spki_sha256, each.not_before))
            found.alerts.append(Alert(**asdict(each), found_at=found.checked_at))
            logger.error("Somebody else has a certificate for the relay address: %s.", each.id)
