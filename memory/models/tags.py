from django.db import models

from identity.models import Author
from memory.models.base import Journaled


class Source(models.TextChoices):
    USER_STATED = "user_stated"
    AI_INFERRED = "ai_inferred"
    FROM_CODE = "from_code"


TAG = ("source", "source_set_by_id", "source_set_at")
CREDIT = ("author_id", *TAG)
"""The fields that say whose a row's words are."""


class Tagged(Journaled):
    """A statement, with whose it is and when it was last found to be true."""

    source = models.CharField(max_length=12, choices=Source, blank=True)
    source_set_by = models.ForeignKey(Author, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    source_set_at = models.DateTimeField(null=True, blank=True)
    checked_at = models.DateTimeField(null=True, blank=True, help_text="When someone last found it still true.")
    fresh_at = models.DateTimeField(
        null=True, blank=True, help_text="When it was last worded or checked. Null if nothing in it can go stale."
    )

    class Meta:
        abstract = True

    @property
    def words(self) -> tuple[str, str]:
        """Return all that a tag vouches for, as a first line and the rest."""
        raise NotImplementedError

    @property
    def is_confirmed(self) -> bool:
        """Return whether the owner, and not merely an app, says that these are the owner's words."""
        return self.source == Source.USER_STATED and self.source_set_by is not None and self.source_set_by.is_owner
