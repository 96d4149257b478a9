"""Bringing over another FlowState's whole memory, directly: its rows as they are, with their history.

It is read to the end and checked before the first row is written. The rows then come in short transactions, and
running it again adds only what is missing, so an import that was cut off is finished by repeating it.
"""

import base64
import binascii
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Pause
from memory.db import attached_files, backup_files, bulk, guard_file
from memory.export import archive
from memory.export.archive import Line
from memory.models import Change, Journaled, Leftover, Project, RowChange, Rule, snapshots
from memory.models.journal import clock_after, uuid_of_erased
from memory.models.projects import EVERYWHERE, EVERYWHERE_NAME
from memory.recall import index
from memory.text import names
from memory.work import links
from review.imports import batches, export_lines, sqlite_files
from review.imports.flowstate2 import conversion, pending_requests
from review.imports.found import Remark, UnreadableError
from review.imports.renumbering import DanglingError, Renumbering
from review.imports.report import Report
from review.imports.row_map import TYPES_WITH_IDS, RowMap, State
from review.imports.sources import Document

REPORTED_IF_DIFFERENT = ("record", "rule", "review_item")
"""The owner is told of each of these that is here in another version."""
NOT_COUNTED = ("author", "revision", "change", "row_change", "import_entry", "captured_commit", "alert", "claim")
"""The report's counts leave out FlowState's own bookkeeping."""
HISTORY_TYPES = ("author", "change", "row_change")
"""New rows of these types alone are no reason to import. `RowMap.lacks_history` decides about them."""


def import_memory(
    document: Document, report: Report, *, actor: Actor, dry_run: bool, confirm: Callable[[], object] | None
) -> None:
    """Import the memory. If ours is not empty, `confirm` is called first, once the report says what would be added."""
    is_flowstate2 = document.starts_with(sqlite_files.MAGIC)
    reader = conversion if is_flowstate2 else export_lines
    report.formats.append(reader.NAME)
    with closing(RowMap()) as row_map, locks.global_lock("import-whole"):
        lines = reader.read(document)
        _read(document, lines if actor.is_owner or dry_run else _refusing_owners_choices(lines), row_map, report)
        row_map.compare()
        if deleted := row_map.deleted_here():
            report.left_out["deleted since an earlier import"] += deleted
        for line, missing_type in row_map.drop_orphans():
            report.remark(
                document.path, Remark(line.number, f"{_describe(line)} is left out: its {missing_type} is not there")
            )
        _count(row_map, report)
        for line in (line for name in REPORTED_IF_DIFFERENT for line in row_map.in_other_versions(name)):
            # An item that still waits at its source differs as soon as it is decided or asked again here.
            is_pending_item = line.type == "review_item" and line.fields.get("status") == "pending"
            if not is_pending_item:
                report.remark(document.path, Remark(line.number, f"{_describe(line)} differs here, and stays as it is"))
        has_news = any(row_map.count(name, State.NEW) for name in TYPES_WITH_IDS if name not in HISTORY_TYPES)
        if not dry_run and (has_news or row_map.lacks_history()):
            if Project.objects.exists() or Change.objects.exists():
                _check_is_owner(actor)
                if confirm:
                    confirm()
                report.notes.append(f"A copy of the memory as it was is {backup_files.safety_copy('before-import')}.")
            row_map.reserve()
            Writer(row_map, document, report).write()
        if renumbered := row_map.renumbered:
            report.notes.append(
                f"Numbers that were taken here: {renumbered:,}. Search finds those records by the former one too."
            )
    if is_flowstate2 and not dry_run:
        pending_requests.ask_again()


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
            fault = export_lines.fault(line)
            if not fault and line.type in ("project", "component"):
                line.fields["key"] = names.key(line.fields.get("name", ""))
            fault = fault or _broken_invariant(line)
            if not fault and not row_map.add(line):
                fault = "its id is used twice"
            if fault:
                report.remark(document.path, Remark(line.number, f"{_describe(line)} is left out: {fault}"))
    except UnreadableError as error:
        raise Refusal("unknown_format", f"{document.path}: {error}.", "Nothing was imported.") from error


def _broken_invariant(line: Line) -> str:
    """Return which rule the line breaks that FlowState counts on and no column enforces, or ""."""
    fields = line.fields
    if line.type in ("project", "component"):
        # Only the real Everywhere project may have that name, and it may have no other.
        has_everywheres_name = fields["key"] == names.key(EVERYWHERE_NAME)
        is_impostor = line.type == "project" and has_everywheres_name != (fields["uuid"] == str(EVERYWHERE))
        return "its name cannot be used" if is_impostor or not fields["key"] else ""
    if line.type == "link" and fields.get("url") and not links.is_plain_url(fields["url"]):
        return "its url is no http or https address"
    if line.type == "rule":
        patterns = [*fields.get("blocked_commands", ()), *fields.get("blocked_paths", ())]
        return (
            "" if all(isinstance(pattern, str) and pattern.strip() for pattern in patterns) else "its guard is not text"
        )
    if line.type == "row_change":
        name = archive.type_of(fields.get("model", ""))
        states = [Line(name, fields[side]) for side in ("before", "after") if name and fields.get(side)]
        is_known = name and all(state.fields.keys() <= archive.columns(state.type).keys() for state in states)
        return "" if is_known and "record_type" in fields else "it is about no known kind of row"
    return ""


def _describe(line: Line) -> str:
    """Name the line's row for a remark. Its fields may be unchecked, so only a short word and a number are quoted."""
    name = line.fields.get("kind") if line.type == "record" else line.type
    number = line.fields.get("number" if line.type == "record" else "id")
    is_plain = isinstance(number, int) and isinstance(name, str) and name.isidentifier() and len(name) < 20
    return f"{str(name).replace('_', ' ')} #{number}" if is_plain else f"a {line.type.replace('_', ' ')}"


