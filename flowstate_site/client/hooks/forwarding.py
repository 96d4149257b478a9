"""Letting the running service answer the hook, which spares this process nearly all of its imports.

After the handshake, the service sends any of these, a line each:

    {"allow": SECONDS}   the time that the hook has in all
    {"print": LINE}      the answer for the app. The hook prints it and then sends a newline, so that it counts as told
    {"done": true}

If the service hangs up without the last, the hook does the work itself. Guards are never forwarded: they have to hold
whatever state the service is in, and whatever folders it may read.
"""

# ruff: noqa: PTH111, PTH118, PTH123, PTH208 - the hook is spared the import of pathlib.

import json
import os
import socket
import sys

import flowstate_site
from flowstate_site.client.hooks import invocation, watchdog
from flowstate_site.lib import handshake

MOST_BYTES = 300_000
"""A larger event would hold up the service's other callers. With every byte escaped, this much still fits a request."""
HANDSHAKE_SECONDS = 0.5


def is_answered_by_service(arguments: list[str]) -> bool:
    flags = dict(zip(arguments[::2], arguments[1::2], strict=False))
    is_as_set_up_writes_it = 2 * len(flags) == len(arguments) and flags.keys() <= {"--app", "--db", "--home"}
    has_values = all(value and not value.startswith("-") for value in flags.values())
    if not (is_as_set_up_writes_it and has_values) or not (sys.stdin and sys.stdout) or sys.stdin.isatty():
        return False
    try:
        return _forward(flags)
    except handshake.FAILURES:
        return False
    except KeyboardInterrupt:  # Apps show a hook's failure as an error.
        return True


def _forward(flags: dict[str, str]) -> bool:
    folder = os.path.expanduser(flags.get("--home") or os.environ.get("FLOWSTATE_HOME") or "~/.flowstate")
    card = _newest_card(os.path.join(folder, "run"))
    dog, given = watchdog.of_this_process(), invocation.of_this_process()
    if len(given.sent) > MOST_BYTES or card["version"] != flowstate_site.__version__:
        return False
    request = {
        "want": "hook",
        "program": flowstate_site.__file__,
        "data_folder": folder,
        "flags": flags,
        "started": dog.started,
        "sent": given.sent.decode("latin-1"),
        "variables": given.variables,
        "working_folder": given.working_folder,
    }
    with socket.socket() as service, service.makefile("rb") as lines:
        service.settimeout(HANDSHAKE_SECONDS)
        handshake.begin(service, lines, card, request)
        service.settimeout(None)  # The service has the event now, and the watchdog keeps the time.
        for message in map(json.loads, lines):
            if "allow" in message:
                dog.allow(message["allow"])
            elif "print" in message:
                dog.answer(message["print"], lambda: _confirm(service))
                return True
            elif "done" in message:
                return True
    return False


def _confirm(service: socket.socket) -> None:
    try:
        service.sendall(b"\n")
    except OSError:  # The app has its answer, and must not get a second.
        return


def _newest_card(folder: str) -> dict[str, object]:
    """Each database has a service of its own. One that is not this hook's declines."""
    names = [name for name in os.listdir(folder) if name.startswith("service-") and name.endswith(".json")]
    with open(max((os.path.join(folder, name) for name in names), key=os.path.getmtime), "rb") as file:
        return dict(json.load(file))
