"""Keeping a commit's record in step with the commit, when that gets another body or other files."""

from typing import Any

from identity.actor import IdentifiedBy
from memory.git.repository import Commit
from memory.journal import OpenChange
from memory.models import CapturedCommit, Project, Record
from memory.models.records import COMMIT_ORIGIN, RecordQuerySet
from memory.work import commits
from memory.work.commits import Kept


def unedited(project: Project) -> RecordQuerySet:
    """Return the commits' records that nobody has reworded. A record's author is whoever worded it last."""
    by_git = {"author__app": commits.APP, "author__identified_by": IdentifiedBy.SELF_REPORTED}
    return project.records.commits().filter(**by_git)


def record_of(project: Project, kept: Kept, captured_as: str = "") -> Record | None:
    """Return the commit's record, unless it is gone or reworded. `captured_as` is the hash that capture stored."""
    record = unedited(project).filter(created_at=kept.made_at, summary=kept.summary).first()
    if record is None and captured_as:  # One that was held for review has the date of its approval.
        return unedited(project).filter(origin=commits.origin(captured_as)).first()
    return record


def commit_named_by(record: Record) -> str:
    return record.origin.removeprefix(COMMIT_ORIGIN)


def new_values(record: Record, commit: Commit, kept: Kept) -> dict[str, Any]:
    """Return the fields to set, or {} if the record says what the commit does. A new hash alone is no news."""
    files = record.files if commit.is_boundary else list(kept.files)
    if (record.details, record.files) == (kept.details, files):
        return {}
    return {"details": kept.details, "files": files, "origin": kept.origin}


def write(change: OpenChange, record: Record, values: dict[str, Any]) -> None:
    former = commit_named_by(record)
    change.update(record, **values)
    captured = CapturedCommit.objects.filter(project=record.project_id, commit__startswith=former)
    captured.update(commit=commit_named_by(record))  # `record_of` goes by this.
