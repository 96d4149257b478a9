"""Editing any row that has words, by the function that knows its type."""

from typing import Any

from identity.actor import Actor
from identity.models import Author
from memory.journal import OpenChange
from memory.models import Component, Method, Project, Variable
from memory.work import components, edits, knowhow, projects
from memory.work.edits import Edited

Correctable = edits.Editable | Variable | Method | Project | Component


def write(
    change: OpenChange, row: Correctable, values: dict[str, Any], *, actor: Actor, author: Author | None = None
) -> Edited:
    """Edit the row within an open change. `author` is whoever worded the edit, if not the one who saves it."""
    if isinstance(row, Project):
        projects.edit(change, row, values, actor=actor)
    elif isinstance(row, Component):
        components.edit(change, row, values)
    elif isinstance(row, Variable | Method):
        knowhow.edit(change, row, values, actor=actor, author=author)
    else:
        return edits.write(change, row, values, actor=actor, author=author)
    return Edited(row, change.receipt)


def project_of(row: Correctable) -> Project:
    return row if isinstance(row, Project) else row.project
