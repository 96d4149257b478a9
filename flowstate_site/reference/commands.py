"""The reference page of the commands, written from their parsers."""

import re
from argparse import SUPPRESS, Action, ArgumentParser

from flowstate_site import cli
from flowstate_site.lib import base_command
from flowstate_site.management import quick_commands

WIDTH = 100
INTRODUCTION = """\
# Commands

Written by `python3 manage.py reference commands > docs/commands.md`.
[Running it](running.md#commands) has what all commands share."""


def parsers() -> dict[str, ArgumentParser]:
    """In the order of `flowstate --help`."""
    return {
        name: quick_commands.parser_of(name)
        if name in cli.QUICK_COMMANDS
        else base_command.load(name).create_parser("flowstate", name)
        for name in re.findall(r"^  ([a-z][\w-]+) ", cli.HELP, re.M)
    }


def arguments_of(parser: ArgumentParser) -> list[Action]:
    return [each for each in parser._actions if each.help != SUPPRESS and each.dest != "help"]


def page() -> str:
    parts = [INTRODUCTION]
    for name, parser in parsers().items():
        parts += [f"## {name}", " ".join((parser.description or "").split()), f"```\n{_usage(name, parser)}\n```"]
        explained = (each for each in arguments_of(parser) if each.help and each.metavar != "...")
        parts += ["\n".join(f"- `{_spelled(each)}`: {str(each.help) % vars(each)}" for each in explained)]
    return "\n\n".join(filter(None, parts))


def _usage(name: str, parser: ArgumentParser) -> str:
    if parser.usage:
        return re.sub(r"(?m)^ +", "", parser.usage % vars(parser)).strip()
    lines = [f"flowstate {name}"]
    for part in map(_in_usage, arguments_of(parser)):
        lines += ["   "] * (len(lines[-1] + part) > WIDTH)
        lines[-1] += f" {part}"
    return "\n".join(lines)


def _spelled(argument: Action) -> str:
    value = "|".join(map(str, argument.choices or ())) or str(argument.metavar or argument.dest.upper())
    value += " ..." * (argument.nargs in ("*", "+"))
    return " ".join(filter(None, ["|".join(argument.option_strings), value * (argument.nargs != 0)]))


def _in_usage(argument: Action) -> str:
    is_required = argument.required if argument.option_strings else argument.nargs not in ("?", "*")
    return _spelled(argument) if is_required else f"[{_spelled(argument)}]"
