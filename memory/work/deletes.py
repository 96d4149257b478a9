"""Deletes that can always be taken back: a verified copy first, and every removed row kept in the journal."""

from dataclasses import dataclass
from pathlib import Path

from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.backups import bundles
from memory.db import backup_files
from memory.journal import Receipt, protection, successions
from memory.journal.removals import Removal
from memory.models import Change, Event, Journaled, Link, Project, Record, Rule
from memory.work import links


@dataclass(frozen=True)
class Deleted:
    removal: Removal
    safety_copy: Path
    receipt: Receipt


def delete(row: Journaled, *, project: Project, actor: Actor) -> Deleted:
    check_may_go(row)
    with journal.change(actor, project=project) as change:
        removal = Removal.for_row(row)
        if change.is_by_app:  # The change would refuse too, but only after the copy has been made.
            protection.check_removal(removal.rows)
        # The copy is slow, but only under the write lock is it exactly what is about to be deleted.
        reason = f"before-delete-{row.record_type}-{row.record_id}"
        safety_copy = _save_safety_copy(removal, reason, is_large=isinstance(row, Project))
        change.describe_as(row, Event.DELETED)
        root = removal.rows[0]
        if isinstance(root, Link):
            links.end_effects(change, root)
        if isinstance(root, Record) and root.replaced_by_id:
            successions.close_gap(change, root)
            removal = Removal.for_row(root)
        change.remove(removal)
    assert change.receipt
    return Deleted(removal, safety_copy, change.receipt)


def clear(project: Project, *, actor: Actor) -> Deleted:
    """Delete all the project's records and handoffs in one change, so that one undo brings them back."""
    with journal.change(actor, project=project) as change:
        removal = Removal.for_rows([*project.records.all(), *project.handoffs.all()])
        if not removal.rows:
            raise Refusal("nothing_to_do", f"{project.name} has no records.", "Nothing was changed.")
        safety_copy = _save_safety_copy(removal, f"before-clear-project-{project.pk}", is_large=True)
        change.describe_as(project, Event.CLEARED)
        change.remove(removal)
    assert change.receipt
    return Deleted(removal, safety_copy, change.receipt)


def last_clearing(project: Project) -> Change | None:
    """Return the last clearing that still stands or, if it was undone and redone, the redo."""
    for cleared in project.changes.filter(event=Event.CLEARED).order_by("-pk"):
        chain = [cleared]
        while undoing := Change.objects.filter(undoes=chain[-1]).first():
            chain.append(undoing)
        if len(chain) % 2:
            return chain[-1]
    return None


def check_may_go(row: Journaled) -> None:
    if isinstance(row, Rule):
        raise Refusal("delete_unsupported", "A hard rule is not deleted.", 'Ask with manage_rules(action="remove").')
    if isinstance(row, Project) and row.is_everywhere:
        raise Refusal("delete_unsupported", f"{row.name} is built in.", "Delete its records one by one.")


def _save_safety_copy(removal: Removal, reason: str, *, is_large: bool) -> Path:
    """Save a safety copy. On PostgreSQL it is always a bundle: a team's database is too large to copy whole."""
    if is_large and not is_postgres():
        return backup_files.safety_copy(reason)
    return bundles.save(removal.as_bundle(), reason)
