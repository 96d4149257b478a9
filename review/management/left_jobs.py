"""Bulk jobs that no process is at work on, as after Ctrl-C with no service running. A command finishes them first."""

from collections.abc import Callable

from django.db import DatabaseError
from filelock import Timeout

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from memory.db import database
from memory.models import BulkJob
from memory.work import bulk_jobs
from review.management import base


def finish(warn: Callable[[str], None]) -> None:
    """Finish this computer's jobs. If one cannot go on, say why: the command may well be about another project."""
    for job in BulkJob.objects.exclude(change=None).select_related("change"):
        if _is_being_worked_on():
            return
        assert job.change
        if bulk_jobs.waits_for_sync(job):
            warn(f"{job}. {advice(job)}")
            continue
        warn(f"{job}, and that was interrupted. It is finished first.")
        try:
            for skipped in base.finish_bulk_job(job.change)[: base.SKIPS_SHOWN]:
                warn(f"Not all of {skipped.row.reference} is back: {skipped.why}.")
        except Refusal as refusal:
            warn(str(refusal))
        except DatabaseError as error:
            warn(f"That could not be finished: {database.cause(error)}.")


def advice(job: BulkJob) -> str:
    """Tell the owner how the job comes to its end."""
    if not job.change_id:
        return "Another computer began that. Start FlowState there, and then run `flowstate sync` here."
    if bulk_jobs.waits_for_sync(job):
        return "A restore has brought that back, and it goes on after `flowstate sync`."
    return "The service finishes that. If none runs, `flowstate projects` does."


def _is_being_worked_on() -> bool:
    try:
        with locks.process_lock("bulk-job").acquire(timeout=0):
            return False
    except Timeout:
        return True
