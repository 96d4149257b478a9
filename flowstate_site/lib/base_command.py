"""What all of FlowState's own commands share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.core import management
from django.core.management.base import BaseCommand, CommandParser

from flowstate_site.lib import subcommands, terminal
from flowstate_site.lib.control import PACKAGES
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.private_files import expand_user
from flowstate_site.lib.refusal import Refusal

DJANGOS_FLAGS = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"}


class Command(BaseCommand):
    """`flowstate --help` lists a command under its `group`, with the first sentence of its `help`."""

    group: Group | None = None
    is_first_in_group = False
    notes = ""
    """The fine print for the reference page, as Markdown: rules and limits that its page in the manual leaves out."""
    requires_system_checks = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # Django has no setting for the parser's class.
        parser.parse_args = partial(subcommands.parse, parser)  # type: ignore[method-assign, assignment]
        return parser

    def handle(self, *args: Any, **flags: Any) -> None:
        """Run the subcommand. A command that has none overrides this."""
        flags["handler"](**flags)

    def say(self, *lines: str) -> None:
        """Print the lines that are not empty. They are escaped, since they may hold what an app wrote."""
        for line in filter(None, lines):
            self.stdout.write(terminal.escape(line))
        self.stdout.flush()

    def warn(self, text: str) -> None:
        self.stderr.write(terminal.escape(f"flowstate: {text}"))

    def print_table(self, headings: Sequence[str], rows: Sequence[Sequence[object]], *, if_empty: str = "") -> None:
        if rows:
            self.stdout.write(terminal.table(headings, rows))
        else:
            self.say(if_empty)


def is_ours(app: str) -> bool:
    return app.partition(".")[0] in PACKAGES


def load(name: str) -> management.BaseCommand:
    module = name.replace("-", "_")
    app = management.get_commands()[module]
    command = management.load_command_class(app, module)
    if is_ours(app):
        command.suppressed_base_arguments = DJANGOS_FLAGS
    return command


@contextmanager
def escaping_refusals() -> Iterator[None]:
    """Escape a refusal for the terminal. It may name a project, and so hold what an app wrote."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(refusal.code, terminal.escape(refusal.message), terminal.escape(refusal.next_step)) from refusal


def path(text: str) -> Path:
    return expand_user(text).resolve()
