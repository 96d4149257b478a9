"""Joining a relay, pausing, and leaving it."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from django.conf import settings
from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from identity import access, phones
from identity.actor import Actor
from memory.git import checkouts
from relay.device import api, renewal, state, transparency
from relay.device.api import Reply
from relay.device.state import Enrolment
from relay.tls import certificates
from relay.transport import protocol
from relay.transport.addresses import Address

FLOWSTATE_2_FILES = ("acme-account.json", "status.json")
"""FlowState 2.4 wrote these into the same folder."""
FILES = (state.SETTINGS, state.TOKEN, certificates.ACCOUNT_KEY, renewal.NOTES, transparency.NOTES, *FLOWSTATE_2_FILES)
"""The settings come first, since removing them switches the relay off."""


def enrol(relay: Address, code: str, *, staging: bool) -> Enrolment:
    code = code.strip()
    if not protocol.INVITE_CODE.fullmatch(code):
        raise Refusal("bad_request", "A code has 4 to 64 letters, digits and hyphens.", "Check what you were sent.")
    planned = Enrolment(
        port=relay.port,
        api=f"https://{Address(f'api.{relay.host}', relay.port).netloc}/api/",
        tunnel_host=f"tunnel.{relay.host}",
        tunnel_port=relay.port,
        tunnel_sni=f"tunnel.{relay.host}",
        staging=staging,
        enabled=True,
        database=state.this_database(),
    ).overridden()
    with state.lock("enrolment"):
        _check_folder()
        try:
            # Make the key before the code is spent, so that an unwritable folder does not waste the code.
            fingerprint = certificates.fingerprint(certificates.load_or_create_key(renewal.pair().key).public_key())
            request = {"code": code, "agent": api.agent(), "protocol": protocol.VERSION}
            handle, token = _handle_and_token(api.post(planned, "enroll", request), relay)
            private_files.write(state.file(state.TOKEN), token)
            enrolment = replace(planned, handle=handle, hostname=f"{handle}.{relay.host}", known_spki=[fingerprint])
            enrolment.save()
        except BaseException as error:
            with suppress(OSError):
                _remove_files()
            if isinstance(error, OSError):
                message = f"Cannot write to {state.folder()}: {error.strerror}."
                raise Refusal("relay_unavailable", message, "Nothing was saved.") from error
            raise
    return enrolment


def switch(*, is_on: bool) -> None:
    with state.lock("enrolment"):
        stored = state.stored()
        replace(stored, enabled=is_on, database=state.this_database() if is_on else stored.database).save()


def leave_staging() -> None:
    with state.lock("enrolment"):
        replace(state.stored(), staging=False).save()


def forget(*, actor: Actor) -> None:
    if state.find():  # Switch off at once, since a renewal may hold its lock for minutes.
        switch(is_on=False)
    if access.RELAY_CHAT.is_on():
        access.RELAY_CHAT.set(False, actor=actor)
    with state.lock("certificate"), state.lock("enrolment"), state.lock("logs"):
        if enrolment := state.find():
            phones.paired().filter(address=enrolment.url).delete()
        _remove_files()


def _check_folder() -> None:
    if state.stamp():
        next_step = "`flowstate relay status` says with which, and `flowstate relay forget` leaves that."
        raise Refusal("relay_refused", "This FlowState is enrolled with a relay already.", next_step)
    next_step = "Name another folder with `flowstate config relay_dir FOLDER`."
    if state.folder().parent != settings.DATA_FOLDER and any(state.folder().glob("*")):
        raise Refusal("relay_refused", f"{state.folder()} has other files in it.", next_step)
    if checkout := checkouts.checkout_of(state.folder()):
        message = f"{state.folder()} is inside the git repository {checkout.root}, where its keys could be committed."
        raise Refusal("relay_refused", message, next_step)


def _handle_and_token(reply: Reply, relay: Address) -> tuple[str, str]:
    if reply.status != 200:
        raise _refusal(reply)
    handle = protocol.text_field(reply.body, "handle", protocol.DEVICE_HANDLE)
    token = protocol.text_field(reply.body, "device_token", protocol.TOKEN)
    hostname = f"{handle}.{relay.host}"
    if (
        not (handle and token)
        or handle in protocol.RESERVED_HANDLES
        or (reply.body.get("hostname") or hostname) != hostname
    ):
        message = f"The relay's answer is not a name under {relay.host} with a token."
        raise Refusal("relay_refused", message, "Nothing was saved. Tell its operator.")
    return handle, token


def _refusal(reply: Reply) -> Refusal:
    if reply.error == "waitlisted":
        return _waitlisted(reply.body)
    message, next_step = {
        "invalid_code": ("The relay does not know that code, or it is used or too old.", "Ask for a new one."),
        "rate_limited": ("The relay has had too many tries from your address.", "Wait a minute."),
    }.get(reply.error, (f"The relay refused: {reply.error}.", "Tell its operator."))
    return Refusal("relay_refused", message, f"Nothing was saved. {next_step}")


def _waitlisted(body: protocol.Message) -> Refusal:
    message = "The relay is full."
    if body.get("reason") == "weekly":
        message = "The relay has taken all the new devices that it can this week."
    if isinstance(body.get("position"), int):
        message += f" You are number {body['position']} in line."
    try:
        retry_at = datetime.fromtimestamp(float(body.get("retry_after") or ""), UTC)
        when = f"after {timezone.localtime(retry_at):%Y-%m-%d %H:%M}"
    except (TypeError, ValueError, OverflowError, OSError):
        when = "later"
    next_step = f"Nothing was saved, and your code stays valid. Run the same command again {when}."
    return Refusal("waitlisted", message, next_step)


def _remove_files() -> None:
    """Remove our files one by one, since the folder may be one that the user has chosen."""
    pair = renewal.pair()
    for path in (*map(state.file, FILES), pair.key, pair.certificate):
        private_files.remove(path)
    with suppress(OSError):
        state.folder().rmdir()
