"""How agents keep out of each other's way."""

from collections.abc import Collection
from typing import Self
from uuid import UUID

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from identity import hosts, pauses
from identity.actor import Actor
from identity.models import Author
from memory.models.base import Journaled, VisibleQuerySet
from memory.models.journal import Change
from memory.models.projects import Project
from memory.models.records import Record
from memory.models.sessions import Session
from memory.text import limits

PICKUP = ("picked_up_at", "picked_up_by_id", "picked_up_in_id")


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
        if pauses.stopping([self.session.author])[self.session.author]:
            return "its holder is paused"
        return "" if Record.objects.open().filter(pk=self.todo_id).exists() else "its todo is closed"


class HandoffQuerySet(VisibleQuerySet["Handoff"]):
    def waiting(self) -> Self:
        """Keep the notes that nobody has picked up, and those that were left unfinished. This runs a query."""
        under_way = self.with_work_left().select_related("picked_up_in")
        return self.new_or_among([note.pk for note in under_way if note.picked_up_in and note.picked_up_in.is_over])

    def new_or_among(self, keys: Collection[int]) -> Self:
        return self.filter(Q(picked_up_at=None) | Q(pk__in=keys))

    def with_work_left(self) -> Self:
        """Keep the notes that were picked up, and that wait again once the session that did so is over.

        A note's todo tells whether its work is done. Without one, all there is to go by is whether the window that
        picked it up has saved anything since.
        """
        saved_since = Change.objects.of_work().filter(
            project=OuterRef("project"),
            window=OuterRef("picked_up_in__window"),
            happened_at__gt=OuterRef("picked_up_at"),
            undone_by=None,
        )
        is_left = Q(todo__pressure__gt=0) | (Q(todo=None) & ~Exists(saved_since))
        return self.filter(is_left, picked_up_in__isnull=False)


class Handoff(Journaled):
    """A note from an agent that had to stop, shown first in every brief until another picks it up.

    If that agent's session ends with the work undone, the note waits again. Nothing is written then: a session may end
    by a crash while no process runs that could notice.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="handoffs")
    todo = models.ForeignKey(Record, models.SET_NULL, null=True, blank=True, related_name="+")
    where_i_was = models.TextField(max_length=limits.NOTE)
    next_step = models.TextField(max_length=limits.NEXT_STEP, blank=True)
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)
    picked_up_at = models.DateTimeField(null=True, blank=True)
    picked_up_by = models.ForeignKey(Author, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    picked_up_in = models.ForeignKey(
        Session, models.PROTECT, null=True, blank=True, related_name="+", help_text="Empty if it cannot come back."
    )

    TITLE = "where_i_was"
    WORDS = ("where_i_was", "next_step")
    COUPLED = {"picked_up_at": ("picked_up_by_id", "picked_up_in_id")}

    objects = HandoffQuerySet.as_manager()

    @property
    def was_left_unfinished(self) -> bool:
        is_over = self.picked_up_in is not None and self.picked_up_in.is_over
        return is_over and Handoff.objects.with_work_left().filter(pk=self.pk).exists()
