"""What an app may undo. The owner may undo anything."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.models import Author
from memory.journal.changes import UNNAMED_TYPES
from memory.models import Change, Event, RowChange
from memory.models.journal import CLAIM_EVENTS, REVIEW_EVENTS

ASK_THE_USER = "If it is wrong, tell the user, who can undo it on the review page."


def check_app_may_undo(target: Change, rows: list[RowChange], author: Author, actor: Actor) -> None:
    origin = target
    while origin.undoes:
        origin = origin.undoes
    if origin.event == Event.QUEUED and target.undoes:  # It would pass none of the checks on a request.
        raise Refusal("nothing_to_undo", "That request to the user was taken back.", "Make it again if it is needed.")
    if origin.event in CLAIM_EVENTS and origin.window != actor.window:
        raise Refusal("not_your_record", "That was another window's claim.", "Use manage_todos to claim or release.")
    _check_not_the_owners(target, origin)
    going = [row for row in rows if row.before is None and row.record_type not in UNNAMED_TYPES]
    if going and origin.event == Event.DELETED:
        raise would_delete_again(origin)
    # A component that was made only because an edit named it is nobody's work.
    work = [row for row in going if row.record_type != "component" or row.reference == origin.reference]
    if (work or origin.event == Event.QUEUED) and not origin.author.is_same_caller(author):
        raise Refusal(
            "not_your_record",
            f"Undoing this would take back what {origin.author} saved ({(work or rows)[0].reference}), "
            "which only it may do.",
            "Correct it with an update, or delete it if the user asks for that.",
        )


def would_delete_again(origin: Change) -> Refusal:
    return Refusal(
        "delete_needs_approval",
        f"Undoing this would delete {origin.reference} again, without the checks that a delete has.",
        "If the user wants it gone, delete it.",
    )


def _check_not_the_owners(target: Change, origin: Change) -> None:
    if origin.event == Event.CONFLICT_FLAGGED:
        raise Refusal("user_only", "Only the user can dismiss a conflict.", "Tell the user what you know of it.")
    is_decision = origin.event in REVIEW_EVENTS and origin.event != Event.QUEUED
    if is_decision or target.author.is_owner or origin.author.is_owner:
        message = f"The change to {target.reference} was the user's decision, and no app can undo that."
        raise Refusal("user_approved", message, ASK_THE_USER)
