"""What a relay server knows. On any other computer these tables stay empty."""

from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone

from identity.actor import LABEL_LIMIT
from relay.transport import protocol

SEEN_EVERY = timedelta(seconds=30)


class InviteQuerySet(models.QuerySet["Invite"]):
    def valid(self) -> Self:
        return self.filter(expires_at__gt=timezone.now())

    def in_line(self) -> Self:
        return self.valid().filter(is_waiting=True).order_by("pk")


class Invite(models.Model):
    """A code that enrols one device. Only its hash is kept, and using it deletes it."""

    digest = models.CharField(max_length=64, unique=True)
    note = models.CharField(max_length=LABEL_LIMIT, blank=True, help_text="The operator's own.")
    expires_at = models.DateTimeField()
    is_waiting = models.BooleanField(default=False, help_text="It has been tried while the relay was full.")
    held_until = models.DateTimeField(null=True, blank=True, help_text="Until when a free place is, or was, its own.")

    objects = InviteQuerySet.as_manager()

    def __str__(self) -> str:
        return self.note or f"invite #{self.pk}"


class DeviceQuerySet(models.QuerySet["Device"]):
    def in_force(self) -> Self:
        return self.filter(revoked_at=None)


class Device(models.Model):
    """An enrolled computer. A revoked one is kept, so that its handle is never given out again."""

    handle = models.CharField(max_length=32, unique=True)
    digest = models.CharField(max_length=64, unique=True, help_text="Of its token.")
    note = models.CharField(max_length=LABEL_LIMIT, blank=True, help_text="That of its invite.")
    name = models.CharField(
        max_length=protocol.DEVICE_NAME_CHARACTERS, blank=True, help_text="What its owner calls it."
    )
    agent = models.CharField(max_length=LABEL_LIMIT, blank=True)
    enrolled_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)
    seen_at = models.DateTimeField(null=True, blank=True)
    was_connected = models.BooleanField(default=False, help_text="When it was last seen.")
    challenged_at = models.DateTimeField(null=True, blank=True, help_text="Since when it has a value in the DNS.")

    objects = DeviceQuerySet.as_manager()

    def __str__(self) -> str:
        return self.handle

    @property
    def state(self) -> str:
        """Return revoked, connected or away. A killed relay leaves `was_connected` set, so `seen_at` must be fresh."""
        if self.revoked_at:
            return "revoked"
        is_fresh = self.seen_at and timezone.now() - self.seen_at < 3 * SEEN_EVERY
        return "connected" if self.was_connected and is_fresh else "away"
