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
from relay import certificates, protocol
from relay.addresses import Address
from relay.device import api, renewal, state, transparency
from relay.device.api import Reply
from relay.device.state import Enrolment

OLDER_FILES = ("acme-account.json", "status.json")
"""Only an older FlowState wrote these."""
OTHER_FILES = (certificates.ACCOUNT_KEY, renewal.NOTES, transparency.NOTES, *OLDER_FILES)
"""Beside the settings, the token and the pair."""


def enrol(relay: Address, code: str, *, staging: bool) -> Enrolment:
    if not protocol.CODE.fullmatch(code := code.strip()):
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
    with state.turn("enrolment"):
        _check_place()
        try:
            # Before the code is spent, so that a folder that cannot be written to costs none.
            ours = certificates.fingerprint(certificates.key_in(renewal.pair().key).public_key())
            asked = {"code": code, "agent": api.agent(), "protocol": protocol.VERSION}
            handle, token = _granted(api.post(planned, "enroll", asked), relay)
            private_files.write(state.file(state.TOKEN), token)
            done = replace(planned, handle=handle, hostname=f"{handle}.{relay.host}", known_spki=[ours])
            done.save()
        except BaseException as error:
            with suppress(OSError):
                _remove_files()
            if isinstance(error, OSError):
                message = f"Cannot write to {state.folder()}: {error.strerror}."
                raise Refusal("relay_unavailable", message, "Nothing was saved.") from error
            raise
    return done


def switch(*, is_on: bool) -> None:
    with state.turn("enrolment"):
        stored = state.stored()
        replace(stored, enabled=is_on, database=state.this_database() if is_on else stored.database).save()


def leave_staging() -> None:
    with state.turn("enrolment"):
        replace(state.stored(), staging=False).save()


def forget(*, actor: Actor) -> None:
    if state.find():  # At once, since a renewal may have its turn for minutes.
        switch(is_on=False)
    if access.RELAY_CHAT.is_on():
        access.RELAY_CHAT.turn(False, actor=actor)
    with state.turn("certificate"), state.turn("enrolment"), state.turn("logs"):
        if enrolment := state.find():
            phones.paired().filter(address=enrolment.url).delete()
        _remove_files()


def _check_place() -> None:
    if state.stamp():
        next_step = "`flowstate relay status` says with which, and `flowstate relay forget` leaves that."
        raise Refusal("relay_refused", "This FlowState is enrolled with a relay already.", next_step)
    next_step = "Name another folder with `flowstate config relay_dir FOLDER`."
    if state.folder().parent != settings.DATA_FOLDER and any(state.folder().glob("*")):
        raise Refusal("relay_refused", f"{state.folder()} has other files in it.", next_step)
    if checkout := checkouts.checkout_of(state.folder()):
        message = f"{state.folder()} is inside the git repository {checkout.root}, where its keys could be committed."
        raise Refusal("relay_refused", message, next_step)


def _granted(reply: Reply, relay: Address) -> tuple[str, str]:
    if reply.status != 200:
        raise _refusal(reply)
    handle = protocol.text(reply.body, "handle", protocol.HANDLE)
    token, hostname = protocol.text(reply.body, "device_token", protocol.TOKEN), f"{handle}.{relay.host}"
    if not (handle and token) or handle in protocol.RESERVED or (reply.body.get("hostname") or hostname) != hostname:
        message = f"The relay's answer is not a name under {relay.host} with a token."
        raise Refusal("relay_refused", message, "Nothing was saved. Tell its operator.")
    return handle, token


def _refusal(reply: Reply) -> Refusal:
    if reply.error == "waitlisted":
        position, moment, when = reply.body.get("position"), reply.body.get("retry_after"), "later"
        with suppress(TypeError, ValueError, OverflowError, OSError):
            when = f"after {timezone.localtime(datetime.fromtimestamp(float(moment or ''), UTC)):%Y-%m-%d %H:%M}"
        why = (
            "has taken all the new devices that it can this week" if reply.body.get("reason") == "weekly" else "is full"
        )
        place = f" You are number {position} in line." if isinstance(position, int) else ""
        next_step = f"Nothing was saved, and your code stays valid. Run the same command again {when}."
        return Refusal("waitlisted", f"The relay {why}.{place}", next_step)
    message, next_step = {
        "invalid_code": ("The relay does not know that code, or it is used or too old.", "Ask for a new one."),
        "rate_limited": ("The relay has had too many tries from your address.", "Wait a minute."),
    }.get(reply.error, (f"The relay refused: {reply.error}.", "Tell its operator."))
    return Refusal("relay_refused", message, f"Nothing was saved. {next_step}")


def _remove_files() -> None:
    """By name, since the folder may be one that the user has chosen. The settings go first: they are the switch."""
    pair = renewal.pair()
    for path in (*map(state.file, (state.SETTINGS, state.TOKEN, *OTHER_FILES)), pair.key, pair.certificate):
        private_files.remove(path)
    with suppress(OSError):
        state.folder().rmdir()
