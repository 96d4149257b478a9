"""Find one thing by the type and id that apps call it."""

from collections.abc import Collection
from typing import Any, TypeVar

from identity.actor import Actor
from identity.refusal import Refusal
from memory.models import Attempt, Component, Handoff, Journaled, Kind, Link, Project, Record, RowChange, Solution

Row = TypeVar("Row", bound=Journaled)

MODELS: dict[str, Any] = {
    **dict.fromkeys(Kind.values, Record),
    **{str(model._meta.model_name): model for model in (Attempt, Solution, Handoff, Link, Component, Project)},
}


def named(record_type: str, ids: Collection[int], actor: Actor) -> list[Journaled]:
    model = MODELS[record_type]
    rows = model.objects.visible_to(actor)
    if model is Record:
        return list(rows.filter(kind=record_type, number__in=ids).for_display())
    return list((rows.for_display() if model is Link else rows).filter(pk__in=ids))


def find(project: Project | None, record_type: str, record_id: int, actor: Actor) -> Journaled:
    """The row, which must be in the project if one is given. A link is in the projects at both its ends."""
    rows = named(record_type, [record_id], actor)
    if not rows:
        code = {"link": "link_not_found", "component": "component_not_found"}.get(record_type, "record_not_found")
        edits = RowChange.objects.visible_to(actor).filter(record_type=record_type, record_id=record_id)
        if (last := edits.order_by("-pk").first()) and last.after is None:
            message = f"{last.reference} was deleted by {last.change.author}."
            raise Refusal(code, message, f"If the user wants it back: {last.change.undo_call}")
        raise Refusal(code, f"There is no {record_type} #{record_id}.", "Check the id. Each type is counted apart.")
    row = rows[0]
    if project and project.pk not in (row.project_pk, row.to_project_id if isinstance(row, Link) else None):
        raise Refusal(
            "project_mismatch",
            f"{row.reference} belongs to {Project.objects.get(pk=row.project_pk).name}, not to {project.name}.",
            "Check the id, or name that project.",
        )
    return row


def one(model: type[Row], project: Project | None, record_id: int, actor: Actor) -> Row:
    row = find(project, str(model._meta.model_name), record_id, actor)
    assert isinstance(row, model)
    return row


def record(project: Project | None, kind: Kind, number: int, actor: Actor) -> Record:
    row = find(project, kind, number, actor)
    assert isinstance(row, Record)
    return row
