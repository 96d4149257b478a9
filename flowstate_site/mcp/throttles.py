"""The limits on requests over HTTP."""

from collections.abc import Callable

from django.db import Error

from flowstate_site.lib import options
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.rates import RateLimit
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.workers import Job
from identity import shared_rates
from memory.db import database

SECONDS = 2


class Throttle:
    """Counted in this process, which spares the database a flood. On PostgreSQL all servers count there too."""

    def __init__(self, name: str, most: int) -> None:
        self._name, self._here = name, RateLimit(most)

    async def wait(self, caller: str) -> int:
        """The seconds until it may ask again, or 0."""
        return self._here.wait(caller) or await self._shared(shared_rates.wait, caller)

    async def take(self, caller: str) -> int:
        """The same, and if it may, this request is counted."""
        if wait := self._here.wait(caller):
            return wait
        self._here.count(caller)
        return await self._shared(shared_rates.take, caller)

    async def _shared(self, ask: Callable[[str, int], int], caller: str) -> int:
        def work(job: Job[int]) -> int:
            database.prepare()
            return ask(f"{self._name} {caller}", self._here.most)

        try:
            return await Job(work, writes=False).result(SECONDS) if is_postgres() else 0
        except (Refusal, Error, TimeoutError):  # This process's own count still holds.
            return 0


clients = Throttle("client", options.RATE_LIMIT.get())
strangers = Throttle("stranger", options.RATE_LIMIT_ANON.get())
"""By address, for requests that come without a good credential."""
