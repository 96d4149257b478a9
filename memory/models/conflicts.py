from typing import Self

from django.db import models
from django.db.models import Q

from identity.models import Author
from memory.models.base import Journaled, VisibleQuerySet
from memory.models.projects import Project
from memory.models.records import Record, short_name
from memory.text import limits


def versus(newer: str, older: str) -> str:
    return f"{newer} vs {older}"


class ConflictQuerySet(VisibleQuerySet["Conflict"]):
    def open(self) -> Self:
        return self.filter(status=Conflict.Status.OPEN)

    def for_display(self) -> Self:
        return self.select_related("older", "newer")

    def touching(self, record: Record) -> Self:
        return self.filter(Q(older=record) | Q(newer=record))

    def overtaken(self) -> Self:
        """Keep the conflicts that are open, though one side has been replaced."""
        return self.open().filter(Q(older__replaced_by__isnull=False) | Q(newer__replaced_by__isnull=False))

    def revived(self) -> Self:
        """Keep the conflicts that were closed by a replacement that no longer stands."""
        closed = [Conflict.Status.REPLACED, Conflict.Status.SETTLED]
        return self.filter(status__in=closed, older__replaced_by=None, newer__replaced_by=None)


class Conflict(Journaled):
    """Two records of a project that may not both be true."""

    class Status(models.TextChoices):
        OPEN = "open"
        COMPATIBLE = "compatible", "both stand"
        SETTLED = "settled", "the owner chose one"
        REPLACED = "replaced", "one was replaced"

    project = models.ForeignKey(Project, models.CASCADE, related_name="conflicts", db_index=False)
    older = models.ForeignKey(Record, models.CASCADE, related_name="+", db_index=False)
    newer = models.ForeignKey(Record, models.CASCADE, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    is_disagreement = models.BooleanField(default=False, help_text="Known to clash, and not merely worded alike.")
    topic = models.TextField(max_length=limits.TOPIC, blank=True)
    score = models.FloatField(
        null=True, blank=True, help_text="How alike their words, or meanings, are. Null if an app flagged it."
    )
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)

    objects = ConflictQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["older", "newer"], name="one_conflict_per_pair")]
        indexes = [models.Index(fields=["project", "status"], name="conflict_open")]

    @property
    def title(self) -> str:
        return versus(*(short_name(side.kind, side.number) for side in (self.newer, self.older)))

    @property
    def is_incidental(self) -> bool:
        return True
