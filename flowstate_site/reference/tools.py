"""The reference page of the tools, written from their declarations."""

from collections.abc import Iterator
from datetime import date

from flowstate_site.mcp import flowstate2
from flowstate_site.mcp.arguments import Parameter
from flowstate_site.mcp.calls import format_call
from flowstate_site.mcp.catalogue import TOOLS
from flowstate_site.mcp.registry import Action, Tool
from memory.models import Project
from memory.models.base import MAX_ID

INTRODUCTION = """\
# Tools

Written by `python3 manage.py reference tools > docs/tools.md`. [Calls and answers](calls.md) has what all tools share.
An argument in **bold** is required. Every tool that writes also takes `model`.
One with a † works in every profile, but only the `full` profile lists it to the model."""


def page() -> str:
    parts = [INTRODUCTION]
    for tool in TOOLS.values():
        parts += _describe_tool(tool)
    parts += _describe_older_names()
    return "\n\n".join(parts)


def _describe_tool(tool: Tool) -> Iterator[str]:
    yield f"## {tool.name}"
    about = tool.about or tool.actions[""].about
    where = (
        "to apps on the [card list](pages.md#cards)"
        if tool.page
        else f"from the `{tool.profile.name.lower()}` profile up"
    )
    yield f"{about} Listed {where}."
    if tool.selector:
        actions = [
            f"| `{action.name}` | {action.effect} | {_arguments(action)} | {action.about} |"
            for action in tool.actions.values()
        ]
        yield "\n".join(["| Action | Effect | Arguments | Notes |", "|---|---|---|---|", *actions])
    required = set(tool.schema().get("required", ()))
    rows = []
    for name, meanings in _meanings(tool).items():
        for meaning, taken_by in meanings.items():
            which = f" ({', '.join(f'`{action}`' for action in taken_by)})" if len(meanings) > 1 else ""
            rows.append(f"| {_name(name, name in required)}{which} | {meaning} |")
    yield "\n".join(["| Argument | Value | Notes |", "|---|---|---|", *rows])


def _meanings(tool: Tool) -> dict[str, dict[str, list[str]]]:
    """Return what the table says of each argument, and for which actions. They share names, but not always limits."""
    meanings: dict[str, dict[str, list[str]]] = {}
    for action in tool.actions.values():
        for name, parameter in action.parameters.items():
            if parameter.arg.listed:
                notes = f"{parameter.arg.about} {parameter.arg.notes}".strip()
                notes = f"{notes} †".strip() if parameter.arg.is_rare else notes
                meanings.setdefault(name, {}).setdefault(f"{_values(parameter)} | {notes}", []).append(action.name)
    return meanings


def _describe_older_names() -> Iterator[str]:
    yield "## Older names"
    yield (
        "These [still answer](specialists.md#older-names). "
        "Arguments that a row does not mention, `action` too, keep their names."
    )
    rows = []
    for name, meaning in flowstate2.NAMES.items():
        for action, now in (meaning if isinstance(meaning, dict) else {"": meaning}).items():
            older = f"`{name}` `{action}`" if action else f"`{name}`"
            renamed = ", ".join(f"{old} is {new or 'ignored'}" for old, new in now.renamed.items())
            call = format_call(now.tool, **now.fixed) if now.fixed else now.tool
            rows.append(f"| {older} | `{call}` | {renamed} |")
    yield "\n".join(["| Older | Now | Arguments |", "|---|---|---|", *rows])


def _name(name: str, required: bool) -> str:
    return f"**{name}**" if required else name


def _arguments(action: Action) -> str:
    return ", ".join(_name(name, parameter.required) for name, parameter in action.parameters.items())


def _values(parameter: Parameter) -> str:
    low, high = parameter.arg.between
    if parameter.choices:
        value = ", ".join(f"`{choice}`" for choice in parameter.choices)
    elif parameter.type is str:
        value = f"text, up to {parameter.arg.limit:,} characters"
    elif parameter.arg.ceiling != MAX_ID:
        value = f"number; more than {parameter.arg.ceiling} counts as {parameter.arg.ceiling}"
    elif parameter.type is int:
        value = "number" if high == MAX_ID else f"{low} to {high}"
    else:
        value = {Project: "project", float: "0 to 1", bool: "true or false", date: "date"}[parameter.type]
    return f"list of up to {parameter.arg.most_items}: {value}" if parameter.many else value
