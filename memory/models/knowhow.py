"""What apps keep beside the records with the specialist tools. None of it is in a brief or in the search index."""

from typing import Self

from django.db import models

from identity.models import Author
from memory.models.base import Journaled, UnescapedEncoder, VisibleQuerySet
from memory.models.projects import Component, Project
from memory.models.sessions import Session
from memory.models.tags import TAG, Tagged
from memory.text import limits


class Variable(Tagged):
    """A setting of the project, such as a host or a port."""

    class Category(models.TextChoices):
        SERVER = "server"
        CREDENTIALS = "credentials"
        CONFIG = "config"
        ENVIRONMENT = "environment"
        ENDPOINT = "endpoint"
        CUSTOM = "custom"

    project = models.ForeignKey(Project, models.CASCADE, related_name="variables", db_index=False)
    category = models.CharField(max_length=12, choices=Category, default=Category.CUSTOM)
    name = models.CharField(max_length=limits.NAME)
    value = models.TextField(max_length=limits.SUMMARY, blank=True)
    description = models.TextField(max_length=limits.NOTE, blank=True)
    is_secret = models.BooleanField(default=False, help_text="Only a label: a value that looks secret is refused.")
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)

    WORDS = ("name", "value", "description")
    COUPLED = {**dict.fromkeys(WORDS, (*TAG, "fresh_at")), "source": TAG}

    objects = VisibleQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "category", "name"], name="one_variable_per_name")]

    @property
    def title(self) -> str:
        return f"{self.name} = {self.value}" if self.value else self.name

    @property
    def words(self) -> tuple[str, str]:
        return self.title, self.description


class Method(Tagged):
    """How something is done in the project, step by step."""

    class Category(models.TextChoices):
        AUTH = "auth"
        DEPLOYMENT = "deployment"
        TESTING = "testing"
        ARCHITECTURE = "architecture"
        WORKFLOW = "workflow"
        CONVENTION = "convention"
        API = "api"
        SECURITY = "security"
        OTHER = "other"

    project = models.ForeignKey(Project, models.CASCADE, related_name="methods", db_index=False)
    name = models.CharField(max_length=limits.NAME)
    description = models.TextField(max_length=limits.DETAILS)
    category = models.CharField(max_length=12, choices=Category, default=Category.OTHER)
    steps = models.JSONField(default=list, blank=True, encoder=UnescapedEncoder)
    code_example = models.TextField(max_length=limits.DETAILS, blank=True)
    component = models.ForeignKey(Component, models.SET_NULL, null=True, blank=True, related_name="+")
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)

    TITLE = "name"
    WORDS = ("name", "description", "steps", "code_example")
    COUPLED = {**dict.fromkeys(WORDS, (*TAG, "fresh_at")), "source": TAG}

    objects = VisibleQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_method_per_name")]

    @property
    def words(self) -> tuple[str, str]:
        steps = "\n".join(f"{number}. {step}" for number, step in enumerate(self.steps, 1))
        return self.name, "\n\n".join(filter(None, [self.description, steps, self.code_example]))


class SkillQuerySet(VisibleQuerySet["Skill"]):
    def promoted(self) -> Self:
        return self.exclude(promoted_at=None)


class Skill(Journaled):
    """Something that an AI has found to work. Those of Everywhere hold in all projects."""

    class Type(models.TextChoices):
        TOOL_CAPABILITY = "tool_capability"
        USER_PREFERENCE = "user_preference"
        APPROACH = "approach"
        GOTCHA = "gotcha"
        PROJECT_SPECIFIC = "project_specific"

    project = models.ForeignKey(Project, models.CASCADE, related_name="skills")
    skill_type = models.CharField(max_length=16, choices=Type)
    text = models.TextField(max_length=limits.SUMMARY)
    context = models.TextField(max_length=limits.NOTE, blank=True)
    tool_name = models.CharField(max_length=limits.NAME, blank=True)
    confidence = models.FloatField(default=0.6)
    times_succeeded = models.PositiveIntegerField(default=0)
    promoted_at = models.DateTimeField(null=True, blank=True)
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)

    TITLE = "text"

    objects = SkillQuerySet.as_manager()


class Note(Journaled):
    """An app's account of its own work, as opposed to a record about the project."""

    class Type(models.TextChoices):
        SESSION = "session", "a session's focus and outcome"
        STATE = "state", "saved state"
        METRIC = "metric"
        CHAT = "chat", "a chat from an older FlowState"

    project = models.ForeignKey(Project, models.CASCADE, related_name="notes")
    note_type = models.CharField(max_length=8, choices=Type)
    text = models.TextField(max_length=limits.DETAILS, blank=True)
    data = models.JSONField(default=dict, blank=True, encoder=UnescapedEncoder, help_text="The call's other arguments.")
    session = models.ForeignKey(Session, models.PROTECT, null=True, blank=True, related_name="notes")
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)

    objects = VisibleQuerySet.as_manager()

    @property
    def title(self) -> str:
        return self.text or self.Type(self.note_type).label
