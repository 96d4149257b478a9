"""Our server and our hooks inside an app's config."""

import os
import re
from collections.abc import Collection
from typing import Any

from flowstate_site.install import launching
from flowstate_site.install.clients import Client, Hooks
from flowstate_site.install.documents import Document
from flowstate_site.install.launching import Launcher
from flowstate_site.runtime import home, options
from flowstate_site.runtime.jsonc import Route

_OUR_HOOK = re.compile(r""".* -m flowstate hook .*?(?:[/\\]profiles[/\\](?P<profile>[\w-]+))?['"]?""", re.S)


def server(document: Document, client: Client) -> Any:
    return document.get(_route(client))


def new_server(launcher: Launcher) -> dict[str, Any]:
    environment = launcher.environment() | {options.TOOLS.variable: os.environ.get(options.TOOLS.variable)}
    variables = {name: value for name, value in environment.items() if value}
    return {"command": launcher.python, "args": [*launcher.arguments, "mcp"], "env": variables}


def add_server(document: Document, client: Client, launcher: Launcher) -> None:
    """What the user has added to the entry stays."""
    document.expect([client.key], dict)
    route, present, wanted = _route(client), server(document, client), new_server(launcher)
    if not isinstance(present, dict) or "command" not in present:
        document.put(route, {**client.extra, **wanted})
        return
    document.expect([*route, "env"], dict)
    for name, value in {**client.extra, **present, "command": wanted["command"], "args": wanted["args"]}.items():
        if value is not None:
            document.put([*route, name], value)
    for name, text in (launcher.environment() | wanted["env"]).items():
        if text:
            document.put([*route, "env", name], text)
        else:
            document.remove([*route, "env", name])


def remove_server(document: Document, client: Client) -> None:
    document.remove(_route(client))


def hook_commands(document: Document, hooks: Hooks) -> list[str]:
    routes = [route for event in hooks.brief for route in _our_handlers(document, hooks, event)]
    return [document.get([*route, "command"]) for route in routes]


def add_hooks(document: Document, client: Client, launcher: Launcher, *, remind: bool) -> None:
    hooks = client.hooks
    assert hooks
    command = launching.for_shell(launcher.command("hook", "--app", client.name), hooks.windows_shell)
    events = [*hooks.brief, *[hooks.reminder] * remind]
    for name, value in hooks.header.items():
        if document.get([name]) is None:
            document.put([name], value)
    document.expect(["hooks"], dict)
    for event in events:
        listed = document.expect(["hooks", event], list)
        if ours := _our_handlers(document, hooks, event):
            document.put([*ours[0], "command"], command)
            continue
        handler = {**hooks.handler, "command": command}
        matcher = {"matcher": hooks.matchers[event]} if event in hooks.matchers else {}
        document.put(["hooks", event, len(listed)], handler if hooks.is_flat else {**matcher, "hooks": [handler]})
    remove_hooks(document, hooks, but=events)


def remove_hooks(document: Document, hooks: Hooks, *, but: Collection[str] = ()) -> None:
    for event in [*hooks.brief, hooks.reminder]:
        for route in reversed([] if event in but else _our_handlers(document, hooks, event)):
            document.remove(route)
            if not hooks.is_flat and not document.get(route[:-1]):
                document.remove(route[:-2])
            if not document.get(route[:2]):
                document.remove(route[:2])


def _route(client: Client) -> Route:
    return [client.key, launching.server_name()]


def _our_handlers(document: Document, hooks: Hooks, event: str) -> list[Route]:
    """Those that set-up wrote for this profile."""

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
