"""What holds a todo up, and which to do next."""

from dataclasses import dataclass

from django.db.models import Case, Exists, F, OuterRef, Q, When

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import Receipt
from memory.models import Claim, Event, Kind, Link, LinkType, Project, Record
from memory.models.records import RecordQuerySet
from memory.recall import waiting
from memory.work import links, records

DUE_FIRST = F("due_date").asc(nulls_last=True)


@dataclass(frozen=True)
class Board:
    """A project's open todos as one window sees them."""

    ready: RecordQuerySet
    blocked: RecordQuerySet
    claimed_by_others: RecordQuerySet


def board(project: Project, actor: Actor) -> Board:
    todos = project.records.filter(kind=Kind.TODO).open()
    live = Claim.objects.live().filter(project=project)
    own, others = live.filter(session__window=actor.window), live.exclude(session__window=actor.window)
    waits = Exists(Link.objects.holding_up().filter(to_record=OuterRef("pk")))
    held_up = Q(status=Record.Status.BLOCKED) | Q(pk__in=waiting.in_project(project)) | waits
    own_first = Case(When(pk__in=own.values("todo"), then=0), default=1)
    free = todos.exclude(held_up).exclude(pk__in=others.values("todo"))
    return Board(
        ready=free.order_by(own_first, "-pressure", DUE_FIRST, "created_at", "pk"),
        blocked=todos.filter(held_up).most_pressing_first(),
        claimed_by_others=todos.filter(pk__in=others.values("todo")).most_pressing_first(),
    )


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
