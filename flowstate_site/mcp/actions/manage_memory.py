from collections.abc import Sequence
from typing import Annotated, Any, cast

from django.conf import settings

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.actions import common
from flowstate_site.mcp.actions.common import PRIORITY, DueDate, Limit, RecordId
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Tool
from flowstate_site.mcp.wording import answers, review_rows, rows
from flowstate_site.mcp.wording.answers import Row
from memory.journal import Saved
from memory.models import Category, Kind, Priority, Project, Record, Source, Tagged
from memory.recall import lookup, overview
from memory.recall.search import Scope
from memory.text import limits
from memory.text.limits import one_line
from memory.text.neutral import neutralise
from memory.work import edits
from memory.work.clutter import Flaw
from review import cleanup, intake

IMPORT_TEXT = 200_000
MARKDOWN = "flowstate_markdown"

Editable = Annotated[str, common.record_types(*edits.FIELDS)]
Readable = Annotated[str, common.record_types(*edits.FIELDS, "rule", *lookup.SPECIALIST_TYPES)]
AnyKind = Annotated[str, common.record_types(*Kind.values, "variable", "method")]
SOURCE = Arg(missing="source_required", invalid="bad_source")

manage_memory = Tool("manage_memory", "Records", "Read, correct or delete one record.")


@manage_memory.action("get", effect=Effect.READ, self_evident=True)
def get(call: Call, project: Project, record_type: Readable, record_id: RecordId, offset: int = 0) -> Reply:
    """Read it whole."""
    found = lookup.find(project, record_type, record_id, call.actor)
    row, more = rows.in_full(found, call.actor, offset=offset, reading=call)
    if isinstance(found, Record):
        row = rows.with_solution_and_attempts(row, Scope(call.actor, project), found)
    return Reply({"records_are": answers.RECORDS_ARE, "record": row, **more}, read=[found.reference])


@manage_memory.action("update", effect=Effect.DESTRUCTIVE)
def update(
    call: Call,
    project: Project,
    record_type: Editable,
    record_id: RecordId,
    summary: Annotated[str, common.edited_text("summary", limits.SUMMARY)] = "",
    details: Annotated[str, common.edited_text("details", limits.DETAILS)] = "",
    component: str = "",
    status: Annotated[Record.Status | None, Arg(aliases={"superseded": None})] = None,
    priority: Annotated[Priority | None, PRIORITY] = None,
    category: Category | None = None,
    due_date: DueDate = None,
    clear: Annotated[Sequence[str], Arg(notes="Fields to empty.", choices=list(edits.EMPTY))] = (),
    source: Annotated[Source | None, Arg(invalid="bad_source", listed=False)] = None,
    origin: Annotated[str, Arg(limit=limits.ORIGIN, listed=False)] = "",
) -> Reply:
    """Correct in place. To overturn a decision, use log_work with `replaces`."""
    found = lookup.find(project, record_type, record_id, call.actor)
    assert isinstance(found, edits.Editable)
    # A model may send back all that `get` showed, which these two are part of.
    if source != getattr(found, "source", None):
        call.refuse_unused("source", because="Only set_source changes a source")
    if origin != neutralise(getattr(found, "origin", "")):
        call.refuse_unused("origin", because="An origin cannot be changed")
    values = common.given(summary=summary, details=details, component=component, status=status)
    values |= common.given(priority=priority, category=category, due_date=due_date)
    row, more, receipt = common.edit(call, found, values, list(clear))
    return Reply({"record": row, **more}, receipt)


@manage_memory.action("delete", effect=Effect.DESTRUCTIVE, repeatable=True)
def delete(call: Call, project: Project, record_type: Readable, record_id: RecordId) -> Reply:
    """Only if the user asks. Can be undone."""
    return common.delete(call, lookup.find(project, record_type, record_id, call.actor), project)


@manage_memory.action("stale", effect=Effect.READ)
def stale(call: Call, project: Project, days: int | None = None, limit: Limit = 20, offset: int = 0) -> Reply:
    """Paths, ports and settings not checked lately."""
    days = min(days or settings.STALE_DAYS, 36_500)
    found, total = overview.stale(project, days, most=offset + limit)
    listed = answers.page(call, [*map(_stale_row, found[offset:])], total=total, offset=offset, key="stale")
    page = {"records_are": answers.RECORDS_ARE, **listed}
    note = "Check each against the code, then mark_checked or update it." if page["total"] else "Nothing is stale."
    read = [row.reference for row in found[offset : offset + cast(int, page["count"])]]
    return Reply({**page, "project": project.name, "stale_after_days": days, "note": note}, read=read)


@manage_memory.action("mark_checked", effect=Effect.ADDITIVE, self_evident=True)
def mark_checked(
    call: Call,
    project: Project,
    record_type: AnyKind,
    record_id: RecordId,
    source: Annotated[Source | None, SOURCE] = None,
) -> Reply:
    """Say it is still true."""
    record = _statement(call, project, record_type, record_id)
    return _source_reply(call, edits.mark_checked(record, source=source, actor=call.actor), source)


@manage_memory.action("set_source", effect=Effect.DESTRUCTIVE)
def set_source(
    call: Call, project: Project, record_type: AnyKind, record_id: RecordId, source: Annotated[Source, SOURCE]
) -> Reply:
    """user_stated asks the user to confirm."""
    record = _statement(call, project, record_type, record_id)
    if source == Source.USER_STATED:
        return _source_reply(call, Saved(record, None), source)
    return _source_reply(call, edits.set_source(record, source, actor=call.actor), source)


