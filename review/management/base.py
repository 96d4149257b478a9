"""What the commands that show review items share."""

import sys

from flowstate_site.lib import progress
from flowstate_site.lib.refusal import Refusal
from memory.journal.reversal import Skipped
from memory.management import base
from memory.management.base import number as number
from memory.models import BulkJob, Change
from memory.text.limits import one_line
from memory.work import bulk_jobs
from review import bulk_runs, descriptions, kinds
from review.imports import batches
from review.models import Item

SKIPS_SHOWN = 10


class Command(base.Command):
    def list_items(self, items: list[Item]) -> None:
        rows = [
            (item.pk, one_line(item.project.name, 24), item.kind, one_line(str(item.author), 20), short_title(item))
            for item in items
        ]
        self.print_table(["Id", "Project", "Kind", "From", "What"], rows)


def short_title(item: Item) -> str:
    title = one_line(descriptions.title(item), kinds.base.TITLE)
    return f"{title} (asked {item.repeats + 1} times)" if item.repeats else title


def finish_bulk_job(change: Change) -> list[Skipped]:
    """Finish the job that the change has begun, if any, and return what an undo could not put back."""
    if not (change.project_id and bulk_jobs.is_head(change)):
        return []
    job = BulkJob.objects.filter(change=change).first()
    try:
        with progress.bar("Working", None, "chunks") as bar:
            skipped = bulk_runs.finish(change.project_id, bar.update)
    except KeyboardInterrupt:
        if job:
            print(f"flowstate: {_state_left_by(job)}", file=sys.stderr)
        raise
    if taken_back := Change.objects.filter(undoes=change, tool__startswith=bulk_jobs.TAKEN_BACK).first():
        why = taken_back.tool.removeprefix(bulk_jobs.TAKEN_BACK)
        code = "safety_copy_failed" if why == bulk_runs.NO_COPY else "user_only"
        raise Refusal(code, f"That was taken back, because {why}.", "logs/flowstate.log has the details.")
    return skipped


def _state_left_by(job: BulkJob) -> str:
    state = f"Stopped part of the way. {job}, and stays closed until the service or your next command has finished it."
    if job.task == BulkJob.Task.CLEAR:
        return f"{state} `flowstate memory clear --undo` brings it all back instead."
    return state


def finish_import(item: Item, name: str) -> None:
    total = batches.estimate_remaining(item)
    with progress.bar(name, total) as bar:
        batches.finish(item, lambda left: bar.update(total - left - bar.n))
