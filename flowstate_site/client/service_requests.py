"""Asking the running service for what a hook needs, or for a command's output.

The service answers in milliseconds, where loading Django here would take a second.
"""

import json
from typing import Any

from flowstate_site.lib import control
from flowstate_site.lib.refusal import Refusal

SECONDS = 5


def send(name: str, /, **arguments: object) -> Any:
    """Return the result, or None if no service of this build runs. Another build may answer differently."""
    if control.published().get("build") != control.this_build():
        return None
    try:
        connection = control.connect("request", name=name, arguments=arguments)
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
