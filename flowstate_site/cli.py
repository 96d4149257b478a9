"""The `flowstate` command.

Loading Django takes longer than everything that `mcp`, `hook`, `status` and `stop` do, so those run from here.
Every other command is a management command, and is imported only when asked for.
"""

import io
import os
import sys
from collections.abc import Callable

from flowstate_site import __version__
from flowstate_site.lib import home, options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.management import quick_commands

QUICK_COMMANDS: dict[str, Callable[[list[str]], int]] = {
    "mcp": quick_commands.mcp,
    "hook": quick_commands.hook,
    "status": quick_commands.status,
    "stop": quick_commands.stop,
    "demo": quick_commands.demo,
    "check": quick_commands.check,
}
EVERYDAY_COMMANDS = {"brief", "search", "todos", "projects"}
"""Management commands that a running service can answer."""
ABOUT_THIS_COMPUTER = {"setup", "doctor", "config", "skill", "keychain", "tighten", "update"}

HELP = """\
usage: flowstate [-p NAME] COMMAND ...

A shared project memory for AI apps.

Getting started:
  setup         Connect your AI apps.
  doctor        Check that everything works, and say how to mend what does not.
  demo          Look round a made-up project, apart from your own memory.
  skill         Pack the Agent Skill for an app that takes an upload.

Kicking off a project:
  init          An interview, then research, strategy and a plan, into the memory.
  run           Go on from the first step that is unfinished.
  context       Write the folder's context files anew from the memory.
  check         Say which `claude` those use, and its limits.
  memory        Count, search or clear the records of the folder's project.

Your memory:
  projects      List projects, make one, or tie one to a repository.
  brief         Print a project's brief.
  search        Search the records.
  todos         List a project's todos.
  log           Save a decision, change, problem, learning or todo.
  meaning       Switch on search by meaning, with a model on this computer.
  review-page   Open the pages in your browser.

In and out:
  import        Bring in memories from other tools, or an older FlowState's.
  import-memory The same, by its older name.
  export        Write the whole memory as JSON Lines.
  export-md     Write a project as Markdown, to read or to edit.
  import-md     Send your edits to that file to the review queue.
  git-capture   Log the subjects of new commits as changes.

Keeping it safe:
  backup        Back up the memory now, or list the copies.
  restore       Restore a backup to a new file, or over the memory.
  schedule-backups Back up every night.
  offsite       Keep an encrypted copy in a private repository at GitHub.
  data-git      Keep a git history of the projects as Markdown.
  erase         Remove what has been deleted for good.
  migrate       Bring the database up to this version.
  move-database Move the memory to PostgreSQL, or back to a file.
  update        Update to the newest signed release, or go back.

You stay in charge:
  review        See what waits for you, and set the review mode.
  approve       Approve review items.
  reject        Reject review items.
  rules         List, add or remove hard rules.
  approvals     Make an app's deletes wait for you.
  apps          See which app did what, and pause or resume one.
  cleanup       Find duplicate, stale and misfiled records.
  scan-secrets  List stored records that seem to hold a secret.

Running it:
  status        Say whether the service is running, and where the data is.
  serve         Run the service in this terminal, with the pages and MCP over HTTP.
  stop          Stop the service.
  config        Show or set options.
  name          Show or set the name on the pages.
  token         The token for MCP over HTTP.
  keys          Give an app on your network a key of its own.
  remote        Your passphrase, and the apps that come from the internet.
  relay         Reach your memory from anywhere, through a relay.
  phone         Pair a phone, to review from it.
  relay-server  Run a relay for others.
  qcluster      Run the scheduled jobs in a worker of their own.
  keychain      See or retry the system's credential store.
  tighten       Close the data folder to other users.

What apps run:
  mcp           Speak MCP on stdin and stdout.
  hook          Hand the brief to an app when a session starts.

Options:
  -p, --profile NAME  Use a separate memory, with its own data folder.
  --home DIR          Use this data folder instead of ~/.flowstate.
  --db FILE           Use this database instead of memory.sqlite3 in the data folder.
  --tools SET         Which tools apps are shown: core, default or full.
  --version           Print the version.

`flowstate COMMAND --help` explains a command."""


