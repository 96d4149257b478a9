import math
from typing import Annotated

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.actions import common
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Tool
from flowstate_site.mcp.wording import answers, history_rows, review_rows
from memory.journal import hidden, history
from memory.journal.changes import UNNAMED_TYPES
from memory.models import BulkJob, Event, Project
from memory.recall import lookup
from memory.text import times
from memory.work import projects, sessions
from review import intake
from review.models import Item

APPROVALS = 10

# Text, not a Project: the gate knows only those that still exist.
ProjectEvenIfDeleted = Annotated[str, Arg(notes="Name or id, even if deleted.", missing="project_required")]
RecordType = Annotated[str, common.record_types(*lookup.TYPES)]
LocalTime = Annotated[str, Arg("Local YYYY-MM-DD[ HH:MM]")]

manage_history = Tool("manage_history", "History and undo", "Who changed what, and undo.")


@manage_history.action("list", effect=Effect.READ)
def list_edits(
    call: Call,
    project: ProjectEvenIfDeleted,
    record_type: RecordType = "",
    record_id: int | None = None,
    limit: common.Limit = 20,
    offset: int = 0,
) -> Reply:
    """Edits with old and new values.

    They are those of a project, or of one record.
    """
    found = projects.find_even_if_deleted(project, actor=call.actor)
    if record_id and not record_type:
        raise Refusal("record_required", "record_id needs record_type.", "Say what it is the id of.")
    edits = history.edits(found, record_type, record_id, actor=call.actor)
    shown = history_rows.row_changes(list(edits[offset : offset + limit]), call.actor, in_full=bool(record_id))
    approvals = answers.non_empty(approvals=[] if record_type or offset else _approvals(call, found[0]))
    room = answers.ROWS_BYTES - answers.size(approvals)
    page = answers.page(call, shown, total=edits.count(), offset=offset, key="history", room=room) | approvals
    body = {"records_are": answers.RECORDS_ARE, **page, "note": "Newest first."}
    # The edits of one record are shown in full, and so have its words.
    read = [f"{record_type} #{record_id}"] if record_id and shown else []
    return Reply(body, project=_unless_deleted(found), read=read)


@manage_history.action("who", effect=Effect.READ, self_evident=True)
def who(
    call: Call,
    project: ProjectEvenIfDeleted = "",
    by_app: str = "",
    by_model: str = "",
    by_machine: str = "",
    since: LocalTime = "",
    until: str = "",
    limit: common.Limit = 20,
    page: Annotated[int, Arg(listed=False)] = 1,
    offset: int = 0,
) -> Reply:
    """Changes by app, model, machine and time."""
    found = projects.find_even_if_deleted(project, actor=call.actor) if project else []
    changes = history.who_did_what(
        call.actor,
        project=found[0] if found else None,
        app=by_app,
        model=by_model,
        machine=by_machine,
        since=times.span(since, "since")[0] if since else None,
        before=times.span(until, "until")[1] if until else None,
    )
    total = changes.count()
    offset = offset or (page - 1) * limit
    shown = history_rows.changes(list(changes[offset : offset + limit]), call.actor)
    paging = {"page": offset // limit + 1, "per_page": limit, "pages": math.ceil(total / limit)}
    note = f"Newest first. Times are local ({timezone.get_current_timezone_name()})."
    listed = answers.page(call, shown, total=total, offset=offset, key="rows")
    return Reply({"records_are": answers.RECORDS_ARE, **listed, **paging, "note": note}, project=_unless_deleted(found))


@manage_history.action("undo", effect=Effect.DESTRUCTIVE, repeatable=True)
def undo_edit(
    call: Call,
    project: ProjectEvenIfDeleted,
    record_type: RecordType = "",
    record_id: int | None = None,
    edit_id: Annotated[str, Arg("A receipt's `change`, instead of a record.")] = "",
) -> Reply:
    """Revert a record's newest change: an edit, a delete, or your own new record. Again to redo."""
    found = projects.find_even_if_deleted(project, actor=call.actor)
    main = ""
    if edit_id:
        target = history.find_change(found, edit_id)
    elif record_type and record_id:
        history.check_may_see(record_type, record_id, call.actor)
        target = history.newest_change(found, record_type, record_id)
        main = f"{record_type} #{record_id}"
    else:
        raise Refusal("record_required", "Nothing was named to undo.", "Give record_type and record_id, or edit_id.")
    existing = _unless_deleted(found)
    actor = sessions.with_session(existing, call.actor) if existing else call.actor
    done, reconciled = intake.undo_change(target, project=found[0], main=main, actor=actor)

    others = hidden.projects(actor)
    seen = [row for row in done.rows if row.project_id not in others]
    reverted = {row.reference: row for row in seen if row.record_type not in UNNAMED_TYPES}
    now = [
        {**history_rows.record_key(row), "now": "deleted" if row.after is None else "restored"}
        for row in reverted.values()
    ]
    skipped = [
        {**history_rows.record_key(skip.row), "why": skip.why}
        for skip in done.skipped
        if skip.row.project_id not in others
    ]
    if target.undoes:
        note = f"That was an undo, so the earlier change to {target.reference} is back."
    else:
        note = f"Undone: {Event(target.event).label} {target.reference}."
    if BulkJob.objects.filter(change=done.receipt.change).exists():
        note = f"Putting {target.reference} back in the background. It is closed until all of it is there."
    if skipped:
        note += " Some of it could not be put back."
    if target.event == Event.DELETED and any(skip.waits for skip in done.skipped):
        note += " That follows by itself if you undo the other delete too."
    body: answers.Row = {
        "undone": target.code,
        "tool": target.tool,
        "rows": answers.within(now, 5_000),
        "undo_edit_id": done.receipt.change.code,
    }
    body |= review_rows.reconciled(reconciled) | answers.non_empty(skipped=answers.within(skipped, 5_000), note=note)
    return Reply(body, done.receipt, project=existing)


def _approvals(call: Call, project: Project) -> list[answers.Row]:
    """Return the latest review decisions, each with how it was made."""
    decided = Item.objects.visible_to(call.actor).filter(project=project.pk, decided_by__isnull=False)
    latest = decided.select_related("decided_by").order_by("-decided_at")[:APPROVALS]
    return answers.within(map(review_rows.decision, latest), 2 * review_rows.PART_BYTES)


def _unless_deleted(found: list[Project]) -> Project | None:
    return found[0] if found and not found[0]._state.adding else None
