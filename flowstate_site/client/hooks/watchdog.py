"""Ending the hook when its time is up, whatever it is waiting for."""

import os
import threading
import time


class Watchdog:
    def __init__(self) -> None:
        self.answering = threading.Lock()
        """The hook holds this while it prints its answer and notes it as told, so that it does both or neither."""
        # The app has been waiting since Python started, and that was spent computing.
        self._started = time.time() - time.process_time()
        self._timer: threading.Timer | None = None
        self.ends_at = self._started

    def allow(self, seconds: float) -> None:
        """Set the time that the hook has in all."""
        if self._timer:
            self._timer.cancel()
        self.ends_at = self._started + seconds
        self._timer = threading.Timer(self.ends_at - time.time(), self._give_up)
        self._timer.daemon = True
        self._timer.start()

    def _give_up(self) -> None:
        with self.answering:
            os._exit(0)
