from typing import ClassVar, Self, TypeVar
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

    COUPLED: ClassVar[dict[str, tuple[str, ...]]] = {}
    """For a field, those that only make sense with its value. If it has changed since, undo leaves them too."""

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.reference

    @property
    def record_type(self) -> str:
        """With `record_id`, what apps and the owner call the row."""
        return str(self._meta.model_name)

    @property
    def record_id(self) -> int:
        return int(self.pk)

    @property
    def reference(self) -> str:
        return f"{self.record_type} #{self.record_id}"

    @property
    def title(self) -> str:
        """Its own words, if it has any."""
        return ""

    @property
    def subject(self) -> UUID:
        """The thing in whose history a change to this row belongs."""
        return self.uuid

    @property
    def project_pk(self) -> int:
        return int(self.serializable_value("project"))

    @property
    def is_incidental(self) -> bool:
        """Whether it may go with what it refers to, when the creation of that is undone."""
        return False

    def obstacle(self) -> str:
        """Why undo must not leave the row as it now is in memory, for rules that no constraint can hold."""
        return ""
