"""Making a handful of rows count as a large project, and working its job by hand."""

from memory.journal import contents
from memory.models import BulkJob
from memory.work import bulk_jobs
from review import bulk_runs
from review.imports import batches

SMALL = {(contents, "AT_ONCE"): 1, (bulk_jobs, "CHUNK"): 4, (batches, "PAUSE_SECONDS"): 0}


def shrink(set_value=setattr):
    for (module, name), value in SMALL.items():
        set_value(module, name, value)


def work(chunks):
    """Do so many chunks of the first job, as a process does that then stops."""
    turns = iter(range(chunks))
    if job := BulkJob.objects.exclude(change=None).first():
        bulk_runs.finish(job.project_id, stop=lambda: next(turns, None) is None)


def finish():
    bulk_runs.finish_all()
