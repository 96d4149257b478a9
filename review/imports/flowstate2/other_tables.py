"""The older tables of projects, components, attempts, rules, handoffs, sessions and the specialist tools."""

from typing import Any
from uuid import uuid5

from memory.models import (
    Attempt,
    Capture,
    Component,
    Handoff,
    Kind,
    Method,
    Note,
    Project,
    Record,
    Rule,
    Session,
    Skill,
    Solution,
    Variable,
)
from memory.models.base import MAX_ID
from memory.text import names, secrets
from review.imports.flowstate2 import records
from review.imports.flowstate2.context import TABLES, Context
from review.imports.flowstate2.database import EPOCH, Row, as_number
from review.imports.flowstate2.records import NOTE_TABLES


def convert_project(context: Context, row: Row) -> Any:
    name = context.unique_name("projects", row)
    new = context.build(
        row,
        as_type="project",
        from_table="projects",
        name=name,
        key=names.key(name),
        description=row.text("description"),
    )
    new.status = row.choice("status", Project.Status.values, "active")
    return new


def convert_component(context: Context, row: Row) -> Component:
    name = context.unique_name("components", row)
    new: Component = _in_project(context, "component", row, name=name, key=names.key(name))
    new.status = row.choice("status", Component.Status.values, "in_progress")
    new.parent_id = row.number("parent_component_id")
    new.description = row.text("description")
    return new


def convert_attempt(context: Context, row: Row) -> Attempt:
    new: Attempt = _about_problem(context, "attempt", row)
    new.parent_id = row.number("parent_attempt_id")
    new.description, new.notes = row.text("description"), row.text("notes")
    new.outcome = row.choice("outcome", Attempt.Outcome.values)
    new.confidence = row.choice("confidence", Attempt.Confidence.values, Attempt.Confidence.ATTEMPTED)
    return new


def convert_solution(context: Context, row: Row) -> Solution:
    new: Solution = _about_problem(context, "solution", row)
    new.summary, new.key_insight, new.code_snippet = map(row.text, ("summary", "key_insight", "code_snippet"))
    new.winning_attempt_id = row.number("winning_attempt_id")
    return new


def convert_rule(context: Context, row: Row) -> Rule:
    new: Rule = _in_project(
        context, "rule", row, text=" ".join(row.text("rule").split()), author_id=context.author(row, "created_by")
    )
    new.confirmed_by_id = context.owner(row.text("set_by_user")) if row["set_by_user"] else None
    if row["removed_at"]:
        new.removed_at = new.updated_at = row.time("removed_at") or new.created_at
        new.removed_by_id = context.author(row, "removed_by", prefix="removed_")
    return new


def convert_handoff(context: Context, row: Row) -> Handoff:
    new: Handoff = _in_project(context, "handoff", row, author_id=context.author(row, "created_by"))
    new.where_i_was, new.next_step = row.text("where_i_was"), row.text("next_step")
    if row["picked_up_at"]:
        new.picked_up_at = new.updated_at = row.time("picked_up_at") or new.created_at
        new.picked_up_by_id = context.author(row, "picked_up_by", prefix="picked_up_")
    return new


def convert_variable(context: Context, row: Row) -> Variable:
    new: Variable = _in_project(context, "variable", row, author_id=context.author_of("project_variables", row))
    new.name, new.value, new.description = map(row.text, ("name", "value", "description"))
    new.category = row.choice("category", Variable.Category.values, Variable.Category.CUSTOM)
    new.is_secret = bool(row.number("is_secret"))
    is_credential = new.category == Variable.Category.CREDENTIALS and secrets.could_be_one(new.value)
    if new.value and (new.is_secret or is_credential or secrets.find(f"{new.name}={new.value}")):
        new.value = secrets.LEFT_OUT
    records.set_source(context, new, "variable", row)
    return new


def convert_method(context: Context, row: Row) -> Method:
    new: Method = _in_project(context, "method", row, author_id=context.author_of("project_methods", row))
    new.name, new.description, new.code_example = map(row.text, ("name", "description", "code_example"))
    new.category = row.choice("category", Method.Category.values, Method.Category.OTHER)
    new.steps = row.texts("steps")
    new.component_id = row.number("related_component_id")
    records.set_source(context, new, "method", row)
    return new


def convert_skill(context: Context, row: Row) -> Skill:
    project_id = context.project(row.number("project_id"), row) if row["project_id"] else context.everywhere()
    new: Skill = context.build(
        row,
        as_type="skill",
        from_table="learned_skills",
        project_id=project_id,
        author_id=context.author_of("learned_skills", row),
    )
    new.text, new.context, new.tool_name = map(row.text, ("skill", "context", "tool_name"))
    new.skill_type = row.choice("skill_type", Skill.Type.values, Skill.Type.APPROACH)
    if isinstance(row["confidence"], int | float):
        new.confidence = row["confidence"]
    new.times_succeeded = row.number("times_succeeded") or 0
    new.promoted_at = (row.time("promoted_at") or new.updated_at) if row.number("promoted") else None
    return new


