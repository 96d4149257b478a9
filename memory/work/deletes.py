"""Deletes that can always be taken back: a verified copy first, and every removed row kept in the journal."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import Receipt, contents, protection, successions
from memory.journal.removals import Removal
from memory.models import BulkJob, Change, Event, Journaled, Link, Project, Record, Rule
from memory.work import bulk_jobs, links, safety_copies

IN_THE_BACKGROUND = (
    "It is closed from now on, and is removed in the background once its safety copy is made. "
    "If that copy fails, the project stays."
)


@dataclass(frozen=True)
class Deleted:
    row: Journaled
    along: Counter[str]
    """How many rows of each type go with it."""
    detached: list[tuple[Journaled, str]]
    safety_copy: Path
    receipt: Receipt
    is_finished: bool = True
    """Otherwise the project has only been closed so far, and `review.bulk_runs` does the rest."""


def delete(row: Journaled, *, project: Project, actor: Actor) -> Deleted:
    check_may_go(row)
    with journal.lock(project):
        if isinstance(row, Project) and contents.is_large(row):
            return _begin(row, BulkJob.Task.DELETE, actor)
        return _delete_at_once(row, project, actor)


def _delete_at_once(row: Journaled, project: Project, actor: Actor) -> Deleted:
    with journal.change(actor, project=project) as change:
        removal = Removal.for_row(row)
        if change.is_by_app:  # The change would refuse too, but only after the copy has been made.
            protection.check_removal(removal.rows)
        root = removal.rows[0]
        # Only under the write lock is the copy exactly what is about to be deleted.
        safety_copy = _copy(root, Event.DELETED) if isinstance(root, Project) else safety_copies.save_removal(removal)
        change.describe_as(row, Event.DELETED)
        if isinstance(root, Link):
            links.end_effects(change, root)
        if isinstance(root, Record) and root.replaced_by_id:
            successions.close_gap(change, root)
            removal = Removal.for_row(root)
        change.remove(removal)
    assert change.receipt
    along = Counter(other.record_type for other in removal.rows[1:])
    return Deleted(removal.rows[0], along, removal.detached, safety_copy, change.receipt)


def clear(project: Project, *, actor: Actor) -> Deleted:
    """Delete all the project's records and handoffs, so that one undo brings them back."""
    with journal.lock(project):
        if not (project.records.exists() or project.handoffs.exists()):
            raise Refusal("nothing_to_do", f"{project.name} has no records.", "Nothing was changed.")
        if contents.is_large(project):
            return _begin(project, BulkJob.Task.CLEAR, actor)
        return _clear_at_once(project, actor)


def _clear_at_once(project: Project, actor: Actor) -> Deleted:
    with journal.change(actor, project=project) as change:
        removal = Removal.for_rows([*project.records.all(), *project.handoffs.all()])
        safety_copy = _copy(Project.objects.get(pk=project.pk), Event.CLEARED)
        change.describe_as(project, Event.CLEARED)
        change.remove(removal)
    assert change.receipt
    return Deleted(project, Counter(), removal.detached, safety_copy, change.receipt)


def last_clearing(project: Project) -> Change | None:
    """Return the last clearing that still stands or, if it was undone and redone, the redo."""
    for cleared in project.changes.filter(event=Event.CLEARED).without_chunks().order_by("-pk"):
        chain = [cleared]
        while undoing := Change.objects.filter(undoes=chain[-1]).first():
            chain.append(undoing)
        if len(chain) % 2:
            return chain[-1]
    return None


def check_may_go(row: Journaled) -> None:
    if isinstance(row, Rule):
        raise Refusal("delete_unsupported", "A hard rule is not deleted.", 'Ask with manage_rules(action="remove").')
    if isinstance(row, Project) and row.is_everywhere:
        raise Refusal("delete_unsupported", f"{row.name} is built in.", "Delete its records one by one.")


def _begin(project: Project, task: BulkJob.Task, actor: Actor) -> Deleted:
    receipt = bulk_jobs.begin(project, task, actor=actor)
    along = contents.count_by_type(project, contents.going_along(project)) if task == BulkJob.Task.DELETE else Counter()
    safety_copy = bulk_jobs.safety_copy_of(BulkJob.objects.get(change=receipt.change))
    return Deleted(project, along, [], safety_copy, receipt, is_finished=False)


def _copy(project: Project, event: Event) -> Path:
    return safety_copies.save_project(project, event, safety_copies.path_for(project.pk, event, timezone.now()))
