"""Load Django, and run a management command under its `flowstate` name."""

from contextlib import suppress
from difflib import get_close_matches

from django.core import management
from django.db import Error

from flowstate_site.lib import control, launch, options
from flowstate_site.lib.base_command import escaping_refusals, is_ours, load
from flowstate_site.lib.django_setup import set_up_django
from flowstate_site.lib.refusal import Refusal
from flowstate_site.management import quick_commands

WITHOUT_DATABASE = {"check", "diffsettings", "makemigrations", "optimizemigration", "squashmigrations"}
NOT_FOR_FLOWSTATE = {"runserver": "`flowstate serve`", "test": "`python3 manage.py test` in a checkout"}


def run(name: str, arguments: list[str]) -> None:
    set_up_django()
    from memory.db import database  # Its models need Django set up.

    module = name.replace("-", "_")
    known = management.get_commands()
    if module not in known:
        close = get_close_matches(module, [*known, *quick_commands.COMMANDS], n=1)
        hint = f"Did you mean `{close[0].replace('_', '-')}`? " if close else ""
        raise Refusal("bad_request", f"There is no command {name!r}.", f"{hint}`flowstate --help` lists them.")
    if module in NOT_FOR_FLOWSTATE:
        raise Refusal("bad_request", f"Django's {module} does not fit FlowState.", f"Use {NOT_FOR_FLOWSTATE[module]}.")
    # Our commands prepare the database if they need it. Django's would open any file that --db names, and migrate it
    # with no safety copy.
    if not is_ours(known[module]) and module not in WITHOUT_DATABASE and not {"-h", "--help"} & set(arguments):
        database.prepare()
    command = load(name)
    if module != "sync":  # A round may tell of a job's undo on another computer.
        _let_finish_left_jobs(command)
    with escaping_refusals():
        try:
            command.run_from_argv(["flowstate", name, *arguments])
        except Error as error:
            if refusal := database.as_refusal(error):
                raise refusal from error
            raise
    if module != "sync":
        _have_writes_synced(command)


def _let_finish_left_jobs(command: management.BaseCommand) -> None:
    from memory.management import base  # These need Django set up.
    from memory.models import BulkJob

    if not isinstance(command, base.Command):
        return

    def finish() -> None:
        if BulkJob.objects.exists():
            from review.management import left_jobs  # It loads all of review, which most commands do without.

            left_jobs.finish(command.warn)

    command.finish_left_jobs = finish


def _have_writes_synced(command: management.BaseCommand) -> None:
    """Start the service if there is something to sync. The command itself never waits for a carrier."""
    from memory.db import seat  # These need Django set up.
    from memory.management import base

    if not isinstance(command, base.Command) or seat.current() is None or not options.SERVICE.get():
        return
    from relay.sync import background

    with suppress(Error, control.NotRunningError, control.NotAnsweringError):
        if background.has_unsent() and control.status() is None:
            launch.start_service()
