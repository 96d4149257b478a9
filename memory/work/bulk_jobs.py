"""Deleting or clearing a large project, and undoing that, a chunk at a time so that apps go on writing.

A job begins with one small change, which closes the project: nobody sees it or writes to it while its `BulkJob` row
is there. Any process can then do the next chunk, and the last one removes that row. So a process that is killed
leaves a closed project and a job that the next one finishes.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, flowstate
from identity.models import LASTING, Author
from memory import journal
from memory.db import job_results, seat
from memory.journal import OpenChange, Receipt, chunks, contents, hidden, permissions, protection, undo
from memory.journal.removals import Removal
from memory.journal.reversal import Reversal, Skipped, current_row
from memory.journal.undo import Undone
from memory.models import Attachment, BulkJob, Change, Event, Folder, Handoff, Project, Record, RowChange, Rule
from memory.models.journal import CHUNK_TOOL, CLAIM_EVENTS, LAST_CHUNK_TOOL
from memory.work import safety_copies

CHUNK = 250
"""The weight of a chunk's rows, which is about that many records."""
TAKEN_BACK = "taken back: "
"""How the tool begins of an undo by which FlowState has ended a job that could not go on. The reason follows."""
INSTANT = timedelta(microseconds=1)

Task = BulkJob.Task


def begin(project: Project, task: Task, *, undoes: Change | None = None, actor: Actor) -> Receipt:
    """Begin to delete or clear the project. Nothing is removed yet."""
    with journal.lock(project):
        with journal.change(actor, project=project) as change:
            if change.is_by_app:
                protection.check_project_removal(project)
            change.describe_as(project, Event.UNDO if undoes else Event(task))
            change.entry.undoes = undoes
            _touch(change, project, change.entry.happened_at)
        BulkJob.objects.create(project=project, change=change.entry, task=task, noted_at=since_last_restore())
    assert change.receipt
    return change.receipt


def is_head(change: Change) -> bool:
    if change.record_type != Project.type_name():
        return False
    return BulkJob.objects.filter(change=change).exists() or chunks.of(change).exists()


def safety_copy_of(job: BulkJob) -> Path:
    """Return where the job's safety copy is, or will be."""
    assert job.change
    return safety_copies.path_for(job.project_id, Event(job.task), job.change.recorded_at)


def save_safety_copy(job: BulkJob) -> None:
    """Save the safety copy, unless rows have gone already. It takes no lock, since the project is closed."""
    assert job.change
    project = Project.objects.filter(pk=job.project_id).first()
    if project and job.task != Task.UNDO and not chunks.of(job.change).exists():
        project.updated_at = _time_before(job.change)
        safety_copies.save_project(project, Event(job.task), safety_copy_of(job))


def next_chunk(job: BulkJob) -> list[Skipped]:
    """Do one chunk, and return what it could not put back. Call it under the project's lock."""
    assert job.change
    project = Project.objects.filter(pk=job.project_id).first()
    if project is None:  # Another computer has deleted it meanwhile.
        job.delete()
        return []
    actor = actor_behind(job.change)
    with journal.change(actor, project=project, batch=chunks.batch_of(job.change.code), by_review=True) as change:
        _describe_as_chunk(change, project, Event(job.task))
        if job.task == Task.UNDO:
            return _put_back_next(change, job, project, actor)
        _remove_next(change, job, project)
        return []


def actor_behind(head: Change) -> Actor:
    """Return whoever began the job. Its chunks are theirs, so an app's are checked as an app's, here and in a merge."""
    return Actor(**{name: getattr(head.author, name) for name in LASTING}, window=this_computer())


def this_computer() -> str:
    """Return the window of this computer's chunks, by which it knows them when they come back after a restore."""
    return f"seat {seat.current()}"


def waits_for_sync(job: BulkJob) -> bool:
    """Return whether a restore has brought the job back. Only this computer's log can tell if it was undone since."""
    restore = job_results.last(job_results.REWOUND)
    return bool(restore and restore.at > job.noted_at and seat.current() is not None)


def running() -> BulkJob | None:
    """Return a job of this computer's that can go on, if there is any."""
    return next((job for job in BulkJob.objects.exclude(change=None) if not waits_for_sync(job)), None)


def first_unfinished_change() -> int | None:
    """Return the key of the first change that belongs to one of this computer's jobs, or to one that it cut short."""
    keys = []
    for job in BulkJob.objects.exclude(change=None):
        head = job.change
        while head and not chunks.has_ended(head):
            # The undo of a delete has its first chunk before its head.
            keys += [head.pk, *chunks.of(head).order_by("pk").values_list("pk", flat=True)[:1]]
            head = head.undoes
    return min(keys, default=None)


