from typing import Self

from django.db import models

from identity.models import Author
from memory.models.base import UnescapedEncoder, VisibleQuerySet
from memory.models.derived import Revision
from memory.models.projects import Component, Project
from memory.models.tags import TAG, Source, Tagged
from memory.text import limits


class Kind(models.TextChoices):
    DECISION = "decision"
    CHANGE = "change"
    PROBLEM = "problem"
    LEARNING = "learning"
    TODO = "todo"


def short_name(kind: str, number: int) -> str:
    """Return the name by which search finds a record, such as D12 or todo:4."""
    return f"D{number}" if kind == Kind.DECISION else f"{kind}:{number}"


class Priority(models.IntegerChoices):
    """One scale with two sets of words: a todo has a priority, a problem a severity."""

    CRITICAL = 1, "critical"
    URGENT = 2, "urgent"
    NORMAL = 3, "normal"
    LOW = 4, "low"

    @property
    def severity(self) -> str:
        return {Priority.URGENT: "high", Priority.NORMAL: "medium"}.get(self, self.label)


PRIORITIES = {word: priority for priority in Priority for word in (priority.label, priority.severity)}


def urgency(kind: str, priority: int | None) -> str:
    """Return the priority in the words of that kind, or "" for a kind that has none."""
    if priority is None:
        return ""
    return Priority(priority).severity if kind == Kind.PROBLEM else Priority(priority).label


def priority_choices(kind: str) -> list[tuple[int, str]]:
    return [(priority.value, urgency(kind, priority)) for priority in Priority]


class Category(models.TextChoices):
    PATTERN = "pattern"
    GOTCHA = "gotcha"
    BEST_PRACTICE = "best_practice"
    TOOL_TIP = "tool_tip"
    ARCHITECTURE = "architecture"
    PERFORMANCE = "performance"
    SECURITY = "security"
    OTHER = "other"


COMMIT_ORIGIN = "git commit "
"""The origin of a record that holds a commit's message begins like this, and the commit's hash follows."""

PRESSURES_UNDER_WAY = tuple(11 - 2 * priority for priority in Priority.values)
"""The values of `Record.pressure` for work in progress."""

DUE_FIRST = models.F("due_date").asc(nulls_last=True)
WORK_ORDER = ("-pressure", DUE_FIRST, "created_at", "pk")
"""The order in which todos are to be done: by priority, then what is started, then what is due, then the oldest."""


class RecordQuerySet(VisibleQuerySet["Record"]):
    def current(self) -> Self:
        return self.filter(replaced_by=None)

    def open(self) -> Self:
        """Keep the todos and problems that still need work."""
        return self.filter(pressure__gt=0)

    def pinned(self) -> Self:
        """Keep the records that the owner has pinned. A pin rests for as long as its record is replaced."""
        return self.current().filter(pinned_at__isnull=False)

    def commits(self) -> Self:
        """Keep the changes that were taken from git, by capture or by `flowstate learn`."""
        return self.filter(kind=Kind.CHANGE, from_git__in=[True])

    def logged(self) -> Self:
        """Keep the records that someone chose to save, which is all but the commits."""
        # For `from_git=False` Django would write a condition that the index cannot serve.
        return self.filter(from_git__in=[False])

    def newest_first(self) -> Self:
        return self.order_by("-created_at", "-pk")

    def most_pressing_first(self) -> Self:
        return self.order_by("-pressure", "-created_at", "-pk")

    def in_work_order(self) -> Self:
        return self.order_by(*WORK_ORDER)

    def for_display(self) -> Self:
        return self.select_related("project", "component", "author", "replaced_by", "revision")


