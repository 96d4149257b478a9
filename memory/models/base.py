from typing import Self, TypeVar
from uuid import UUID, uuid4

from django.db import models
from django.utils import timezone

from identity.actor import Actor

M = TypeVar("M", bound=models.Model)

# The largest id that every supported database can hold in an integer column.
MAX_ID = 2**31 - 1


class VisibleQuerySet(models.QuerySet[M]):
    project_uuid = "project__uuid"

    def visible_to(self, actor: Actor) -> Self:
        """Where every door starts, so that a sign-in limited to some projects sees nothing of the others."""
        return self.all() if actor.projects is None else self.filter(**{f"{self.project_uuid}__in": actor.projects})


class Journaled(models.Model):
    """The owner's data. Write it only through `memory.journal.change`, never with `save()` or a bulk update."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    # Not auto_now: undo and import have to put exact values back.
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True

    @property
    def reference(self) -> str:
        """How receipts and messages name the row, such as `decision #31`."""
        return f"{self._meta.model_name} #{self.pk}"

    @property
    def subject(self) -> UUID:
        """The thing in whose history a change to this row belongs."""
        return self.uuid
