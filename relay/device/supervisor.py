"""`relay run`: the service holds the tunnel, and this starts it again whenever it has ended."""

import time
from collections.abc import Callable
from contextlib import suppress

from flowstate_site.lib import control, launch
from flowstate_site.lib.refusal import Refusal
from relay.device import state
from relay.device.tunnel import State, pause_before

SECONDS = 1


def run(tell: Callable[[str], None]) -> str:
    """Until the relay is switched off, or there is no use in trying, which it then returns. It tells of each change."""
    told, failures = "", 0
    while state.stamp() and state.load().is_on:
        try:
            live, failures = launch.running_service().get("relay") or {"state": "connecting", "why": ""}, 0
        except Refusal as refusal:
            news, failures = str(refusal), failures + 1
        else:
            if live["state"] == State.REFUSED:
                return str(live["why"])
            news = f"The tunnel is {': '.join(filter(None, [live['state'], live['why']]))}."
        if news != told:
            tell(told := news)
        time.sleep(SECONDS + (pause_before(failures) if failures else 0))
    return ""


def wait_for(is_there: Callable[[control.Message], bool], seconds: float) -> None:
    """For the running service to have followed a change. It is given the tunnel's state, which may be empty."""
    deadline = time.monotonic() + seconds
    with suppress(control.NotRunningError):
        while (
            (service := control.status()) and not is_there(service.get("relay") or {}) and time.monotonic() < deadline
        ):
            time.sleep(0.1)
