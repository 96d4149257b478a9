"""How often one caller may ask. Counted in this process, over the last minute."""

import math
import time
from collections import OrderedDict, deque

SECONDS = 60
MOST_CALLERS = 10_000


class RateLimit:
    """For the event loop's thread alone."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._times: OrderedDict[str, deque[float]] = OrderedDict()

    def wait(self, caller: str) -> int:
        """The seconds until it may ask again, or 0."""
        times = self._times.get(caller) or deque()
        return max(0, math.ceil(times[0] + SECONDS - time.monotonic())) if len(times) >= self.most else 0

    def count(self, caller: str) -> None:
        self._times.setdefault(caller, deque(maxlen=self.most)).append(time.monotonic())
        self._times.move_to_end(caller)
        if len(self._times) > MOST_CALLERS:
            self._times.popitem(last=False)
