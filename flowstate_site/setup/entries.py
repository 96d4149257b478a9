"""Our server and our hooks inside an app's config."""

import os
import re
import shlex
from collections.abc import Collection
from typing import Any

from flowstate_site.lib import home, options
from flowstate_site.lib.jsonc import Route
from flowstate_site.lib.system import launching, places
from flowstate_site.lib.system.launching import Launcher
from flowstate_site.setup.clients import KNOWN, Client, Hooks
from flowstate_site.setup.config_files import Document
from memory.guards import published

# This matches the command that `add_hooks` writes. For a named profile, that ends in the profile's data folder.
_OUR_HOOK = re.compile(r""".* -m flowstate hook .*?(?:[/\\]profiles[/\\](?P<profile>[\w-]+))?['"]?""", re.S)


def server(document: Document, client: Client) -> Any:
    return document.get(_route(document, client))


def new_server(launcher: Launcher) -> dict[str, Any]:
    environment = launcher.environment() | {options.TOOLS.variable: os.environ.get(options.TOOLS.variable)}
    variables = {name: value for name, value in environment.items() if value}
    return {"command": launcher.python, "args": [*launcher.arguments, "mcp"], "env": variables}


def is_over_http(entry: object) -> bool:
    return isinstance(entry, dict) and bool(entry.keys() & {"url", "httpUrl", "serverUrl"})


def add_server(document: Document, client: Client, launcher: Launcher) -> str:
    """Add or update our entry, keeping what the user has added to it. Return a note for them, or ""."""
    route = _route(document, client)
    present, wanted = document.get(route), new_server(launcher)
    document.expect(route[:1], dict)
    if is_over_http(present):
        return "Its entry connects over HTTP, and stays. `--remove` it first to have one over stdio."
    if not isinstance(present, dict):
        document.put(route, {**client.extra, **wanted})
        return ""
    former = {name: document.get([*route, "env", name]) for name in launcher.environment()}
    document.expect([*route, "env"], dict)
    for name, value in {**client.extra, **present, "command": wanted["command"], "args": wanted["args"]}.items():
        if value is not None:
            document.put([*route, name], value)
    for name, text in (launcher.environment() | wanted["env"]).items():
        if text:
            document.put([*route, "env", name], text)
        else:
            document.remove([*route, "env", name])
    left = [f"{name}={value}" for name, value in former.items() if value not in (None, wanted["env"].get(name))]
    return f"Its entry had {' and '.join(left)}. What is stored there is not in this memory." if left else ""


def remove_server(document: Document, client: Client) -> None:
    document.remove(_route(document, client))


def hook_commands(document: Document, hooks: Hooks) -> list[str]:
    routes = [route for event in hooks.events() for route in _our_handlers(document, hooks, event)]
    return [document.get([*route, "command"]) for route in routes]


def missing_hooks(document: Document, hooks: Hooks, *, recall: bool) -> list[str]:
    return [event for event in hooks.events(recall=recall, remind=False) if not _our_handlers(document, hooks, event)]


def has_guards(document: Document, hooks: Hooks) -> bool:
    return all(_our_handlers(document, hooks, event) for event in hooks.guards)


def add_hooks(document: Document, client: Client, launcher: Launcher, *, recall: bool, remind: bool) -> None:
    """Write the wanted hooks, and remove our others. Of one that is there already, only the command is renewed."""
    hooks = client.hooks
    assert hooks
    telling = launching.for_shell(launcher.command("hook", "--app", client.name), hooks.windows_shell)
    guarding = launching.for_shell(launcher.command("hook", "--guards", "--app", client.name), hooks.windows_shell)
    events = hooks.events(recall=recall, remind=remind)
    for name, value in hooks.header.items():
        if document.get([name]) is None:
            document.put([name], value)
    document.expect(["hooks"], dict)
    for event in events:
        command = _only_if_guarded(guarding) if event in hooks.guards else telling
        listed = document.expect(["hooks", event], list)
        if ours := _our_handlers(document, hooks, event):
            document.put([*ours[0], "command"], command)
            continue
        handler = {**hooks.handler, "command": command}
        matcher = {"matcher": hooks.matchers[event]} if event in hooks.matchers else {}
        entry = {**matcher, **handler} if hooks.is_flat else {**matcher, "hooks": [handler]}
        document.put(["hooks", event, len(listed)], entry)
    remove_hooks(document, client, keeping=events)


def remove_hooks(document: Document, client: Client, *, keeping: Collection[str] = ()) -> None:
    hooks = client.hooks
    assert hooks
    for event in hooks.events():
        if event in keeping:
            continue
        for route in reversed(_our_handlers(document, hooks, event)):
            document.remove(route)
            # The handler's group goes too if it is now empty, and so does its event.
            if not hooks.is_flat and not document.get(route[:-1]):
                document.remove(route[:-2])
            if not document.get(route[:2]):
                document.remove(route[:2])


def _only_if_guarded(command: str) -> str:
    """Have the shell skip Python's start while there is no guard. It reads the event, since apps mind a closed pipe.

    On Windows an app may run the line in any of three shells, which have no test in common.
    """
    if places.SYSTEM == places.WINDOWS:
        return command
    return f"test -e {shlex.quote(str(published.folder()))} || exec cat >/dev/null; exec {command}"


def _route(document: Document, client: Client) -> Route:
    """Return where our entry belongs. A file given with --config may list its servers under VS Code's key."""
    is_other_kind = client not in KNOWN and document.get([client.key]) is None and document.get(["servers"]) is not None
    return ["servers" if is_other_kind else client.key, home.server_name()]


def _our_handlers(document: Document, hooks: Hooks, event: str) -> list[Route]:
    """Return where the event has handlers that set-up wrote for this profile."""

    def inside(route: Route) -> list[Route]:
        listed = document.get(route)
        return [[*route, position] for position in range(len(listed))] if isinstance(listed, list) else []

    def is_ours(route: Route) -> bool:
        match = _OUR_HOOK.fullmatch(str(document.get([*route, "command"])))
        return match is not None and (match["profile"] or "") == home.profile()

    routes = inside(["hooks", event])
    if not hooks.is_flat:
        routes = [handler for group in routes for handler in inside([*group, "hooks"])]
    return list(filter(is_ours, routes))
