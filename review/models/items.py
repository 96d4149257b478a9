from copy import copy
from typing import Self

from django.db import models
from django.db.models import Q

from identity.actor import Actor
from identity.models import Author
from memory.models import Conflict, Journaled, Project, Record, Rule, Session
from memory.models.base import UnescapedEncoder, VisibleQuerySet
from memory.text import limits

QUOTE = limits.SUMMARY
"""The longest that a reason, or an app's quote of the user, may be."""

ALL_SUMMARIES = "summaries"
"""The group of all session summaries. The name of each week's group starts with it."""

EDITS = "edits"
"""The key in an item's payload for what was changed in approving it. What the app had proposed stays as it was."""

KIND_LABELS: dict[str, str] = {}
"""The label of every kind of item, by its stored name. `review.kinds.base.register` fills it."""


def kind_choices() -> list[tuple[str, str]]:
    """Return the registered kinds. Migrations refer to this function, so a new kind needs no migration."""
    return sorted(KIND_LABELS.items(), key=lambda choice: choice[1])


class ItemKind:
    """The stored names of the kinds that other modules single out. A new kind needs no entry here."""

    EDIT = "edit"
    SESSION_SUMMARY = "session_summary"
    IMPORT = "import"
    CLEANUP = "cleanup"
    OUTDATED = "outdated"
    CONFLICT = "conflict"
    DISAGREEMENT = "disagreement"
    REOPEN_CONFLICT = "reopen_conflict"
    REPLACEMENT = "replacement"
    DELETE = "delete"
    SETTING = "setting"
    SOURCE = "source"
    RULE = "rule"
    CARD_OFFER = "card_offer"
    MERGE = "merge"


class Route(models.TextChoices):
    """How a decision reached FlowState."""

    CHAT = "chat", "an app, quoting the user"
    POPUP = "popup", "a dialog in the app"
    CARD = "card", "a card in the chat"
    LINK = "link", "the page that an AI's link opens"
    PAGE = "page", "the owner's page"
    TERMINAL = "terminal", "a terminal"
    TUNNEL = "tunnel", "the tunnel page"
    PHONE = "phone", "a paired phone"
    AUTOMATIC = "automatic", "FlowState, as the question no longer stood"


class ItemQuerySet(VisibleQuerySet["Item"]):
    def visible_to(self, actor: Actor) -> Self:
        items = super().visible_to(actor)
        return items if actor.projects is None else items.filter(Q(target=None) | Q(target__uuid__in=actor.projects))

    def pending(self) -> Self:
        return self.filter(status=Item.Status.PENDING)

    def waiting(self) -> Self:
        """Keep what waits for the owner. A session's summary is pending too, but needs no answer."""
        return self.pending().exclude(kind=ItemKind.SESSION_SUMMARY)

    def waiting_for(self, actor: Actor, project: Project | int | None = None) -> Self:
        """Return what waits in one project, or in all that the actor may see."""
        return self.visible_to(actor).waiting()._in(project)

    def summaries_for(self, actor: Actor, project: Project | int | None = None) -> Self:
        """Return the session summaries that can still be kept."""
        return self.visible_to(actor).pending().in_group(ALL_SUMMARIES)._in(project)

    def in_group(self, group: str) -> Self:
        return self.filter(kind=ItemKind.SESSION_SUMMARY) if group == ALL_SUMMARIES else self.filter(group=group)

    def _in(self, project: Project | int | None) -> Self:
        return self.filter(project=project) if project else self

    def for_display(self) -> Self:
        subjects = ("about", "rule", "target", "session", "conflict__older", "conflict__newer")
        return self.select_related("project", "author", "decided_by", *subjects)

    def groups(self) -> dict[str, int]:
        """Return the size of each group that has several items, oldest group first."""
        counted = self.exclude(group="").values_list("group").annotate(count=models.Count("pk")).filter(count__gt=1)
        return dict(counted.alias(first=models.Min("pk")).order_by("first"))


class Item(Journaled):
    """A question for the owner. It holds the words that an app proposes, and only refers to what is already stored."""

    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"

    project = models.ForeignKey(Project, models.CASCADE, related_name="review_items", db_index=False)
    kind = models.CharField(max_length=20, choices=kind_choices)
    summary = models.TextField(max_length=limits.SUMMARY, blank=True)
    details = models.TextField(max_length=limits.DETAILS, blank=True)
    payload = models.JSONField(default=dict, blank=True, encoder=UnescapedEncoder, help_text="Whatever its kind needs.")
    about = models.ForeignKey(Record, models.CASCADE, null=True, blank=True, related_name="+")
    conflict = models.ForeignKey(Conflict, models.CASCADE, null=True, blank=True, related_name="review_items")
    rule = models.ForeignKey(Rule, models.CASCADE, null=True, blank=True, related_name="+")
    target = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="+")
    session = models.ForeignKey(Session, models.PROTECT, null=True, blank=True, related_name="+")
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)

    fold = models.CharField(max_length=64, editable=False, help_text="What repeats of one question share.")
    repeats = models.PositiveIntegerField(default=0)
    basis = models.CharField(
        max_length=32, blank=True, editable=False, help_text="A digest of how things stood when it was asked."
    )
    group = models.CharField(max_length=64, blank=True, help_text="Shared by items that can be decided together.")

    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    decided_at = models.DateTimeField(null=True, blank=True)
    decided_by = models.ForeignKey(Author, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    route = models.CharField(max_length=10, choices=Route, blank=True)
    user_request = models.TextField(max_length=QUOTE, blank=True, help_text="The user's words, as an app gave them.")
    reason = models.TextField(max_length=QUOTE, blank=True)
    outcome = models.TextField(blank=True, help_text="What came of it. Names records by id, and quotes none.")

    COUPLED = {"status": ("decided_at", "decided_by_id", "route", "user_request", "reason", "outcome")}

    objects = ItemQuerySet.as_manager()

    class Meta:
        verbose_name = "review item"
        constraints = [
            models.UniqueConstraint(fields=["project", "fold"], condition=Q(status="pending"), name="one_pending_item")
        ]
        indexes = [
            models.Index(fields=["project", "status"], name="item_waiting"),
            models.Index(fields=["project", "kind", "status"], name="item_of_kind"),
            models.Index(fields=["kind"], condition=Q(kind="import"), name="item_imports"),
        ]

    @property
    def title(self) -> str:
        return self.summary or self.get_kind_display()

    @property
    def is_pending(self) -> bool:
        return self.status == self.Status.PENDING

    @property
    def is_a_merge(self) -> bool:
        return self.kind == ItemKind.MERGE

    def as_approved(self) -> Self:
        """Return the item or, if it was approved with edits, an unsaved copy that has those."""
        if EDITS not in self.payload:
            return self
        approved = copy(self)
        approved.payload = {**self.payload, **self.payload[EDITS]}
        approved.summary = approved.payload.pop("summary", self.summary)
        approved.details = approved.payload.pop("details", self.details)
        if "component" in self.payload[EDITS]:
            approved.payload.pop("component_id", None)
        return approved

    @property
    def is_incidental(self) -> bool:
        """Whether the item may be deleted with what it asks about. An app's proposal or the owner's answer may not."""
        is_mere_question = self.about_id or self.conflict_id or self.session_id or self.kind == ItemKind.REOPEN_CONFLICT
        return bool(is_mere_question) and self.kind != ItemKind.EDIT and self.decided_by_id is None
