from collections.abc import Sequence
from typing import Annotated

from django.conf import settings

from flowstate_site.tools import answers, review_rows, rows
from flowstate_site.tools.actions import common
from flowstate_site.tools.actions.common import PRIORITY, Details, DueDate, InProject, Offset, RecordId
from flowstate_site.tools.answers import Row
from flowstate_site.tools.arguments import Arg
from flowstate_site.tools.calls import Call, Reply
from flowstate_site.tools.registry import Effect, Tool
from memory.journal import Saved
from memory.models import Category, Kind, Priority, Record, Source
from memory.recall import lookup
from memory.text import limits
from memory.text.limits import one_line
from memory.work import edits
from memory.work.clutter import Flaw
from review import intake, tidying

Editable = Annotated[
    str,
    Arg(choices={str(name): str(name) for name in edits.FIELDS}, missing="record_required", invalid="bad_record_type"),
]
Readable = Annotated[
    str,
    Arg(
        choices={str(name): str(name) for name in (*edits.FIELDS, "rule")},
        missing="record_required",
        invalid="bad_record_type",
    ),
]
AnyKind = Annotated[Kind, Arg(missing="record_required", invalid="bad_record_type")]
SOURCE = Arg(missing="source_required", invalid="bad_source")

manage_memory = Tool(
    "manage_memory", "Read, correct or delete a record", "Read one record whole, correct it or delete it."
)


@manage_memory.action("get", effect=Effect.READ)
def get(call: Call, project: InProject, record_type: Readable, record_id: RecordId, offset: Offset = 0) -> Reply:
    """The whole of it."""
    found = lookup.find(project, record_type, record_id, call.actor)
    row, more = rows.whole(found, call.actor, offset=offset, reading=call)
    return Reply({"records_are": answers.RECORDS_ARE, "record": row, **more}, read=[found.reference])


@manage_memory.action("update", effect=Effect.DESTRUCTIVE)
def update(
    call: Call,
    project: InProject,
    record_type: Editable,
    record_id: RecordId,
    summary: Annotated[str, Arg(limit=limits.SUMMARY)] = "",
    details: Details = "",
    component: str = "",
    status: Annotated[Record.Status | None, Arg(aliases={"superseded": None})] = None,
    priority: Annotated[Priority | None, PRIORITY] = None,
    category: Category | None = None,
    due_date: DueDate = None,
    clear: Annotated[Sequence[str], Arg("Fields to empty.", choices={name: name for name in edits.EMPTY})] = (),
) -> Reply:
    """Correct it in place. To overturn a decision, use log_work with `replaces`."""
    found = lookup.find(project, record_type, record_id, call.actor)
    assert isinstance(found, edits.Editable)
    values = common.given(summary=summary, details=details, component=component, status=status)
    values |= common.given(priority=priority, category=category, due_date=due_date)
    row, more, receipt = common.edit(call, found, values, list(clear))
    return Reply({"record": row, **more}, receipt)


@manage_memory.action("delete", effect=Effect.DESTRUCTIVE, repeatable=True)
def delete(call: Call, project: InProject, record_type: Readable, record_id: RecordId) -> Reply:
    """Only if the user asks. Can be undone."""
    return common.delete(call, lookup.find(project, record_type, record_id, call.actor), project)


@manage_memory.action("stale", effect=Effect.READ)
def stale(call: Call, project: InProject, days: int | None = None, limit: int = 20, offset: Offset = 0) -> Reply:
    """Paths, ports and settings that nobody has checked lately."""
    days = min(days or settings.STALE_DAYS, 36_500)
    page = answers.page_of(call, project.records.stale(days), _stale_row, offset=offset, limit=limit, key="stale")
    note = "Check each against the code, then mark_checked or update it." if page["total"] else "Nothing is stale."
    return Reply({**page, "project": project.name, "stale_after_days": days, "note": note})


@manage_memory.action("mark_checked", effect=Effect.ADDITIVE)
def mark_checked(
    call: Call,
    project: InProject,
    record_type: AnyKind,
    record_id: RecordId,
    source: Annotated[Source | None, SOURCE] = None,
) -> Reply:
    """You found it still true."""
    record = lookup.record(project, record_type, record_id, call.actor)
    return _tagged(call, edits.mark_checked(record, source=source, actor=call.actor), source)


@manage_memory.action("set_source", effect=Effect.DESTRUCTIVE)
def set_source(
    call: Call, project: InProject, record_type: AnyKind, record_id: RecordId, source: Annotated[Source, SOURCE]
) -> Reply:
    """user_stated asks the user to confirm."""
    record = lookup.record(project, record_type, record_id, call.actor)
    is_request = source == Source.USER_STATED
    return _tagged(
        call, Saved(record, None) if is_request else edits.set_source(record, source, actor=call.actor), source
    )


@manage_memory.action("cleanup", effect=Effect.ADDITIVE, repeatable=True)
def cleanup(call: Call, project: InProject, kinds: Annotated[Sequence[Flaw], Arg(invalid="bad_kinds")] = ()) -> Reply:
    """Suggest tidying to the user."""
    done = tidying.suggest(project, kinds or list(Flaw), actor=call.actor)
    left = done.found - done.already_suggested - len(done.queued)
    note = "Nothing changes until the user approves." if done.queued else "There is nothing new to suggest."
    note += f" {left} more can be queued by another call." * bool(left)
    body = {
        "queued": len(done.queued),
        "item_ids": [item.pk for item in done.queued],
        "already_suggested": done.already_suggested,
        "found": done.found,
        "examples": [review_rows.line(item) for item in done.queued[:8]],
        **rows.filled(replaced=done.replaced or None, group=done.queued and done.queued[0].group),
    }
    guidance = review_rows.guidance(done.queued[0]) if done.queued else {}
    return Reply({**body, "project_id": project.pk, "note": note, **guidance}, done.receipt)


def _stale_row(record: Record) -> Row:
    return rows.filled(
        record_type=record.kind,
        record_id=record.number,
        text=one_line(f"{record.summary} {record.details}", 300),
        last_checked=record.checked_at,
        created_or_updated=record.updated_at,
        source=record.source,
    )


def _tagged(call: Call, saved: Saved[Record], asked: Source | None) -> Reply:
    record = saved.row
    body = rows.filled(record_type=record.kind, record_id=record.number, source=record.source) | rows.provenance(record)
    if asked == Source.USER_STATED and not record.is_confirmed:
        queued = intake.ask_to_confirm(record, actor=call.actor)
        body |= {"source_unchanged": True, "confirm_requested": queued.item.pk}
        body |= rows.filled(already_requested=queued.is_repeat or None)
        message = (
            "Only the user can mark a stored record as their own words. Its tag stays as it is until they confirm."
        )
        return Reply({**body, "message": message, **review_rows.guidance(queued.item)}, saved.receipt or queued.receipt)
    if asked and asked != record.source:
        message = "The user has confirmed these as their own words, so the tag stays as it is."
        return Reply({**body, "source_unchanged": True, "message": message}, saved.receipt)
    return common.edited(body, saved.receipt)
