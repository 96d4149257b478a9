"""Finding what the owner changed in a Markdown export."""

from typing import Any

from identity.actor import Actor
from memory.export import markdown_copy
from memory.models import Kind, Project, Record
from memory.recall.past import Past
from memory.text import limits, overflow, secrets
from review import queue
from review.imports import edited_markdown
from review.imports.edited_markdown import MarkedLine, is_unedited
from review.imports.flowstate2 import markdown_markers
from review.imports.found import Remark
from review.imports.report import Report
from review.imports.sources import Document
from review.kinds import edits as edit_items
from review.models import Item


class Comparison:
    """Compares each line with its record as it was exported, so that an old file does not undo later work."""

    def __init__(self, document: Document, project: Project, report: Report, actor: Actor) -> None:
        self.document, self.project, self.report, self.actor = document, project, report, actor
        self._exported_at, self.is_ours = edited_markdown.read_stamp(document)
        changed_since = Past(self._exported_at, [project.pk]).changed(Record) if self._exported_at else []
        self._as_exported = {record.pk: record for record in changed_since}

    def find_edit(self, line: MarkedLine) -> Item | None:
        """Return the review item for an edited line. If there is none to queue, the report is told why."""
        record = self._find_record(line)
        if record is None:
            self.report.markers["not_found"] += 1
            return None
        exported = self._as_exported.get(record.pk, record)
        if record.kind in (Kind.DECISION, Kind.CHANGE):
            if (
                self.is_ours
                and exported is record
                and not is_unedited(line.text_with_marks, markdown_copy.line_of(record))
            ):
                self._remark(line, f"a {record.kind} is not edited from a file. Do that on its page")
            self.report.markers["read_only_lines"] += 1
            return None
        edited = _differences(line, exported)
        values = {name: value for name, value in edited.items() if name in _differences(line, record)}
        if not values:
            self.report.markers["unchanged"] += 1
            return None
        edit = edit_items.request(record, values, actor=self.actor)
        if kind := secrets.find("\n".join(map(str, values.values()))):
            self._remark(line, f"it seems to hold a secret ({kind})", is_secret=True)
        elif len(edit.summary) > limits.SUMMARY or len(edit.details) > limits.DETAILS:
            self._remark(line, "it has become too long for one record. Put the rest on a line of its own")
        elif queue.find_by_fold(edit.project_id, edit.fold):
            self.report.duplicates += 1
        else:
            return edit
        return None

    def _find_record(self, line: MarkedLine) -> Record | None:
        if self.is_ours:
            return self.project.records.filter(kind=line.kind, number=line.number).for_display().first()
        return markdown_markers.find_record(self.project, line.kind, line.number, self._exported_at)

    def _remark(self, line: MarkedLine, text: str, *, is_secret: bool = False) -> None:
        self.report.remark(self.document.path, Remark(line.found.line, text, is_secret))


def _differences(line: MarkedLine, record: Record) -> dict[str, Any]:
    """Return the line's values for the fields in which it differs from the record."""
    found = line.found
    values: dict[str, Any] = {}
    # A record's own words may begin or end like the marks around them, and those may have been taken away.
    if found.text.strip() and not any(is_unedited(text, record.summary) for text in (found.text, line.text_with_marks)):
        values["summary"] = overflow.storable(found.text.strip())
    if found.details.strip() and not is_unedited(found.details, record.details):
        values["details"] = overflow.storable(found.details.strip())
    has_box = found.status and not (record.kind == Kind.PROBLEM and record.summary.lstrip().startswith("["))
    is_open_in_file = found.status in Record.OPEN
    if has_box and is_open_in_file != record.is_open:
        values["status"] = found.status
    return values
