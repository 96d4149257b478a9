from uuid import UUID

from django.db import models

from memory.git import file_names
from memory.models.base import Journaled, VisibleQuerySet
from memory.models.projects import Project
from memory.models.records import Record


class Mute(Journaled):
    """The owner's "not useful here": the record is no longer brought unasked, or no longer with one file."""

    project = models.ForeignKey(
        Project, models.CASCADE, related_name="mutes", help_text="Where it holds. In Everywhere, it holds in all."
    )
    target = models.ForeignKey(Record, models.CASCADE, related_name="mutes")
    file = models.TextField(max_length=file_names.LONGEST, blank=True, help_text="Empty if it holds for everything.")
    gist = models.CharField(max_length=24, blank=True, help_text="A hash of the summary as the owner saw it.")

    objects = VisibleQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "target", "file"], name="one_mute_per_place")]

    @property
    def subject(self) -> UUID:
        return self.target.uuid

    @property
    def is_incidental(self) -> bool:
        return True
