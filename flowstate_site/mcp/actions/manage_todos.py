from collections.abc import Sequence
from functools import partial
from typing import Annotated

from django.db import transaction
from django.db.models import OrderBy

from flowstate_site.mcp import connections, lost_claims
from flowstate_site.mcp.actions import common
from flowstate_site.mcp.actions.common import PRIORITY, Details, DueDate, Limit, NextStep, WhereIWas
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.connections import Standing
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import answers, rows
from flowstate_site.mcp.wording.answers import Row
from memory.models import Claim, Event, Kind, LinkType, Priority, Project, Record
from memory.models.records import DUE_FIRST
from memory.recall import lookup
from memory.recall.board import Board, Column
from memory.text import limits
from memory.work import claims, records, todos
from review import intake
from review.queue import Queued

ASIDE = 10
"""How many blocked todos, and how many that others hold, `next` shows."""

SORTS: dict[str, tuple[str | OrderBy, ...]] = {
    "priority": ("-pressure", "-created_at", "-pk"),
    "due": (DUE_FIRST, "-pressure", "pk"),
    "newest": ("-created_at", "-pk"),
}

TodoId = Annotated[int, Arg(missing="todo_id_required")]
Title = Annotated[str, Arg(limit=limits.SUMMARY, missing="summary_required")]
Status = Annotated[str, Arg(choices={status.value: status for status in Record.STATUSES[Kind.TODO]})]
AnyPriority = Annotated[Priority | None, PRIORITY]
Blockers = Annotated[Sequence[int], Arg("Todo ids.", notes="They may be in any project.")]
Minutes = Annotated[
    int, Arg(notes=f"Default {claims.DEFAULT_MINUTES}.", between=(1, claims.MOST_MINUTES), invalid="bad_minutes")
]

manage_todos = Tool(
    "manage_todos",
    "Todos and claims",
    "Claim a todo before you start it, so other agents skip it.",
    Profile.CORE,
)


@manage_todos.action("list", effect=Effect.READ, self_evident=True)
def list_todos(
    call: Call,
    project: Project,
    status: Status = "",
    priority: AnyPriority = None,
    min_priority: common.RarePriority = None,
    sort: Annotated[str, Arg(choices=list(SORTS), invalid="bad_sort")] = "priority",
    compact: common.Compact = False,
    limit: Limit = answers.MOST_ROWS,
    offset: int = 0,
) -> Reply:
    """Open ones first."""
    chosen = project.records.filter(kind=Kind.TODO, **common.given(status=status, priority=priority))
    if min_priority:
        chosen = chosen.filter(priority__lte=min_priority)
    shown = list(chosen.for_display().order_by(*SORTS[sort])[offset : offset + limit])
    listed = [rows.compact(row) if compact else row for row in rows.todos_in_list(shown, call.actor)]
    page = answers.page(call, listed, total=chosen.count(), offset=offset)
    return Reply({"records_are": answers.RECORDS_ARE, **page}, read=answers.references(Kind.TODO, page["items"]))


@manage_todos.action("next", effect=Effect.READ)
def next_todos(call: Call, project: Project, limit: Limit = 5, offset: int = 0) -> Reply:
    """What is ready to start.

    Those are the unblocked, unclaimed todos, most pressing first.
    """
    board = Board(project)
    free, held_up = board.next_for(call.actor), board.column(Column.BLOCKED)
    ready = list(free.for_display()[offset : offset + limit])
    blocked = list(held_up.for_display()[:ASIDE])
    taken = list(board.claimed_by_others(call.actor).for_display()[:ASIDE])
    listed = rows.todos_in_list([*ready, *blocked, *taken], call.actor)
    ready_rows = listed[: len(ready)]
    aside = [rows.compact(row) for row in listed[len(ready) :]]

    held = [f"#{row['id']} {row['summary']} ({row.get('claim', 'claimed')})" for row in aside[len(blocked) :]]
    held = answers.within(held, 2_000)
    others = {
        "blocked": answers.within(aside[: len(blocked)], 3_000),
        "blocked_total": held_up.count(),
        **answers.non_empty(claimed_by_others=held),
    }
    total = free.count()
    page = answers.page(call, ready_rows, total=total, offset=offset, key="next", room=answers.ROWS_BYTES - 5_000)
    note = "Claim the one you start on." if total else "Nothing is ready to start."
    body = {"records_are": answers.RECORDS_ARE, "project": project.name, **page, "ready_total": total, **others}
    read = [reference for key in ("next", "blocked") for reference in answers.references(Kind.TODO, body[key])]
    return Reply({**body, "note": note}, read=[*read, *(todo.reference for todo in taken[: len(held)])])


