"""What apps were given, counted by week. These are counts and not the owner's data, so the journal leaves them out."""

from django.db import models

from memory.models.projects import Project
from memory.models.records import Record


class Reason(models.TextChoices):
    """Why a text was put before a model."""

    BRIEF = "brief"
    PROMPT = "prompt"
    FILE = "file"
    ERROR = "error"
    SUBAGENT = "subagent"
    SEARCH = "search"
    READ = "read", "Other read"
    RELATED = "related", "Beside a write"


UNASKED = (Reason.BRIEF, Reason.PROMPT, Reason.FILE, Reason.ERROR)
"""For these reasons FlowState chooses the records, and the app has not asked for any of them."""


class WeeklyCount(models.Model):
    # No constraint: a deleted project may come back, and its counts with it.
    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    week = models.DateField(help_text="Its Monday, in the owner's time zone.")
    app = models.TextField()
    reason = models.CharField(max_length=10, choices=Reason)
    times = models.PositiveIntegerField(default=0)
    last_at = models.DateTimeField()

    class Meta:
        abstract = True


class Delivery(WeeklyCount):
    """How often an app was given a text for one reason in one week, and how long those texts were."""

    size = models.PositiveBigIntegerField(default=0, help_text="In bytes of UTF-8.")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            models.UniqueConstraint(fields=["project", "week", "app", "reason"], name="one_count_per_delivery")
        ]

    def __str__(self) -> str:
        return f"{self.reason} in the week of {self.week}"


class Showing(WeeklyCount):
    """How often one record was among those texts."""

    record = models.ForeignKey(Record, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    file = models.TextField(blank=True, help_text="The file that it came with, from the root of the checkout.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["record", "week", "project", "app", "reason", "file"], name="one_count_per_showing"
            )
        ]
        indexes = [models.Index(fields=["project", "week"], name="showing_in_week")]

    def __str__(self) -> str:
        return f"row {self.record_id} in the week of {self.week}"
