"""The other tables of what was known: projects, problems' trees, links, rules, and the specialist tools' rows."""

from typing import Any
from uuid import uuid5

from memory.models import (
    Alert,
    Attempt,
    Capture,
    Component,
    Handoff,
    Kind,
    Link,
    LinkType,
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
from memory.models.links import End
from memory.text import names, secrets
from memory.work import links
from review.imports.flowstate2 import records
from review.imports.flowstate2.context import TABLES, Context
from review.imports.flowstate2.old import EPOCH, Row, as_number
from review.imports.flowstate2.records import NOTE_IDS


def project(context: Context, row: Row) -> Any:
    name, status = context.unique_name("projects", row), row.choice("status", Project.Status.values, "active")
    return context.row(
        "project", "projects", row, name=name, key=names.key(name), status=status, description=row.text("description")
    )


def component(context: Context, row: Row) -> Component:
    name, status = context.unique_name("components", row), row.choice("status", Component.Status.values, "in_progress")
    made: Component = context.row("component", "components", row, name=name, key=names.key(name), status=status)
    made.project_id, made.parent_id = context.project(row.number("project_id"), row), row.number("parent_component_id")
    made.description = row.text("description")
    return made


def attempt(context: Context, row: Row) -> Attempt:
    made: Attempt = _about_problem(context, "attempt", row)
    made.parent_id, made.description, made.notes = (
        row.number("parent_attempt_id"),
        row.text("description"),
        row.text("notes"),
    )
    made.outcome = row.choice("outcome", Attempt.Outcome.values)
    made.confidence = row.choice("confidence", Attempt.Confidence.values, Attempt.Confidence.ATTEMPTED)
    return made


def solution(context: Context, row: Row) -> Solution:
    made: Solution = _about_problem(context, "solution", row)
    made.summary, made.key_insight, made.code_snippet = map(row.text, ("summary", "key_insight", "code_snippet"))
    made.winning_attempt_id = row.number("winning_attempt_id")
    return made


def link(context: Context, row: Row) -> Link | None:
    if (
        row["from_type"] == Kind.DECISION
        and records.about(context, Kind.DECISION, row.number("from_id"))["id"] == row["id"]
    ):
        return None  # It has become the decision's component.
    made = context.row("link", "record_links", row, note=row.text("note"), removed_at=row.time("removed_at"))
    made.author_id, made.updated_at = context.author(row, "created_by"), made.removed_at or made.created_at
    link_type = row.choice("link_type", LinkType.values, LinkType.USES)
    target = row.text("url") if row["to_type"] == "url" else (row["to_type"], row["to_id"])
    return _with_ends(context, made, row, (row["from_type"], row["from_id"]), link_type, target)


def blocker(context: Context, row: Row) -> Link | None:
    """A todo's own column for the problem that it waits for."""
    ends = {"from_type": "problem", "from_id": row.number("blocked_by_problem_id"), "link_type": "blocks"}
    linked = (each for each in context.old.where("record_links", **ends) if not each["removed_at"])
    if not ends["from_id"] or any((each["to_type"], each["to_id"]) == ("todo", row["id"]) for each in linked):
        return None
    uuid = uuid5(context.uuid("todos", row.number("id")), f"blocked by {ends['from_id']}")
    made = context.row("link", "todos", row, id=context.spare("record_links"), uuid=uuid)
    made.author_id = context.author_of("todos", row)
    return _with_ends(context, made, row, ("problem", ends["from_id"]), LinkType.BLOCKS, ("todo", row["id"]))


def cross_reference(context: Context, row: Row) -> Link | None:
    """FlowState 2 ignored these links of version 1. They come as removed ones: kept, and without effect."""

    def end(side: str) -> tuple[object, object]:
        if row[f"{side}_type"] == "solution":
            return "problem", context.old.live("solutions", row.number(f"{side}_id"))["problem_id"]
        return row[f"{side}_type"], row[f"{side}_id"]

    made = context.row(
        "link", "cross_references", row, id=context.spare("record_links"), author_id=context.author(Row())
    )
    made.note, made.removed_at = f"{row.text('relationship')}: {row.text('notes')}".removesuffix(": "), made.created_at
    link_type = LinkType.DEPENDS_ON if row["relationship"] == "depends_on" else LinkType.USES
    return _with_ends(context, made, row, end("source"), link_type, end("target"))


def rule(context: Context, row: Row) -> Rule:
    made: Rule = _in_project(
        context, "rule", row, text=" ".join(row.text("rule").split()), author_id=context.author(row, "created_by")
    )
    made.confirmed_by_id = context.owner(row.text("set_by_user")) if row["set_by_user"] else None
    if row["removed_at"]:
        made.removed_at = made.updated_at = row.time("removed_at") or made.created_at
        made.removed_by_id = context.author(row, "removed_by", prefix="removed_")
    return made


def handoff(context: Context, row: Row) -> Handoff:
    made: Handoff = _in_project(context, "handoff", row, author_id=context.author(row, "created_by"))
    made.where_i_was, made.next_step = row.text("where_i_was"), row.text("next_step")
    if row["picked_up_at"]:
        made.picked_up_at = made.updated_at = row.time("picked_up_at") or made.created_at
        made.picked_up_by_id = context.author(row, "picked_up_by", prefix="picked_up_")
    return made


def alert(context: Context, row: Row) -> Alert | None:
    kind, number = row.text("record_type"), row.number("record_id")
    if row["seen_at"] or not row.number("project_id") or not context.old.live(TABLES.get(kind, ""), number):
        return None
    made: Alert = context.row("alert", "link_alerts", row, project_id=row.number("project_id"))
    made.component_id, made.todo_id = row.number("component_id") or 0, context.record(Kind.TODO, row["todo_id"])
    made.cause = Record(id=context.record(kind, number), uuid=context.uuid(TABLES[kind], number))
    return made


def variable(context: Context, row: Row) -> Variable:
    made: Variable = _in_project(context, "variable", row, author_id=context.author_of("project_variables", row))
    made.name, made.value, made.description = map(row.text, ("name", "value", "description"))
    made.category = row.choice("category", Variable.Category.values, Variable.Category.CUSTOM)
    made.is_secret = bool(row.number("is_secret"))
    is_credential = made.category == Variable.Category.CREDENTIALS and secrets.could_be_one(made.value)
    if made.value and (made.is_secret or is_credential or secrets.find(f"{made.name}={made.value}")):
        made.value = secrets.LEFT_OUT
    records.tag(context, made, "variable", row)
    return made


def method(context: Context, row: Row) -> Method:
    made: Method = _in_project(context, "method", row, author_id=context.author_of("project_methods", row))
    made.name, made.description, made.code_example = map(row.text, ("name", "description", "code_example"))
    made.category = row.choice("category", Method.Category.values, Method.Category.OTHER)
    made.steps, made.component_id = row.texts("steps"), row.number("related_component_id")
    records.tag(context, made, "method", row)
    return made


def skill(context: Context, row: Row) -> Skill:
    home = context.project(row.number("project_id"), row) if row["project_id"] else context.everywhere()
    made: Skill = context.row(
        "skill", "learned_skills", row, project_id=home, author_id=context.author_of("learned_skills", row)
    )
    made.text, made.context, made.tool_name = map(row.text, ("skill", "context", "tool_name"))
    made.skill_type = row.choice("skill_type", Skill.Type.values, Skill.Type.APPROACH)
    made.confidence = row["confidence"] if isinstance(row["confidence"], int | float) else made.confidence
    made.times_succeeded = row.number("times_succeeded") or 0
    made.promoted_at = (row.time("promoted_at") or made.updated_at) if row.number("promoted") else None
    return made


def session(context: Context, row: Row) -> Session:
    """One that a running or crashed process left open is closed."""
    run, opened = context.old.first("auto_sessions", session_id=row.number("id")), row.time("started_at") or EPOCH
    closed = row.time("ended_at") or run.time("last_activity") or opened
    made = Session(id=row.number("id"), window=f"older-{row['id']}", opened_at=opened, closed_at=closed, idle_at=closed)
    made.project_id, made.author_id = context.project(row.number("project_id"), row), context.session_author(made.pk)
    made.ending = Session.Ending.IDLE if run["close_reason"] == "idle" else Session.Ending.QUIT
    made.ending = made.ending if row["ended_at"] else Session.Ending.GONE
    made.offered, made.heard_up_to = True, MAX_ID
    return made


def session_note(context: Context, row: Row) -> Note | None:
    outcomes = [] if row.object("outcomes") else row.texts("outcomes")  # An object is only the older bookkeeping.
    data = {"outcomes": outcomes, **{key: row.number(key) for key in ("focus_component_id", "focus_problem_id")}}
    made = _note(context, "sessions", row, 1, Note.Type.SESSION, "summary", data, at="started_at")
    made.session_id, made.author_id = row.number("id"), context.session_author(row.number("id"))
    return made if made.text or made.data else None


def state(context: Context, row: Row) -> Note:
    data: dict[str, Any] = {key: row.texts(key) for key in ("key_facts", "pending_decisions")}
    for key in ("active_problem_ids", "active_component_ids"):
        data[key] = [*filter(None, map(as_number, row.texts(key)))]
    return _note(context, "session_state", row, 2, Note.Type.STATE, "focus_summary", data)


def metric(context: Context, row: Row) -> Note:
    texts = ("metric_type", "action_taken", "outcome", "user_feedback", "suggested_adjustment")
    score = row["effectiveness_score"] if isinstance(row["effectiveness_score"], int | float) else None
    data = {**{key: row.text(key) for key in texts}, "effectiveness_score": score}
    return _note(context, "algorithm_metrics", row, 3, Note.Type.METRIC, "context", data)


def capture(context: Context, row: Row) -> Capture:
    key = row.number("project_id")
    uuid = uuid5(context.uuid("projects", key), "git capture")
    made: Capture = context.row("git_capture", "git_capture", row, at="updated_at", id=key, uuid=uuid, project_id=key)
    made.path, made.baseline = row.text("repo_path"), row.texts("last_commit")
    made.is_enabled = bool(row.number("enabled") and made.baseline)  # Or it would start with the first commit ever.
    return made


def _in_project(context: Context, type_name: str, row: Row, **fields: Any) -> Any:
    return context.row(
        type_name, TABLES[type_name], row, project_id=context.project(row.number("project_id"), row), **fields
    )


def _about_problem(context: Context, type_name: str, row: Row) -> Any:
    table, problem = TABLES[type_name], row.number("problem_id")
    made = context.row(type_name, table, row, problem_id=context.record(Kind.PROBLEM, problem) or 0)
    made.project_id, made.author_id = context.through("problems", problem, row), context.author_of(table, row)
    made.problem = Record(id=made.problem_id, uuid=context.uuid("problems", problem))  # For its history.
    return made


def _note(
    context: Context,
    table: str,
    row: Row,
    place: int,
    note_type: str,
    text: str,
    data: dict[str, Any],
    at: str = "created_at",
) -> Note:
    made: Note = context.row(
        "note", table, row, at=at, id=(row.number("id") or 0) * NOTE_IDS + place, note_type=note_type
    )
    made.project_id = context.project(row.number("project_id"), row) if row["project_id"] else context.everywhere()
    made.text, made.data = row.text(text), {key: value for key, value in data.items() if value not in (None, "", [])}
    made.author_id = context.author(Row())
    return made


def _with_ends(
    context: Context,
    made: Link,
    row: Row,
    source: tuple[object, object],
    link_type: str,
    target: tuple[object, object] | str,
) -> Link | None:
    start, end = _end(context, row, *source), target if isinstance(target, str) else _end(context, row, *target)
    if isinstance(end, str) and not links.is_plain_url(end):
        context.left_out["links to something that is no http or https address"] += row.is_live
        return None
    if not start or not end:
        context.left_out["links to something that no longer exists"] += row.is_live
        return None
    made.link_type, made.key = link_type, links.key(start, link_type, end)
    # With the rows themselves, since a link's history is that of one of its ends.
    made.project = start if isinstance(start, Project) else Project(id=start.project_pk)
    for side, each in (("from", start), ("to", end)):
        if isinstance(each, Component | Record):
            setattr(made, f"{side}_{each._meta.model_name}", each)
    made.url, made.to_project_id = (end, None) if isinstance(end, str) else ("", end.project_pk)
    return made


def _end(context: Context, link: Row, end_type: object, key: object) -> End | None:
    """Only as much of it as a link needs."""
    table, number = TABLES.get(str(end_type), ""), as_number(key)
    row = (context.old.live if link.is_live else context.old.first_state)(table, number)
    if not row or not number:
        return None
    uuid = context.uuid(table, number)
    if end_type == "project":
        return Project(id=number, uuid=uuid)
    if end_type == "component":
        return Component(id=number, uuid=uuid, project_id=context.through(table, number, link))
    home = (
        context.through("components", row.number("component_id"), link)
        if end_type in ("change", "problem")
        else context.project(row.number("project_id"), link)
    )
    return (
        Record(id=context.record(end_type, number), kind=str(end_type), number=number, uuid=uuid, project_id=home)
        if end_type in Kind.values
        else None
    )
