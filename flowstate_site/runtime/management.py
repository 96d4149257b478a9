"""Load Django, and run a management command under its `flowstate` name."""

import gc
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TypeVar

import django
from django.core import management
from django.db import Error

from identity import terminal
from identity.refusal import Refusal

T = TypeVar("T")

OUR_APPS = {"flowstate_site", "identity", "memory", "review", "relay"}
WITHOUT_DATABASE = {"check", "diffsettings", "makemigrations", "optimizemigration", "squashmigrations"}
DJANGOS_FLAGS = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"}
NOT_FOR_FLOWSTATE = {"runserver": "`flowstate serve`", "test": "`python3 manage.py test` in a checkout"}


def set_up_django() -> None:
    # Not setdefault: an app started from a Django developer's shell passes that project's settings on.
    os.environ["DJANGO_SETTINGS_MODULE"] = "flowstate_site.settings"
    # Importing makes objects that all stay, and a call makes thousands that die at once. Neither gains from a
    # collection every 700.
    gc.set_threshold(20_000)
    django.setup()


def run(name: str, arguments: list[str]) -> None:
    set_up_django()
    from memory.safekeeping import database  # Its models need Django set up.

    module = name.replace("-", "_")
    known = management.get_commands()
    if module not in known:
        close = get_close_matches(module, [*known, "mcp", "hook", "status", "stop", "demo"], n=1)
        hint = f"Did you mean `{close[0].replace('_', '-')}`? " if close else ""
        raise Refusal("bad_request", f"There is no command {name!r}.", f"{hint}`flowstate --help` lists them.")
    if module in NOT_FOR_FLOWSTATE:
        raise Refusal("bad_request", f"Django's {module} does not fit FlowState.", f"Use {NOT_FOR_FLOWSTATE[module]}.")
    # Ours know whether they need the database. Django's would open any file that --db names, and migrate it with no
    # safety copy.
    if known[module] not in OUR_APPS and module not in WITHOUT_DATABASE and not {"-h", "--help"} & set(arguments):
        database.prepare()
    command = load(name)
    with _refusals_as_text():
        try:
            command.run_from_argv(["flowstate", name, *arguments])
        except Error as error:
            if refusal := database.as_refusal(error):
                raise refusal from error
            raise


def load(name: str) -> management.BaseCommand:
    module = name.replace("-", "_")
    app = management.get_commands()[module]
    command = management.load_command_class(app, module)
    if app in OUR_APPS:
        command.suppressed_base_arguments = DJANGOS_FLAGS
    return command


def output_of(name: str, arguments: list[str], cwd: str) -> str | None:
    """What an everyday command prints. None if it has to run at the user's terminal: to write, or to explain itself."""
    from flowstate_site.management.everyday import Command  # Its models need Django set up.

    command = load(name)
    assert isinstance(command, Command)
    try:
        flags = vars(command.create_parser("flowstate", name).parse_args(command.as_text(arguments)))
    except (management.CommandError, SystemExit):
        return None
    if command.writes(flags):
        return None
    command.cwd, printed = cwd, io.StringIO()
    try:
        with _refusals_as_text():
            command.execute(**flags, stdout=printed)
    except Refusal:
        if printed.getvalue():  # An errand's answer holds either the output or the refusal.
            return None
        raise
    return printed.getvalue()


def run_errand(errand: Callable[[], T]) -> T:
    """In a process that ends straight after it."""
    set_up_django()
    from flowstate_site.tools import bookkeeping  # Its models need Django set up.

    result = errand()
    bookkeeping.flush_before_exit()
    return result


@contextmanager
def _refusals_as_text() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:  # It may name a project, and so hold what an app wrote.
        raise Refusal(refusal.code, terminal.escape(refusal.message), terminal.escape(refusal.next_step)) from refusal