class Record(Tagged):
    """A decision, change, problem, learning or todo."""

    class Status(models.TextChoices):
        # Todos
        PENDING = "pending"
        IN_PROGRESS = "in_progress"
        DONE = "done"
        CANCELLED = "cancelled"
        # Problems
        OPEN = "open"
        INVESTIGATING = "investigating"
        SOLVED = "solved"
        WONT_FIX = "wont_fix", "Won't fix"
        # Both
        BLOCKED = "blocked"

    OPEN = (Status.PENDING, Status.IN_PROGRESS, Status.OPEN, Status.INVESTIGATING, Status.BLOCKED)
    GIVEN_UP = (Status.CANCELLED, Status.WONT_FIX)
    STATUSES = {
        Kind.TODO: (Status.PENDING, Status.IN_PROGRESS, Status.BLOCKED, Status.DONE, Status.CANCELLED),
        Kind.PROBLEM: (Status.OPEN, Status.INVESTIGATING, Status.BLOCKED, Status.SOLVED, Status.WONT_FIX),
    }
    """The kinds that are work, each with its first status first."""
    WEIGHT_OF_THE_USERS = 2
    """The weight of a current record that is tagged user_stated, by whomever."""
    MOST_PINS = 5
    """A project may have this many pins, which is what the smallest brief has room for."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="records", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    number = models.PositiveIntegerField(editable=False, help_text="Counted per kind across projects, never reused.")
    summary = models.TextField(max_length=limits.SUMMARY)
    details = models.TextField(max_length=limits.DETAILS, blank=True)
    component = models.ForeignKey(Component, models.SET_NULL, null=True, blank=True, related_name="records")
    status = models.CharField(max_length=14, choices=Status, blank=True)
    priority = models.PositiveSmallIntegerField(choices=Priority, null=True, blank=True)
    category = models.CharField(max_length=14, choices=Category, blank=True)
    evidence = models.JSONField(default=list, blank=True, encoder=UnescapedEncoder)
    files = models.JSONField(default=list, blank=True, encoder=UnescapedEncoder, help_text="Besides those it names.")
    revision = models.ForeignKey(Revision, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    due_date = models.DateField(null=True, blank=True)
    origin = models.TextField(max_length=limits.ORIGIN, blank=True, help_text="Where it was imported from.")
    instruction_files = models.JSONField(
        default=list,
        blank=True,
        editable=False,
        encoder=UnescapedEncoder,
        help_text="The files, such as AGENTS.md, in which its words stood when it was imported.",
    )
    former_number = models.PositiveIntegerField(
        null=True, blank=True, editable=False, help_text="Its number before an import that found this taken."
    )
    replaced_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="replaces", db_index=False
    )
    pinned_at = models.DateTimeField(null=True, blank=True, help_text="When the owner pinned it into the brief.")
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", editable=False, db_index=False)
    # Urgency is a column, so that an index holds the order and the brief reads only the rows that it shows.
    pressure = models.GeneratedField(
        expression=models.Case(
            models.When(replaced_by__isnull=False, then=0),
            models.When(status__in=[Status.IN_PROGRESS, Status.INVESTIGATING], then=11 - 2 * models.F("priority")),
            models.When(status__in=[Status.PENDING, Status.OPEN, Status.BLOCKED], then=10 - 2 * models.F("priority")),
            default=0,
        ),
        output_field=models.SmallIntegerField(),
        db_persist=True,
        help_text="Rises with priority, and within one for work under way. 0 once closed.",
    )
    weight = models.GeneratedField(
        expression=models.Case(
            models.When(replaced_by__isnull=False, then=0),
            models.When(source=Source.USER_STATED, then=WEIGHT_OF_THE_USERS),
            models.When(category__in=[Category.GOTCHA, Category.SECURITY], then=1),
            models.When(checked_at__isnull=False, then=1),
            default=0,
        ),
        output_field=models.SmallIntegerField(),
        db_persist=True,
        help_text="Its claim to a line in the brief when it is no longer among the newest.",
    )
    from_git = models.GeneratedField(
        expression=models.Case(
            models.When(kind=Kind.CHANGE, source=Source.FROM_CODE, origin__startswith=COMMIT_ORIGIN, then=True),
            default=False,
        ),
        output_field=models.BooleanField(),
        db_persist=True,
        help_text="It is a commit's message, and so stands below what was logged.",
    )

    TITLE = "summary"
    WORDS = ("summary", "details")
    COUPLED = {**dict.fromkeys(WORDS, (*TAG, "fresh_at", "pinned_at", "instruction_files")), "source": TAG}

    objects = RecordQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "number"], name="one_record_per_number"),
            models.CheckConstraint(condition=~models.Q(summary=""), name="record_has_a_summary"),
        ]
        indexes = [
            models.Index(fields=["created_at"], name="record_newest"),
            models.Index(fields=["project", "created_at"], name="record_newest_in_project"),
            models.Index(fields=["project", "kind", "created_at", "id"], name="record_newest_of_kind"),
            models.Index(fields=["project", "kind", "pressure", "created_at", "id"], name="record_open_work"),
            models.Index(fields=["project", "kind", "weight", "created_at"], name="record_weighty"),
            models.Index(fields=["project", "kind", "status", "number"], name="record_by_status"),
            models.Index(fields=["project", "kind", "from_git", "created_at", "id"], name="record_logged_or_commit"),
            models.Index(
                fields=["project", "fresh_at"], condition=models.Q(fresh_at__isnull=False), name="record_stale"
            ),
            # The index is partial, or SQLite would pick it for "replaced_by IS NULL", true of nearly every row.
            models.Index(fields=["replaced_by"], condition=models.Q(replaced_by__isnull=False), name="record_replaced"),
            models.Index(
                fields=["former_number"], condition=models.Q(former_number__isnull=False), name="record_formerly"
            ),
            models.Index(
                fields=["project", "pinned_at"], condition=models.Q(pinned_at__isnull=False), name="record_pinned"
            ),
            # Current records are counted as all less the replaced, so that neither count has to read a row.
            models.Index(
                fields=["project", "kind", "replaced_by"],
                condition=models.Q(replaced_by__isnull=False),
                name="record_replaced_of_kind",
            ),
            # This finds the owner's records without reading those that apps have tagged as the user's.
            models.Index(
                fields=["project", "kind", "source_set_by", "weight", "created_at"],
                condition=models.Q(source_set_by__isnull=False),
                name="record_by_tagger",
            ),
            # With `pinned_at`, the index fits its query better than any that would walk all records of the kind.
            models.Index(
                fields=["project", "kind", "pinned_at", "created_at"],
                condition=~models.Q(instruction_files=[]),
                name="record_from_instructions",
            ),
        ]

    @property
    def record_type(self) -> str:
        return self.kind

    @property
    def record_id(self) -> int:
        return self.number

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN and self.replaced_by_id is None

    @property
    def is_commit(self) -> bool:
        """Return what `from_git` says, also for a row that is not saved yet, or that is of the past."""
        return self.kind == Kind.CHANGE and self.source == Source.FROM_CODE and self.origin.startswith(COMMIT_ORIGIN)

    @property
    def standing(self) -> str:
        return "superseded" if self.replaced_by_id else self.status

    @property
    def words(self) -> tuple[str, str]:
        return self.summary, self.details

    @property
    def former_name(self) -> str:
        return short_name(self.kind, self.former_number) if self.former_number else ""

    def obstacle(self) -> str:
        if self._would_be_one_pin_too_many():
            return f"the project has {self.MOST_PINS} other pins"
        newer = self.replaced_by_id
        while newer not in (None, self.pk):
            newer = Record.objects.filter(pk=newer).values_list("replaced_by", flat=True).first()
        return "it would close a cycle" if newer else ""

    def _would_be_one_pin_too_many(self) -> bool:
        # Only a new pin is stopped. A pin that a record has kept is no reason to leave that record replaced.
        if not self.pinned_at or not Record.objects.filter(pk=self.pk, pinned_at=None).exists():
            return False
        return Record.objects.filter(project=self.project_id).pinned().count() >= self.MOST_PINS

    @property
    def urgency(self) -> str:
        return urgency(self.kind, self.priority)