def since_last_restore() -> datetime:
    """Return the time for a job that need not wait. It is the present, unless the clock has been put back."""
    restore = job_results.last(job_results.REWOUND)
    return max(timezone.now(), restore.at) if restore else timezone.now()


def take_back(job: BulkJob, why: str) -> None:
    """Turn a delete that cannot go on into its own undo."""
    assert job.change
    undo_head(job.change, project=Project(pk=job.project_id), actor=flowstate(f"{TAKEN_BACK}{why}"))


def undo_head(head: Change, *, project: Project, actor: Actor) -> Undone:
    """Begin to undo a job. If it was an undo itself, that is to delete or clear the project once more."""
    chain = [head]
    while chain[-1].undoes:
        chain.append(chain[-1].undoes)
    with journal.lock(project):
        undo.check_may_be_undone(head, actor)
        if actor.is_app:
            permissions.check_app_may_undo(head, [], Author.objects.for_actor(actor), actor)
        _take_over(head)
        # An undo is the first of its chain if two computers have undone the same, and the other's tie was kept.
        if len(chain) % 2 == 0 or chain[-1].event == Event.UNDO:
            return _redo(chain, actor)
        return _begin_undo(head, project, actor)


def _take_over(head: Change) -> None:
    """End the job that is to be undone, if it is a removal of this computer's, or refuse while any other goes on."""
    jobs = BulkJob.objects.filter(project=head.project_id)
    jobs.filter(change=head).exclude(task=Task.UNDO).delete()
    if job := jobs.first():
        raise job.refusal()


def _redo(chain: list[Change], actor: Actor) -> Undone:
    head, origin = chain[0], chain[-1]
    if actor.is_app:
        raise permissions.would_delete_again(origin)
    project = Project.objects.filter(pk=head.project_id or 0).first()
    if project is None:
        raise Refusal("nothing_to_undo", f"{head.reference} has been deleted since.", "There is no need.")
    if origin.event == Event.UNDO or _has_other_work(project, chain):
        message = f"{project.name} has been worked on since, and that would go too. Nothing was changed."
        raise Refusal("changed_since", message, "If you mean that, delete or clear it anew.")
    receipt = begin(project, Task(origin.event), undoes=head, actor=actor)
    return Undone(receipt, list(receipt.change.rows.all()), [])


def _has_other_work(project: Project, chain: list[Change]) -> bool:
    """Return whether the project has anything that the job, which is the last of this chain of undos, did not meet."""
    origin = chain[-1]
    later = Change.objects.filter(pk__gt=origin.pk).without_chunks().exclude(pk__in=[each.pk for each in chain])
    later = later.exclude(event__in=[*CLAIM_EVENTS, Event.HANDOFF_PICKED_UP])
    if RowChange.objects.filter(project=project, change__in=later).exists():
        return True
    # What was saved here before another computer's job arrived is earlier in the journal, and has outlived that job.
    if not (origin.merged_at and chunks.has_ended(origin)):
        return False
    removed = RowChange.objects.filter(change__in=chunks.of_removal(origin), after__isnull=True).values("uuid")
    return any(rows.exclude(uuid__in=removed).exists() for rows in (project.records, project.handoffs))


def _begin_undo(head: Change, project: Project, actor: Actor) -> Undone:
    removed = chunks.of_removal(head)
    if actor.is_app:
        _check_app_may_put_back(removed, head, actor)
    last = removed.filter(tool=LAST_CHUNK_TOOL, event=Event.DELETED).order_by("pk").last()
    is_there = Project.objects.filter(pk=head.project_id or 0).exists()
    if last and is_there:  # A restore or a merge has brought it back, and it may have been worked on since.
        raise Refusal("nothing_to_undo", f"{head.reference} is back already.", "There is no need.")
    if not (last or is_there):
        raise Refusal("parent_missing", f"{head.reference} has been deleted since.", "Undo that delete first.")
    rows: list[RowChange] = []
    skipped: list[Skipped] = []
    with journal.change(actor, project=project) as change:
        if last:
            # The last chunk has the project's own row. If that cannot come back, nothing does.
            batch = chunks.batch_of(change.entry.code)
            as_job = replace(actor, session=None, window=this_computer())
            with journal.change(as_job, project=project, batch=batch) as first:
                _describe_as_chunk(first, project, Event.UNDO)
                reversal = _reverse(first, last, actor)
                undo.check_enough_is_back(last, reversal, last.reference)
            rows, skipped = first.rows, reversal.skipped
        project = Project.objects.get(pk=head.project_id or 0)
        change.describe_as(project, Event.UNDO)
        change.entry.undoes = head
        _touch(change, project, change.entry.happened_at)
    BulkJob.objects.create(project=project, change=change.entry, task=Task.UNDO, noted_at=since_last_restore())
    assert change.receipt
    return Undone(change.receipt, [*rows, *change.rows], [skip for skip in skipped if not skip.is_harmless])


