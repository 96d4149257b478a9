"""Tables about the memory, not of it. The journal does not record them."""

from django.db import models

from memory.models.journal import Change, RowChange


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


class Format(models.Model):
    """A table of one row. A migration that earlier releases cannot work with raises its version."""

    oldest_reader = models.CharField(max_length=20, help_text="The oldest FlowState that can use this database.")

    def __str__(self) -> str:
        return f"FlowState {self.oldest_reader} or later"
