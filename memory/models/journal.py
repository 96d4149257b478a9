import json
import secrets
from typing import Any

from django.db import models
from django.utils import timezone

from identity.models import Author
from memory.models.base import VisibleQuerySet
from memory.models.projects import Project


def new_code() -> str:
    return secrets.token_hex(6)


class UnescapedEncoder(json.JSONEncoder):
    """Keeps text as it was written: half the size for other scripts, and findable in the file's bytes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{**options, "ensure_ascii": False})


class ChangeQuerySet(VisibleQuerySet["Change"]):
    pass


class Change(models.Model):
    """One write: who made it, where, and when. Its rows say what it did."""

    code = models.CharField(max_length=12, unique=True, default=new_code, help_text="What its receipt calls it.")
    author = models.ForeignKey(Author, models.PROTECT, related_name="+")
    window = models.CharField(max_length=64, blank=True)
    session = models.UUIDField(null=True, blank=True)
    tool = models.CharField(max_length=64, blank=True)
    # No constraint: a project's history outlives the project, or its delete could not be undone.
    project = models.ForeignKey(Project, models.DO_NOTHING, null=True, db_constraint=False, related_name="changes")
    undoes = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="undone_by")
    batch = models.UUIDField(null=True, blank=True, db_index=True, help_text="Shared by the chunks of one bulk job.")
    recorded_at = models.DateTimeField(default=timezone.now)
    happened_at = models.DateTimeField(default=timezone.now, help_text="Earlier than recorded_at for an import.")

    objects = ChangeQuerySet.as_manager()

    def __str__(self) -> str:
        return self.code


class RowChange(models.Model):
    """What one change did to one row.

    A created row has no `before` and a deleted one no `after`; the other side then holds every field. An edit holds
    only the fields that it changed. A migration that renames a field must rename it in these payloads too.
    """

    change = models.ForeignKey(Change, models.CASCADE, related_name="rows")
    model = models.CharField(max_length=64)
    key = models.BigIntegerField()
    subject = models.UUIDField(db_index=True, help_text="The record, component or project whose history this is.")
    before = models.JSONField(null=True, encoder=UnescapedEncoder)
    after = models.JSONField(null=True, encoder=UnescapedEncoder)

    def __str__(self) -> str:
        return f"{self.model} {self.key}"
