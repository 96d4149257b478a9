"""Undo: one more change, which puts back whatever is still as the undone one left it, and reports the rest."""

from dataclasses import dataclass

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.journal import changes, hidden, permissions, successions
from memory.journal.changes import Receipt
from memory.journal.protection import Protected
from memory.journal.reversal import Reversal, Skipped
from memory.models import Change, Claim, Event, Kind, Project, Record, RowChange
from memory.models.journal import REMOVING_EVENTS

NEXT_STEPS = {
    "changed_since": "Look at its history, and edit it instead.",
    "still_referenced": "Remove or release that first, or delete it with manage_memory if the user asks for that.",
    "parent_missing": "Undo that delete first.",
    "restore_conflict": "Rename or remove what is in the way, then undo again.",
}
OWNERS_NEXT_STEPS = {
    "changed_since": "Undo the later change first, or edit it. Both are on its own page.",
    "still_referenced": "Remove that first, or delete this on its own page.",
    "parent_missing": "Restore that first, on its own page.",
    "restore_conflict": "Rename or remove what is in the way, then undo again.",
}
ALREADY_UNDONE = "That change was already undone. To have it back, press Redo beside that undo in the history."
RELEASE_FIRST = "Release the claim on the todo's page, then undo again."


@dataclass(frozen=True)
class Undone:
    receipt: Receipt
    rows: list[RowChange]
    """What the undo itself did."""
    skipped: list[Skipped]
    """What it had to leave, as far as that is worth telling."""


def undo(target: Change, *, project: Project, main: str = "", actor: Actor) -> Undone:
    """Take a change back. If its main row cannot be put back, nothing is.

    `main` is the reference of that row, by default the one that the change is about.
    """
    with changes.change(actor, project=project, by_review=target.event == Event.QUEUED) as change:
        locks.hold_projects(*target.rows.values_list("project", flat=True).distinct())
        rows = list(target.rows.not_erased().order_by("pk"))
        entry = change.entry
        main = main or target.reference
        check_may_be_undone(target, actor)
        if not actor.is_owner:
            permissions.check_app_may_undo(target, rows, entry.author, actor)
        _check_meant(target, rows, main)
        entry.undoes = target
        entry.event = Event.UNDO
        entry.project_id = target.project_id
        entry.record_type, entry.record_id = target.record_type, target.record_id

        reversal = Reversal(change, actor)
        try:
            reversal.reverse(rows)
            check_enough_is_back(target, reversal, main)
            if target.event in REMOVING_EVENTS:
                reversal.settle_leftovers()
            if target.event == Event.DELETED:
                for record in Record.objects.filter(kind=target.record_type, number=target.record_id):
                    successions.rejoin(change, record)
        except Protected as protected:
            raise Refusal("user_approved", protected.message, permissions.ASK_THE_USER) from protected
    assert change.receipt
    return Undone(change.receipt, change.rows, [skip for skip in reversal.skipped if not skip.is_harmless])


def check_may_be_undone(target: Change, actor: Actor) -> None:
    if target.is_erased or not target.rows.not_erased().exists():
        message = "What that change was about has been erased for good."
        raise Refusal("erased", message, "Nothing was changed.", for_owner=f"{message} You can only add it anew.")
    if later := Change.objects.filter(undoes=target).first():
        message = f"Change {target} was already undone by {later}."
        raise Refusal("nothing_to_undo", message, "Undo that one to redo it.", for_owner=ALREADY_UNDONE)
    if target.rows.filter(hidden.links(actor)).exists():
        raise beyond_its_projects()


def beyond_its_projects() -> Refusal:
    message = "That change reaches beyond this sign-in's projects."
    return Refusal("not_allowed_remotely", message, permissions.ASK_THE_USER)


def _check_meant(target: Change, rows: list[RowChange], main: str) -> None:
    """Refuse if undoing the change to a link or component would also remove the record that it came with."""
    removes_record = any(row.before is None and row.reference == target.reference for row in rows)
    if main != target.reference and target.record_type in Kind.values and removes_record:
        raise Refusal(
            "ambiguous",
            f"The newest change to {main} came with {target.reference}, and undoing it would remove that too.",
            f"If you mean to, undo {target.reference}.",
        )


def check_enough_is_back(target: Change, reversal: Reversal, main: str) -> None:
    failed = [skip for skip in reversal.skipped if not skip.in_part]
    if not reversal.change.rows or any(skip.row.reference == main for skip in failed):
        raise _refusal(failed or reversal.skipped, main)
    # An item must not wait again while what it saved stays, or approving it anew would save that twice.
    staying = [skip for skip in failed if not skip.is_harmless]
    if staying and target.event == Event.DECIDED:
        raise _refusal(staying, main)


def _refusal(failed: list[Skipped], main: str) -> Refusal:
    if not failed:
        return Refusal("nothing_to_undo", "Everything already is as it was before that change.", "There is no need.")
    # A missing parent may only be the result of an earlier failure, which is then the one to name.
    own = (skip for skip in failed if skip.row.reference == main and skip.code != "parent_missing")
    cause = next(own, failed[0])
    message = f"Cannot undo the change to {cause.row.reference}: {cause.why}. Nothing was changed."
    if cause.row.record_type == Claim.type_name():
        for_owner = f"The claim cannot be given back: {cause.why}. An app can claim the todo again."
        return Refusal(cause.code, message, NEXT_STEPS[cause.code], for_owner=for_owner)
    owners_step = RELEASE_FIRST if cause.is_claimed else OWNERS_NEXT_STEPS[cause.code]
    return Refusal(cause.code, message, NEXT_STEPS[cause.code], for_owner=f"{message} {owners_step}")
