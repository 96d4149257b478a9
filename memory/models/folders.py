from django.db import models

from memory.git import paths
from memory.models.base import Journaled, VisibleQuerySet
from memory.models.projects import Project


class Folder(Journaled):
    """Ties a project to a folder and, through its remote, to every other clone of that repository."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="folders")
    path = models.TextField(max_length=paths.LIMIT)
    key = models.TextField(unique=True, editable=False, help_text="What all spellings of the path share.")
    remote = models.TextField(max_length=paths.LIMIT, blank=True, help_text="Host and path, without credentials.")
    subfolder = models.TextField(
        max_length=paths.LIMIT, blank=True, help_text="Its place in the repository, if it is only a part of that."
    )
    anchor = models.CharField(max_length=64, blank=True, help_text="An early commit, to know the repository again by.")

    TITLE = "path"
    SAFEGUARDS = ("path",)

    objects = VisibleQuerySet.as_manager()
