"""All that a program can name, a line each: tools, arguments, commands, flags, variables and routes."""

from argparse import ArgumentTypeError
from contextlib import suppress
from itertools import product

from django.urls import URLResolver, get_resolver

from flowstate_site.lib import options, subcommands
from flowstate_site.management import flowstate2, overview
from flowstate_site.mcp import flowstate2 as older_names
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
                if parameter.required:
                    yield f"{subject}{NEEDS}{name}"


def _commands():
    """A line is given only after a command line that has its word or flag has been parsed."""
    for command in overview.list_commands():
        subject = f"command {command.name}"
        yield subject
        forms = list(_forms(command.parser))
        for words, parser in forms:
            facts = set(_facts(command.parser, words, parser))
            if words:
                yield " ".join([subject, *words])
                yield from (" ".join([subject, *words]) + fact for fact in facts)
            # A subcommand's own plain arguments may be required where the command's are not. Its flags may not.
            yield from (subject + fact for fact in facts if not (words and fact.startswith(f"{NEEDS}word")))
        if all(words for words, _ in forms):
            yield f"{subject}{NEEDS}word 1"
    yield from (f"command {name} takes word 1 = {word}" for name, word in flowstate2.RETIRED)


def _forms(parser, words=()):
    """Yield each way to name a subcommand, with its parser. Leaving the default one out is such a way."""
    subparsers = subcommands.subparsers_of(parser)
    if not subparsers:
        yield words, parser
        return
    if default := parser.get_default("default_subcommand"):
        yield from _forms(subparsers[default], words)
    for word, subparser in subparsers.items():
        yield from _forms(subparser, (*words, word))


def _facts(command_parser, words, parser):
    arguments = commands.arguments_of(parser)
    plain = [argument for argument in arguments if not argument.option_strings]
    flags = [argument for argument in arguments if argument.option_strings]
    all_words = [*words, *(_samples(argument)[0] for argument in plain)]
    required = [part for flag in flags if flag.required for part in (flag.option_strings[0], _samples(flag)[0])]

    def check(line):
        parsed = vars(command_parser.parse_args([*line, *required]))
        assert parsed.get("handler") == parser.get_default("handler"), line

    check(all_words)
    for place, word in enumerate(words, start=1):
        yield from (f" takes word {place}", f" takes word {place} = {word}")
    for place, argument in enumerate(plain, start=len(words) + 1):
        yield f" takes word {place}"
        for choice in argument.choices or ():
            check([*all_words[: place - 1], choice, *all_words[place:]])
            yield f" takes word {place} = {choice}"
        if commands.is_required(argument):
            yield f"{NEEDS}word {place}"
    for flag in flags:
        # A flag that takes a list would swallow the words behind it.
        places = [len(all_words)] if flag.nargs == "+" else range(len(all_words) + 1)
        values = [[]] if flag.nargs == 0 else [[sample] for sample in _samples(flag)]
        for spelling, place, value in product(flag.option_strings, places, values):
            check([*all_words[:place], spelling, *value, *all_words[place:]])
            yield f" takes {spelling}"
            if flag.choices:
                yield f" takes {spelling} = {value[0]}"
            if flag.required:
                yield f"{NEEDS}{spelling}"


def _samples(argument):
    """Return the argument's choices, or else one value that it takes."""
    if argument.choices:
        return list(argument.choices)
    for sample in ("30", "todo:1", "chat:1", "127.0.0.1", "low", "sonnet"):
        with suppress(ArgumentTypeError, ValueError):
            (argument.type or str)(sample)
            return [sample]
    raise AssertionError(f"Add a sample for {argument.dest}.")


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
