"""All that a program can name, a line each: tools, arguments, commands, flags, variables and routes."""

from django.urls import URLResolver, get_resolver

from flowstate_site.lib import options
from flowstate_site.mcp import older_names
from flowstate_site.mcp.catalogue import TOOLS
from flowstate_site.reference import commands
from tests.support.environment import ROOT

NEEDS = " needs "
"""In the lines that may go, and may not come."""


def lines():
    return sorted(
        {*_tools(), *_commands(), *_routes(), *(f"variable {each.variable}" for each in options.ALL.values())}
    )


def _tools():
    yield from (f"tool {name}" for name in older_names.NAMES)
    for tool in TOOLS.values():
        for action in tool.actions.values():
            yield (subject := f"tool {tool.name} {action.name}".strip())
            for name, parameter in action.parameters.items():
                yield f"{subject} takes {name}: {parameter.schema()['type']}"
                yield from (
                    f"{subject} takes {name} = {word}" for word in {**parameter.choices, **parameter.arg.aliases}
                )
                yield from [f"{subject}{NEEDS}{name}"] * parameter.required


def _commands():
    for name, parser in commands.parsers().items():
        yield (subject := f"command {name}")
        arguments = commands.arguments_of(parser)
        places = {each: f"word {at}" for at, each in enumerate((a for a in arguments if not a.option_strings), start=1)}
        for argument in arguments:
            for spelling in argument.option_strings or [places[argument]]:
                yield f"{subject} takes {spelling}"
                yield from (f"{subject} takes {spelling} = {word}" for word in argument.choices or ())
                is_needed = argument.required if argument.option_strings else argument.nargs not in ("?", "*")
                yield from [f"{subject}{NEEDS}{spelling}"] * is_needed


def _routes():
    def paths(patterns, start=""):
        for each in patterns:
            if not isinstance(each, URLResolver):
                yield f"{start}{each.pattern}"
            elif each.namespace != "admin":  # Those follow the models, and are for people.
                yield from paths(each.url_patterns, f"{start}{each.pattern}")

    for file in ROOT.glob("flowstate_site/urls/[a-z]*.py"):
        patterns = getattr(get_resolver(f"flowstate_site.urls.{file.stem}").urlconf_module, "urlpatterns", ())
        yield from (f"route {file.stem} /{path}" for path in paths(patterns))
