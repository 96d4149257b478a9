"""What the owner does to a todo on the board. The refusals are worded for them, and name no tool."""

from collections.abc import Iterator
from contextlib import contextmanager

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, IdentifiedBy
from memory import journal
from memory.journal import Receipt
from memory.models import Event, Kind, Priority, Record, RowChange
from memory.recall import board
from memory.recall.board import Column
from memory.work import claims, edits, todos

Status = Record.Status
COLUMN_OF = {Status.PENDING: Column.READY, Status.IN_PROGRESS: Column.UNDER_WAY, Status.BLOCKED: Column.BLOCKED}


def move(todo: Record, status: Status, *, seen: int, actor: Actor) -> Receipt | None:
    """Move a card to the column of a status. In Ready nobody is on it, so that releases its claim too."""
    with _as_seen(todo, seen):
        card = board.card_of(todo, actor)
        if todo.replaced_by:
            raise Refusal(
                "todo_closed", f"{todo.reference} was replaced by {todo.replaced_by.reference}.", "Move that."
            )
        if card.column == COLUMN_OF.get(status):
            return None
        if card.waits and status in (Status.PENDING, Status.IN_PROGRESS):
            names = ", ".join(wait.name for wait in card.waits)
            can_be_removed = all(wait.blocker for wait in card.waits)
            next_step = "Finish that first, or remove it under “Blockers”." if can_be_removed else "See to that first."
            raise Refusal("bad_request", f"{todo.reference} stays in Blocked, as it waits for {names}.", next_step)
        released = claims.take_away(card.claim, actor=actor) if card.claim and status == Status.PENDING else None
        return edits.update(todo, {"status": status}, actor=actor).receipt or released


def prioritise(todo: Record, priority: Priority, *, seen: int, actor: Actor) -> Receipt | None:
    with _as_seen(todo, seen):
        return edits.update(todo, {"priority": priority}, actor=actor).receipt


def shift_priority(todo: Record, steps: int, *, seen: int, actor: Actor) -> Receipt | None:
    """Raise the priority by so many steps, or lower it. It counts from the stored one, so quick presses add up."""
    with _as_seen(todo, seen):
        wanted = min(max((todo.priority or Priority.NORMAL) - steps, Priority.CRITICAL), Priority.LOW)
        return edits.update(todo, {"priority": Priority(wanted)}, actor=actor).receipt


def add_blocker(todo: Record, blocker: Record, *, seen: int, actor: Actor) -> Receipt | None:
    with _as_seen(todo, seen):
        if blocker == todo:
            raise Refusal("self_link", f"{todo.reference} cannot wait for itself.", "Choose another blocker.")
        for record in (todo, blocker):
            if not record.is_open:
                raise Refusal(
                    "todo_closed", f"{record.reference} is closed.", "Only open work waits, or is waited for."
                )
        try:
            return todos.block(todo, *_as_numbers(blocker), actor=actor)[1]
        except Refusal as refusal:
            if refusal.code != "cycle":
                raise
            message = (
                f"{todo.reference} cannot wait for {blocker.reference}, which already waits for it, "
                "directly or through other todos. Neither could ever start."
            )
            raise Refusal("cycle", message, f"First change what {blocker.reference} waits for.") from refusal


def remove_blocker(todo: Record, blocker: Record, *, seen: int, actor: Actor) -> Receipt | None:
    with _as_seen(todo, seen):
        return todos.unblock(todo, *_as_numbers(blocker), actor=actor)[1]


def _as_numbers(blocker: Record) -> tuple[tuple[int, ...], int | None]:
    return ((blocker.number,), None) if blocker.kind == Kind.TODO else ((), blocker.number)


@contextmanager
def _as_seen(todo: Record, version: int) -> Iterator[None]:
    """Hold the project's lock, or refuse if an app has changed the todo since the card of that version was drawn.

    The owner's own changes do not count, as a second key may be pressed before the first one's answer is there.
    Nor does the renewal of a claim, which changes nothing that the owner went by.
    """
    with journal.lock(todo.project):
        since = RowChange.objects.filter(subject=todo.uuid, pk__gt=version).exclude(change__event=Event.TODO_RENEW)
        by_apps = since.exclude(change__author__identified_by__in=[IdentifiedBy.OWNER, IdentifiedBy.FLOWSTATE])
        if entry := by_apps.select_related("change__author").order_by("pk").last():
            verb = "claimed" if entry.change.event == Event.TODO_CLAIM else "changed"
            message = f"{entry.change.author} {verb} {todo.reference} meanwhile, so nothing was done."
            raise Refusal("changed_since", message, "Look at it as it is now, and do that again if you still mean to.")
        todo.refresh_from_db()
        yield
