from typing import Annotated

from flowstate_site.mcp.actions import common
from flowstate_site.mcp.actions.common import Limit, NextStep, WhereIWas
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import answers, rows
from memory.models import Handoff, Project
from memory.recall import lookup
from memory.work import handoffs
from review import intake
from review.queue import Queued

manage_handoffs = Tool(
    "manage_handoffs",
    "Handoff notes",
    "Notes for whoever carries on a task.",
    Profile.CORE,
)


@manage_handoffs.action("list", effect=Effect.READ, self_evident=True)
def list_handoffs(
    call: Call, project: Project, include_picked_up: bool = False, limit: Limit = 20, offset: int = 0
) -> Reply:
    """Newest first."""
    notes = project.handoffs.all() if include_picked_up else project.handoffs.waiting()
    notes = notes.select_related("author", "picked_up_by", "picked_up_in", "todo").order_by("-pk")
    page = answers.paginate(call, notes, rows.handoff, offset=offset, limit=limit, key="handoffs")
    return Reply({**page, "project": project.name})


@manage_handoffs.action("leave", effect=Effect.ADDITIVE)
def leave(call: Call, project: Project, where_i_was: Annotated[str, WhereIWas], next_step: NextStep = "") -> Reply:
    """When you stop in mid-task.

    Briefs show the note until it is picked up.
    """
    saved = intake.leave_handoff(project, where_i_was, next_step, actor=call.actor)
    if isinstance(saved, Queued):
        return common.held(saved)
    body = {"handoff_id": saved.row.pk, "project_id": project.pk, "note": "The next brief shows it first."}
    return Reply(body, saved.receipt)


@manage_handoffs.action("pickup", effect=Effect.ADDITIVE, repeatable=True, self_evident=True)
def pickup(call: Call, project: Project, handoff_id: Annotated[int, Arg(missing="handoff_id_required")]) -> Reply:
    """Take a note's task over."""
    saved = handoffs.pick_up(lookup.one(Handoff, project, handoff_id, call.actor), actor=call.actor)
    head = {"records_are": answers.RECORDS_ARE, "handoff_id": handoff_id, "handoff": rows.handoff(saved.row)}
    if saved.receipt is None:
        return Reply({**head, "note": f"{saved.row.picked_up_by} has already picked this up."})
    then_claim = f" Claim todo #{saved.row.todo.number} before you start." if saved.row.todo else ""
    return Reply({**head, "picked_up": True, "note": f"It is yours.{then_claim}"}, saved.receipt)
