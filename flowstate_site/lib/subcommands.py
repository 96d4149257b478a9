"""Subcommands such as `relay enroll`, on argparse's subparsers.

Left to itself, argparse refuses a subcommand's flag in front of its word, a flag between two plain arguments, and
a command whose subcommand is left out. Users write all three, so `parse` picks the subparser itself.
"""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable, Iterator, Sequence


class Subcommands:
    """A parser's subcommands. Each of them takes the flags that the parser has so far."""

    def __init__(self, parser: ArgumentParser, *, default: str | None = None) -> None:
        self._shared = ArgumentParser(add_help=False, parents=[parser])
        self._subparsers = parser.add_subparsers(
            title=f"subcommands (default: {default})" if default else "subcommands", metavar="SUBCOMMAND", required=True
        )
        parser.set_defaults(default_subcommand=default)
        parser.epilog = f"`{parser.prog} SUBCOMMAND --help` explains the arguments of one."

    def add(self, name: str, handler: Callable[..., None] | None, about: str) -> ArgumentParser:
        """Add a subcommand, whose handler gets the arguments as keywords. One that has subcommands needs none."""
        parser = self._subparsers.add_parser(
            name, help=about, description=about, parents=[self._shared], add_help=False
        )
        parser.set_defaults(handler=handler)
        return parser


def subparsers_of(parser: ArgumentParser) -> dict[str, ArgumentParser]:
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            return action.choices
    return {}


def forms_of(parser: ArgumentParser) -> Iterator[ArgumentParser]:
    """Yield the parser of each complete subcommand, however deeply nested, or the parser itself if it has none."""
    subparsers = subparsers_of(parser)
    if not subparsers:
        yield parser
    for subparser in subparsers.values():
        yield from forms_of(subparser)


def parse(parser: ArgumentParser, args: Sequence[str]) -> Namespace:
    subparsers = subparsers_of(parser)
    position = _find_first_word(parser, args)
    if not subparsers:
        # Python 3.11's parse_intermixed_args loses a `--` that comes before the first plain argument.
        if "--" in args[:position]:
            return ArgumentParser.parse_args(parser, args)
        return parser.parse_intermixed_args(args)

    if position is not None and args[position] in subparsers:
        return parse(subparsers[args[position]], [*args[:position], *args[position + 1 :]])

    default = subparsers.get(parser.get_default("default_subcommand"))
    if default and not {"-h", "--help"} & set(args) and (position is None or _takes_words(default)):
        return parse(default, args)

    # All that is left is to print the help, or to complain of a missing or unknown subcommand.
    parser.usage = "".join(form.format_usage().replace("usage:", "      ") for form in forms_of(parser)).strip()
    return ArgumentParser.parse_args(parser, args if position is None else args[position:])


def _find_first_word(parser: ArgumentParser, args: Sequence[str]) -> int | None:
    """Return the position of the first argument that is neither a flag nor a flag's value."""
    actions = [action for form in forms_of(parser) for action in form._actions if action.nargs != 0]
    flags_with_value = [flag for action in actions for flag in action.option_strings]
    is_value = False
    for position, argument in enumerate(args):
        if is_value or argument in ("-", "--"):
            is_value = False
        elif argument.startswith("-"):
            is_value = any(flag.startswith(argument) for flag in flags_with_value)  # A flag may be abbreviated.
        else:
            return position
    return None


def _takes_words(parser: ArgumentParser) -> bool:
    return any(not action.option_strings for action in parser._actions)
