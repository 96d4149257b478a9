import secrets
from datetime import datetime, timedelta
from typing import Self
from uuid import UUID, uuid4, uuid5

from django.db import models
from django.utils import timezone

from identity.models import Author
from memory.models.base import HistoryQuerySet, UnescapedEncoder
from memory.models.projects import Project
from memory.models.records import Record
from memory.models.sessions import Session

PART_OF_ANOTHER = tuple(f"memory.{name}" for name in ("attempt", "solution", "link", "alert", "claim", "mute"))
"""The subject of these models' history is the record that they belong to."""


def new_code() -> str:
    return secrets.token_hex(6)


def clock_after(known: int, at: datetime) -> int:
    """Return the clock of a change that is made at this time, when the highest clock so far is `known`."""
    return max(known + 1, int(at.timestamp() * 1000))


def uuid_of_erased(model: str, key: int, subject: UUID) -> UUID:
    """Return a UUID for a row that FlowState 3.0.0 has erased, which kept only the subject of its history."""
    if model in PART_OF_ANOTHER:
        return uuid5(UUID(int=0), f"{model} {key}")
    return subject


class Event(models.TextChoices):
    CREATED = "created"
    EDIT = "edit", "edited"
    DELETED = "deleted"
    CLEARED = "cleared", "cleared the records of"
    UNDO = "undo", "undid a change to"
    PINNED = "pinned"
    UNPINNED = "unpinned"
    MUTED = "muted", "said “not useful here” of"
    UNMUTED = "unmuted", "took back “not useful here” for"
    LINK_ADDED = "link_added", "added"
    LINK_REMOVED = "link_removed", "removed"
    HANDOFF_LEFT = "handoff_left", "left"
    HANDOFF_PICKED_UP = "handoff_picked_up", "picked up"
    TODO_BLOCK = "todo_block", "blocked"
    TODO_UNBLOCK = "todo_unblock", "unblocked"
    TODO_CLAIM = "todo_claim", "claimed"
    TODO_RENEW = "todo_renew", "renewed the claim on"
    TODO_RELEASE = "todo_release", "released"
    TODO_HANDOFF = "todo_handoff", "handed off"
    TODO_OVERRIDE = "todo_override", "edited, despite another's claim,"
    TODO_CLEARED = "todo_cleared", "freed, as its holder's session ended,"
    TODO_EXPIRED = "todo_expired", "freed, as its claim ran out,"
    QUEUED = "queued"
    DECIDED = "decided"
    RULE_ADDED = "rule_added", "set"
    RULE_REMOVED = "rule_removed", "removed"
    GUARD_LIFTED = "guard_lifted", "lifted for an hour the guard of"
    MODE = "mode", "changed"
    CONFLICT_FLAGGED = "conflict_flagged", "flagged"
    CONFLICT_RESOLVED = "conflict_resolved", "closed"
    IMPORTED = "imported", "saved records from"
    ERASED = "erased"
    MERGED = "merged"


REMOVING_EVENTS = (Event.DELETED, Event.CLEARED)
CLAIM_EVENTS = (Event.TODO_CLAIM, Event.TODO_RENEW, Event.TODO_RELEASE, Event.TODO_CLEARED, Event.TODO_EXPIRED)
PIN_EVENTS = (Event.PINNED, Event.UNPINNED)
MUTE_EVENTS = (Event.MUTED, Event.UNMUTED)
CONFLICT_EVENTS = (Event.CONFLICT_FLAGGED, Event.CONFLICT_RESOLVED)
REVIEW_EVENTS = (Event.QUEUED, Event.DECIDED, Event.MODE, Event.MERGED, *CONFLICT_EVENTS)
HOUSEKEEPING = {*CLAIM_EVENTS, *REVIEW_EVENTS, Event.UNDO, Event.HANDOFF_PICKED_UP}
"""These events save no work."""
ERASED = "[erased]"
CHUNK_TOOL, LAST_CHUNK_TOOL = "bulk job", "bulk job: last chunk"
"""The tools of the changes in which a large delete, or its undo, does its work. See `memory.journal.chunks`."""
RECENT_DELETES = timedelta(days=7)


class ChangeQuerySet(HistoryQuerySet["Change"]):
    def newest_key(self) -> int:
        return self.values_list("pk", flat=True).last() or 0

    def newest_first(self) -> Self:
        """Order the changes as every computer does. By key, they are in the order in which they arrived at this one."""
        return self.order_by("-clock", "-code")

    def older_than(self, change: "Change") -> Self:
        return self.filter(clock__lte=change.clock).exclude(clock=change.clock, code__gte=change.code)

    def chunks(self) -> Self:
        return self.filter(tool__in=[CHUNK_TOOL, LAST_CHUNK_TOOL])

    def without_chunks(self) -> Self:
        """Leave out the chunks of bulk jobs. The change that began each job stands for them."""
        return self.exclude(tool__in=[CHUNK_TOOL, LAST_CHUNK_TOOL])

    def of_work(self) -> Self:
        """Keep the changes that saved some work, or asked the owner whether to."""
        return self.exclude(event__in=sorted(HOUSEKEEPING - {Event.QUEUED}))

    def standing_deletes(self) -> Self:
        deletes = self.filter(event=Event.DELETED, undone_by=None, is_erased=False).without_chunks()
        deletes = deletes.order_by("-recorded_at")
        # A merge keeps a row, or brings it back, without an undo.
        records = Record.objects.filter(kind=models.OuterRef("record_type"), number=models.OuterRef("record_id"))
        projects = Project.objects.among(None).filter(pk=models.OuterRef("record_id"))
        return deletes.exclude(models.Exists(records)).exclude(models.Exists(projects), record_type="project")

    def recent_deletes(self) -> Self:
        return self.standing_deletes().filter(recorded_at__gte=timezone.now() - RECENT_DELETES)


