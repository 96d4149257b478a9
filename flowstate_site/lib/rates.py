"""How often one caller may ask. Counted in this process, over the last minute or other period."""

import ipaddress
import math
import time
from collections import OrderedDict, deque

SECONDS = 60
MOST_CALLERS = 10_000


class RateLimit:
    """Allows each caller `most` requests in any `seconds`. Not thread-safe: use it from the event loop only."""

    def __init__(self, most: int, *, seconds: int = SECONDS) -> None:
        self.most, self.seconds = most, seconds
        self._times: OrderedDict[str, deque[float]] = OrderedDict()

    def wait(self, caller: str) -> int:
        """Return the seconds until the caller may ask again, or 0."""
        times = self._times.get(caller) or deque()
        if len(times) < self.most:
            return 0
        return max(0, math.ceil(times[0] + self.seconds - time.monotonic()))

    def count(self, caller: str) -> None:
        self._times.setdefault(caller, deque(maxlen=self.most)).append(time.monotonic())
        self._times.move_to_end(caller)
        if len(self._times) > MOST_CALLERS:
            self._times.popitem(last=False)


def network_of(address: str) -> str:
    """Return what counts as one caller: an IPv4 address, or the whole /64 of an IPv6 address."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
