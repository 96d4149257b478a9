"""`relay run`: the service holds the tunnel, and this starts it again whenever it has ended."""

import time
from collections.abc import Callable
from contextlib import suppress

from flowstate_site.lib import control, launch
from flowstate_site.lib.refusal import Refusal
from relay.device import state
from relay.device.tunnel import State, describe, pause_before

SECONDS = 1


def run(report: Callable[[str], None]) -> str:
    """Keep the service up, and report each change. Return why the relay refuses us, or "" once it is switched off."""
    last_news = ""
    failures = 0
    while state.stamp() and state.load().is_on:
        try:
            tunnel = launch.running_service().get("relay") or {"state": "connecting", "why": ""}
        except Refusal as refusal:
            news = str(refusal)
            failures += 1
        else:
            if tunnel["state"] == State.REFUSED:
                return str(tunnel["why"])
            news = describe(tunnel["state"], tunnel["why"])
            failures = 0
        if news != last_news:
            report(news)
            last_news = news
        time.sleep(SECONDS + pause_before(failures) if failures else SECONDS)
    return ""


def wait_for(condition: Callable[[control.Message], bool], seconds: float) -> None:
    """Wait until the tunnel's state in the running service, which may be empty, meets the condition."""
    deadline = time.monotonic() + seconds
    with suppress(control.NotRunningError):
        while time.monotonic() < deadline:
            service = control.status()
            if not service or condition(service.get("relay") or {}):
                return
            time.sleep(0.1)
