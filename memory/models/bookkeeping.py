"""Tables about the memory, not of it. The journal does not record them."""

from django.db import models
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from memory.models.journal import Change, RowChange
from memory.models.projects import Project

TRY_AGAIN, USE_ANOTHER = "Try again in a minute.", "Use another project."
IF_CUT_OFF = (
    "If it stays so, `flowstate sync status` says why. "
    "The project opens after a day without news, or with `flowstate sync leave`."
)


class Counter(models.Model):
    """The highest number handed out for a kind. Deleting a record does not lower it. See `memory.db.numbers`."""

    name = models.CharField(max_length=20, primary_key=True)
    last = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.name}: {self.last}"


class RecentWrite(models.Model):
    """A request of the last two minutes and its receipt, kept so that a retry is not saved twice."""

    fingerprint = models.CharField(max_length=64, primary_key=True, help_text="Hash of the window and the request.")
    change = models.ForeignKey(Change, models.DO_NOTHING, related_name="+", db_index=False)
    saved = models.JSONField()
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.fingerprint


class Leftover(models.Model):
    """Part of a delete that its undo could not put back, because another row that it needs is deleted too."""

    entry = models.OneToOneField(RowChange, models.DO_NOTHING, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return str(self.entry)


class BulkJob(models.Model):
    """A large project's delete, clearing or undo that is under way. Until it has ended, the project is closed."""

    class Task(models.TextChoices):
        """Each value is the event of the job's chunks."""

        DELETE = "deleted", "being deleted"
        CLEAR = "cleared", "being cleared"
        UNDO = "undo", "being put back"

    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, related_name="+")
    task = models.CharField(max_length=8, choices=Task)
    change = models.OneToOneField(
        Change,
        models.DO_NOTHING,
        null=True,
        blank=True,
        related_name="+",
        help_text="The change that began it, unless the job is another computer's.",
    )
    undone_down_to = models.BigIntegerField(null=True, blank=True, help_text="The key of the last chunk undone.")
    noted_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Project #{self.project_id} is {self.get_task_display()}"

    def refusal(self, **extras: object) -> Refusal:
        message = f"{self}{'' if self.change_id else ' by another computer'}."
        is_delete = self.task == self.Task.DELETE
        code = "project_not_found" if is_delete else "flowstate_unavailable"
        step = USE_ANOTHER if is_delete else TRY_AGAIN
        if not self.change_id:
            step += f" {IF_CUT_OFF}"
        return Refusal(code, message, step, for_owner=f"{message} {step}", **extras)

    @classmethod
    def check_open(cls, project: int) -> None:
        if job := cls.objects.filter(project=project).first():
            raise job.refusal()


class Unsettled(models.Model):
    """A row that a merge has to come back to: it waits for another row, or the owner may have to be asked about it."""

    model = models.CharField(max_length=64)
    key = models.BigIntegerField()
    uuid = models.UUIDField(unique=True)
    record_type = models.CharField(max_length=20)
    record_id = models.BigIntegerField()
    is_waiting = models.BooleanField()

    class Meta:
        verbose_name = "unsettled row"

    def __str__(self) -> str:
        return f"{self.record_type} #{self.record_id}"


class LogPosition(models.Model):
    """How far sync has taken in one computer's log. It is in the database, so that a restore winds it back too."""

    log = models.CharField(max_length=16, primary_key=True, help_text="The id of the computer whose log it is.")
    taken = models.PositiveBigIntegerField(default=0, help_text="How many of its lines are in the journal.")
    sent_up_to = models.BigIntegerField(
        null=True, blank=True, help_text="The key of the last change that was sent. Only this computer's log has one."
    )

    def __str__(self) -> str:
        return f"line {self.taken} of {self.log}"


class Format(models.Model):
    """A table of one row. A migration that earlier releases cannot work with raises its version."""

    oldest_reader = models.CharField(max_length=20, help_text="The oldest FlowState that can use this database.")

    def __str__(self) -> str:
        return f"FlowState {self.oldest_reader} or later"