def convert_session(context: Context, row: Row) -> Session:
    """Convert a session. A session that a running or crashed process left open is closed."""
    run = context.old.first("auto_sessions", session_id=row.number("id"))
    opened = row.time("started_at") or EPOCH
    closed = row.time("ended_at") or run.time("last_activity") or opened
    new = Session(id=row.number("id"), window=f"older-{row['id']}", opened_at=opened, closed_at=closed, idle_at=closed)
    new.project_id = context.project(row.number("project_id"), row)
    new.author_id = context.session_author(new.pk)
    if not row["ended_at"]:
        new.ending = Session.Ending.GONE
    else:
        new.ending = Session.Ending.IDLE if run["close_reason"] == "idle" else Session.Ending.QUIT
    new.offered = True
    new.heard_up_to = MAX_ID  # The import turns this into the id of the newest change.
    return new


def convert_session_note(context: Context, row: Row) -> Note | None:
    outcomes = [] if row.object("outcomes") else row.texts("outcomes")  # An object is only the older bookkeeping.
    data = {"outcomes": outcomes, **{key: row.number(key) for key in ("focus_component_id", "focus_problem_id")}}
    new = _note(context, "sessions", row, 1, Note.Type.SESSION, "summary", data, time_column="started_at")
    new.session_id = row.number("id")
    new.author_id = context.session_author(row.number("id"))
    return new if new.text or new.data else None


def convert_state(context: Context, row: Row) -> Note:
    data: dict[str, Any] = {key: row.texts(key) for key in ("key_facts", "pending_decisions")}
    for key in ("active_problem_ids", "active_component_ids"):
        data[key] = [*filter(None, map(as_number, row.texts(key)))]
    return _note(context, "session_state", row, 2, Note.Type.STATE, "focus_summary", data)


def convert_metric(context: Context, row: Row) -> Note:
    texts = ("metric_type", "action_taken", "outcome", "user_feedback", "suggested_adjustment")
    score = row["effectiveness_score"] if isinstance(row["effectiveness_score"], int | float) else None
    data = {**{key: row.text(key) for key in texts}, "effectiveness_score": score}
    return _note(context, "algorithm_metrics", row, 3, Note.Type.METRIC, "context", data)


def convert_capture(context: Context, row: Row) -> Capture:
    key = row.number("project_id")
    uuid = uuid5(context.uuid("projects", key), "git capture")
    new: Capture = context.build(
        row,
        as_type="git_capture",
        from_table="git_capture",
        time_column="updated_at",
        id=key,
        uuid=uuid,
        project_id=key,
    )
    new.path = row.text("repo_path")
    new.baseline = row.texts("last_commit")
    # Without a baseline, capture would start with the first commit ever.
    new.is_enabled = bool(row.number("enabled") and new.baseline)
    return new


def _in_project(context: Context, type_name: str, row: Row, **fields: Any) -> Any:
    return context.build(
        row,
        as_type=type_name,
        from_table=TABLES[type_name],
        project_id=context.project(row.number("project_id"), row),
        **fields,
    )


def _about_problem(context: Context, type_name: str, row: Row) -> Any:
    table = TABLES[type_name]
    problem = row.number("problem_id")
    new = context.build(
        row, as_type=type_name, from_table=table, problem_id=context.record_key(Kind.PROBLEM, problem) or 0
    )
    new.project_id = context.project_of("problems", problem, row)
    new.author_id = context.author_of(table, row)
    new.problem = Record(id=new.problem_id, uuid=context.uuid("problems", problem))  # The journal reads its UUID.
    return new


def _note(
    context: Context,
    table: str,
    row: Row,
    id_offset: int,
    note_type: str,
    text_column: str,
    data: dict[str, Any],
    time_column: str = "created_at",
) -> Note:
    """Build a note. Several tables become notes, and `id_offset` keeps this table's ids apart from the others'."""
    new: Note = context.build(
        row,
        as_type="note",
        from_table=table,
        time_column=time_column,
        id=(row.number("id") or 0) * NOTE_TABLES + id_offset,
        note_type=note_type,
    )
    new.project_id = context.project(row.number("project_id"), row) if row["project_id"] else context.everywhere()
    new.text = row.text(text_column)
    new.data = {key: value for key, value in data.items() if value not in (None, "", [])}
    new.author_id = context.unknown_author()
    return new
