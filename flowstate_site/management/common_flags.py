"""The flags that every command takes. They choose the memory, so they act before Django reads its settings."""

import os
import sys

from flowstate_site.lib import home, options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.management import flowstate2

FLAGS = {
    ("-p", "--profile"): ("NAME", "Use a separate memory, with its own data folder."),
    ("--home",): ("DIR", "Use this data folder instead of ~/.flowstate."),
    ("--db",): ("FILE", "Use this database instead of the data folder's."),
    ("--tools",): ("SET", "Which tools apps are shown: core, default or full."),
}
"""Each flag's spellings, with the name of its value and its help."""


def split(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Take these flags out, wherever they stand. argparse would read a search for `-pedantic` as `-p edantic`."""
    long_names = {spelling: flag[-1] for flag in [*FLAGS, (flowstate2.TRANSPORT,)] for spelling in flag}
    flags = {}
    rest = []
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=")
        if argument == "--":
            rest += [argument, *remaining]
        elif name in long_names:
            flags[long_names[name]] = value if equals else next(remaining, "")
        else:
            rest.append(argument)
    return flags, rest


def apply(flags: dict[str, str], command: str) -> None:
    for name, value in flags.items():
        if not value or value.startswith("-"):
            raise Refusal("bad_request", f"{name} needs a value.", "`flowstate --help` says which.")
    # These variables would lead back to the memory that was not asked for.
    if flags.keys() & {"--home", "--profile"}:
        os.environ.pop(options.DB.variable, None)
    if flags.keys() & {"--db", "--profile"}:
        os.environ.pop(options.DATABASE_URL.variable, None)
    if "--home" in flags:
        os.environ[home.VARIABLE] = str(home.absolute(flags["--home"]))
    if "--profile" in flags:
        _choose_profile(flags["--profile"], command)
    options.DB.set_from_flag(flags.get("--db"))
    options.TOOLS.set_from_flag(flags.get("--tools"))


def _choose_profile(name: str, command: str) -> None:
    home.choose_profile(name)
    if not home.profile() or home.data_folder().exists():
        return
    if command in ("brief", "search", "todos", "log"):  # With these, -p is easily taken for --project.
        raise Refusal("bad_request", f"There is no profile {home.profile()}.", "A project is named with --project.")
    print(f"flowstate: the profile {home.profile()} is new, and so has no projects.", file=sys.stderr)
