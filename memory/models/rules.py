from typing import Self

from django.db import models
from django.utils import timezone

from identity.models import Author
from memory.guards.guard import Guard
from memory.guards.published import LONGEST_LIFT_SECONDS
from memory.models.base import Journaled, UnescapedEncoder, VisibleQuerySet
from memory.models.projects import EVERYWHERE, Project
from memory.text import limits
from memory.text.neutral import neutralise


class RuleQuerySet(VisibleQuerySet["Rule"]):
    def in_force(self) -> Self:
        return self.filter(removed_at=None)

    def of(self, *projects: Project) -> Self:
        """Keep the rules of these projects, and Everywhere's."""
        return self.filter(models.Q(project__in=projects) | models.Q(project__uuid=EVERYWHERE))

    def guarded(self) -> Self:
        """Keep the owner's rules in force that forbid a command or a path."""
        return self.in_force().exclude(confirmed_by=None).exclude(blocked_commands=[], blocked_paths=[])


class Rule(Journaled):
    """A hard rule: something that no AI may do, shown first and whole in every brief. A removed one is kept.

    Its guard is the commands and paths that it forbids, which the apps' hooks refuse.
    """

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
    blocked_commands = models.JSONField(default=list, blank=True, encoder=UnescapedEncoder)
    blocked_paths = models.JSONField(default=list, blank=True, encoder=UnescapedEncoder)
    lifted_until = models.DateTimeField(null=True, blank=True, help_text="Until then its guard stops nothing.")
    removed_at = models.DateTimeField(null=True, blank=True)
    removed_by = models.ForeignKey(Author, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)

    TITLE = "text"
    COUPLED = {"removed_at": ("removed_by_id",)}

    objects = RuleQuerySet.as_manager()

    @property
    def guard(self) -> Guard:
        return Guard(tuple(self.blocked_commands), tuple(self.blocked_paths))

    @property
    def is_lifted(self) -> bool:
        left = (self.lifted_until - timezone.now()).total_seconds() if self.lifted_until else 0
        return 0 < left <= LONGEST_LIFT_SECONDS

    def obstacle(self) -> str:
        return "the project has no room for more rules" if self.removed_at is None and not self.fits() else ""

    def fits(self) -> bool:
        others = Rule.objects.in_force().filter(project=self.project_id).exclude(pk=self.pk)
        texts = [self.text, *others.values_list("text", flat=True)]
        shown = sum(len(neutralise(text).encode()) for text in texts)
        return len(texts) <= self.MOST and sum(map(len, texts)) <= self.CHARACTERS and shown <= self.BYTES


class StoppedCall(models.Model):
    """A call that a guard has stopped. It is a line of a log, with ids and no text, so the journal leaves it out."""

    at = models.DateTimeField()
    week = models.DateField(help_text="Its Monday, in the owner's time zone.")
    # No constraints: what has been deleted may come back.
    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    rule = models.ForeignKey(Rule, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    pattern = models.CharField(max_length=12, help_text="A digest of the guard's command or path that matched.")
    app = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["project", "week"], name="stopped_in_project")]

    def __str__(self) -> str:
        return f"a call against R{self.rule_id}"
