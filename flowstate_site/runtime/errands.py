"""Small jobs that only read, for the hook and the everyday commands. Standard library only.

The service does one in milliseconds, where loading Django here would take a second. None is started for it.
"""

import json
from importlib import import_module
from typing import Any

from flowstate_site.runtime import control
from flowstate_site.runtime.control import Message
from identity.refusal import Refusal

SECONDS = 5

ERRANDS = {
    "brief": "flowstate_site.hooks.answers.brief",
    "reminder": "flowstate_site.hooks.answers.reminder",
    "command": "flowstate_site.runtime.management.output_of",
}


def ask_service(errand: str, **arguments: object) -> Any:
    """None if there is no service to do it. One of another build may do it differently, and is not asked."""
    if control.published().get("build") != control.this_build():
        return None
    try:
        connection = control.connect("errand", errand=errand, arguments=arguments)
    except control.NotRunningError:
        return None
    try:
        connection.socket.settimeout(SECONDS)
        reply = json.loads(connection.lines.readline())
    except (OSError, ValueError):
        return None
    finally:
        connection.close()
    if "refusal" in reply:
        raise Refusal(*reply["refusal"])
    return reply["result"]


def run(errand: str, **arguments: object) -> Any:
    if (result := ask_service(errand, **arguments)) is not None:
        return result

    from flowstate_site.runtime import management

    return management.run_errand(lambda: _function(errand)(**arguments))


def do_for_caller(request: Message) -> Message:
    try:
        return {"result": _function(request["errand"])(**request["arguments"])}
    except Refusal as refusal:
        return {"refusal": [refusal.code, refusal.message, refusal.next_step]}


def _function(errand: str) -> Any:
    module, _, name = ERRANDS[errand].rpartition(".")
    return getattr(import_module(module), name)
