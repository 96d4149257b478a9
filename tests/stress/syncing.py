"""Two computers that sync through a folder, by their services alone, and what has to hold between them."""

import time

from tests.support.computer import PATIENCE
from tests.sync import machines


def pair(desk, laptop, place):
    desk.sync("setup", place)
    laptop.join(place, desk.code())
    machines.exchange(desk, laptop)


def marks_on(computer):
    rows = computer.sql("SELECT summary FROM memory_record WHERE summary GLOB 'w[0-9]*'")
    return {summary.split()[0] for (summary,) in rows}


def wait_until_met(computers):
    """A service that has failed to sync waits for minutes, unless a chat starts. So chats start."""

    def changes_on(computer):
        shared = "SELECT change_id FROM memory_rowchange WHERE model IN ('memory.record', 'memory.rule')"
        return set(computer.sql(f"SELECT code FROM memory_change WHERE id IN ({shared})"))

    deadline = time.monotonic() + PATIENCE
    while changes_on(computers[0]) != changes_on(computers[1]):
        if time.monotonic() > deadline:
            yield "The services did not bring the two computers together by themselves."
            return
        for window in [computer.window() for computer in computers]:
            window.brief()
            window.close()
        time.sleep(1)


def differences(desk, laptop):
    """The last sessions end as the services exit, so one more exchange has to come first."""
    try:
        machines.meet(desk, laptop)
    except AssertionError as difference:
        yield str(difference)[:2_000]
    finally:
        desk.stop()
        laptop.stop()
