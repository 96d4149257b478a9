"""When the next round is due. All times are seconds by the wall clock, which goes on while a laptop sleeps."""

from dataclasses import dataclass
from typing import NamedTuple


class Periods(NamedTuple):
    """How long after a round the next one comes, by its reason."""

    chat: float
    write: float
    idle: float


FOLDER = Periods(chat=1, write=3, idle=15)
GIT = Periods(chat=5, write=15, idle=180)
FIRST_RETRY, LONGEST_RETRY = 10, 600


@dataclass
class Pace:
    periods: Periods = FOLDER
    ended_at: float | None = None
    failures: int = 0

    def is_due(self, now: float, *, chat_has_started: bool, has_changed: bool) -> bool:
        if self.ended_at is None or now < self.ended_at:  # The second means that the clock was put back.
            return True
        if chat_has_started:  # Somebody is there now, and the network may have come back with them.
            wait = self.periods.chat
        elif self.failures:
            wait = min(FIRST_RETRY * 2 ** (self.failures - 1), LONGEST_RETRY)
        elif has_changed:
            wait = self.periods.write
        else:
            wait = self.periods.idle
        return now - self.ended_at >= wait

    def note_round(self, now: float, *, has_failed: bool) -> None:
        self.ended_at = now
        self.failures = self.failures + 1 if has_failed else 0