def main(*, as_manage_py: bool = False) -> int:
    """Under manage.py, `check` is Django's."""
    os.umask(0o077)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A narrow code page must not crash a command.
    flags, arguments = _split(sys.argv[1:])
    is_hook = arguments[:1] == ["hook"]
    try:
        _apply(flags, arguments[:1])
        status = _run(arguments, as_manage_py)
        if sys.stdout:
            sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # As after `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except Refusal as refusal:
        print(f"flowstate: {home.in_this_profile(str(refusal))}", file=sys.stderr)
        status = 1
    except (Exception, SystemExit) as error:
        if not is_hook:
            raise
        if isinstance(error, Exception):
            print(f"flowstate: the hook did nothing: {error!r}", file=sys.stderr)
    # Apps show any other status as an error at every start, and take 2 for an order to stop.
    return 0 if is_hook else status


def _split(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Take out the flags that every command has, wherever they stand. argparse would take `-pedantic` for `-p`."""
    flags, rest, remaining = {}, [], iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=")
        if argument == "--":
            rest += [argument, *remaining]
        elif name in ("-p", "--profile", "--home", "--db", "--tools", "--transport"):
            flags["--profile" if name == "-p" else name] = value if equals else next(remaining, "")
        else:
            rest.append(argument)
    return flags, rest


def _apply(flags: dict[str, str], command: list[str]) -> None:
    for name, value in flags.items():
        if not value or value.startswith("-"):
            raise Refusal("bad_request", f"{name} needs a value.", "`flowstate --help` says which.")
    if flags.keys() & {"--home", "--profile"}:
        os.environ.pop(options.DB.variable, None)  # It would lead back to the memory that was not asked for.
    if flags.keys() & {"--db", "--profile"}:
        os.environ.pop(options.DATABASE_URL.variable, None)
    if "--home" in flags:
        os.environ[home.VARIABLE] = str(home.absolute(flags["--home"]))
    if "--profile" in flags:
        home.choose_profile(flags["--profile"])
        if home.profile() and not home.data_folder().exists():
            if {"brief", "search", "todos", "log"} & set(command):
                raise Refusal(
                    "bad_request", f"There is no profile {home.profile()}.", "A project is named with --project."
                )
            print(f"flowstate: the profile {home.profile()} is new, and so has no projects.", file=sys.stderr)
    options.DB.set_from_flag(flags.get("--db"))
    options.TOOLS.set_from_flag(flags.get("--tools"))
    options.TRANSPORT.set_from_flag(flags.get("--transport"))


def _run(arguments: list[str], as_manage_py: bool) -> int:
    started_by_an_app = sys.stdin is not None and not sys.stdin.isatty()
    # FlowState 2.4 was started with flags alone.
    has_only_flags = all(word.startswith("--") and word not in ("--help", "--version") for word in arguments[:1])
    if has_only_flags and options.TRANSPORT.get() == "http":
        arguments = ["serve", *arguments]
    elif has_only_flags and options.TRANSPORT.as_set()[0] and started_by_an_app:
        arguments = ["mcp"]
    name, *rest = arguments or ["mcp" if started_by_an_app else "help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("help", "-h", "--help"):
        print(HELP)
    elif name in ("version", "--version"):
        print(__version__)
    elif name in QUICK_COMMANDS and not (as_manage_py and name == "check"):
        return QUICK_COMMANDS[name](rest)
    else:
        _manage(name, rest)
    return 0


def _manage(name: str, arguments: list[str]) -> None:
    if name not in ABOUT_THIS_COMPUTER and (server := options.SERVER.get()):
        print(f"flowstate: this uses the memory on this computer, and not the team's at {server}.", file=sys.stderr)
    if name not in EVERYDAY_COMMANDS or not quick_commands.run_in_service(name, arguments):
        from flowstate_site.management import dispatch

        dispatch.run(name, arguments)
