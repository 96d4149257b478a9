"""Finishing the jobs of `memory.work.bulk_jobs`, with a pause after each chunk in which apps can write."""

import logging
import time
from collections.abc import Callable

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from memory import journal
from memory.journal import Protected
from memory.journal.reversal import Skipped
from memory.models import BulkJob, Project
from memory.work import bulk_jobs
from review import conflicts
from review.imports import batches
from review.kinds import merges
from review.merging import arriving_jobs

logger = logging.getLogger(__name__)

NO_COPY, OWNERS_WORDS = "its safety copy could not be made", "it would have removed the user's own words"
LONGEST_PAUSE_SECONDS = 0.11
"""The longer a write has waited for SQLite's lock, the more seldom it looks, but at least this often."""


def finish_all(stop: Callable[[], bool] = lambda: False) -> None:
    """Finish every job that can go on. The first fault is raised only once all have had their turn."""
    arriving_jobs.give_up_overdue()
    faults = []
    for project in BulkJob.objects.exclude(change=None).order_by("pk").values_list("project", flat=True):
        try:
            finish(project, stop=stop)
        except Exception as fault:  # noqa: BLE001
            logger.warning("The job of project #%s has failed (%s).", project, type(fault).__name__)
            faults.append(fault)
    if faults:
        raise faults[0]


def finish(
    project: int, progress: Callable[[], object] | None = None, stop: Callable[[], bool] = lambda: False
) -> list[Skipped]:
    """Finish the project's job, if it has one, and return what an undo could not put back.

    A delete that finds no room for its safety copy, or meets the owner's words, is taken back. Any other fault leaves
    the job as it is, to be tried again.
    """
    skipped: list[Skipped] = []
    own = BulkJob.objects.filter(project=project).exclude(change=None).select_related("change__author")
    with locks.global_lock("bulk-job"):
        ready = None
        pause = 0.0
        while not stop() and (job := own.first()) and not bulk_jobs.waits_for_sync(job):
            try:
                if job != ready:
                    bulk_jobs.save_safety_copy(job)
                    ready = job
                with locks.process_lock("import"):  # An import would write during the pauses, and leave apps no gap.
                    time.sleep(pause)
                    began = time.monotonic()
                    skipped += _next_chunk(job)
                    pause = min(max(batches.PAUSE_SECONDS, (time.monotonic() - began) / 2), LONGEST_PAUSE_SECONDS)
            except Refusal as refusal:
                _take_back(job, refusal)
            if progress:
                progress()
    return [skip for skip in skipped if not (skip.is_harmless or skip.waits)]


def _next_chunk(job: BulkJob) -> list[Skipped]:
    with journal.lock(Project(pk=job.project_id)):
        if not BulkJob.objects.filter(pk=job.pk, change=job.change_id).exists():  # It has been undone meanwhile.
            return []
        skipped = bulk_jobs.next_chunk(job)
        is_over = not BulkJob.objects.filter(project=job.project_id).exists()
        if is_over and (project := Project.objects.filter(pk=job.project_id).first()):
            assert job.change
            merges.finish_bringing_back(job.change, project)
            conflicts.reconcile(project)
        return skipped


def _take_back(job: BulkJob, refusal: Refusal) -> None:
    if isinstance(refusal, Protected):
        why = OWNERS_WORDS
    elif refusal.code == "safety_copy_failed":
        why = NO_COPY
    else:
        raise refusal
    logger.warning("The delete of project #%s is taken back. %s", job.project_id, refusal.message)
    with journal.lock(Project(pk=job.project_id)):
        if BulkJob.objects.filter(pk=job.pk, change=job.change_id).exists():
            bulk_jobs.take_back(job, why)
