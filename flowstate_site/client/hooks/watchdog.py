"""Ending the hook when its time is up, whatever it is waiting for."""

import _thread  # Importing `threading` would add a tenth to the hook's time.
import os
import sys
import time
from collections.abc import Callable
from functools import cache

GIVE_UP_SECONDS = 9
"""The hook gives up just inside the time that set-up tells the apps to allow."""


class Watchdog:
    def __init__(self) -> None:
        self._answering = _thread.allocate_lock()
        # The app has been waiting since Python started, and that was spent computing.
        self.started = time.time() - time.process_time()
        self.allow(GIVE_UP_SECONDS)

    def allow(self, seconds: float) -> None:
        """Set the time that the hook has in all."""
        self.ends_at = self.started + seconds
        _thread.start_new_thread(self._give_up, (self.ends_at,))

    def answer(self, line: str, note_as_told: Callable[[], object] = lambda: None) -> None:
        """Print the line and note it as told. The hook does both or neither."""
        with self._answering:
            sys.stdout.buffer.write(line.encode())
            sys.stdout.flush()
            note_as_told()

    def _give_up(self, at: float) -> None:
        time.sleep(max(0, at - time.time()))
        with self._answering:
            if self.ends_at == at:  # Otherwise the time has been set anew, and another thread keeps it.
                os._exit(0)


@cache
def of_this_process() -> Watchdog:
    return Watchdog()
