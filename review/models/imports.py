from uuid import uuid4

from django.db import models
from django.utils import timezone

from memory.models import Change, Project
from memory.models.base import UnescapedEncoder


class ImportEntry(models.Model):
    """One record or link that an import proposes. All with one `batch` wait as a single item, which has that UUID.

    An item for each would flood the queue, and the journal would hold every text twice more.
    """

    batch = models.UUIDField()
    # There are no constraints, since an entry is written before its item and outlives what it refers to.
    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    key = models.CharField(max_length=24, help_text="A digest of what its source calls it, or of its text.")
    data = models.JSONField(encoder=UnescapedEncoder)
    is_link = models.BooleanField(default=False)
    is_left_out = models.BooleanField(default=False)
    is_done = models.BooleanField(default=False)
    record = models.UUIDField(default=uuid4, help_text="The UUID that its record has, or will have.")
    staged_at = models.DateTimeField(default=timezone.now)
    change = models.ForeignKey(
        Change, models.DO_NOTHING, null=True, blank=True, db_constraint=False, db_index=False, related_name="+"
    )

    class Meta:
        verbose_name_plural = "import entries"
        indexes = [
            models.Index(fields=["batch", "is_done"], name="entry_of_batch"),
            models.Index(fields=["project", "key"], name="entry_known"),
        ]

    def __str__(self) -> str:
        return f"import entry #{self.pk}"
