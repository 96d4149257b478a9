from django.db import models

from identity.models import Author
from memory.models import Journaled, Project
from memory.models.base import VisibleQuerySet
from memory.text import limits
from review.models.items import QUOTE


class Mode(models.TextChoices):
    OFF = "off", "nothing is held, and sessions leave no summary to review"
    AUTO_ONLY = "auto_only", "what an app marks as a suggestion waits for review"
    TYPES = "types", "suggestions and all records of the chosen kinds wait for review"
    EVERYTHING = "everything", "every record that an app logs or rewords waits for review"


class SafeguardsQuerySet(VisibleQuerySet["Safeguards"]):
    pass


class Safeguards(Journaled):
    """What the owner has chosen for one project or, in the row of Everywhere, for the whole install."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="safeguards")
    mode = models.CharField(max_length=10, choices=Mode, blank=True, help_text="Blank: as for the whole install.")
    kinds = models.JSONField(default=list, blank=True)
    mode_set_at = models.DateTimeField(null=True, blank=True)
    mode_set_by = models.ForeignKey(Author, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    user_request = models.TextField(max_length=QUOTE, blank=True, help_text="The user's words, if an app set the mode.")
    approvals = models.BooleanField(null=True, blank=True, help_text="Null: as for the whole install.")

    SAFEGUARDS = ("mode", "approvals")
    COUPLED = {"mode": ("kinds", "mode_set_at", "mode_set_by_id", "user_request")}

    objects = SafeguardsQuerySet.as_manager()

    class Meta:
        verbose_name = "setting"

    @property
    def title(self) -> str:
        return "review mode and approvals"


class TrustedAppQuerySet(VisibleQuerySet["TrustedApp"]):
    pass


class TrustedApp(Journaled):
    """The owner's word on whether an app really shows a person its dialogs or cards. It is kept in Everywhere."""

    class Shows(models.TextChoices):
        POPUP = "popup"
        CARDS = "cards"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    shows = models.CharField(max_length=5, choices=Shows)
    name = models.TextField(max_length=limits.NAME, help_text="Case-folded.")
    is_sign_in = models.BooleanField(help_text="Whether the name is a credential's, or the one that the app gives.")
    is_trusted = models.BooleanField()

    objects = TrustedAppQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shows", "name", "is_sign_in"], name="one_word_per_app")]

    @property
    def title(self) -> str:
        return f"{self.shows} in {self.name}"


class PreferenceQuerySet(VisibleQuerySet["Preference"]):
    pass


class Preference(Journaled):
    """A choice for the whole install that guards nothing. It is kept in Everywhere."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    key = models.CharField(max_length=40, unique=True)
    value = models.TextField(max_length=limits.NAME, blank=True)

    objects = PreferenceQuerySet.as_manager()

    @property
    def title(self) -> str:
        return self.key.replace("_", " ")
