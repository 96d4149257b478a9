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
"""Without those that are mistaken for each other."""
HANDLE_CHARACTERS = 12
WEEK, HOLD, GRACE = timedelta(days=7), timedelta(hours=48), timedelta(days=7)
ASK_AGAIN = timedelta(hours=24)
"""Well within a hold, so that whoever does as they are told cannot miss theirs."""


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


@locks.holding("relay")
def enrol(code: str, agent: str, caps: Caps) -> Enrolled | Waiting | None:
    """None for a code that is unknown, used or too old. Waiting does not use it up."""
    if (asked := Invite.objects.valid().filter(digest=_digest_of(code)).first()) is None:
        return None
    now = timezone.now()
    asked.is_waiting = True
    if asked.held_until and asked.held_until <= now:
        asked.held_until = None
    asked.save()
    hold_places(caps)
    asked.refresh_from_db()
    if asked.held_until and min(_room(caps)) > 0:
        asked.delete()
        return _new_device(asked.note, agent)
    waiting = _place_in_line(asked, caps)
    asked.expires_at = max(asked.expires_at, waiting.retry_at + GRACE)
    asked.save()
    return waiting


@locks.holding("relay")
def hold_places(caps: Caps) -> None:
    """Oldest code first. One that has missed its hold gets no other before it asks again, and then goes by its age."""
    now = timezone.now()
    Invite.objects.filter(expires_at__lte=now).delete()
    free = min(_room(caps)) - Invite.objects.filter(held_until__gt=now).count()
    for next_one in Invite.objects.in_line().filter(held_until=None)[: max(free, 0)]:
        next_one.held_until = now + HOLD
        next_one.expires_at = max(next_one.expires_at, now + HOLD + GRACE)
        next_one.save()


def holder_of(token: str) -> Device | None:
    return Device.objects.in_force().filter(digest=digest(token)).first()


def revoke(named: str) -> tuple[Device, bool]:
    """By its handle or its host name. With whether it was still in force."""
    device = Device.objects.filter(handle=label(named).lower().partition(".")[0]).first()
    if device is None:
        raise Refusal(
            "bad_request", f"There is no device {label(named)!r}.", "`flowstate relay-server devices` lists them."
        )
    return device, bool(Device.objects.in_force().filter(pk=device.pk).update(revoked_at=timezone.now()))


def _room(caps: Caps) -> tuple[int, int]:
    return caps.devices - Device.objects.in_force().count(), caps.weekly - len(_of_this_week())


def _of_this_week() -> list[datetime]:
    """Revoked ones too: their certificates have been counted all the same."""
    recent = Device.objects.filter(enrolled_at__gt=timezone.now() - WEEK)
    return list(recent.order_by("enrolled_at").values_list("enrolled_at", flat=True))


def _place_in_line(asked: Invite, caps: Caps) -> Waiting:
    position, (in_all, this_week) = Invite.objects.in_line().filter(pk__lte=asked.pk).count(), _room(caps)
    if this_week < in_all and (recent := _of_this_week()):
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
