from collections.abc import Sequence
from typing import Annotated

from flowstate_site.mcp.actions import common, specialist
from flowstate_site.mcp.actions.common import Details
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from memory.models import Method, Project
from memory.recall import lookup
from memory.text import limits
from memory.work import knowhow
from review import intake

Description = Annotated[str, specialist.sharing_room("steps", specialist.ROOM)]
Steps = Annotated[Sequence[str], specialist.sharing_room("description", limits.NOTE)]

manage_methods = Tool(
    "manage_methods",
    "Project methods",
    "A project's procedures, step by step: how to deploy, test or release. For a single fact, use log_work.",
    Profile.FULL,
)


@manage_methods.action("list", effect=Effect.READ)
def list_methods(call: Call, project: Project, category: Method.Category | None = None, offset: int = 0) -> Reply:
    """List the methods by name."""
    return specialist.listing(call, project.methods.filter(**common.given(category=category)).order_by("name"), offset)


@manage_methods.action("create", effect=Effect.ADDITIVE)
def create(
    call: Call,
    project: Project,
    name: str,
    description: Description,
    category: Method.Category = Method.Category.OTHER,
    steps: Steps = (),
    code_example: Details = "",
    related_component_id: int | None = None,
) -> Reply:
    """Add a method under a name that no other has."""
    specialist.check_room(description=description, steps=steps)
    row = Method(project=project, name=name, description=description, category=category, steps=list(steps))
    row.code_example = code_example
    row.component = specialist.component(call, project, related_component_id)
    return common.saved(call, knowhow.add(row, actor=call.actor))


@manage_methods.action("update", effect=Effect.DESTRUCTIVE)
def update(
    call: Call,
    project: Project,
    method_id: int,
    name: str = "",
    description: Description = "",
    category: Method.Category | None = None,
    steps: Steps = (),
    code_example: Details = "",
    related_component_id: int | None = None,
    clear: Annotated[Sequence[str], Arg("Fields to empty.", choices=("steps", "code_example"))] = (),
) -> Reply:
    """Change only the fields that you give. `steps` replaces all the steps."""
    row = lookup.one(Method, project, method_id, call.actor)
    specialist.check_room(description=description or row.description, steps=steps or row.steps)
    values = common.given(name=name, description=description, category=category, code_example=code_example)
    component = specialist.component(call, project, related_component_id)
    values |= common.given(steps=list(steps) or None, component=component.name if component else None)
    emptied = {field: [] if field == "steps" else "" for field in clear if field not in values}
    return common.saved(call, *intake.update(row, common.without_echoes(row, values) | emptied, actor=call.actor))


@manage_methods.action("delete", effect=Effect.DESTRUCTIVE, repeatable=True)
def delete(call: Call, project: Project, method_id: int) -> Reply:
    """Delete a method, only if the user asks. Can be undone."""
    return common.delete(call, lookup.one(Method, project, method_id, call.actor), project)
