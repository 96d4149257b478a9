"""Bringing over another FlowState's memory, or one project of it, directly: its rows with their history.

It is read to the end and checked before the first row is written. The rows then come in short transactions, and
running it again adds only what is missing, so an import that was cut off is finished by repeating it.

An export is merged with what is here (`merge_plan.py`, `merge_writer.py`). Into an empty memory it is copied instead
(`copying.py`), which keeps every id. So is FlowState 2's database, whose history does not account for all its edits.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from django.conf import settings

from flowstate_site.lib import private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.db import backup_files, location, seat
from memory.export.archive import Line
from memory.models import Change, Project
from review.erasing import erase
from review.imports import export_lines, line_checks, reserving, sqlite_files
from review.imports.copying import Writer, check_no_job_is_under_way
from review.imports.flowstate2 import conversion, pending_requests
from review.imports.found import Remark, UnreadableError
from review.imports.line_checks import describe
from review.imports.merge_plan import Plan
from review.imports.merge_writer import MergeWriter
from review.imports.report import Report
from review.imports.row_map import TYPES_WITH_IDS, RowMap, State
from review.imports.sources import Document
from review.merging import baseline

REPORTED_IF_DIFFERENT = ("record", "rule", "review_item")
"""The owner is told of each of these that is here in another version."""
NOT_COUNTED = ("author", "revision", "change", "row_change", "import_entry", "captured_commit", "alert", "claim")
"""The report's counts leave out FlowState's own bookkeeping."""
HISTORY_TYPES = ("author", "change", "row_change")
"""New rows of these types alone are no reason to import. Their entries decide about them."""


def import_memory(
    document: Document, report: Report, *, actor: Actor, dry_run: bool, confirm: Callable[[], object] | None
) -> None:
    """Import the memory. If ours is not empty, `confirm` is called first, once the report says what would change."""
    is_flowstate2 = document.starts_with(sqlite_files.MAGIC)
    reader = conversion if is_flowstate2 else export_lines
    report.formats.append(reader.NAME)
    # No sync runs while this lock is held.
    with closing(RowMap()) as row_map, locks.global_lock("import-whole"):
        lines = reader.read(document)
        _read(document, lines if actor.is_owner or dry_run else _refusing_owners_choices(lines), row_map, report)
        syncs = seat.current() is not None
        is_empty = not (syncs or Project.objects.exists() or Change.objects.exists())
        is_cut_off = not syncs and private_files.read(_unfinished_copy()) == row_map.digest.hexdigest()
        plan = None if is_flowstate2 or is_empty or is_cut_off else Plan(row_map, document, report)
        has_news = _report_news(document, row_map, plan, report)
        if dry_run:
            return
        if has_news or is_cut_off:
            if not is_empty:
                _check_is_owner(actor)
                check_no_job_is_under_way()
                if confirm:
                    confirm()
                report.notes.append(f"A copy of the memory as it was is {backup_files.safety_copy('before-import')}.")
            _write(document, row_map, plan, report)
    erase.finish()
    if is_flowstate2:
        pending_requests.ask_again()


def _report_news(document: Document, row_map: RowMap, plan: Plan | None, report: Report) -> bool:
    """Say what would come, and return whether there is anything."""
    has_history = plan.entries > 0 if plan else _compare(document, row_map, report)
    _count(row_map, report)
    if plan:
        plan.preview.add_to(report)
        if plan.entries and not report.new:
            report.new["history line"] = plan.entries
    return has_history or any(row_map.count(name, State.NEW) for name in TYPES_WITH_IDS if name not in HISTORY_TYPES)


def _compare(document: Document, row_map: RowMap, report: Report) -> bool:
    """Find out what a copy would add, and return whether rows that are here lack some of their history."""
    row_map.compare()
    if deleted := row_map.deleted_here():
        report.left_out["deleted since an earlier import"] += deleted
    for line, missing_type in row_map.drop_orphans():
        remark = Remark(line.number, f"{describe(line)} is left out: its {missing_type} is not there")
        report.remark(document.path, remark)
    for line in (line for name in REPORTED_IF_DIFFERENT for line in row_map.in_other_versions(name)):
        # An item that still waits at its source differs as soon as it is decided or asked again here.
        is_pending_item = line.type == "review_item" and line.fields.get("status") == "pending"
        if not is_pending_item:
            report.remark(document.path, Remark(line.number, f"{describe(line)} differs here, and stays as it is"))
    return row_map.lacks_history()


def _write(document: Document, row_map: RowMap, plan: Plan | None, report: Report) -> None:
    if plan:
        MergeWriter(plan).write()
    else:
        private_files.write(_unfinished_copy(), row_map.digest.hexdigest())
        reserving.reserve(row_map, TYPES_WITH_IDS)
        Writer(row_map, document, report).write()
    private_files.remove(_unfinished_copy())
    why = "Numbers that were taken here"
    if seat.current() is not None:
        why = "Records with a new number, since this computer syncs"
        baseline.complete_all()
    if row_map.renumbered:
        report.notes.append(f"{why}: {row_map.renumbered:,}. Search finds those records by the former one too.")


def _unfinished_copy() -> Path:
    """Return the file that names a copy under way. Its rows are ahead of their history, so no merge can finish it."""
    folder: Path = settings.DATA_FOLDER
    return folder / "run" / f"import-unfinished{location.tag()}"


def _check_is_owner(actor: Actor) -> None:
    if not actor.is_owner:
        raise Refusal(
            "user_only",
            "This brings hard rules, settings and history past the review queue, and the memory is not empty.",
            "Run it yourself, in a terminal window. Nothing was imported.",
        )


def _refusing_owners_choices(lines: Iterator[Line | Remark]) -> Iterator[Line | Remark]:
    """Pass the lines on, unless one pins or mutes a record, now or in its history. Only the owner brings those in."""
    for line in lines:
        if isinstance(line, Line):
            states = (line.fields, line.fields.get("before"), line.fields.get("after"))
            if any(isinstance(state, dict) and state.get("pinned_at") for state in states):
                raise Refusal(
                    "user_only",
                    "This brings pins, and only the user pins a record.",
                    "Run it yourself, in a terminal window. Nothing was imported.",
                )
            if "mute" in (line.type, line.fields.get("record_type")):
                raise Refusal(
                    "user_only",
                    "This calls records not useful, and only the user does that.",
                    "Run it yourself, in a terminal window. Nothing was imported.",
                )
        yield line


def _read(document: Document, lines: Iterator[Line | Remark], row_map: RowMap, report: Report) -> None:
    advance = report.on_progress("Reading", None)
    try:
        for line in lines:
            advance()
            if isinstance(line, Remark):
                report.remark(document.path, line)
                continue
            fault = line_checks.fault(line)
            if not fault and not row_map.add(line):
                fault = "its id is used twice"
            if fault:
                report.remark(document.path, Remark(line.number, f"{describe(line)} is left out: {fault}"))
    except UnreadableError as error:
        raise Refusal("unknown_format", f"{document.path}: {error}.", "Nothing was imported.") from error


def _count(row_map: RowMap, report: Report) -> None:
    report.new.update(row_map.new_records())
    for name in (name for name in TYPES_WITH_IDS if name not in NOT_COUNTED):
        new = row_map.count(name, State.NEW)
        if new and name != "record":  # Records are counted by kind, above.
            report.new[name] += new
        if name != "review_item":  # An item also differs once it has merely been decided here.
            report.changed += row_map.count(name, State.DIFFERENT)
        report.duplicates += row_map.count(name, State.SAME, State.DIFFERENT)
