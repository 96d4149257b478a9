"""The markers in a Markdown export by FlowState 2.4. They look like ours, but hold its own numbers and a rough time."""

import re
from datetime import UTC, datetime, timedelta

from memory.models import Kind, Project, Record

_EXPORTED = re.compile(r"<!--\s*flowstate-export project=\d+ exported=(\d{4}-\d\d-\d\d \d\d:\d\d)")


def exported_at(head: str) -> datetime | None:
    """Return the end of the minute in which the file was written."""
    match = _EXPORTED.search(head)
    try:
        return datetime.fromisoformat(match[1]).replace(tzinfo=UTC) + timedelta(minutes=1) if match else None
    except (ValueError, OverflowError):
        return None


def find_record(project: Project, kind: Kind, number: int, exported: datetime | None) -> Record | None:
    """Find a record by the number that it had there. One that was made after the export cannot be meant."""
    records = project.records.filter(kind=kind).for_display()
    if exported:
        records = records.filter(created_at__lte=exported)
    return records.filter(former_number=number).first() or records.filter(number=number).first()
