"""The life of a relay: its own certificate, its upkeep, and an orderly stop. It needs the `relay` extra."""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from asgiref.sync import sync_to_async
from django.conf import settings

from flowstate_site.lib.refusal import Refusal
from relay.server import registry, router
from relay.server.api import Api
from relay.server.registry import Caps
from relay.server.switchboard import Switchboard
from relay.server.zone import Zone
from relay.tls import certificates, issuance
from relay.tls.certificates import Pair, ReloadingContext

logger = logging.getLogger(__name__)

REVOKED_WITHIN_SECONDS, UPKEEP_SECONDS, RENEWAL_SECONDS = 1, 60, 12 * 3600
MOST_FILES = 65_536


@dataclass(frozen=True)
class Relay:
    zone: Zone
    caps: Caps
    tls: Pair
    directory: str
    """The ACME directory for the relay's own certificate. Empty if the operator provides that."""
    heartbeat: int
    idle_seconds: float
    most_streams: int

    def run(self, listener: socket.socket, on_ready: Callable[[], None]) -> None:
        _allow_many_files()
        try:
            self._renew_if_due()
        except Refusal as refusal:
            if self.tls.read() is None:
                raise
            logger.error("%s", refusal)
        # Windows' usual loop cannot wait for a socket without reading from it.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(self._serve(listener, on_ready))

    async def _serve(self, listener: socket.socket, on_ready: Callable[[], None]) -> None:
        loop = asyncio.get_running_loop()
        stopping = asyncio.Event()

        def stop(*_: object) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(stopping.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        api = Api(self.zone, self.caps)
        switchboard = Switchboard(
            heartbeat=self.heartbeat, idle_seconds=self.idle_seconds, most_streams=self.most_streams
        )
        async with asyncio.TaskGroup() as group:
            parts = [
                router.Router(self.zone.domain, ReloadingContext(self.tls, []), api, switchboard).serve(listener),
                _every(REVOKED_WITHIN_SECONDS, switchboard.sync_with_database),
                _every(UPKEEP_SECONDS, lambda: sync_to_async(registry.hold_places)(self.caps)),
                _every(UPKEEP_SECONDS, api.clear_leftovers),
                self._keep_certificate(),
            ]
            tasks = [group.create_task(part) for part in parts]
            on_ready()
            await stopping.wait()
            for task in tasks:
                task.cancel()
        await switchboard.sync_with_database()

    async def _keep_certificate(self) -> None:
        failures = 1 if self.tls.is_due() else 0
        while self.directory:
            await asyncio.sleep(certificates.pause_after(failures).total_seconds() if failures else RENEWAL_SECONDS)
            succeeded = await _attempt(lambda: asyncio.to_thread(self._renew_if_due))
            failures = 0 if succeeded else failures + 1

    def _renew_if_due(self) -> None:
        """Renew for the relay's own two names. A wildcard would cover every device's name, and alarm them all."""
        if self.directory and self.tls.is_due():
            names = [f"{label}.{self.zone.domain}" for label in router.OWN_LABELS]
            logger.info("Getting a certificate for %s.", " and ".join(names))
            ca_file = settings.RELAY_OVERRIDES.get("ca_file", "")
            issuance.obtain(self.tls, names, self._published, directory=self.directory, ca_file=ca_file)

    @contextmanager
    def _published(self, name: str, value: str) -> Iterator[None]:
        try:
            asyncio.run(self.zone.publish(name, value))
            yield
        finally:
            with suppress(Refusal):  # A value that is left behind is harmless, and the next one replaces it.
                asyncio.run(self.zone.clear(name))


async def _every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        await _attempt(work)
        await asyncio.sleep(seconds)


async def _attempt(work: Callable[[], Awaitable[None]]) -> bool:
    try:
        await work()
    except Refusal as refusal:
        logger.error("%s", refusal)
    except Exception:
        logger.exception("The upkeep failed.")
    else:
        return True
    return False


def _allow_many_files() -> None:
    """Raise the limit on open files, since eight busy devices would use up the usual 1,024."""
    if sys.platform != "win32":
        import resource

        present, highest = resource.getrlimit(resource.RLIMIT_NOFILE)
        limit = MOST_FILES if highest == resource.RLIM_INFINITY else min(highest, MOST_FILES)
        with suppress(ValueError, OSError):  # macOS has a lower limit than it tells.
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(present, limit), highest))
