"""Who may use the relay: codes, devices, the two caps, and the line of those who wait for a place."""

import secrets
import string
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import label
from identity.tokens import digest
from relay.models import Device, Invite

CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
"""Letters and digits that are mistaken for each other are left out."""
HANDLE_CHARACTERS = 12
WEEK, HOLD, GRACE = timedelta(days=7), timedelta(hours=48), timedelta(days=7)
ASK_AGAIN = timedelta(hours=24)
"""The wait is well within a hold, so that whoever asks again when told cannot miss their place."""


@dataclass(frozen=True)
class Caps:
    devices: int = 40
    weekly: int = 40
    """Let's Encrypt issues 50 new certificates a week for one domain."""


class Enrolled(NamedTuple):
    handle: str
    token: str


class Waiting(NamedTuple):
    reason: str
    position: int
    retry_at: datetime


def invite(lasts: timedelta, note: str = "") -> str:
    code = "-".join("".join(secrets.choice(CODE_LETTERS) for _ in range(4)) for _ in range(4))
    Invite.objects.create(digest=_digest_of(code), note=label(note), expires_at=timezone.now() + lasts)
    return code


@locks.atomic_with("relay")
def enrol(code: str, agent: str, caps: Caps) -> Enrolled | Waiting | None:
    """Enrol a device or put it in line, which keeps the code valid. Return None for an unknown or expired code."""
    invitation = Invite.objects.valid().filter(digest=_digest_of(code)).first()
    if invitation is None:
        return None
    now = timezone.now()
    invitation.is_waiting = True
    if invitation.held_until and invitation.held_until <= now:
        invitation.held_until = None
    invitation.save()
    hold_places(caps)
    invitation.refresh_from_db()
    if invitation.held_until and min(_free_places(caps)) > 0:
        invitation.delete()
        return _new_device(invitation.note, agent)
    waiting = _place_in_line(invitation, caps)
    invitation.expires_at = max(invitation.expires_at, waiting.retry_at + GRACE)
    invitation.save()
    return waiting


@locks.atomic_with("relay")
def hold_places(caps: Caps) -> None:
    """Hold each free place for the oldest waiting code. One that missed its hold gets no other until it asks again."""
    now = timezone.now()
    Invite.objects.filter(expires_at__lte=now).delete()
    free = min(_free_places(caps)) - Invite.objects.filter(held_until__gt=now).count()
    for waiting in Invite.objects.in_line().filter(held_until=None)[: max(free, 0)]:
        waiting.held_until = now + HOLD
        waiting.expires_at = max(waiting.expires_at, now + HOLD + GRACE)
        waiting.save()


def holder_of(token: str) -> Device | None:
    return Device.objects.in_force().filter(digest=digest(token)).first()


def revoke(name: str) -> tuple[Device, bool]:
    """Revoke a device by its handle or host name. Return it, and whether it was still in force."""
    device = Device.objects.filter(handle=label(name).lower().partition(".")[0]).first()
    if device is None:
        raise Refusal(
            "bad_request", f"There is no device {label(name)!r}.", "`flowstate relay-server devices` lists them."
        )
    return device, bool(Device.objects.in_force().filter(pk=device.pk).update(revoked_at=timezone.now()))


def _free_places(caps: Caps) -> tuple[int, int]:
    """Return the places that are left in all, and those left this week."""
    return caps.devices - Device.objects.in_force().count(), caps.weekly - len(_recent_enrolments())


def _recent_enrolments() -> list[datetime]:
    """Return the times of this week's enrolments. Revoked devices count, since their certificates did."""
    recent = Device.objects.filter(enrolled_at__gt=timezone.now() - WEEK)
    return list(recent.order_by("enrolled_at").values_list("enrolled_at", flat=True))


def _place_in_line(invitation: Invite, caps: Caps) -> Waiting:
    position = Invite.objects.in_line().filter(pk__lte=invitation.pk).count()
    in_all, this_week = _free_places(caps)
    if this_week < in_all and (recent := _recent_enrolments()):
        # A place comes free whenever an enrolment gets a week old.
        making_room = min(max(position - this_week, 1), len(recent))
        return Waiting("weekly", position, recent[making_room - 1] + WEEK)
    return Waiting("active", position, timezone.now() + ASK_AGAIN)


def _new_device(note: str, agent: str) -> Enrolled:
    # No reserved label is this long, and the database refuses one that has been given out.
    handle = "".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(HANDLE_CHARACTERS))
    token = secrets.token_urlsafe(32)
    Device.objects.create(handle=handle, digest=digest(token), note=note, agent=label(agent))
    return Enrolled(handle, token)


def _digest_of(code: str) -> str:
    return digest(code.upper().replace("-", ""))
