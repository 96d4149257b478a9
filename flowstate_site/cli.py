"""The `flowstate` command.

Loading Django takes longer than everything that `mcp`, `status` and `stop` do, so those run from here. Every other
command is a management command, and is imported only when asked for.
"""

import argparse
import io
import os
import sys
from collections.abc import Callable

from flowstate_site import __version__
from flowstate_site.runtime import commands, options
from identity.refusal import Refusal

QUICK_COMMANDS: dict[str, Callable[[list[str]], int]] = {
    "mcp": commands.mcp,
    "status": commands.status,
    "stop": commands.stop,
    "demo": commands.demo,
}

HELP = """\
usage: flowstate [--db FILE] [--tools PROFILE] COMMAND ...

A shared project memory for AI apps.

commands:
  mcp           Speak MCP on stdin and stdout. This is what an app starts.
  serve         Run the service in this terminal, with the pages and MCP over HTTP.
  review-page   Open the pages in your browser.
  demo          Look round a made-up project, apart from your own memory.
  name          Show or set the name on the pages.
  status        Say whether the service is running, and where the data is.
  stop          Stop the service.
  apps          See which app did what, and pause or resume one.
  token         Show or replace the token for MCP over HTTP.

  review        See what waits for you, and set the review mode.
  approve       Approve review items.
  reject        Reject review items.
  rules         List, add or remove hard rules.
  approvals     Make an app's deletes wait for you.
  cleanup       Find duplicate, stale and misfiled records.
  scan-secrets  List stored records that seem to hold a secret.

options:
  --db FILE        Use this database instead of memory.sqlite3 in the data folder.
  --tools PROFILE  Which tools apps are shown: core, default or full.
  --version        Print the version.

`flowstate COMMAND --help` explains a command."""


def main() -> int:
    os.umask(0o077)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A narrow code page must not crash a command.
    try:
        return _run(_apply_shared_flags(sys.argv[1:]))
    except Refusal as refusal:
        print(f"flowstate: {refusal}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _apply_shared_flags(arguments: list[str]) -> list[str]:
    """Take out the flags that every command has, wherever they stand, and return the rest."""
    parser = argparse.ArgumentParser(prog="flowstate", add_help=False, allow_abbrev=False)
    parser.add_argument("--db")
    parser.add_argument("--tools")
    flags, rest = parser.parse_known_args(arguments)
    options.DB.set_from_flag(flags.db)
    options.TOOLS.set_from_flag(flags.tools)
    return rest


def _run(arguments: list[str]) -> int:
    started_by_an_app = sys.stdin is not None and not sys.stdin.isatty()
    name, *rest = arguments or ["mcp" if started_by_an_app else "help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("help", "-h", "--help"):
        print(HELP)
    elif name in ("version", "--version"):
        print(__version__)
    elif name in QUICK_COMMANDS:
        return QUICK_COMMANDS[name](rest)
    else:
        from flowstate_site.runtime import management

        management.run(name, rest)
    return 0
