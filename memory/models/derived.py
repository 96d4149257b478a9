"""What has been found out about the records. It can all be found again, so the journal leaves it out."""

from django.db import models

from memory.models.projects import Project


class Vector(models.Model):
    """What a record means, to one model. Whatever changes the record's entry in the index deletes it."""

    record = models.OneToOneField("memory.Record", models.DO_NOTHING, db_constraint=False, related_name="vector")
    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    shelf = models.PositiveSmallIntegerField(help_text="The record's kind, as the index has it.")
    model = models.CharField(max_length=16, db_index=True, help_text="A hash of the model's files.")
    data = models.BinaryField(help_text="One signed byte for each dimension.")

    def __str__(self) -> str:
        return f"vector of row {self.record_id}"


class Revision(models.Model):
    """Where a checkout stood when a record was logged. Like an Author, it is stored once and never removed."""

    # No constraint: the records of a deleted project may come back.
    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    branch = models.TextField(blank=True, help_text="Empty if none was checked out.")
    commit = models.CharField(max_length=64)
    tip = models.CharField(max_length=64, blank=True, help_text="Where the branch was last seen.")
    is_merged = models.BooleanField(
        null=True, blank=True, help_text="Null until its branch has been seen to hold work of its own."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "branch", "commit"], name="one_row_per_revision")]

    def __str__(self) -> str:
        return f"{self.branch or 'no branch'} at {self.commit[:10]}"


class FormerFile(models.Model):
    """A name that a file of the project has had, and that none has now."""

    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    name = models.TextField(help_text="Its path, or the end of it.")
    now_at = models.TextField(blank=True, help_text="Empty if it was deleted.")
    gone_at = models.DateTimeField(null=True, blank=True, help_text="Empty until that is committed.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_fate_per_name")]

    def __str__(self) -> str:
        return self.name


class NamedFile(models.Model):
    """A file or folder that a record lists, or names in its text. It is part of the search index."""

    record = models.ForeignKey("memory.Record", models.DO_NOTHING, db_constraint=False, related_name="+")
    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    path = models.TextField(help_text="In lower case.")
    name = models.TextField(help_text="The last part of the path.")
    is_listed = models.BooleanField(help_text="It is among the record's files, and not only in its text.")

    class Meta:
        indexes = [models.Index(fields=["name", "project", "record"], name="named_file")]

    def __str__(self) -> str:
        return self.path


class Word(models.Model):
    """A word of a project's records, with its ending. It is part of the search index, which has only stems."""

    project = models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    spelling = models.BinaryField(help_text="As UTF-8, since every database sorts bytes in the same way.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["spelling", "project"], name="one_row_per_word")]

    def __str__(self) -> str:
        return bytes(self.spelling).decode()
