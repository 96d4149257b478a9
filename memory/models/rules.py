from typing import Self

from django.db import models

from identity.models import Author
from memory.models.base import Journaled, VisibleQuerySet
from memory.models.projects import Project
from memory.text import limits
from memory.text.neutral import neutralise


class RuleQuerySet(VisibleQuerySet["Rule"]):
    def in_force(self) -> Self:
        return self.filter(removed_at=None)


class Rule(Journaled):
    """A hard rule: something that no AI may do, shown first and whole in every brief. A removed one is kept."""

    MOST, CHARACTERS = 25, 2_000
    BYTES = 6_000
    """These limits make sure that a project's rules and Everywhere's always fit one answer."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="rules")
    text = models.TextField(max_length=limits.RULE)
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)
    confirmed_by = models.ForeignKey(
        Author,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        help_text="The owner. Null for a rule from a FlowState in which apps could add them.",
    )
    removed_at = models.DateTimeField(null=True, blank=True)
    removed_by = models.ForeignKey(Author, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)

    TITLE = "text"
    COUPLED = {"removed_at": ("removed_by_id",)}

    objects = RuleQuerySet.as_manager()

    def obstacle(self) -> str:
        return "the project has no room for more rules" if self.removed_at is None and not self.fits() else ""

    def fits(self) -> bool:
        others = Rule.objects.in_force().filter(project=self.project_id).exclude(pk=self.pk)
        texts = [self.text, *others.values_list("text", flat=True)]
        shown = sum(len(neutralise(text).encode()) for text in texts)
        return len(texts) <= self.MOST and sum(map(len, texts)) <= self.CHARACTERS and shown <= self.BYTES
