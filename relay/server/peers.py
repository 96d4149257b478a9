"""Who is at the other end, and the limit on connections that have not yet said what they want."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from flowstate_site.lib import rates
from relay.transport.addresses import Address

HANDSHAKE_SECONDS = 10
MOST_HANDSHAKES, HANDSHAKES_FROM_ONE = 1_000, 128


class Peer(Address):
    @property
    def network(self) -> str:
        return rates.network_of(self.host)


class Handshakes:
    """Past a limit the oldest is dropped, and not the newest: silent clients then cannot keep an honest one out."""

    def __init__(self) -> None:
        self._all: dict[asyncio.Timeout, str] = {}
        self._by_network: defaultdict[str, dict[asyncio.Timeout, None]] = defaultdict(dict)

    @asynccontextmanager
    async def under_way(self, network: str) -> AsyncIterator[None]:
        """Count a handshake while the block runs. Raises TimeoutError if it is too slow, or has to make room."""
        async with asyncio.timeout(HANDSHAKE_SECONDS) as time_limit:
            self._all[time_limit] = network
            self._by_network[network][time_limit] = None  # A dict serves as an ordered set.
            if len(self._by_network[network]) > HANDSHAKES_FROM_ONE:
                self._drop(next(iter(self._by_network[network])))
            elif len(self._all) > MOST_HANDSHAKES:
                self._drop(next(iter(self._all)))
            try:
                yield
            finally:
                self._forget(time_limit)

    def _drop(self, time_limit: asyncio.Timeout) -> None:
        self._forget(time_limit)
        if not time_limit.expired():
            time_limit.reschedule(0)

    def _forget(self, time_limit: asyncio.Timeout) -> None:
        if (network := self._all.pop(time_limit, None)) is not None:
            del self._by_network[network][time_limit]
            if not self._by_network[network]:
                del self._by_network[network]
