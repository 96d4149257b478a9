"""The commands that run without Django, or that have to act before it reads its settings.

Each imports what it needs only when it runs, since an app starts `mcp` and `hook` for every window. A window is one
running instance of an AI app.
"""

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from flowstate_site import __version__
from flowstate_site.lib import console, home, options
from flowstate_site.lib.help_groups import Group

if TYPE_CHECKING:
    from argparse import ArgumentParser

    from flowstate_site.lib.control import Connection, Message

Runner = Callable[[list[str]], int | None]


class QuickCommand(NamedTuple):
    run: Runner
    group: Group
    help: str
    flags: dict[str, dict[str, Any]]
    notes: str


COMMANDS: dict[str, QuickCommand] = {}


def command(
    group: Group, about: str, flags: dict[str, dict[str, Any]] | None = None, *, notes: str = ""
) -> Callable[[Runner], Runner]:
    """Declare a command under its function's name. Each flag comes with its keywords for `add_argument`."""

    def register(run: Runner) -> Runner:
        COMMANDS[run.__name__] = QuickCommand(run, group, about, flags or {}, notes)
        return run

    return register


def create_parser(name: str) -> "ArgumentParser":
    from argparse import ArgumentParser

    parser = ArgumentParser(prog=f"flowstate {name}", description=COMMANDS[name].help)
    for flag, keywords in COMMANDS[name].flags.items():
        parser.add_argument(flag, **keywords)
    return parser


@command(
    Group.APPS,
    "Speak MCP on stdin and stdout. This is what an AI app starts.",
    notes="""
    It speaks the protocol's revisions from 2024-11-05 to 2025-11-25, and the stateless 2026-07-28. So does `serve`.
    Over HTTP, the headers `X-FlowState-Model` and `X-FlowState-Workspace` name the model and the computer, and `GET
    /health` needs no token. A stateless caller is given a `window` in its brief, which it passes back to keep its
    claims.
    """,
)
def mcp(arguments: list[str]) -> int:
    if arguments:  # An app passes none, and is spared the import of argparse.
        create_parser("mcp").parse_args(arguments)

    from flowstate_site.client import shim

    return shim.run(_serve_in_this_process)


@command(
    Group.APPS,
    "Answer an app's hook event on stdin: give the brief or the records that bear on its work, or refuse a call.",
    {
        "--app": {"default": "", "help": "the app that it is installed for, which set-up fills in"},
        "--guards": {"action": "store_true", "help": "only refuse what a guard forbids, and add nothing to the chat"},
    },
    notes="""
    It never approves a call. The brief is kept under 9,500 bytes, since some apps cut at about 10,000.

    A chat's first task brings up to five records and later prompts three, a file three, and a failed command two. A
    prompt must share rare words with a record, or take up what it chose or turned down. The word lists for that are
    English. A chat is not told a record that it saved itself.

    The hook keeps which records a chat was told, for 14 days. On a computer that has joined a team, the start and end
    of a prompt or of a failed command's output go to the team's server, which does not store them.

    The reminder counts a chat's commits, or else its edited files, and cannot tell your edits from the AI's. Commits
    are read from git's reflog, so they are not noticed in a reftable repository.
    """,
)
def hook(arguments: list[str]) -> int:
    if sys.stdin.isatty():
        create_parser("hook").print_help(sys.stderr)
        return 0

    from flowstate_site.client.hooks import command

    match arguments:
        case ["--app", app] | ["--guards", "--app", app]:  # Set-up writes these, and argparse takes 5 ms to load.
            only_guards = "--guards" in arguments
        case _:
            flags, _ = create_parser("hook").parse_known_args(arguments)  # An unknown flag must not fail the hook.
            app, only_guards = flags.app, flags.guards
    return command.run(app, _answer_in_this_process, only_guards=only_guards)


def _serve_in_this_process(window_details: "Message") -> "Connection":
    from flowstate_site.service import in_process  # It loads Django and the SDK, which the service is there to save.

    return in_process.connect(window_details)


def _answer_in_this_process(name: str, **arguments: object) -> Any:
    from flowstate_site.lib.django_setup import set_up_django

    set_up_django()
    from flowstate_site.service import requests  # Its models need Django set up.

    return requests.answer_without_service(name, **arguments)


def run_in_service(name: str, arguments: list[str]) -> bool:
    """Have the service run a command such as `search` or `todos`, and return whether it did."""
    if {"-h", "--help", "--version"} & set(arguments):
        return False

    from flowstate_site.client import service_requests

    place = {"cwd": home.working_folder() or "/", "has_terminal": console.has_terminal()}
    printed = service_requests.send("command", name=name, arguments=arguments, **place)
    print(printed or "", end="")
    return printed is not None


@command(
    Group.SERVICE,
    "Say whether the service runs, and where the data is.",
    {"--json": {"action": "store_true", "help": "print one JSON object"}},
)
def status(arguments: list[str]) -> None:
    flags = create_parser("status").parse_args(arguments)

    from flowstate_site.lib import control

    service = control.known_status()
    facts = {
        "running": bool(service),
        **{name: service.get(name) for name in ("pid", "address", "pages", "public", "public_url")},
        "relay": (service.get("relay") or {}).get("state"),
        "automatic": service.get("automatic"),
        "windows": service.get("windows", 0),
        "data_folder": str(home.data_folder()),
        "database": options.database_name(),
        "server": options.SERVER.get() or None,
        "profile": home.profile() or None,
        "instance": home.folder_id() or None,
        "version": service.get("version", __version__),
    }
    if flags.json:
        print(json.dumps(facts))
        return

    lines: dict[str, object] = {"Service": "not running"}
    if service:
        is_started_by_an_app = facts["automatic"]
        started_by = "an app" if is_started_by_an_app else "`flowstate serve`"
        lines["Service"] = f"running, pid {facts['pid']}, started by {started_by}"
        lines |= {"Address": facts["address"], "Pages": facts["pages"] or "off", "Windows": facts["windows"]}
    for name in ("server", "relay", "profile", "instance", "data_folder", "database", "version"):
        if facts[name]:
            lines[name.replace("_", " ").capitalize()] = facts[name]
    for label, value in lines.items():
        print(f"{label + ':':<13}{value}")


@command(Group.SERVICE, "Stop the service. Calls under way finish, and an open app's next call starts it again.")
def stop(arguments: list[str]) -> None:
    create_parser("stop").parse_args(arguments)

    from flowstate_site.lib import control

    stopped = control.stop()
    print(f"Stopped the service (pid {stopped['pid']})." if stopped else "The service is not running.")


@command(
    Group.START,
    "Look round a made-up project. It is apart from your own memory, and thrown away when you stop it.",
    {"--no-browser": {"action": "store_true", "help": "only print the link"}},
)
def demo(arguments: list[str]) -> None:
    flags = create_parser("demo").parse_args(arguments)

    from flowstate_site.service import demo

    demo.run(open_browser=not flags.no_browser)


@command(Group.KICKOFF, "Say which `claude` a kick-off uses, and its limits. No model is called.")
def check(arguments: list[str]) -> None:
    create_parser("check").parse_args(arguments)

    from flowstate_site.kickoff import check

    check.run()