@manage_todos.action("add", effect=Effect.ADDITIVE)
def add(
    call: Call,
    project: Project,
    title: Title,
    description: Details = "",
    priority: Annotated[Priority, PRIORITY] = Priority.NORMAL,
    parent_todo_id: int | None = None,
    blocked_by: Blockers = (),
    blocked_by_problem: int | None = None,
    due_date: DueDate = None,
    component_id: int | None = None,
) -> Reply:
    """For a subtask, blockers or a due date. Else use log_work."""
    draft = records.Draft(
        kind=Kind.TODO,
        summary=title,
        details=description,
        priority=priority,
        parent_todo=parent_todo_id,
        blocking_todos=tuple(blocked_by),
        blocking_problem=blocked_by_problem,
        due_date=due_date,
        component_id=component_id,
    )
    result = intake.log(project, draft, actor=call.actor)
    if isinstance(result, Queued):
        return common.held(result)
    saved = result.written
    row, more = rows.in_full(saved.record, call.actor)
    parent = next((link.pk for link in saved.links if link.link_type == LinkType.SUBTASK_OF), None)
    blockers = [link.pk for link in saved.links if link.link_type == LinkType.BLOCKS]
    return Reply(row | more | answers.non_empty(parent=parent, blockers=blockers), result.receipt)


@manage_todos.action("update", effect=Effect.DESTRUCTIVE)
def update(
    call: Call,
    project: Project,
    todo_id: TodoId,
    status: Status = "",
    title: Title = "",
    description: Details = "",
    priority: AnyPriority = None,
    due_date: DueDate = None,
    clear: Annotated[
        Sequence[str], Arg(notes="Fields to empty.", choices={"description": "details", "due_date": "due_date"})
    ] = (),
) -> Reply:
    """Set status=done when you finish."""
    values = common.given(status=status, summary=title, details=description, priority=priority, due_date=due_date)
    row, more, receipt = common.edit(call, _todo(call, project, todo_id), values, list(clear))
    return Reply(row | more, receipt)


@manage_todos.action("block", effect=Effect.ADDITIVE, self_evident=True)
def block(
    call: Call, project: Project, todo_id: TodoId, blocked_by: Blockers = (), blocked_by_problem: int | None = None
) -> Reply:
    """Make it wait for todos or a problem."""
    todo = _todo(call, project, todo_id)
    links, receipt = todos.block(todo, tuple(blocked_by), blocked_by_problem, actor=call.actor)
    body = {"todo_id": todo_id, "links": [link.pk for link in links], "blocked_by": list(blocked_by)}
    warning = claims.warning(todo, call.actor) if receipt else ""
    return common.edited(
        body | answers.non_empty(blocked_by_problem=blocked_by_problem, claim_warning=warning), receipt
    )


@manage_todos.action("unblock", effect=Effect.DESTRUCTIVE, self_evident=True)
def unblock(
    call: Call, project: Project, todo_id: TodoId, blocked_by: Blockers = (), blocked_by_problem: int | None = None
) -> Reply:
    """Remove the named blockers, or all."""
    todo = _todo(call, project, todo_id)
    links, receipt = todos.unblock(todo, tuple(blocked_by), blocked_by_problem, actor=call.actor)
    note = _still_waiting(call, todo) or "Nothing blocks it now."
    body = {"todo_id": todo_id, "unblocked_links": [link.pk for link in links][: answers.MOST_ROWS], "note": note}
    warning = claims.warning(todo, call.actor) if receipt else ""
    return common.edited(body | answers.non_empty(claim_warning=warning), receipt)


