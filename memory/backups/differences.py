"""How the owner's data differs between the database in use and a backup."""

from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple
from uuid import UUID

from django.db.backends.base.base import BaseDatabaseWrapper

from memory.db import schema
from memory.models import Claim, Journaled, Project, Record, journaled_models


class Since(Enum):
    """What has become of a row since the backup."""

    ADDED = "added"
    EDITED = "edited"
    DELETED = "deleted"
    MOVED = "moved"


class Difference(NamedTuple):
    since: Since
    model: type[Journaled]
    key: int
    """The key and the project are today's, unless the row is only in the backup."""
    project: UUID
    type_name: str
    key_then: int | None = None
    project_then: UUID | None = None


class _State(NamedTuple):
    key: int
    project: UUID
    updated_at: object
    type_name: str


def find(backup: BaseDatabaseWrapper) -> Iterator[Difference]:
    """Yield the differences, oldest first, and each model's after those of the models that it refers to."""
    for model in journaled_models():
        if model is Claim:  # A claim ends with its session, so it is not compared.
            continue
        with schema.using(backup):
            earlier = dict(_states(model))
        for uuid, now in _states(model):
            if (then := earlier.pop(uuid, None)) is None:
                yield Difference(Since.ADDED, model, now.key, now.project, now.type_name)
            elif then.project != now.project:
                yield Difference(Since.MOVED, model, now.key, now.project, now.type_name, then.key, then.project)
            elif then.updated_at != now.updated_at:
                yield Difference(Since.EDITED, model, now.key, now.project, now.type_name, then.key, then.project)
        for then in earlier.values():
            yield Difference(Since.DELETED, model, then.key, then.project, then.type_name, then.key, then.project)


def _states(model: type[Journaled]) -> list[tuple[UUID, _State]]:
    columns = ["uuid", "pk", "uuid" if model is Project else "project__uuid", "updated_at"]
    if model is Record:
        columns.append("kind")
    rows: Any = model._default_manager.order_by("pk").values_list(*columns)
    return [
        (uuid, _State(key, project, updated_at, kind[0] if kind else model.type_name()))
        for uuid, key, project, updated_at, *kind in rows.iterator()
    ]
