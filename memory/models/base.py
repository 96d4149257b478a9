import json
from functools import cache
from graphlib import TopologicalSorter
from typing import Any, ClassVar, Self, TypeVar
from uuid import UUID, uuid4

from django.apps import apps
from django.db import models
from django.utils import timezone

from identity.actor import Actor

M = TypeVar("M", bound=models.Model)

# The largest id that every supported database can hold in an integer column.
MAX_ID = 2**31 - 1


class UnescapedEncoder(json.JSONEncoder):
    """Keeps text as it was written: half the size for other scripts, and findable in the file's bytes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{**options, "ensure_ascii": False})


def closed_projects() -> models.QuerySet[Any, Any]:
    """Return a subquery of the projects that a bulk job is at work on. No door shows them, as they are not whole."""
    keys: models.QuerySet[Any, Any] = apps.get_model("memory", "BulkJob").objects.values("project")
    return keys


class VisibleQuerySet(models.QuerySet[M]):
    project_uuid = "project__uuid"

    def visible_to(self, actor: Actor) -> Self:
        """Start every door's query here, so that a sign-in limited to some projects sees nothing of the others.

        Nobody sees the rows of a closed project.
        """
        return self.among(actor.projects).exclude(project__in=closed_projects())

    def among(self, projects: frozenset[UUID] | None) -> Self:
        """Keep the rows of these projects or, with None, of all."""
        return self.all() if projects is None else self.filter(**{f"{self.project_uuid}__in": projects})

    def for_display(self) -> Self:
        """Also fetch whatever a row needs in order to be shown."""
        return self.all()


class HistoryQuerySet(VisibleQuerySet[M]):
    def visible_to(self, actor: Actor) -> Self:
        """Keep a closed project's history too, as a deleted one's. It tells of the job, and leads to its undo."""
        return self.among(actor.projects)


class Journaled(models.Model):
    """The owner's data. Write it only through `memory.journal.change`, never with `save()` or a bulk update."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    # These do not use auto_now, since undo and import have to put exact values back.
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(default=timezone.now, editable=False)

    TITLE: ClassVar[str] = ""
    """The field by which lists and the history show the row."""
    COUPLED: ClassVar[dict[str, tuple[str, ...]]] = {}
    """Maps a field to those that only make sense with its value. If it has changed since, undo leaves them too."""
    WORDS: ClassVar[tuple[str, ...]] = ()
    """The fields that hold what the row says. Once the owner has written or approved them, no app changes them."""
    SAFEGUARDS: ClassVar[tuple[str, ...]] = ()
    """The fields that restrain apps. Once the owner has set one, no app removes the row."""

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.reference

    @classmethod
    def type_name(cls) -> str:
        return str(cls._meta.verbose_name).replace(" ", "_")

    @property
    def record_type(self) -> str:
        """Return the type by which, with `record_id`, apps and the owner name the row."""
        return self.type_name()

    @property
    def record_id(self) -> int:
        return int(self.pk)

    @property
    def reference(self) -> str:
        return f"{self.record_type} #{self.record_id}"

    @property
    def title(self) -> str:
        """Return the row's own words, or "" if it has none."""
        return getattr(self, self.TITLE) if self.TITLE else ""

    @property
    def subject(self) -> UUID:
        """Return the UUID of the thing in whose history a change to this row belongs."""
        return self.uuid

    @property
    def project_pk(self) -> int:
        return int(self.serializable_value("project"))

    @property
    def is_incidental(self) -> bool:
        """Return whether the row may go with what it refers to, when the creation of that is undone."""
        return False

    def obstacle(self) -> str:
        """Return why undo must not save the row as it now is, or "". This is for rules that no constraint can hold."""
        return ""


@cache
def journaled_models() -> tuple[type[Journaled], ...]:
    """Return the journaled models of every app, each after the ones that it refers to."""
    found = [model for model in apps.get_models() if issubclass(model, Journaled)]
    needs = {
        model: [other for other in found if other is not model and other in _referred_to(model)] for model in found
    }
    return tuple(TopologicalSorter(needs).static_order())


def _referred_to(model: type[Journaled]) -> list[object]:
    return [field.related_model for field in model._meta.concrete_fields]
