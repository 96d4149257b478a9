"""Load Django, and run a management command under its `flowstate` name."""

import gc
import os
from difflib import get_close_matches

import django
from django.core import management

from identity import terminal
from identity.refusal import Refusal

OUR_APPS = {"flowstate_site", "identity", "memory", "review", "relay"}
WITHOUT_DATABASE = {"check", "diffsettings", "makemigrations", "optimizemigration", "squashmigrations"}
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
    module = name.replace("-", "_")
    known = management.get_commands()
    if module not in known:
        close = get_close_matches(module, [*known, "mcp", "status", "stop", "demo"], n=1)
        hint = f"Did you mean `{close[0].replace('_', '-')}`? " if close else ""
        raise Refusal("bad_request", f"There is no command {name!r}.", f"{hint}`flowstate --help` lists them.")
    if module in NOT_FOR_FLOWSTATE:
        raise Refusal("bad_request", f"Django's {module} does not fit FlowState.", f"Use {NOT_FOR_FLOWSTATE[module]}.")
    # Ours know whether they need the database. Django's would open any file that --db names, and migrate it with no
    # safety copy.
    if known[module] not in OUR_APPS and module not in WITHOUT_DATABASE and not {"-h", "--help"} & set(arguments):
        from memory.safekeeping import database  # Its models need Django set up.

        database.prepare()
    try:
        management.load_command_class(known[module], module).run_from_argv(["flowstate", name, *arguments])
    except Refusal as refusal:  # It may name a project, and so hold what an app wrote.
        raise Refusal(refusal.code, terminal.escape(refusal.message), terminal.escape(refusal.next_step)) from refusal