class Change(models.Model):
    """One write: who made it, where, and when. Its rows say what it did."""

    class SyncState(models.TextChoices):
        ARRIVED = "arrived", "it came by sync, and so is not sent"
        WITHHELD = "withheld", "it was not sent whole, as its project is kept out"

    code = models.CharField(max_length=12, unique=True, default=new_code, help_text="What its receipt calls it.")
    author = models.ForeignKey(Author, models.PROTECT, related_name="+")
    window = models.CharField(max_length=64, blank=True)
    session = models.ForeignKey(Session, models.PROTECT, null=True, blank=True, related_name="changes")
    event = models.CharField(max_length=20, choices=Event)
    record_type = models.CharField(max_length=20, help_text="With record_id, what it is mainly about.")
    record_id = models.BigIntegerField()
    tool = models.CharField(max_length=64, blank=True)
    # No constraint: a project's history outlives the project, or its delete could not be undone.
    project = models.ForeignKey(Project, models.DO_NOTHING, null=True, db_constraint=False, related_name="changes")
    undoes = models.OneToOneField("self", models.PROTECT, null=True, blank=True, related_name="undone_by")
    batch = models.UUIDField(null=True, blank=True, db_index=True, help_text="Shared by the chunks of one bulk job.")
    recorded_at = models.DateTimeField(default=timezone.now)
    happened_at = models.DateTimeField(default=timezone.now, help_text="Earlier than recorded_at for an import.")
    is_erased = models.BooleanField(default=False, help_text="What it is about has been erased for good.")
    clock = models.BigIntegerField(
        default=0, help_text="Its time in milliseconds, but above that of every change that was known then."
    )
    merged_at = models.DateTimeField(
        null=True, blank=True, help_text="When it came from another memory, or a merge made it."
    )
    sync_state = models.CharField(max_length=8, choices=SyncState, blank=True)

    objects = ChangeQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["event", "recorded_at"], name="change_event"),
            models.Index(fields=["project", "happened_at", "author", "event"], name="change_timeline"),
            models.Index(fields=["clock"], name="change_order"),
            models.Index(fields=["project", "clock"], name="change_order_in_project"),
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def reference(self) -> str:
        return f"{self.record_type} #{self.record_id}"

    @property
    def is_chunk(self) -> bool:
        return self.tool in (CHUNK_TOOL, LAST_CHUNK_TOOL)

    @property
    def undo_call(self) -> str:
        """Return the tool call that undoes this change, for a model to copy."""
        return (
            f'manage_history(action="undo", project="#{self.project_id}", '
            f'record_type="{self.record_type}", record_id={self.record_id})'
        )


class RowChangeQuerySet(HistoryQuerySet["RowChange"]):
    def about(self, record_type: str, record_id: int) -> Self:
        return self.filter(record_type=record_type, record_id=record_id)

    def removals(self) -> Self:
        return self.filter(before__isnull=False, after__isnull=True)

    def gone(self) -> Self:
        """Keep the entries that removed a row, and those that have been erased."""
        return self.filter(after__isnull=True)

    def erased(self) -> Self:
        return self.filter(before__isnull=True, after__isnull=True)

    def not_erased(self) -> Self:
        return self.exclude(before__isnull=True, after__isnull=True)


class RowChange(models.Model):
    """What one change did to one row.

    A created row has no `before` and a deleted one no `after`; the other side then holds every field. An edit holds
    only the fields that it changed. A migration that renames a field must rename it in these payloads too.
    One that has been erased has neither side.
    """

    change = models.ForeignKey(Change, models.CASCADE, related_name="rows")
    model = models.CharField(max_length=64)
    key = models.BigIntegerField()
    uuid = models.UUIDField(default=uuid4, help_text="The row's own, by which other memories know it.")
    record_type = models.CharField(max_length=20)
    record_id = models.BigIntegerField()
    # The row's project is not always the change's: a shared component's change gives other projects a todo.
    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, related_name="+", db_index=False)
    subject = models.UUIDField(db_index=True, help_text="The record, component or project whose history this is.")
    before = models.JSONField(null=True, encoder=UnescapedEncoder)
    after = models.JSONField(null=True, encoder=UnescapedEncoder)
    follows = models.JSONField(
        null=True,
        blank=True,
        help_text="The codes of the row's last changes that its writer had seen. Null for all earlier ones.",
    )

    objects = RowChangeQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["record_type", "record_id"], name="rowchange_record"),
            models.Index(fields=["project", "change"], name="rowchange_project"),
            models.Index(
                fields=["project", "record_type"], condition=models.Q(before__isnull=False), name="rowchange_earlier"
            ),
            models.Index(fields=["model", "key"], condition=models.Q(after__isnull=True), name="rowchange_gone"),
        ]

    def __str__(self) -> str:
        return self.reference

    @property
    def reference(self) -> str:
        return f"{self.record_type} #{self.record_id}"

    @property
    def is_erased(self) -> bool:
        return self.before is None and self.after is None
