"""Converting FlowState 2's links, and its alerts about changes at a link's other end.

Each `convert_` function returns None for a row that is to be skipped.
"""

from uuid import uuid5

from memory.models import Alert, Component, Kind, Link, LinkType, Project, Record
from memory.models.links import End
from memory.work import links
from review.imports.flowstate2 import records
from review.imports.flowstate2.context import TABLES, Context
from review.imports.flowstate2.database import Row, as_number


def convert_link(context: Context, row: Row) -> Link | None:
    is_from_decision = row["from_type"] == Kind.DECISION
    if is_from_decision and records.component_link(context, row.number("from_id"))["id"] == row["id"]:
        return None  # It has become the decision's component.
    new = context.build(
        row, as_type="link", from_table="record_links", note=row.text("note"), removed_at=row.time("removed_at")
    )
    new.author_id = context.author(row, "created_by")
    new.updated_at = new.removed_at or new.created_at
    link_type = row.choice("link_type", LinkType.values, LinkType.USES)
    target = row.text("url") if row["to_type"] == "url" else (row["to_type"], row["to_id"])
    return _with_ends(context, new, row, (row["from_type"], row["from_id"]), link_type, target)


def convert_blocker(context: Context, row: Row) -> Link | None:
    """Make a link of a todo's column for the problem that it waits for, unless there is such a link already."""
    ends = {"from_type": "problem", "from_id": row.number("blocked_by_problem_id"), "link_type": "blocks"}
    linked = (other for other in context.old.where("record_links", **ends) if not other["removed_at"])
    if not ends["from_id"] or any((other["to_type"], other["to_id"]) == ("todo", row["id"]) for other in linked):
        return None
    uuid = uuid5(context.uuid("todos", row.number("id")), f"blocked by {ends['from_id']}")
    new = context.build(row, as_type="link", from_table="todos", id=context.unused_id("record_links"), uuid=uuid)
    new.author_id = context.author_of("todos", row)
    return _with_ends(context, new, row, ("problem", ends["from_id"]), LinkType.BLOCKS, ("todo", row["id"]))


def convert_cross_reference(context: Context, row: Row) -> Link | None:
    """Convert a link of FlowState 1. FlowState 2 ignored those, so it comes as removed: kept, but without effect."""

    def end(side: str) -> tuple[object, object]:
        if row[f"{side}_type"] == "solution":
            return "problem", context.old.live("solutions", row.number(f"{side}_id"))["problem_id"]
        return row[f"{side}_type"], row[f"{side}_id"]

    new = context.build(
        row,
        as_type="link",
        from_table="cross_references",
        id=context.unused_id("record_links"),
        author_id=context.unknown_author(),
    )
    new.removed_at = new.created_at
    new.note = f"{row.text('relationship')}: {row.text('notes')}".removesuffix(": ")
    link_type = LinkType.DEPENDS_ON if row["relationship"] == "depends_on" else LinkType.USES
    return _with_ends(context, new, row, end("source"), link_type, end("target"))


def convert_alert(context: Context, row: Row) -> Alert | None:
    kind, number = row.text("record_type"), row.number("record_id")
    if row["seen_at"] or not row.number("project_id") or not context.old.live(TABLES.get(kind, ""), number):
        return None
    new: Alert = context.build(row, as_type="alert", from_table="link_alerts", project_id=row.number("project_id"))
    new.component_id = row.number("component_id") or 0  # No row has id 0, so the import drops it as an orphan.
    new.todo_id = context.record_key(Kind.TODO, row["todo_id"])
    # A stand-in: only its key and its UUID are read.
    new.cause = Record(id=context.record_key(kind, number), uuid=context.uuid(TABLES[kind], number))
    return new


def _with_ends(
    context: Context,
    new: Link,
    row: Row,
    source: tuple[object, object],
    link_type: str,
    target: tuple[object, object] | str,
) -> Link | None:
    """Give the link its ends, each a (type, id) pair or a URL. Return None if either cannot be used."""
    start = _end(context, row, *source)
    end = target if isinstance(target, str) else _end(context, row, *target)
    is_bad_url = isinstance(end, str) and not links.is_plain_url(end)
    if is_bad_url or not start or not end:
        if row.is_live:
            why = "is no http or https address" if is_bad_url else "no longer exists"
            context.left_out[f"links to something that {why}"] += 1
        return None
    new.link_type = link_type
    new.key = links.key(start, link_type, end)
    # Set the related objects and not only their ids: `Link.subject` reads the UUID of an end.
    new.project = start if isinstance(start, Project) else Project(id=start.project_pk)
    for side, linked in (("from", start), ("to", end)):
        if isinstance(linked, Component | Record):
            setattr(new, f"{side}_{linked._meta.model_name}", linked)
    if isinstance(end, str):
        new.url = end
    else:
        new.to_project_id = end.project_pk
    return new


def _end(context: Context, link_row: Row, end_type: object, raw_id: object) -> End | None:
    """Build as much of a link's end as the link needs. Return None if the end does not exist."""
    table, old_id = TABLES.get(str(end_type), ""), as_number(raw_id)
    row = context.old.as_seen_from(link_row, table, old_id)
    if not row or not old_id:
        return None
    uuid = context.uuid(table, old_id)
    if end_type == "project":
        return Project(id=old_id, uuid=uuid)
    if end_type == "component":
        return Component(id=old_id, uuid=uuid, project_id=context.project_of(table, old_id, link_row))
    if end_type in ("change", "problem"):
        project_id = context.project_of("components", row.number("component_id"), link_row)
    else:
        project_id = context.project(row.number("project_id"), link_row)
    if end_type not in Kind.values:
        return None
    new_pk = context.record_key(end_type, old_id)
    return Record(id=new_pk, kind=str(end_type), number=old_id, uuid=uuid, project_id=project_id)
