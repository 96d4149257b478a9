"""Keeping a copy of the team's guards on a teammate's computer, and telling the server what they have stopped."""

import threading
from contextlib import suppress

from flowstate_site.client.hooks.marks import Mark
from flowstate_site.client.team.server import Server
from flowstate_site.lib.refusal import Refusal
from memory.guards import published, stops
from memory.guards.published import Published

EVERY_SECONDS = 30


def on_server(team: Server) -> Published:
    return Published.from_json(team.post("guards", {}, [])["guards"])


def refresh(team: Server) -> bool:
    """Fetch the guards, and return False if they could not be saved. While the server is away, the last ones hold."""
    file = published.team_file()
    try:
        with Mark("team-guards").locked(), stops.taken(file) as stopped:
            guards = Published.from_json(team.post("guards", {}, stopped)["guards"])
            return published.is_current(file, guards) or published.write(file, guards)
    except Refusal:
        return True


def follow(stop: threading.Event) -> None:
    """Refresh them for as long as a window is open. Of several windows, only one asks each time."""
    while True:
        with suppress(Refusal, OSError):  # A call through this window reports a missing key.
            if Mark("asked-for-guards").take(lasting=EVERY_SECONDS - 1):
                refresh(Server.joined())
        if stop.wait(EVERY_SECONDS):
            return