def _check_app_may_put_back(removed: QuerySet[Change], head: Change, actor: Actor) -> None:
    """Make the checks of an app's undo now. Half-way through, it would be too late to refuse."""
    entries = RowChange.objects.filter(change__in=removed)
    if actor.projects is not None and entries.filter(hidden.links(actor)).exists():
        raise undo.beyond_its_projects()
    # The project's own rows are as the app's delete left them. Those of other projects may be the owner's by now.
    emptied = entries.filter(after__isnull=False).exclude(project=head.project_id)
    for entry in emptied.iterator():
        row = current_row(entry)
        if row and protection.forbids(row, entry.before or {}):
            raise Refusal("user_approved", f"{row.reference} is the user's own by now.", permissions.ASK_THE_USER)


def _remove_next(change: OpenChange, job: BulkJob, project: Project) -> None:
    rows, is_all = contents.take(_in_order_of_removal(project, Task(job.task)), CHUNK)
    if is_all and job.task == Task.DELETE:
        rows = [project]
    elif not is_all:  # The components then stay together with the project, unless they are too many.
        rows = [row for row in rows if type(row) is type(rows[0])]
    removal = Removal.for_rows(rows)
    # What goes with the rows counts too, such as their links.
    while len(rows) > 1 and sum(map(contents.weight, removal.rows)) > 2 * CHUNK:
        rows, is_all = rows[: len(rows) // 2], False
        removal = Removal.for_rows(rows)
    change.remove(removal)
    if is_all:
        if job.task == Task.CLEAR:
            _touch(change, project, _time_before(job.change))
        _end(change, job)


def _in_order_of_removal(project: Project, task: Task) -> Iterator[QuerySet[Any]]:
    own = contents.own_rows(project)
    # These two can do without the records that they refer to, and would be edited first if they stayed longer.
    for model in (Handoff, Record) if task == Task.CLEAR else (Handoff, Attachment, Record):
        yield own.pop(model)
    if task == Task.DELETE:
        # The guards hold to the very end, and an undo tells at once of a folder that has been taken meanwhile.
        last = own.pop(Rule), own.pop(Folder)
        yield from (*reversed(own.values()), *last)


def _put_back_next(change: OpenChange, job: BulkJob, project: Project, actor: Actor) -> list[Skipped]:
    assert job.change
    change.is_by_app = False  # Its checks were made when the undo began.
    # If another computer has undone the same delete, the journal may have kept only that undo's tie to it.
    head = job.change.undoes
    waiting = chunks.of_removal(head).exclude(undone_by__batch=change.entry.batch) if head else Change.objects.none()
    chunk = waiting.filter(pk__lt=job.undone_down_to or job.change.pk).order_by("pk").last()
    if chunk:
        job.undone_down_to = chunk.pk
        job.save()
        return _reverse(change, chunk, actor).skipped
    Reversal(change, actor).settle_leftovers()
    _touch(change, project, _time_before(head or job.change))
    _end(change, job)
    return []


def _reverse(change: OpenChange, chunk: Change, actor: Actor) -> Reversal:
    if not Change.objects.filter(undoes=chunk).exists():
        change.entry.undoes = chunk
    # The last chunk of a clearing has only set the project's time.
    entries = chunk.rows.not_erased().exclude(record_type=Project.type_name(), after__isnull=False)
    reversal = Reversal(change, actor)
    reversal.reverse(list(entries.order_by("pk")))
    reversal.note_leftovers()
    return reversal


def _describe_as_chunk(change: OpenChange, project: Project, event: Event) -> None:
    change.describe_as(project, event)
    change.entry.tool = CHUNK_TOOL


def _end(change: OpenChange, job: BulkJob) -> None:
    change.entry.tool = LAST_CHUNK_TOOL
    job.delete()


def _touch(change: OpenChange, project: Project, at: datetime) -> None:
    """Set the project's time. That gives the change an entry, without which it would neither be kept nor travel."""
    project.refresh_from_db(fields=["updated_at"])
    change.update(project, updated_at=at + INSTANT if at == project.updated_at else at)


def _time_before(head: Change | None) -> datetime:
    """Return the project's time from before the job, which it gets back afterwards."""
    assert head
    return datetime.fromisoformat(head.rows.values_list("before__updated_at", flat=True).get())
