from typing import Annotated

from flowstate_site.tools import answers, rows
from flowstate_site.tools.actions.common import PRIORITIES, InProject
from flowstate_site.tools.arguments import Arg
from flowstate_site.tools.calls import Call, Reply
from flowstate_site.tools.registry import Effect, Profile, Tool
from memory.models import Category, Kind, Priority, Source
from memory.text import limits
from memory.work import records

log_work = Tool("log_work", "Save to the project's memory", profile=Profile.CORE, always_loaded=True)


@log_work.action(effect=Effect.ADDITIVE)
def log(
    call: Call,
    project: InProject,
    kind: Annotated[Kind, Arg(missing="bad_kind", invalid="bad_kind")],
    summary: Annotated[str, Arg("A sentence that stands alone.", limit=limits.SUMMARY, missing="summary_required")],
    details: Annotated[str, Arg("Why, and what else matters. Up to 10,000 characters.", limit=limits.DETAILS)] = "",
    component: Annotated[str, Arg("The part of the project, by name. Created if new.")] = "",
    priority: Annotated[
        Priority, Arg("For a todo or problem.", choices=PRIORITIES, invalid="bad_priority")
    ] = Priority.NORMAL,
    category: Annotated[Category, Arg("For a learning.")] = Category.OTHER,
    replaces: Annotated[int | None, Arg("The id of a decision that this one overturns.")] = None,
    source: Annotated[Source | None, Arg("user_stated only if the user said so.", invalid="bad_source")] = None,
) -> Reply:
    """Save a new decision, change, problem, learning or todo to the project memory, where the next chat and the
    user's other AI apps will find it. Log as things happen. No secrets."""
    draft = records.Draft(
        kind=kind,
        summary=summary,
        details=details,
        component=component,
        priority=priority,
        category=category,
        source=source,
        replaces=replaces,
    )
    saved = records.log(project, draft, actor=call.actor)
    row, more = rows.whole(saved.row, call.actor, with_links=False)  # It is too new to have any.
    alerted = [
        rows.filled(project=alert.project.name, todo_id=alert.todo and alert.todo.number)
        for alert in saved.alerts
        if call.actor.may_see(alert.project.uuid)
    ]
    body = rows.filled(logged=kind, project_id=project.pk, record=row, source=source, replaces=replaces)
    told = rows.filled(alerted_projects=limits.take_within(alerted, 1_500, answers.size))
    return Reply(body | more | told, saved.receipt)
