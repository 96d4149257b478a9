from uuid import UUID

from django.db import models

from identity.models import Author
from memory.models.base import Journaled, VisibleQuerySet
from memory.models.projects import Project
from memory.models.records import Record
from memory.text import limits


class AboutProblem(Journaled):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)
    problem: "models.ForeignKey[Record, Record]"

    class Meta:
        abstract = True

    @property
    def subject(self) -> UUID:
        return self.problem.uuid


class Attempt(AboutProblem):
    """One try at a problem. Those that build on another form a tree."""

    class Outcome(models.TextChoices):
        SUCCESS = "success"
        FAILURE = "failure"
        PARTIAL = "partial"
        ABANDONED = "abandoned"

    class Confidence(models.TextChoices):
        ATTEMPTED = "attempted"
        WORKED_ONCE = "worked_once"
        VERIFIED = "verified"
        PROVEN = "proven"
        DEPRECATED = "deprecated"

    IN_VAIN = (Outcome.FAILURE, Outcome.ABANDONED, Outcome.PARTIAL)
    """An attempt with one of these outcomes is over, and did not solve its problem."""

    problem = models.ForeignKey(Record, models.CASCADE, related_name="attempts")
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="children")
    description = models.TextField(max_length=limits.SUMMARY)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    confidence = models.CharField(max_length=12, choices=Confidence, default=Confidence.ATTEMPTED)
    notes = models.TextField(max_length=limits.DETAILS, blank=True)

    TITLE = "description"
    WORDS = ("description", "notes")

    objects = VisibleQuerySet.as_manager()

    @property
    def text(self) -> str:
        return f"{self.description} - {self.notes}" if self.notes else self.description

    @property
    def was_in_vain(self) -> bool:
        return self.outcome in self.IN_VAIN


class Solution(AboutProblem):
    problem = models.OneToOneField(Record, models.CASCADE, related_name="solution")
    winning_attempt = models.ForeignKey(Attempt, models.SET_NULL, null=True, blank=True, related_name="+")
    summary = models.TextField(max_length=limits.SUMMARY)
    key_insight = models.TextField(max_length=limits.NOTE, blank=True)
    code_snippet = models.TextField(max_length=limits.DETAILS, blank=True)

    TITLE = "summary"
    WORDS = ("summary", "key_insight", "code_snippet")

    objects = VisibleQuerySet.as_manager()
