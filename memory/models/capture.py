from django.db import models
from django.utils import timezone

from memory.models.base import VisibleQuerySet
from memory.models.folders import FollowedPath
from memory.models.projects import Project


class Capture(FollowedPath):
    """The setting by which a repository's new commits are logged as a project's changes."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="capture")
    is_enabled = models.BooleanField(default=True)
    # The default is for captures that were switched on when there were only subjects, and for exports of those.
    with_bodies = models.BooleanField(default=False, help_text="Whether it takes commits' bodies and files too.")
    baseline = models.JSONField(default=list, help_text="Commits that were there when it was switched on.")

    # Only its sighting tells a capture's repository from others.
    remote = subfolder = anchor = ""

    objects = VisibleQuerySet.as_manager()

    class Meta:
        verbose_name = "git capture"


class CapturedCommit(models.Model):
    """A commit that capture has met. It is not journaled, so undoing or deleting its record does not recapture it."""

    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    fingerprint = models.CharField(max_length=24, help_text="Of its date and subject, which a rebase keeps.")
    commit = models.CharField(max_length=64)
    rewritten_as = models.CharField(max_length=64, blank=True, help_text="Its hash after the last amend or rebase.")
    is_stored = models.BooleanField(default=True, help_text="Whether capture saved it, or held it for review.")
    captured_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "fingerprint"], name="one_capture_per_commit")]

    def __str__(self) -> str:
        return self.latest[:10]

    @property
    def latest(self) -> str:
        return self.rewritten_as or self.commit
