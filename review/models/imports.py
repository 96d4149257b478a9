from typing import Any, Self
from uuid import uuid4

from django.db import models
from django.utils import timezone

from identity.models import Author
from memory.models import Category, Change, Kind, Priority, Project, Record
from memory.models.base import UnescapedEncoder
from memory.models.journal import ERASED
from review.models.items import Item, ItemKind


class ImportEntryQuerySet(models.QuerySet["ImportEntry"]):
    def standing(self, project: Project) -> Self:
        """Keep the records that must not come in again: those of imports that wait or were approved, even if they were
        left out or deleted since, and those that have outlasted an undo or have been erased.
        """
        not_rejected = Item.objects.filter(project=project, kind=ItemKind.IMPORT).exclude(status=Item.Status.REJECTED)
        survives = models.Exists(Record.objects.filter(project=project, uuid=models.OuterRef("record")))
        is_known = models.Q(batch__in=not_rejected.values("uuid")) | survives | models.Q(data__summary=ERASED)
        return self.filter(is_known, project=project, is_link=False)


class ImportEntry(models.Model):
    """One record or link that an import proposes. All with one `batch` wait as a single item, which has that UUID.

    An item for each would flood the queue, and the journal would hold every text twice more.
    """

    batch = models.UUIDField()
    # There are no constraints, since an entry is written before its item and outlives what it refers to.
    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    key = models.CharField(max_length=24, help_text="A digest of what its source calls it, or of its text.")
    data = models.JSONField(encoder=UnescapedEncoder)
    # `data` stays as it was read, since a later import compares it with what it reads then.
    correction = models.JSONField(
        null=True, blank=True, encoder=UnescapedEncoder, help_text="The owner's summary, details, kind or status."
    )
    reworded_by = models.ForeignKey(Author, models.PROTECT, null=True, blank=True, db_index=False, related_name="+")
    is_link = models.BooleanField(default=False)
    is_left_out = models.BooleanField(default=False)
    is_done = models.BooleanField(default=False)
    record = models.UUIDField(default=uuid4, help_text="The UUID that its record has, or will have.")
    staged_at = models.DateTimeField(default=timezone.now)
    change = models.ForeignKey(
        Change, models.DO_NOTHING, null=True, blank=True, db_constraint=False, db_index=False, related_name="+"
    )

    objects = ImportEntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "import entries"
        indexes = [
            models.Index(fields=["batch", "is_done"], name="entry_of_batch"),
            models.Index(fields=["project", "key"], name="entry_known"),
        ]

    def __str__(self) -> str:
        return f"import entry #{self.pk}"

    @property
    def corrected_data(self) -> dict[str, Any]:
        return apply_correction(self.data, self.correction)


def apply_correction(data: dict[str, Any], correction: dict[str, str] | None) -> dict[str, Any]:
    """Return the fields that the entry's record is saved with."""
    if not correction:
        return data
    fields = data | correction
    if correction.keys() & set(Record.WORDS):
        fields.pop("instruction_files", None)  # With other words, it is no longer a line of those files.
    if fields["kind"] in Record.STATUSES:
        fields.setdefault("priority", Priority.NORMAL)
    else:
        fields.pop("status", None)
        fields.pop("priority", None)
    if fields["kind"] == Kind.LEARNING:
        fields.setdefault("category", Category.OTHER)
    else:
        fields.pop("category", None)
    if fields["kind"] != Kind.TODO:
        fields.pop("due", None)
    return fields
