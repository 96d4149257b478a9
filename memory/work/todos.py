"""Making a todo wait for others, and ending that."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import Receipt
from memory.models import Event, Link, LinkType, Record
from memory.work import links, records


def block(
    todo: Record, todos: tuple[int, ...], problem: int | None, *, actor: Actor
) -> tuple[list[Link], Receipt | None]:
    if not todos and not problem:
        raise Refusal("blocker_required", "Nothing was named to wait for.", "Give blocked_by or blocked_by_problem.")
    with journal.change(actor, project=todo.project) as change:
        todo.refresh_from_db(fields=["status", "replaced_by"])
        if not todo.is_open:
            raise Refusal("todo_closed", f"{todo.reference} is {todo.standing}.", "Reopen it with update first.")
        made = [links.write(change, other, LinkType.BLOCKS, todo) for other in records.blockers(todos, problem, actor)]
        change.describe_as(todo, Event.TODO_BLOCK)
    return made, change.receipt


def unblock(
    todo: Record, todos: tuple[int, ...], problem: int | None, *, actor: Actor
) -> tuple[list[Link], Receipt | None]:
    """Remove the named blockers or, with none named, all of them. A todo left with none loses a blocked status too."""
    with journal.change(actor, project=todo.project) as change:
        blocking = todo.links_in.live().filter(link_type=LinkType.BLOCKS)
        going = blocking.visible_to(actor).order_by("pk")
        is_named = bool(todos or problem)
        if is_named:
            going = going.filter(from_record__in=records.blockers(todos, problem, actor))
        removed = links.retire(change, going)
        todo.refresh_from_db(fields=["status"])
        if todo.status == Record.Status.BLOCKED and (removed or not is_named) and not blocking.exists():
            change.update(todo, status=Record.Status.PENDING)
        change.describe_as(todo, Event.TODO_UNBLOCK)
    return removed, change.receipt
