from typing import Self
from uuid import UUID

from django.apps import apps
from django.db import models

from identity.actor import Actor
from memory.models.base import Journaled, VisibleQuerySet, closed_projects
from memory.text import limits

EVERYWHERE = UUID("e7e2e7e2-0000-4000-8000-000000000000")
"""The built-in project, whose rules and learnings are in every brief. Its row is made when it is first needed."""
EVERYWHERE_NAME = "Everywhere"


class ProjectQuerySet(VisibleQuerySet["Project"]):
    project_uuid = "uuid"

    def visible_to(self, actor: Actor) -> Self:
        return self.among(actor.projects)

    def among(self, projects: frozenset[UUID] | None) -> Self:
        return super().among(projects).exclude(pk__in=closed_projects())

    def even_if_closed(self, actor: Actor) -> Self:
        return super().among(actor.projects)

    def last_changed_first(self) -> Self:
        changes = apps.get_model("memory", "Change").objects.filter(project=models.OuterRef("pk"))
        newest = models.Subquery(changes.order_by("-pk").values("pk")[:1])
        return self.order_by(newest.desc(nulls_last=True), "-pk")


class Project(Journaled):
    class Status(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        COMPLETED = "completed"
        ARCHIVED = "archived"

    name = models.CharField(max_length=limits.NAME)
    key = models.TextField(unique=True, editable=False, help_text="What all spellings of the name share.")
    description = models.TextField(max_length=limits.DESCRIPTION, blank=True)
    status = models.CharField(max_length=12, choices=Status, default=Status.ACTIVE)

    TITLE = "name"
    WORDS = ("name", "description")
    COUPLED = {"name": ("key",)}

    objects = ProjectQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def project_pk(self) -> int:
        return self.pk

    @property
    def is_everywhere(self) -> bool:
        return self.uuid == EVERYWHERE

    def has_rules(self) -> bool:
        return self.rules.in_force().exists()


class Component(Journaled):
    class Status(models.TextChoices):
        PLANNING = "planning"
        IN_PROGRESS = "in_progress"
        TESTING = "testing"
        COMPLETE = "complete"
        DEPRECATED = "deprecated"

    DEFAULT_NAME = "General"

    project = models.ForeignKey(Project, models.CASCADE, related_name="components")
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="children")
    name = models.CharField(max_length=limits.NAME)
    key = models.TextField(editable=False, help_text="What all spellings of the name share.")
    description = models.TextField(max_length=limits.DESCRIPTION, blank=True)
    status = models.CharField(max_length=12, choices=Status, default=Status.IN_PROGRESS)

    TITLE = "name"
    WORDS = ("name", "description")
    COUPLED = {"name": ("key",)}

    objects = VisibleQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_component_per_name")]

    def __str__(self) -> str:
        return self.name
