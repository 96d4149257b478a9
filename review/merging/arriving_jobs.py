"""Bulk jobs whose chunks arrive by a merge: another computer's or, after a restore, this one's own."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from memory.journal import chunks
from memory.models import BulkJob, Change, Project
from memory.models.journal import LAST_CHUNK_TOOL
from memory.work import bulk_jobs
from review import steps


def follow(changes: Iterable[Change]) -> None:
    """Close each project of which a new chunk has come, and open it again with the last.

    Call it once the new changes are saved. One that was here already has no key, and tells of no job that is under way.
    """
    # The chunk of a project that is kept out comes under the name of another, whose rows it has touched.
    arrived = (change for change in changes if change.is_chunk and change.project_id == change.record_id)
    for project, newest in {chunk.record_id: chunk for chunk in arrived}.items():
        if newest.tool == LAST_CHUNK_TOOL:
            BulkJob.objects.filter(project=project, change=None).delete()
        elif newest.pk:
            state = {"task": newest.event, "noted_at": timezone.now()}
            BulkJob.objects.update_or_create(project_id=project, change=None, defaults=state)


def end_those_of_deleted_projects() -> None:
    """Stop waiting for jobs whose project has gone. Their computers find nothing to do, and send no last chunk."""
    BulkJob.objects.filter(change=None).exclude(project__in=Project.objects.values("pk")).delete()


def resume_own() -> None:
    """Take up the jobs that a restore has cut off. Call it once this computer has read all of its own log."""
    for job in BulkJob.objects.all():
        newest = Change.objects.chunks().filter(project=job.project_id, merged_at__isnull=False).order_by("pk").last()
        if job.change and bulk_jobs.waits_for_sync(job):
            _resume(job, job.change)
        elif not job.change and newest and newest.window == bulk_jobs.this_computer():
            _resume(job, chunks.head_of(newest))


@transaction.atomic
def _resume(job: BulkJob, head: Change) -> None:
    """Replace the job by what is left to do, now that the journal has all that became of it."""
    job.delete()
    while not _has_ended(head) and (undo := Change.objects.filter(undoes=head).first()):
        head = undo  # The job was undone half-way.
    if not _has_ended(head) and not BulkJob.objects.filter(project=job.project_id).exclude(change=None).exists():
        is_undo = len(steps.undone_by_it(head)) % 2 == 1
        task = BulkJob.Task.UNDO if is_undo else steps.origin(head).event
        BulkJob.objects.create(
            project_id=job.project_id, change=head, task=task, noted_at=bulk_jobs.since_last_restore()
        )


def _has_ended(head: Change) -> bool:
    return chunks.of(head).filter(tool=LAST_CHUNK_TOOL).exists()