def _count(row_map: RowMap, report: Report) -> None:
    report.new.update(row_map.new_records())
    for name in (name for name in TYPES_WITH_IDS if name not in NOT_COUNTED):
        new = row_map.count(name, State.NEW)
        if new and name != "record":  # Records are counted by kind, above.
            report.new[name] += new
        if name != "review_item":  # An item also differs once it has merely been decided here.
            report.changed += row_map.count(name, State.DIFFERENT)
        report.duplicates += row_map.count(name, State.SAME, State.DIFFERENT)


class Writer:
    def __init__(self, row_map: RowMap, document: Document, report: Report) -> None:
        self.row_map, self.document, self.report = row_map, document, report
        self.renumbering = Renumbering(row_map)
        self.advance = report.on_progress("Saving", sum(row_map.count(name, State.NEW) for name in TYPES_WITH_IDS))

    def write(self) -> None:
        self._write_files()
        for name in TYPES_WITH_IDS:
            if name == "change":
                self._write_history()
            elif name != "row_change":
                # A rule has to see those before it, to know whether there is room.
                for chunk in in_chunks(self.row_map.new_lines(name), 1 if name == "rule" else batches.CHUNK):
                    self._save([(line, [row]) for line in chunk if (row := self._build_row(line))])
        for fields, _ in self.row_map.keyless("pause"):
            Pause.objects.get_or_create(name=fields["name"], defaults=snapshots.values(Pause, fields))
        for fields, _ in self.row_map.keyless("leftover"):
            entry = self.renumbering.id("row_change", fields["entry_id"])
            if entry and RowChange.objects.filter(pk=entry).exists():
                Leftover.objects.get_or_create(entry_id=entry)

    def _write_files(self) -> None:
        for sha256, parts in groupby(self.row_map.keyless(archive.FILE), lambda part: part[0]["sha256"]):
            try:
                is_whole = (
                    attached_files.find(sha256)
                    or attached_files.store(base64.b64decode(fields["part"]) for fields, _ in parts)[0] == sha256
                )
            except (binascii.Error, ValueError):
                is_whole = False
            if not is_whole:
                self.report.remark(
                    self.document.path, Remark(0, "an attached file is damaged, and will show as missing")
                )

    def _write_history(self) -> None:
        """Write each change in one transaction with its entries."""
        waiting: list[tuple[Line, list[Any]]] = []
        size = clock = 0
        for line in self.row_map.new_lines("change"):
            entries = [row for entry in self.row_map.entries_of(line.fields["id"]) if (row := self._build_entry(entry))]
            if not entries:
                self.row_map.give_up("change", line.fields["id"])
            elif change := self._build_row(line):
                clock = change.clock = change.clock or clock_after(clock, change.recorded_at)
                waiting.append((line, [change, *entries]))
                size += 1 + len(entries)
            if size >= 2 * batches.CHUNK:
                self._save(waiting)
                waiting, size = [], 0
        self._save(waiting)

    def _build_entry(self, line: Line) -> RowChange | None:
        """Build a history entry. Return None for a row that is here in another version, with its own history."""
        self.advance()
        name = archive.type_of(line.fields["model"]) or ""
        place = self.row_map.place(name, line.fields["key"])
        if place is None or place.state == State.DIFFERENT:
            return None
        try:
            fields = self.renumbering.row("row_change", line.fields)
            fields["key"] = place.key
            known = self.row_map.uuid(name, line.fields["key"])
            fields["uuid"] = known or uuid_of_erased(fields["model"], line.fields["key"], UUID(fields["subject"]))
            for side in fields.keys() & {"before", "after"}:
                if fields[side]:
                    fields[side] = self.renumbering.row(name, fields[side], is_live=False, kind=fields["record_type"])
        except DanglingError:
            return None
        return RowChange(**snapshots.values(RowChange, fields))

    def _build_row(self, line: Line) -> Any:
        self.advance()
        model = archive.model_of(line.type)
        try:
            row = model(**snapshots.values(model, self.renumbering.row(line.type, line.fields)))
        except DanglingError as error:
            self._give_up(line, f"its {error.missing_type} is not there")
            return None
        if isinstance(row, Rule) and row.obstacle():
            row.removed_at = timezone.now()
            self.report.remark(
                self.document.path,
                Remark(line.number, f"there is no room for {_describe(line)}, so it is not in force"),
            )
        return row

    def _save(self, groups: list[tuple[Line, list[Any]]]) -> None:
        try:
            self._insert([row for _, rows in groups for row in rows])
            if len(groups) > batches.CHUNK // 2:  # A small chunk does not hold the lock long enough to need a pause.
                time.sleep(batches.PAUSE_SECONDS)
        except IntegrityError:  # Try again one by one, to find the clash.
            for line, rows in groups:
                try:
                    self._insert(rows)
                except IntegrityError:
                    self._give_up(line, "its name or its place is taken here")

    def _insert(self, rows: list[Any]) -> None:
        with transaction.atomic():
            for model in dict.fromkeys(row._meta.model for row in rows):
                own = [row for row in rows if type(row) is model]
                bulk.insert(own)
                index.add_many([row for row in own if isinstance(row, Journaled)])
                if model._meta.label_lower in guard_file.SOURCES:
                    guard_file.refresh_after_commit()

    def _give_up(self, line: Line, why: str) -> None:
        self.row_map.give_up(line.type, line.fields["id"])
        # Subtracting a Counter drops a count that reaches zero.
        self.report.new -= Counter([line.fields["kind"] if line.type == "record" else line.type])
        self.report.remark(self.document.path, Remark(line.number, f"{_describe(line)} is left out: {why}"))
