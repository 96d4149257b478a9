from datetime import datetime
from typing import Self

from django.db import models
from django.utils import timezone

from identity import hosts
from identity.models import Author
from memory.models.base import VisibleQuerySet
from memory.models.projects import Project


class SessionQuerySet(VisibleQuerySet["Session"]):
    def open(self) -> Self:
        return self.filter(closed_at=None)


class Session(models.Model):
    """One window's stretch of work on one project. Bookkeeping, so the journal does not record it."""

    class Ending(models.TextChoices):
        QUIT = "quit", "the app quit"
        IDLE = "idle", "it was idle"
        GONE = "gone", "its process ended"
        ENDED = "ended", "the app ended it"

    window = models.CharField(max_length=64)
    # No constraint: like the journal, it outlives a deleted project, which may come back.
    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, related_name="sessions")
    author = models.ForeignKey(Author, models.PROTECT, related_name="+")
    presence = models.CharField(max_length=64, blank=True, help_text="The process that it ends with, if one is known.")
    folder = models.TextField(blank=True, help_text="The checkout of the project that it is known to work in.")
    opened_at = models.DateTimeField(default=timezone.now)
    idle_at = models.DateTimeField(help_text="When it ends if no further call comes.")
    closed_at = models.DateTimeField(null=True, blank=True)
    ending = models.CharField(max_length=8, choices=Ending, blank=True)
    summary = models.TextField(blank=True, help_text="Names records by id, and quotes none.")
    housekeeping = models.BooleanField(default=False, help_text="It saved nothing that needs a review.")
    offered = models.BooleanField(default=False, help_text="Its summary has been queued for review, or passed over.")

    briefed_at = models.DateTimeField(null=True, blank=True, help_text="Its last brief, or that of the one it follows.")
    heard_up_to = models.BigIntegerField(help_text="The newest change that needs no more telling.")
    follows_window = models.CharField(max_length=64, blank=True, help_text="An ended window whose saves are no news.")

    objects = SessionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["window", "project"], condition=models.Q(closed_at=None), name="one_open_session"
            )
        ]
        indexes = [
            models.Index(
                fields=["closed_at"], condition=models.Q(offered=False, housekeeping=False), name="session_to_offer"
            )
        ]

    def __str__(self) -> str:
        return f"session #{self.pk}"

    @property
    def is_over(self) -> bool:
        """Return whether the session is closed, idle or without its process, even before the sweep has seen that."""
        return self.closed_at is not None or self.idle_at <= timezone.now() or self.has_lost_its_process

    def was_over_at(self, moment: datetime) -> bool:
        """Return whether it had ended by then. A sweep may have closed it only long after it fell idle."""
        return self.is_over and min(self.closed_at or timezone.now(), self.idle_at) < moment

    @property
    def has_lost_its_process(self) -> bool:
        return bool(self.presence) and not hosts.is_alive(self.presence)
