"""Writing another FlowState's rows as they are, and then their history. No row that is here is changed."""

import base64
import binascii
import time
from collections import Counter
from collections.abc import Container
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.refusal import Refusal
from identity.models import Pause
from memory.db import attached_files, bulk, guard_file
from memory.export import archive
from memory.export.archive import Line
from memory.models import BulkJob, Journaled, Leftover, RowChange, Rule, snapshots
from memory.models.journal import clock_after, uuid_of_erased
from memory.recall import index
from review.imports import batches
from review.imports.found import Remark
from review.imports.line_checks import describe
from review.imports.renumbering import DanglingError, Renumbering
from review.imports.report import Report
from review.imports.row_map import TYPES_WITH_IDS, RowMap, State
from review.imports.sources import Document


def check_no_job_is_under_way() -> None:
    """Refuse during a bulk job of this computer's, since its next chunk would remove what came, unasked."""
    if job := BulkJob.objects.exclude(change=None).first():
        next_step = "Run it again once that is done. It then adds what is missing."
        raise Refusal("flowstate_unavailable", f"{job}, so the import has stopped.", next_step)


class Writer:
    def __init__(self, row_map: RowMap, document: Document, report: Report) -> None:
        self.row_map, self.document, self.report = row_map, document, report
        self.renumbering = Renumbering(row_map)
        self.advance = report.on_progress("Saving", sum(row_map.count(name, State.NEW) for name in TYPES_WITH_IDS))

    def write(self) -> None:
        self.write_files()
        for name in TYPES_WITH_IDS:
            if name == "change":
                self._write_history()
            elif name != "row_change":
                self.write_rows(name)
        self.write_pauses_and_leftovers()

    def write_rows(self, name: str) -> None:
        # A rule has to see those before it, to know whether there is room.
        for chunk in in_chunks(self.row_map.new_lines(name), 1 if name == "rule" else batches.CHUNK):
            self._save([(line, [row]) for line in chunk if (row := self._build_row(line))])

    def write_pauses_and_leftovers(self) -> None:
        for fields, _ in self.row_map.keyless("pause"):
            Pause.objects.get_or_create(name=fields["name"], defaults=snapshots.values(Pause, fields))
        for fields, _ in self.row_map.keyless("leftover"):
            entry = self.renumbering.id("row_change", fields["entry_id"])
            if entry and RowChange.objects.filter(pk=entry).exists():
                Leftover.objects.get_or_create(entry_id=entry)

    def write_files(self, only: Container[str] | None = None) -> None:
        for sha256, parts in groupby(self.row_map.keyless(archive.FILE), lambda part: part[0]["sha256"]):
            if only is not None and sha256 not in only:
                continue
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
                Remark(line.number, f"there is no room for {describe(line)}, so it is not in force"),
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
            check_no_job_is_under_way()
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
        self.report.remark(self.document.path, Remark(line.number, f"{describe(line)} is left out: {why}"))
