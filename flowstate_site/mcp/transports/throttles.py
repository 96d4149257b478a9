"""The limits on requests over HTTP."""

from collections.abc import Callable

from django.db import Error

from flowstate_site.lib import options
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.rates import RateLimit
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import workers
from identity import shared_rates

SECONDS = 2


class Throttle:
    """A rate limit counted in this process, which spares the database a flood, and on PostgreSQL by all servers too."""

    def __init__(self, name: str, most: int) -> None:
        self._name = name
        self._here = RateLimit(most)

    async def wait(self, caller: str) -> int:
        """Return the seconds until the caller may ask again, or 0."""
        return self._here.wait(caller) or await self._shared(shared_rates.wait, caller)

    async def take(self, caller: str) -> int:
        """Count a request and return 0, or return the seconds until the caller may ask again."""
        if wait := self._here.wait(caller):
            return wait
        self._here.count(caller)
        return await self._shared(shared_rates.count_request, caller)

    async def _shared(self, ask: Callable[[str, int], int], caller: str) -> int:
        if not is_postgres():
            return 0
        try:
            return await workers.read(lambda: ask(f"{self._name} {caller}", self._here.most), SECONDS)
        except (Refusal, Error, TimeoutError):  # This process's own count still holds.
            return 0


clients = Throttle("client", options.RATE_LIMIT.get())
strangers = Throttle("stranger", options.RATE_LIMIT_ANON.get())
"""Requests that come without a good credential are counted by their address."""
