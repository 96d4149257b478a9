"""Find one thing by the type and id that apps call it."""

from collections.abc import Collection
from functools import cache
from typing import Any, TypeVar

from django.db.models import Q

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.models import BulkJob, Journaled, Kind, Link, Project, Record, RowChange, journaled_models

Row = TypeVar("Row", bound=Journaled)

SPECIALIST_TYPES = ("variable", "method", "attachment", "skill", "note")
EVERYDAY_TYPES = (*Kind.values, "attempt", "solution", "handoff", "link", "component", "project", "rule", "folder")
TYPES = (*EVERYDAY_TYPES, *SPECIALIST_TYPES)
"""Apps may name these record types."""


@cache
def model_of(record_type: str) -> Any:
    by_type = {model.type_name(): model for model in journaled_models()}
    return Record if record_type in Kind.values else by_type[record_type]


def find_many(record_type: str, ids: Collection[int], actor: Actor) -> list[Journaled]:
    model = model_of(record_type)
    rows = model.objects.visible_to(actor)
    condition = Q(kind=record_type, number__in=ids) if model is Record else Q(pk__in=ids)
    return list(rows.filter(condition).for_display())


def job_hiding(record_type: str, record_id: int) -> BulkJob | None:
    """Return the bulk job that hides the row, which could otherwise be taken for one that is gone."""
    newest = RowChange.objects.about(record_type, record_id).order_by("pk").last()
    projects: list[int | None] = [newest.project_id] if newest else []
    if record_type == Link.type_name():
        projects += Link.objects.filter(pk=record_id).values_list("to_project", flat=True)
    return BulkJob.objects.filter(project__in=projects).first()


def find(project: Project | None, record_type: str, record_id: int, actor: Actor) -> Journaled:
    """Return the row, which must be in the project if one is given. A link is in the projects at both its ends."""
    rows = find_many(record_type, [record_id], actor)
    if not rows:
        code = {"link": "link_not_found", "component": "component_not_found"}.get(record_type, "record_not_found")
        edits = RowChange.objects.visible_to(actor).filter(record_type=record_type, record_id=record_id)
        last = edits.gone().order_by("-pk").first()
        if last and last.is_erased:
            raise Refusal(code, f"{last.reference} has been erased for good.", "It cannot be brought back.")
        if last:
            message = f"{last.reference} was deleted by {last.change.author}."
            for_owner = f"{last.reference} is deleted. Restore it on its own page."
            if last.change.author.is_owner:
                raise Refusal(code, message, "Only they can bring it back, on their pages.", for_owner=for_owner)
            raise Refusal(code, message, f"If the user wants it back: {last.change.undo_call}", for_owner=for_owner)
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
    row = find(project, model.type_name(), record_id, actor)
    assert isinstance(row, model)
    return row


def record(project: Project | None, kind: Kind, number: int, actor: Actor) -> Record:
    row = find(project, kind, number, actor)
    assert isinstance(row, Record)
    return row
