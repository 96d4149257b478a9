"""Arguments that a call holds and its action has no use for.

A tool's actions share one flat schema, so a model is offered arguments that only another action takes. A write must not
drop what those say. It must not trip over filler either: some apps make the model send every argument, and a choice
cannot be left empty.
"""

from collections.abc import Mapping

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import arguments, flowstate2
from flowstate_site.mcp.arguments import Parameter
from flowstate_site.mcp.registry import Action, Tool
from memory.models import Category, Priority, Project, Record
from memory.text.limits import one_line

READ_BY_THE_GATE = ("action", "model", "window", *flowstate2.PROJECT_ALIASES)
USUAL_CHOICES = (Priority.NORMAL, Category.OTHER, Record.Status.PENDING, Project.Status.ACTIVE)
"""What a row has if nobody says otherwise."""


def meant(tool: Tool, raw: Mapping[str, object]) -> frozenset[str]:
    """Return the arguments that say something: they are neither empty nor what a model fills in for want of a value."""
    offered = tool.properties
    is_filled_in = tool.listed_everywhere <= raw.keys()

    def says_something(name: str, value: object) -> bool:
        if arguments.is_filler(value):
            return False
        choices = offered.get(name, {}).get("enum")
        if is_filled_in and choices and value == choices[0]:
            return False
        return not any(_is_usual(action.parameters[name], value) for action in _actions_taking(tool, name))

    return frozenset(name for name, value in raw.items() if says_something(name, value))


def check(
    tool: Tool, action: Action, raw: Mapping[str, object], meant: frozenset[str], *, is_older_name: bool
) -> list[str]:
    """Refuse a write that would lose something. Return the other unused arguments that were not empty."""
    unused = [name for name in raw if name not in (*action.parameters, *READ_BY_THE_GATE)]
    unused = [name for name in unused if not arguments.is_filler(raw[name])]
    for name in unused:
        # FlowState 2's tools offered arguments that today's schema lacks.
        if name in meant and (name in tool.properties or is_older_name):
            others = _actions_taking(tool, name)
            if _is_content(name, others):
                raise _refusal(tool, action, one_line(name[:80], 40), others)
    return [one_line(name[:80], 40) for name in unused[:10]]


def _actions_taking(tool: Tool, name: str) -> list[Action]:
    return [action for action in tool.actions.values() if name in action.parameters]


def _is_usual(parameter: Parameter, raw: object) -> bool:
    try:
        value = parameter.read(raw)
    except Refusal:  # The value may be meant for another action's argument of this name.
        return False
    return value is None or value == parameter.default or (bool(parameter.choices) and value in USUAL_CHOICES)


def _is_content(name: str, others: list[Action]) -> bool:
    """Return whether dropping the argument would lose something. The project, or a list's order or page, would not."""
    if name == "project":
        return False
    if not others or name.endswith("_id") or any(action.writes for action in others):
        return True
    return others[0].parameters[name].is_text


def _refusal(tool: Tool, action: Action, name: str, others: list[Action]) -> Refusal:
    called = f"{tool.name} {action.name}".strip()
    message = f"{called} takes no `{name}`, and would lose what it says. Nothing was saved."
    own = ", ".join(parameter.name for parameter in action.parameters.values() if parameter.arg.listed)
    elsewhere = f" `{name}` is for {', '.join(other.name for other in others)}." if others else ""
    choices = tool.properties.get(name, {}).get("enum")
    filler = f' If you must send every argument, give it "{choices[0]}".' if choices else ""
    return Refusal("bad_request", message, f"Leave it out. This takes {own}.{elsewhere}{filler}", field=name)
