"""How agents keep out of each other's way."""

from typing import Self
from uuid import UUID

from django.db import models
from django.utils import timezone

from identity import hosts
from identity.actor import Actor
from identity.models import Author
from memory.models.base import Journaled, VisibleQuerySet
from memory.models.projects import Project
from memory.models.records import Record
from memory.models.sessions import Session
from memory.text import limits


class ClaimQuerySet(VisibleQuerySet["Claim"]):
    def live(self) -> Self:
        now = timezone.now()
        in_session = {"session__closed_at": None, "session__idle_at__gt": now}
        return self.filter(hosts.may_be_alive("session__presence"), expires_at__gt=now, **in_session)


class Claim(Journaled):
    """A session's hold on a todo. The one-to-one field is what guarantees a single holder."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="claims")
    todo = models.OneToOneField(Record, models.CASCADE, related_name="claim")
    session = models.ForeignKey(Session, models.PROTECT, related_name="claims")
    expires_at = models.DateTimeField()

    objects = ClaimQuerySet.as_manager()

    @property
    def subject(self) -> UUID:
        return self.todo.uuid

    @property
    def is_live(self) -> bool:
        return self.expires_at > timezone.now() and not self.session.is_over

    @property
    def holder(self) -> str:
        author = self.session.author
        machine = f" on {limits.one_line(author.machine, 40)}" if author.machine else ""
        return limits.one_line(str(author), 60) + machine

    @property
    def time_left(self) -> str:
        hours, minutes = divmod(max(1, round((self.expires_at - timezone.now()).total_seconds() / 60)), 60)
        return f"{hours}h {minutes}m" if hours else f"{minutes}m"

    def describe(self, reader: Actor) -> str:
        return f"claimed by {'you' if self.is_held_by(reader) else self.holder}, expires in {self.time_left}"

    def is_held_by(self, actor: Actor) -> bool:
        return self.session.window == actor.window

    @property
    def is_incidental(self) -> bool:
        return not self.is_live

    def obstacle(self) -> str:
        if self.session.is_over:
            return "its holder's session has ended"
        return "" if Record.objects.open().filter(pk=self.todo_id).exists() else "its todo is closed"


class HandoffQuerySet(VisibleQuerySet["Handoff"]):
    def waiting(self) -> Self:
        return self.filter(picked_up_at=None)


class Handoff(Journaled):
    """A note from an agent that had to stop, shown first in every brief until another picks it up."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="handoffs")
    todo = models.ForeignKey(Record, models.SET_NULL, null=True, blank=True, related_name="+")
    where_i_was = models.TextField(max_length=limits.NOTE)
    next_step = models.TextField(max_length=limits.NEXT_STEP, blank=True)
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)
    picked_up_at = models.DateTimeField(null=True, blank=True)
    picked_up_by = models.ForeignKey(Author, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)

    TITLE = "where_i_was"
    WORDS = ("where_i_was", "next_step")
    COUPLED = {"picked_up_at": ("picked_up_by_id",)}

    objects = HandoffQuerySet.as_manager()
