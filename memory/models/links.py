from typing import Self
from uuid import UUID

from django.db import connection, models
from django.db.models import Q

from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.db.locks import hold_projects
from identity.actor import Actor
from identity.models import Author
from memory.models.base import Journaled, VisibleQuerySet, closed_projects
from memory.models.projects import Component, Project
from memory.models.records import Record
from memory.text import limits

End = Project | Component | Record


class LinkType(models.TextChoices):
    USES = "uses"
    DEPENDS_ON = "depends_on"
    PART_OF = "part_of"
    SAME_AS = "same_as"
    SUPERSEDES = "supersedes"
    SUBTASK_OF = "subtask_of"
    BLOCKS = "blocks"
    ABOUT = "about"
    URL = "url"


SHARING = (LinkType.USES, LinkType.DEPENDS_ON, LinkType.PART_OF, LinkType.SAME_AS)
WAITING = (LinkType.SUBTASK_OF, LinkType.BLOCKS)
"""In both these types, the target waits for the source."""


class LinkQuerySet(VisibleQuerySet["Link"]):
    def visible_to(self, actor: Actor) -> Self:
        links = super().visible_to(actor).exclude(to_project__in=closed_projects())
        if actor.projects is None:
            return links
        return links.filter(Q(to_project=None) | Q(to_project__uuid__in=actor.projects))

    def live(self) -> Self:
        return self.filter(removed_at=None)

    def touching(self, end: End) -> Self:
        if isinstance(end, Record):
            return self.filter(Q(from_record=end) | Q(to_record=end))
        if isinstance(end, Component):
            return self.filter(Q(from_component=end) | Q(to_component=end))
        return self.filter(Q(project=end) | Q(to_project=end))

    def holding_up(self) -> Self:
        """Keep the links from blockers and subtasks that are still open."""
        return self.live().filter(link_type__in=WAITING, from_record__pressure__gt=0)

    def for_display(self) -> Self:
        return self.select_related(
            "project", "from_component", "from_record", "to_project", "to_component", "to_record"
        )


class Link(Journaled):
    """A link from a project, component or record to another of those, or to a URL."""

    link_type = models.CharField(max_length=12, choices=LinkType)
    project = models.ForeignKey(Project, models.CASCADE, related_name="links")
    from_component = models.ForeignKey(Component, models.CASCADE, null=True, blank=True, related_name="links_out")
    from_record = models.ForeignKey(Record, models.CASCADE, null=True, blank=True, related_name="links_out")
    to_project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="links_in")
    to_component = models.ForeignKey(Component, models.CASCADE, null=True, blank=True, related_name="links_in")
    to_record = models.ForeignKey(Record, models.CASCADE, null=True, blank=True, related_name="links_in")
    url = models.CharField(max_length=limits.URL, blank=True)
    key = models.TextField(editable=False, help_text="The type and both ends. No constraint can span the null columns.")
    note = models.TextField(max_length=limits.NOTE, blank=True)
    removed_at = models.DateTimeField(null=True, blank=True)
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)

    WORDS = ("note",)

    objects = LinkQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=Q(removed_at=None), name="one_live_link"),
            models.UniqueConstraint(
                fields=["from_record"], condition=Q(removed_at=None, link_type="subtask_of"), name="one_parent_todo"
            ),
            models.UniqueConstraint(
                fields=["to_record"], condition=Q(removed_at=None, link_type="supersedes"), name="one_successor"
            ),
        ]

    @property
    def source(self) -> End:
        return self.from_record or self.from_component or self.project

    @property
    def target(self) -> End | None:
        return self.to_record or self.to_component or self.to_project

    @property
    def title(self) -> str:
        return f"{self.source.reference} {self.link_type} {self.target.reference if self.target else self.url}"

    @property
    def subject(self) -> UUID:
        return (self.to_record if self.link_type == LinkType.BLOCKS and self.to_record else self.source).uuid

    @property
    def is_incidental(self) -> bool:
        return self.removed_at is not None

    def obstacle(self) -> str:
        return "it would close a cycle" if self.removed_at is None and self.closes_cycle() else ""

    def closes_cycle(self) -> bool:
        """Return whether the source can already be reached from the target, by links of this one's family."""
        if self.link_type not in (*WAITING, LinkType.SUPERSEDES):
            return False
        family = Link.objects.live().filter(link_type__in=WAITING if self.link_type in WAITING else [self.link_type])
        seen: set[int] = set()
        reached = {self.to_record_id or 0}
        while reached and self.from_record_id not in reached:
            seen |= reached
            if is_postgres() and connection.in_atomic_block:  # Two projects could each add half of a cycle.
                hold_projects(*Record.objects.filter(pk__in=reached).values_list("project", flat=True))
            reached = set(family.filter(from_record__in=reached).values_list("to_record", flat=True)) - seen
        return bool(reached)


class Alert(Journaled):
    """Tells a project that a component which it shares has changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="alerts")
    component = models.ForeignKey(Component, models.CASCADE, related_name="+")
    cause = models.ForeignKey(Record, models.CASCADE, related_name="+", help_text="The change or decision.")
    todo = models.ForeignKey(Record, models.SET_NULL, null=True, blank=True, related_name="+")

    objects = VisibleQuerySet.as_manager()

    @property
    def subject(self) -> UUID:
        return self.cause.uuid

    @property
    def is_incidental(self) -> bool:
        return True
