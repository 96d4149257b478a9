from pathlib import PureWindowsPath

from django.db import models

from identity.models import Author
from memory.git import paths
from memory.models.base import Journaled, UnescapedEncoder, VisibleQuerySet
from memory.models.projects import Component, Project
from memory.models.records import Record
from memory.text import limits


class Attachment(Journaled):
    """A file that belongs to a project: a copy in the data folder, or one that stays where it is."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="attachments")
    component = models.ForeignKey(Component, models.SET_NULL, null=True, blank=True, related_name="+")
    problem = models.ForeignKey(Record, models.SET_NULL, null=True, blank=True, related_name="+")
    name = models.TextField(max_length=255, help_text="Only for showing. No path is ever made from it.")
    size = models.PositiveBigIntegerField(default=0)
    sha256 = models.CharField(max_length=64, blank=True, help_text="The name of its copy. Blank if there is none.")
    external_path = models.TextField(max_length=paths.LIMIT, blank=True)
    description = models.TextField(max_length=limits.DESCRIPTION, blank=True)
    tags = models.JSONField(default=list, blank=True, encoder=UnescapedEncoder)
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)

    TITLE = "name"

    objects = VisibleQuerySet.as_manager()

    @property
    def file_type(self) -> str:
        return PureWindowsPath(self.name).suffix.removeprefix(".").lower()
