from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import connection, models

from identity.actor import IdentifiedBy
from memory.git import paths
from memory.models import snapshots
from memory.models.base import Journaled, VisibleQuerySet
from memory.models.journal import RowChange
from memory.models.projects import Project


def sightings_folder() -> Path:
    """Return this database's folder for the files that say where each repository was last seen.

    Several databases may share a data folder, and each clears away the files that it does not know.
    """
    return Path(settings.DATA_FOLDER, "repositories", snapshots.digest(connection.settings_dict["NAME"]))


class FollowedPath(Journaled):
    """A path on this computer that follows its repository when that moves."""

    path = models.TextField(max_length=paths.LIMIT)

    TITLE = "path"

    class Meta:
        abstract = True

    @property
    def sighting_file(self) -> Path:
        return sightings_folder() / f"{snapshots.digest(self.uuid, self.path)}.json"


class FolderQuerySet(VisibleQuerySet["Folder"]):
    def made_by_apps(self) -> Self:
        written = RowChange.objects.filter(record_type=Folder.type_name(), record_id=models.OuterRef("pk"))
        return self.exclude(models.Exists(written.filter(change__author__identified_by=IdentifiedBy.OWNER)))


class Folder(FollowedPath):
    """Ties a project to a folder and, through its remote, to every other clone of that repository."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="folders")
    key = models.TextField(unique=True, editable=False, help_text="What all spellings of the path share.")
    remote = models.TextField(max_length=paths.LIMIT, blank=True, help_text="Host and path, without credentials.")
    subfolder = models.TextField(
        max_length=paths.LIMIT, blank=True, help_text="Its place in the repository, if it is only a part of that."
    )
    anchor = models.CharField(max_length=64, blank=True, help_text="An early commit, to know the repository again by.")

    SAFEGUARDS = ("path",)

    objects = FolderQuerySet.as_manager()
