"""Bulk jobs whose chunks arrive by a merge: another computer's or, after a restore, this one's own."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from memory.db import job_results
from memory.journal import chunks
from memory.models import BulkJob, Change, Event, Handoff, Project, Record, RowChange, Rule, versions
from memory.models.journal import LAST_CHUNK_TOOL
from memory.models.versions import RowName
from memory.work import bulk_jobs
from review import steps

GIVEN_UP_AFTER = timedelta(days=1)
"""How long a project stays closed for a chunk that does not come. `BulkJob.refusal` names this time."""
NEWER_WORK = "it would have removed what was saved after a restore"


def follow(changes: Iterable[Change]) -> None:
    """Close each project of which a new chunk has come, and open it again with the last.

    Call it once the new changes are saved. One that was here already has no key, and tells of no job that is under way.
    """
    arrived = (change for change in changes if change.is_chunk and _is_about_its_project(change))
    for project, newest in {chunk.record_id: chunk for chunk in arrived}.items():
        if newest.tool == LAST_CHUNK_TOOL:
            BulkJob.objects.filter(project=project, change=None).delete()
        elif newest.pk and not chunks.has_ended(chunks.head_of(newest)):  # An import may add to an old chunk.
            state = {"task": newest.event, "noted_at": timezone.now()}
            BulkJob.objects.update_or_create(project_id=project, change=None, defaults=state)


def _is_about_its_project(chunk: Change) -> bool:
    """A chunk of a project that is kept out, or not exported, comes under the name of one whose rows it has touched."""
    return (chunk.record_type, chunk.record_id) == (Project.type_name(), chunk.project_id)


def has_outrun(head: Change, undo: Change) -> bool:
    """Return whether the head's delete or clearing went on to its end elsewhere, while the undo met only a part of it.

    That is then not its undo. The removal stands in the history, and can still be undone as a whole.
    """
    if head.record_type != Project.type_name():
        return False
    last = chunks.of(head).filter(tool=LAST_CHUNK_TOOL).exclude(event=Event.UNDO)
    for end in RowChange.objects.filter(change__in=last, record_type=Project.type_name()):
        known = versions.history_of(RowName.of(end)).versions
        if undo.code in known and not known[undo.code].has_seen(known[end.change.code]):
            return True
    return False


def untie_outrun_undos(changes: Iterable[Change]) -> None:
    """Let each removal stand whose last chunk is among these new changes, if it has outrun its undo."""
    for head in (chunks.head_of(change) for change in changes if change.tool == LAST_CHUNK_TOOL):
        undo = Change.objects.filter(undoes=head).first()
        if undo and has_outrun(head, undo):
            Change.objects.filter(pk=undo.pk).update(undoes=None)


def end_those_of_deleted_projects() -> None:
    """Stop waiting for jobs whose project has gone. Their computers find nothing to do, and send no last chunk."""
    BulkJob.objects.filter(change=None).exclude(project__in=Project.objects.values("pk")).delete()


def resume_own() -> None:
    """Take up the jobs that a restore has cut off. Call it once this computer has read all of its own log."""
    for job in BulkJob.objects.all():
        newest = _newest_chunk(job)
        if job.change and bulk_jobs.waits_for_sync(job):
            _resume(job, job.change)
        elif not job.change and newest and newest.window == bulk_jobs.this_computer():
            _resume(job, chunks.head_of(newest))


@transaction.atomic
def _resume(job: BulkJob, head: Change) -> None:
    """Replace the job by what is left to do, now that the journal has all that became of it."""
    job.delete()
    while not chunks.has_ended(head) and (undo := Change.objects.filter(undoes=head).first()):
        head = undo  # The job was undone half-way.
    if not chunks.has_ended(head) and not BulkJob.objects.filter(project=job.project_id).exclude(change=None).exists():
        is_undo = len(steps.undone_by_it(head)) % 2 == 1
        task = BulkJob.Task.UNDO if is_undo else steps.origin(head).event
        job = BulkJob.objects.create(
            project_id=job.project_id, change=head, task=task, noted_at=bulk_jobs.since_last_restore()
        )
        if task != BulkJob.Task.UNDO and _would_take_newer_work(job):
            with suppress(Refusal):  # Sync must go on even if there is nothing to take back.
                bulk_jobs.take_back(job, NEWER_WORK)


def _would_take_newer_work(job: BulkJob) -> bool:
    """A backup from before the job has its project open, which can be written to until the next sync."""
    restore = job_results.last(job_results.REWOUND)
    if restore is None:
        return False
    own = RowChange.objects.filter(project=job.project_id, change__merged_at=None)
    since = own.filter(change__recorded_at__gt=restore.at).values("uuid")
    going = (Record, Handoff) if job.task == BulkJob.Task.CLEAR else (Record, Handoff, Rule)
    return any(model.objects.filter(uuid__in=since).exists() for model in going)


def give_up_overdue() -> None:
    overdue = BulkJob.objects.filter(change=None, noted_at__lt=timezone.now() - GIVEN_UP_AFTER)
    if overdue.exists():  # The service asks every second, and must not take the write lock for that.
        give_up(overdue)


@locks.atomic_with(locks.EVERYTHING)
def give_up(jobs: QuerySet[BulkJob]) -> None:
    """Stop waiting for the rest of these jobs of other computers.

    An undo is finished here, since this journal has all that it puts back. A removal is not, since it might take work
    that its owner never saw. Its project opens as it is, and the undo of its head brings back what has gone.
    """
    for job in jobs.all():
        newest = _newest_chunk(job)
        head = chunks.head_of(newest) if newest else None
        has_own = BulkJob.objects.filter(project=job.project_id).exclude(change=None).exists()
        if job.task == BulkJob.Task.UNDO and head and head.undoes and not (head.is_chunk or has_own):
            job.change = head
            job.save()
        else:
            job.delete()


def _newest_chunk(job: BulkJob) -> Change | None:
    return Change.objects.chunks().filter(project=job.project_id, merged_at__isnull=False).order_by("pk").last()
