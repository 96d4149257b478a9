"""What all of FlowState's own commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core import management
from django.core.management.base import BaseCommand

from flowstate_site.lib import terminal
from flowstate_site.lib.control import PACKAGES
from flowstate_site.lib.private_files import expanded
from flowstate_site.lib.refusal import Refusal


class Command(BaseCommand):
    requires_system_checks = []

    def say(self, *lines: str) -> None:
        """Those that are not empty. They may hold what an app wrote, so the terminal must not obey them."""
        for line in filter(None, lines):
            self.stdout.write(terminal.escape(line))
        self.stdout.flush()


DJANGOS_FLAGS = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"}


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
def refusals_as_text() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:  # It may name a project, and so hold what an app wrote.
        raise Refusal(refusal.code, terminal.escape(refusal.message), terminal.escape(refusal.next_step)) from refusal


def path(text: str) -> Path:
    return expanded(text).resolve()
