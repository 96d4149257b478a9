"""Keeping this device's certificate valid. The relay only publishes the DNS value, and never sees the key."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from relay import packages
from relay.device import api, state
from relay.device.state import Enrolment
from relay.tls import certificates
from relay.tls.certificates import Pair

logger = logging.getLogger(__name__)

JOB = "relay-certificate"
NOTES = "renewal.json"


def pair() -> Pair:
    return Pair.in_folder(state.folder())


def last_error() -> str:
    return str(state.read_notes(NOTES).get("error", ""))


def renew_if_due() -> None:
    if not state.in_use():
        return
    with state.lock("certificate"):
        if state.in_use() and pair().is_due() and not _is_backing_off():
            _renew()


def renew(*, force: bool) -> bool:
    """Renew the certificate if due or forced, and return whether it did. The authority allows only a few a week."""
    with state.lock("certificate"):
        if not (force or pair().is_due()):
            return False
        _renew()
    return True


def _is_backing_off() -> bool:
    """Return whether the pause after a failure still lasts. One that is too long comes from a wrong clock."""
    not_before = state.read_notes(NOTES).get("not_before")
    if not isinstance(not_before, float):
        return False
    return 0 < not_before - timezone.now().timestamp() <= certificates.LONGEST_RETRY.total_seconds()


def _renew() -> None:
    enrolment = state.load()
    lets_encrypt = certificates.LETS_ENCRYPT_STAGING if enrolment.staging else certificates.LETS_ENCRYPT
    try:
        packages.check("relay renew")
        from relay.tls import issuance  # Imported late, since it needs the `relay` extra.

        _register_key()
        publish = partial(_published, enrolment)
        directory = enrolment.acme_directory or lets_encrypt
        issuance.obtain(pair(), [enrolment.hostname], publish, directory=directory, ca_file=enrolment.ca_file)
    except Refusal as refusal:
        earlier = state.read_notes(NOTES).get("failures")
        failures = earlier + 1 if isinstance(earlier, int) else 1
        not_before = (timezone.now() + certificates.pause_after(failures)).timestamp()
        state.write_notes(NOTES, {"failures": failures, "not_before": not_before, "error": refusal.message})
        raise
    state.write_notes(NOTES, {})


def _register_key() -> None:
    """Note the TLS key as ours. A lost key is made anew, and must not then be taken for a stranger's."""
    try:
        ours = certificates.fingerprint(certificates.load_or_create_key(pair().key).public_key())
    except (OSError, ValueError, TypeError) as error:
        message = f"{pair().key} cannot be read as a key."
        raise Refusal("certificate_failed", message, "Delete it, and run `flowstate relay renew --force`.") from error
    with state.lock("enrolment"):
        stored = state.stored()
        if ours not in stored.known_spki:
            replace(stored, known_spki=[*stored.known_spki, ours]).save()


@contextmanager
def _published(enrolment: Enrolment, name: str, value: str) -> Iterator[None]:
    call = partial(api.post, enrolment, "dns-challenge", token=state.token())
    try:
        reply = call({"action": "set", "name": name, "value": value})
        if reply.status != 200:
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
