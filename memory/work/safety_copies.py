"""What a delete saves before it removes anything."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from memory.backups import bundles, project_copies
from memory.db import copies
from memory.journal import contents
from memory.journal.removals import Removal, is_essential
from memory.models import Event, Project

ROWS_AT_ONCE = 200


def save_removal(removal: Removal) -> Path:
    rows = [bundles.describe(row, "deleted") for row in removal.rows]
    rows += [bundles.describe(row, f"loses {field}") for row, field in removal.detached]
    return bundles.save(rows, f"before-delete-{removal.rows[0].record_type}-{removal.rows[0].record_id}")


def path_for(project: int, event: Event, at: datetime) -> Path:
    verb = "clear" if event == Event.CLEARED else "delete"
    return copies.new_path(f"before-{verb}-project-{project}.json", at=at)


def save_project(project: Project, event: Event, target: Path) -> Path:
    """Save all of a project that is about to be deleted or cleared, and other projects' rows that refer to it."""
    return project_copies.save(target, project, contents.own_rows(project).values(), _rows(project, event))


def _rows(project: Project, event: Event) -> Iterator[bundles.Row]:
    fate = "deleted" if event == Event.DELETED else "kept or cleared"
    yield bundles.describe(project, fate)
    for rows in contents.own_rows(project).values():
        yield from (bundles.describe(row, fate) for row in rows.iterator(ROWS_AT_ONCE))
    yield from (bundles.describe(row, fate) for row in contents.going_along(project))
    for rows, key in contents.referring_from_outside(project):
        if not is_essential(key):
            loses = f"loses {key.attname}" if event == Event.DELETED else fate
            yield from (bundles.describe(row, loses) for row in rows.iterator(ROWS_AT_ONCE))
