"""The reference page of the commands, written from their parsers.

The usage lines are not argparse's, which differ with the version of Python and the width of the terminal.
"""

import inspect
from argparse import SUPPRESS, Action, ArgumentParser
from collections.abc import Iterator

from flowstate_site.lib import subcommands
from flowstate_site.management import common_flags, overview

WIDTH = 100
INTRODUCTION = """\
# Commands

Written by `python3 manage.py reference commands > docs/commands.md`.

A flag may stand anywhere after the command's name. A command that is refused says why on stderr and exits with 1, and
one that is malformed exits with 2. Some need [a real terminal](running.md#commands). All take these flags:
"""


def page() -> str:
    shared = [f"- `{'|'.join(names)} {value}`: {about}" for names, (value, about) in common_flags.FLAGS.items()]
    parts = ["\n".join([INTRODUCTION, *shared])]
    for command in overview.list_commands():
        parts.append(f"## {command.name}")
        parts += _describe(command.parser, inspect.cleandoc(command.notes))
    return "\n\n".join(parts)


def arguments_of(parser: ArgumentParser) -> list[Action]:
    return [action for action in parser._actions if action.help != SUPPRESS and action.dest != "help"]


def is_required(argument: Action) -> bool:
    return argument.required if argument.option_strings else argument.nargs not in ("?", "*")


def _describe(parser: ArgumentParser, notes: str = "") -> Iterator[str]:
    subparsers = subcommands.subparsers_of(parser)
    default = parser.get_default("default_subcommand")
    if subparsers and default:
        yield f"{parser.description} The default subcommand is `{default}`."
    else:
        yield parser.description or ""
    if notes:
        yield notes

    if subparsers:
        for subparser in subparsers.values():
            yield f"### {subparser.prog.removeprefix('flowstate ')}"
            yield from _describe(subparser)
        return
    yield f"```\n{_usage(parser)}\n```"
    if explained := [argument for argument in arguments_of(parser) if argument.help]:
        yield "\n".join(f"- `{_spell(argument)}`: {str(argument.help) % vars(argument)}" for argument in explained)


def _usage(parser: ArgumentParser) -> str:
    lines = [parser.prog]
    for argument in sorted(arguments_of(parser), key=lambda argument: bool(argument.option_strings)):
        part = _spell(argument) if is_required(argument) else f"[{_spell(argument)}]"
        if len(lines[-1] + part) > WIDTH:
            lines.append("   ")
        lines[-1] += f" {part}"
    return "\n".join(lines)


def _spell(argument: Action) -> str:
    flag = "|".join(argument.option_strings)
    if argument.nargs == 0:
        return flag
    value = "|".join(map(str, argument.choices or ())) or str(argument.metavar or argument.dest.upper())
    if argument.nargs in ("*", "+"):
        value += " ..."
    return f"{flag} {value}".strip()
