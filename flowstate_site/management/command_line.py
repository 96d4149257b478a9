"""Running a command line.

Loading Django takes longer than everything that `mcp`, `hook`, `status` and `stop` do, so those run without it.
Every other command is a management command, and is imported only when asked for.
"""

import os
import sys

from flowstate_site import __version__
from flowstate_site.lib import console, home, options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.management import common_flags, flowstate2, quick_commands

RUN_IN_SERVICE = {"brief", "search", "todos", "projects", "why"}
"""The management commands that a running service can answer, which saves loading Django."""
ABOUT_THIS_COMPUTER = {"setup", "doctor", "config", "skill", "keychain", "tighten", "update"}
"""The management commands that mean the same on a computer that has joined a team."""


def run(*, as_manage_py: bool) -> int:
    """Return the exit status."""
    os.umask(0o077)
    console.prepare_streams()
    flags, arguments = common_flags.split(sys.argv[1:])
    is_hook = arguments[:1] == ["hook"]
    try:
        common_flags.apply(flags, command=arguments[0] if arguments else "")
        status = _run(arguments, flags, as_manage_py)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        status = 130
    except Refusal as refusal:
        print(f"flowstate: {home.in_this_profile(str(refusal))}", file=sys.stderr)
        status = 1
    except (Exception, SystemExit) as error:
        if console.is_broken_pipe(error):  # As after `| head`. Python would complain again at its last flush.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status = 1
        elif not is_hook:
            raise
        elif isinstance(error, Exception):
            # An error's own message may quote the prompt, and apps keep what a hook prints.
            cause = getattr(error, "strerror", None) or type(error).__name__
            print(f"flowstate: the hook did nothing: {cause}.", file=sys.stderr)
    # Apps show a hook's failure as an error at every start, and take the status 2 for an order to stop.
    return 0 if is_hook else status


def _run(arguments: list[str], flags: dict[str, str], as_manage_py: bool) -> int:
    started_by_an_app = not sys.stdin.isatty()
    arguments = flowstate2.translate(arguments, flags, started_by_an_app=started_by_an_app)
    if not arguments:
        arguments = ["mcp" if started_by_an_app else "help"]
    elif arguments[0] == "help" and len(arguments) > 1:
        arguments = [*arguments[1:], "--help"]

    name, *rest = arguments
    if name in ("help", "-h", "--help"):
        from flowstate_site.management import overview  # Imported late, since it loads Django.

        overview.print_help()
    elif name in ("version", "--version"):
        print(__version__)
    elif answer := flowstate2.RETIRED.get(tuple(arguments)):
        print(answer)
    elif name in quick_commands.COMMANDS and not (as_manage_py and name == "check"):
        return quick_commands.COMMANDS[name].run(rest) or 0
    else:
        _run_management_command(name, rest)
    return 0


def _run_management_command(name: str, arguments: list[str]) -> None:
    tries_guards = name == "rules" and "try" in arguments
    if name not in ABOUT_THIS_COMPUTER and not tries_guards and (server := options.SERVER.get()):
        print(f"flowstate: this uses the memory on this computer, and not the team's at {server}.", file=sys.stderr)
    if name in RUN_IN_SERVICE and quick_commands.run_in_service(name, arguments):
        return

    from flowstate_site.management import dispatch  # Imported late, since it loads Django.

    dispatch.run(name, arguments)
