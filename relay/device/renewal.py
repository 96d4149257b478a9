"""Keeping this device's certificate valid. The relay only publishes the DNS value, and never sees the key."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from relay import certificates, packages
from relay.certificates import Pair
from relay.device import api, state
from relay.device.state import Enrolment

logger = logging.getLogger(__name__)

JOB, NOTES = "relay-certificate", "renewal.json"


def pair() -> Pair:
    return Pair.inside(state.folder())


def last_error() -> str:
    return str(state.read_notes(NOTES).get("error", ""))


def renew_if_due() -> None:
    if state.in_use():
        with state.turn("certificate"):
            not_before = state.read_notes(NOTES).get("not_before")
            wait = not_before - timezone.now().timestamp() if isinstance(not_before, float) else 0
            if state.in_use() and pair().is_due() and not 0 < wait <= certificates.LONGEST_RETRY.total_seconds():
                _renew()


def renew(*, force: bool) -> bool:
    """False if it was not due. The authority allows only a few for one name in a week."""
    with state.turn("certificate"):
        if is_wanted := force or pair().is_due():
            _renew()
    return is_wanted


def _renew() -> None:
    enrolment = state.load()
    usual = certificates.LETS_ENCRYPT_STAGING if enrolment.staging else certificates.LETS_ENCRYPT
    try:
        packages.check("relay renew")
        from relay import issuance  # It needs those packages.

        _own_the_key()
        publish, directory = partial(_published, enrolment), enrolment.acme_directory or usual
        issuance.obtain(pair(), [enrolment.hostname], publish, directory=directory, ca_file=enrolment.ca_file)
    except Refusal as refusal:
        earlier = state.read_notes(NOTES).get("failures")
        failures = 1 + (earlier if isinstance(earlier, int) else 0)
        not_before = (timezone.now() + certificates.pause_after(failures)).timestamp()
        state.write_notes(NOTES, {"failures": failures, "not_before": not_before, "error": refusal.message})
        raise
    state.write_notes(NOTES, {})


def _own_the_key() -> None:
    """One that has been lost is made anew, and must not then be taken for a stranger's."""
    try:
        ours = certificates.fingerprint(certificates.key_in(pair().key).public_key())
    except (OSError, ValueError, TypeError) as error:
        message = f"{pair().key} cannot be read as a key."
        raise Refusal("certificate_failed", message, "Delete it, and run `flowstate relay renew --force`.") from error
    with state.turn("enrolment"):
        if ours not in (stored := state.stored()).known_spki:
            replace(stored, known_spki=[*stored.known_spki, ours]).save()


@contextmanager
def _published(enrolment: Enrolment, name: str, value: str) -> Iterator[None]:
    call = partial(api.post, enrolment, "dns-challenge", token=state.token())
    try:
        if (reply := call({"action": "set", "name": name, "value": value})).status != 200:
            message = f"The relay did not publish the DNS value for the certificate: {reply.error}."
            next_step = (
                "Ask its operator whether this device has been revoked."
                if reply.status == 401
                else "Try again later, or tell its operator."
            )
            raise Refusal("certificate_failed", message, next_step)
        time.sleep(enrolment.dns_wait)
        yield
    finally:
        try:
            call({"action": "clear", "name": name})
        except Refusal:
            logger.warning("Could not clear the DNS value. The relay does that itself within an hour.")