def _look_for_clutter(call: Call, values: dict[str, Any]) -> cleanup.Found:
    return cleanup.look(values["project"], values.get("kinds") or list(Flaw), actor=call.actor)


@manage_memory.action("cleanup", effect=Effect.ADDITIVE, repeatable=True, groundwork=_look_for_clutter)
def suggest_cleanup(
    call: Call,
    project: Project,
    kinds: Annotated[Sequence[Flaw], Arg(notes="Default: all.", invalid="bad_kinds", is_rare=True)] = (),
) -> Reply:
    """Suggest tidying to the user."""
    assert isinstance(call.groundwork, cleanup.Found)
    done = cleanup.suggest(project, call.groundwork, actor=call.actor)
    left = done.found - done.already_suggested - len(done.queued)
    note = "Nothing changes until the user approves." if done.queued else "There is nothing new to suggest."
    if left:
        note += f" {left} more can be queued by another call."
    body = {
        "queued": len(done.queued),
        "item_ids": [item.pk for item in done.queued],
        "already_suggested": done.already_suggested,
        "found": done.found,
        "examples": [review_rows.line(item) for item in done.queued[:8]],
        **answers.non_empty(replaced=done.replaced or None, group=done.queued[0].group if done.queued else None),
    }
    guidance = review_rows.guidance(done.queued[0]) if done.queued else {}
    return Reply({**body, "project_id": project.pk, "note": note, **guidance}, done.receipt)


@manage_memory.action("import", effect=Effect.ADDITIVE, repeatable=True)
def import_text(
    call: Call,
    project: Project,
    text: Annotated[str, Arg(limit=IMPORT_TEXT, missing="text_required", too_long="too_large", may_hold_secrets=True)],
    format: Annotated[str, Arg(choices=("memory", MARKDOWN), listed=False)] = "memory",  # noqa: A002
    origin: str = "",
    kind: Annotated[Kind, Arg(invalid="bad_kind", listed=False)] = Kind.LEARNING,
) -> Reply:
    """Queue another tool's memories for review."""
    # The readers and their parsers are a tenth of all that the service would load at its start.
    from review.imports import importer, recognition, sources
    from review.imports.report import Report
    from review.imports.staging import Options

    report = Report()
    with sources.from_text(text) as source:
        contents = recognition.recognise(source)
        if contents.whole_memories:
            raise Refusal("user_only", "That is a whole memory's export.", "The user can run `flowstate import FILE`.")
        if format == MARKDOWN:
            importer.treat_as_markdown_export(contents)
        options = Options(one_line(origin, limits.NAME), kind)
        importer.import_source(source, contents, importer.Target(project), options, report, actor=call.actor)
    new = report.new.total()
    found = new + report.duplicates + report.left_out.total()
    counts = {"found": found, "queued": new, "duplicates_skipped": report.duplicates, "too_many": 0}
    if contents.markdown_exports:
        counts = {"new": new, "edits": report.edits}
        counts |= {key: report.markers[key] for key in ("unchanged", "read_only_lines", "not_found")}
    notes = [importer.headline(report, is_direct=False, dry_run=False), *report.skipped(), *report.notes]
    body = {**counts, "secrets_skipped": report.secrets, "item_ids": [item.pk for item in report.items][:500]}
    body |= answers.non_empty(group=next((item.group for item in report.items), ""), lines_not_read=report.remarks)
    guidance = review_rows.guidance(report.items[0]) if report.items else {}
    return Reply({**body, "project_id": project.pk, "note": " ".join(notes), **guidance}, report.receipt)


def _statement(call: Call, project: Project, record_type: str, record_id: int) -> edits.Statement:
    row = lookup.find(project, record_type, record_id, call.actor)
    assert isinstance(row, edits.Statement)
    return row


def _stale_row(record: Tagged) -> Row:
    return answers.non_empty(
        record_type=record.record_type,
        record_id=record.record_id,
        text=one_line(" ".join(record.words), 300),
        last_checked=record.checked_at,
        created_or_updated=record.updated_at,
        source=record.source,
    )


def _source_reply(call: Call, saved: Saved[edits.Statement], asked: Source | None) -> Reply:
    """Reply with a record's source. If user_stated was asked for, the user is asked to confirm it."""
    record = saved.row
    body = answers.non_empty(record_type=record.record_type, record_id=record.record_id, source=record.source)
    body |= rows.provenance(record)
    if asked == Source.USER_STATED and not record.is_confirmed:
        queued = intake.ask_to_confirm(record, actor=call.actor)
        body |= {"source_unchanged": True, "confirm_requested": queued.item.pk}
        if queued.is_repeat:
            body["already_requested"] = True
        message = (
            "Only the user can mark a stored record as their own words. Its tag stays as it is until they confirm."
        )
        return Reply({**body, "message": message, **review_rows.guidance(queued.item)}, saved.receipt or queued.receipt)
    if asked and asked != record.source:
        message = "The user has confirmed these as their own words, so the tag stays as it is."
        return Reply({**body, "source_unchanged": True, "message": message}, saved.receipt)
    return common.edited(body, saved.receipt)
