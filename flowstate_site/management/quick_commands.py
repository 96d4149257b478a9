"""The commands that run without Django, or that have to act before it reads its settings."""

import json
import sys
from typing import TYPE_CHECKING

from flowstate_site import __version__
from flowstate_site.client import service_requests
from flowstate_site.lib import control, home, options

if TYPE_CHECKING:
    from argparse import ArgumentParser

_ABOUT = {
    "mcp": "Speak MCP on stdin and stdout. This is what an AI app starts.",
    "hook": "Read an app's hook event on stdin, and print the brief in that app's shape.",
    "status": "Say whether the service is running, and where the data is.",
    "stop": "Let the calls under way finish, and stop the service. An open app starts it again with its next call.",
    "demo": "Open the pages on a made-up project. It is thrown away when you stop it.",
    "check": "Say which `claude` a kick-off would ask, and its limits. No model is called.",
}


def parser_of(name: str) -> "ArgumentParser":
    from argparse import ArgumentParser  # A window has no arguments, and is spared the import.

    parser = ArgumentParser(prog=f"flowstate {name}", description=_ABOUT[name])
    if name == "hook":
        parser.add_argument("--app", default="", help="the app that it is installed for, which set-up fills in")
    elif name == "status":
        parser.add_argument("--json", action="store_true", help="print one JSON object")
    elif name == "demo":
        parser.add_argument("--no-browser", action="store_true", help="only print the link")
    return parser


def mcp(arguments: list[str]) -> int:
    if arguments:
        parser_of("mcp").parse_args(arguments)

    from flowstate_site.client import shim

    return shim.run(_serve_in_this_process)


def hook(arguments: list[str]) -> int:
    parser = parser_of("hook")
    installed_for = parser.parse_known_args(arguments)[0].app
    if sys.stdin.isatty():
        parser.print_help(sys.stderr)
        return 0

    from flowstate_site.client.hooks import command

    command.run(installed_for, _ask_memory)
    return 0


def _serve_in_this_process(window: control.Message) -> control.Connection:
    from flowstate_site.service import in_process  # It loads Django and the SDK, which the service is there to save.

    return in_process.connect(window)


def _ask_memory(name: str, **arguments: object) -> str:
    if (answer := service_requests.send(name, **arguments)) is not None:
        return answer

    from flowstate_site.lib.django_setup import set_up_django

    set_up_django()
    from flowstate_site.service import requests  # Its models need Django set up.

    return requests.answer_without_service(name, **arguments)


def run_in_service(name: str, arguments: list[str]) -> bool:
    """Whether the service ran this everyday command."""
    if {"-h", "--help", "--version"} & set(arguments):
        return False
    printed = service_requests.send("command", name=name, arguments=arguments, cwd=home.working_folder() or "/")
    print(printed or "", end="")
    return printed is not None


def status(arguments: list[str]) -> int:
    as_json = parser_of("status").parse_args(arguments).json

    service = control.known_status()
    facts = {
        "running": bool(service),
        "pid": service.get("pid"),
        "address": service.get("address"),
        "pages": service.get("pages"),
        **{name: service.get(name) for name in ("public", "public_url")},
        "relay": (service.get("relay") or {}).get("state"),
        "automatic": service.get("automatic"),
        "windows": service.get("windows", 0),
        "data_folder": str(home.data_folder()),
        "database": options.database_name(),
        "server": options.SERVER.get() or None,
        "profile": home.profile() or None,
        "instance": home.instance() or None,
        "version": service.get("version", __version__),
    }
    if as_json:
        print(json.dumps(facts))
        return 0
    started_by = "an app" if facts["automatic"] else "`flowstate serve`"
    lines = {
        "Service": f"running, pid {facts['pid']}, started by {started_by}" if service else "not running",
        **(
            {"Address": facts["address"], "Pages": facts["pages"] or "off", "Windows": facts["windows"]}
            if service
            else {}
        ),
        **{name.capitalize(): facts[name] for name in ("server", "relay", "profile", "instance") if facts[name]},
        "Data folder": facts["data_folder"],
        "Database": facts["database"],
        "Version": facts["version"],
    }
    print("\n".join(f"{name + ':':<13}{value}" for name, value in lines.items()))
    return 0


def stop(arguments: list[str]) -> int:
    parser_of("stop").parse_args(arguments)
    try:
        stopped = control.stop()
    except control.NotAnsweringError as error:
        raise control.not_answering() from error
    print(f"Stopped the service (pid {stopped['pid']})." if stopped else "The service is not running.")
    return 0


def demo(arguments: list[str]) -> int:
    flags = parser_of("demo").parse_args(arguments)

    from flowstate_site.service import demo

    demo.run(open_browser=not flags.no_browser)
    return 0


def check(arguments: list[str]) -> int:
    parser_of("check").parse_args(arguments)

    from flowstate_site.kickoff import check

    check.run()
    return 0
