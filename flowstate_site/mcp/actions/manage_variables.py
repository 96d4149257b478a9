from collections.abc import Sequence
from typing import Annotated

from flowstate_site.mcp.actions import common, specialist
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from memory.models import Project, Variable
from memory.recall import lookup
from memory.text import limits
from memory.work import knowhow
from review import intake

Value = Annotated[str, Arg(limit=limits.SUMMARY, verbatim=True)]
Description = Annotated[str, Arg(limit=limits.NOTE)]

manage_variables = Tool(
    "manage_variables",
    "Project variables",
    "A project's settings by name, such as hosts and ports. Never a secret's value: say where it is kept.",
    Profile.FULL,
)


@manage_variables.action("list", effect=Effect.READ)
def list_variables(call: Call, project: Project, category: Variable.Category | None = None, offset: int = 0) -> Reply:
    """List the variables by category and name."""
    chosen = project.variables.filter(**common.given(category=category))
    return specialist.listing(call, chosen.order_by("category", "name"), offset)


@manage_variables.action("create", effect=Effect.ADDITIVE)
def create(
    call: Call,
    project: Project,
    name: str,
    value: Value = "",
    description: Description = "",
    category: Variable.Category = Variable.Category.CUSTOM,
    is_secret: bool = False,
) -> Reply:
    """Add a variable. Its name must be unique within its category."""
    row = Variable(
        project=project, name=name, value=value, description=description, category=category, is_secret=is_secret
    )
    return common.saved(call, knowhow.add(row, actor=call.actor))


@manage_variables.action("update", effect=Effect.DESTRUCTIVE)
def update(
    call: Call,
    project: Project,
    variable_id: int,
    name: str = "",
    value: Value = "",
    description: Description = "",
    category: Variable.Category | None = None,
    is_secret: bool | None = None,
    clear: Annotated[Sequence[str], Arg("Fields to empty.", choices=("value", "description"))] = (),
) -> Reply:
    """Change only the fields that you give."""
    row = lookup.one(Variable, project, variable_id, call.actor)
    values = common.given(name=name, value=value, description=description, category=category, is_secret=is_secret)
    emptied = {field: "" for field in clear if field not in values}
    return common.saved(call, *intake.update(row, common.without_echoes(row, values) | emptied, actor=call.actor))


@manage_variables.action("delete", effect=Effect.DESTRUCTIVE, repeatable=True)
def delete(call: Call, project: Project, variable_id: int) -> Reply:
    """Delete a variable, only if the user asks. Can be undone."""
    return common.delete(call, lookup.one(Variable, project, variable_id, call.actor), project)