@manage_todos.action("claim", effect=Effect.ADDITIVE, repeatable=True, self_evident=True)
def claim(call: Call, project: Project, todo_id: TodoId, minutes: Minutes = claims.DEFAULT_MINUTES) -> Reply:
    """Reserve a todo."""
    todo = _todo(call, project, todo_id)
    taken = _take_back(call, todo, if_unsure="claimed_by_other")
    saved = claims.claim(todo, minutes, actor=call.actor)
    renewed = saved.receipt is None or saved.receipt.change.event == Event.TODO_RENEW
    advice = "Renew it if you need longer. When you stop, mark it done, release it or hand it off."
    note = f"{_still_waiting(call, todo)} {advice}".strip()
    body = {"todo_id": todo_id, "claimed": True, "renewed": renewed, **taken, **_expiry(saved.row), "note": note}
    return Reply(body, saved.receipt)


@manage_todos.action("renew", effect=Effect.ADDITIVE, repeatable=True, self_evident=True)
def renew(call: Call, project: Project, todo_id: TodoId, minutes: Minutes = claims.DEFAULT_MINUTES) -> Reply:
    """Extend your claim."""
    todo = _todo(call, project, todo_id)
    taken = _take_back(call, todo, if_unsure=None)  # By renewing, the caller says that the claim is its own.
    saved = claims.renew(todo, minutes, actor=call.actor)
    return Reply({"todo_id": todo_id, "renewed": True, **taken, **_expiry(saved.row)}, saved.receipt)


@manage_todos.action("release", effect=Effect.ADDITIVE, repeatable=True, self_evident=True)
def release(call: Call, project: Project, todo_id: TodoId) -> Reply:
    """Drop your claim."""
    todo = _todo(call, project, todo_id)
    taken = _take_back(call, todo, if_unsure="not_your_claim")
    receipt = claims.release(todo, actor=call.actor)
    note = "It is free for others." if receipt else "You had no claim on it."
    return Reply({"todo_id": todo_id, "released": receipt is not None, **taken, "note": note}, receipt)


@manage_todos.action("handoff", effect=Effect.ADDITIVE)
def handoff(
    call: Call,
    project: Project,
    todo_id: TodoId,
    where_i_was: Annotated[str, WhereIWas] = "",
    next_step: NextStep = "",
) -> Reply:
    """Release it with a note.

    The next agent's brief shows the note.
    """
    todo = _todo(call, project, todo_id)
    taken = _take_back(call, todo, if_unsure="not_your_claim")
    done = intake.hand_off(todo, where_i_was, next_step, actor=call.actor)
    if isinstance(done, intake.HandoffHeld):
        return common.held(done.note, todo_id=todo_id, released=done.released, **taken)
    body = {"todo_id": todo_id, "released": done.released, **taken, "handoff_id": done.handoff.pk}
    return Reply({**body, "note": "The next brief shows your note first."}, done.receipt)


def _todo(call: Call, project: Project, number: int) -> Record:
    return lookup.record(project, Kind.TODO, number, call.actor)


def _take_back(call: Call, todo: Record, *, if_unsure: str | None) -> Row:
    """Give an app that has reconnected over HTTP its claim back, and return what to add to the answer.

    A holder that is merely silent may be a second window. Then `if_unsure` is the code to refuse with, if any.
    """
    held = claims.of_same_app(todo, call.actor)
    if held is None:
        return {}
    window = held.session.window
    standing = connections.standing(window, newer=call.actor.window)
    if standing is Standing.ALIVE:
        return {}
    if standing is Standing.SILENT and if_unsure:
        next_step = (
            "That is another window of this app, or your own earlier connection. Only if you made that claim in this "
            f'chat, take it back with manage_todos(action="renew", todo_id={todo.number}). If not, leave it to them.'
        )
        raise claims.held_by_other(if_unsure, held, next_step)
    claims.take_back(held, actor=call.actor)
    transaction.on_commit(partial(lost_claims.note_taken_back, window, todo))
    return {"taken_back": "An earlier connection of this app held the claim."}


def _still_waiting(call: Call, todo: Record) -> str:
    blockers = rows.claims_and_links([todo], call.actor)[todo.pk].get("blocked_by")
    return f"It still waits for {', '.join(blockers)}." if isinstance(blockers, list) else ""


def _expiry(held: Claim) -> Row:
    return {"expires_at": held.expires_at, "expires_in": held.time_left}
