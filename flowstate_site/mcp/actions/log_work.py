from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Annotated

from django.db import transaction

from flowstate_site.mcp.actions import common
from flowstate_site.mcp.actions.common import Evidence
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Postscript, Profile, Tool
from flowstate_site.mcp.wording import answers, related_decisions, review_rows, rows
from memory.chats import passages
from memory.git import file_names
from memory.models import Category, Kind, Priority, Project, Record, Solution, Source
from memory.models.records import PRIORITIES
from memory.recall import similarity
from memory.text import evidence as snippets
from memory.text import limits
from memory.text.limits import one_line
from memory.work import edits, records
from review import intake
from review.queue import Queued

log_work = Tool("log_work", "Save to the project's memory", profile=Profile.CORE, always_loaded=True)

FILES = Arg(
    "Paths it is about.",
    notes=f"Together they may have {file_names.BYTES:,} bytes.",
    limit=file_names.BYTES,
    most_items=file_names.MOST,
)
RELATED = Postscript(applies=lambda values: values["kind"] == Kind.DECISION, read=related_decisions.read)


@log_work.action(effect=Effect.ADDITIVE, postscript=RELATED)
def log(
    call: Call,
    project: Project,
    kind: Annotated[Kind, Arg(missing="bad_kind", invalid="bad_kind")],
    summary: Annotated[str, Arg("A sentence that stands alone.", limit=limits.SUMMARY, missing="summary_required")],
    details: Annotated[str, Arg("The reasons.", limit=limits.DETAILS)] = "",
    component: Annotated[str, Arg(notes="A part of the project. Made if new.")] = "",
    priority: Annotated[
        Priority, Arg(notes="Todos and problems only.", choices=PRIORITIES, invalid="bad_priority")
    ] = Priority.NORMAL,
    category: Annotated[Category, Arg(notes="Learnings only.")] = Category.OTHER,
    files: Annotated[Sequence[str], FILES] = (),
    replaces: Annotated[int | None, Arg("Id of a decision it overturns.")] = None,
    source: Annotated[Source | None, Arg("user_stated only if the user said so.", invalid="bad_source")] = None,
    suggested: Annotated[bool, Arg("Hold for the user's review.")] = False,
    conflicts_with: Annotated[int | None, Arg("Id of a decision it disputes.")] = None,
    conflicts_with_type: Annotated[
        Kind, Arg(notes="If that is no decision.", invalid="bad_type", is_rare=True)
    ] = Kind.DECISION,
    topic: Annotated[str, Arg(notes="What the dispute is about.", limit=limits.TOPIC, is_rare=True)] = "",
    evidence: Evidence = (),
    chat: Annotated[int | None, Arg("A found passage's id.", notes="The record is made from it.")] = None,
    component_id: Annotated[int | None, Arg(listed=False)] = None,
    due_date: Annotated[date | None, Arg(listed=False)] = None,
) -> Reply:
    """Save a new decision, change, problem, learning or todo to the project memory, for the next chat. Log as
    things happen. No secrets.

    The user's other AI apps read it too.
    """
    if kind != Kind.TODO:
        call.refuse_unused("due_date", because=f"A {kind} has no such field")
    if not conflicts_with:
        call.refuse_unused("topic", because="Nothing is named in `conflicts_with`")
    if component_id:
        call.refuse_unused("component", because="`component_id` names the component")
    draft = records.Draft(
        kind=kind,
        summary=summary,
        details=details,
        component=component,
        component_id=component_id,
        priority=priority,
        category=category,
        due_date=due_date,
        source=source,
        files=tuple(files),
        replaces=replaces,
        evidence=tuple(snippets.parse(evidence)),
        conflicts_with=(conflicts_with_type, conflicts_with) if conflicts_with else None,
        topic=topic if conflicts_with else "",
    )
    if said := passages.in_context(chat, call.actor, project) if chat else None:
        details = details or ("" if summary == said.passage.text else said.passage.text)
        draft = replace(
            draft, details=details, files=draft.files or said.files_for_a_record, origin=said.passage.origin
        )
    result = intake.log(project, draft, suggested=suggested, actor=call.actor)
    if said:
        transaction.on_commit(partial(passages.note_logged, said.passage), robust=True)
    ignored = common.gradings_ignored(call, edits.FIELDS[kind])
    if isinstance(result, Queued):
        return common.held(result, **ignored)
    record = result.written.record
    beside = review_rows.aftermath(result.aftermath, call.actor) | _alerted(call, result) | ignored
    if record.kind == Kind.PROBLEM:
        beside |= answers.non_empty(similar_solved=_solved_like(record))
    if result.guess:
        beside["source_note"] = (
            f"It repeats {result.guess.reference}, another app's guess, so it was saved as ai_inferred. "
            'If the user did say it, ask them to confirm it with manage_memory(action="set_source").'
        )
    room = answers.ROWS_BYTES - answers.size(beside)
    if record.kind == Kind.DECISION:
        room -= related_decisions.BYTES
    # A record that was just logged is too new to have links.
    row, more = rows.in_full(record, call.actor, with_links=False, room=room)
    body = answers.non_empty(logged=kind, project_id=project.pk, record=row, source=record.source, replaces=replaces)
    read = answers.references(Kind.PROBLEM, beside.get("similar_solved", []))
    return Reply(body | more | beside, result.receipt, read=read)


def _alerted(call: Call, logged: intake.Logged) -> answers.Row:
    held = {project: item.pk for project, item in logged.aftermath.held_todos.items()}
    alerted = [
        answers.non_empty(
            project=alert.project.name,
            todo_id=alert.todo.number if alert.todo else None,
            review_item_id=held.get(alert.project_id),
        )
        for alert in logged.written.alerts
        if call.actor.may_see(alert.project.uuid)
    ]
    return answers.non_empty(alerted_projects=answers.within(alerted, 1_500))


def _solved_like(problem: Record) -> list[answers.Row]:
    alike = similarity.solved_like(problem)
    if not alike:
        return []
    solutions = {solution.problem_id: solution for solution in Solution.objects.filter(problem__in=alike)}
    listed = [
        {"id": other.number, "summary": one_line(other.summary, 160), **rows.solution_in_list(solutions.get(other.pk))}
        for other in alike
    ]
    return answers.within(listed, 2_000)
