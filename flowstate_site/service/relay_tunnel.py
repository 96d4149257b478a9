"""The service's part in the relay: it follows the enrolment, and serves HTTPS on what comes through the tunnel."""

import asyncio
import logging
from contextlib import suppress

from django.db import DatabaseError

from flowstate_site.lib.control import Message
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import workers
from flowstate_site.mcp.workers import Job
from flowstate_site.service import ports
from flowstate_site.service.web_servers import RelayedServer
from memory.db import database
from relay.device import state
from relay.device.state import Enrolment
from relay.device.tunnel import State, Tunnel
from relay.transport import protocol
from review import naming

logger = logging.getLogger(__name__)

NAME_SECONDS = 2


class TunnelSupervisor:
    def __init__(self) -> None:
        self._stamp: object = None
        self._enrolment: Enrolment | None = None
        self._tunnel: Tunnel | None = None
        self._task: asyncio.Task[None] | None = None
        self._trouble = ""
        self._name: str | None = None

    @property
    def is_at_work(self) -> bool:
        return bool(self._task and not self._task.done())

    @property
    def url(self) -> str | None:
        """Return the address at the relay, unless the tunnel is off or has been refused."""
        return self._enrolment.url if self._enrolment and self.is_at_work else None

    def status(self) -> Message | None:
        if self._trouble:
            return {"state": State.REFUSED, "why": self._trouble}
        return {"state": self._tunnel.state, "why": self._tunnel.why} if self._tunnel else None

    async def follow(self) -> None:
        """Start, replace or stop the tunnel if the enrolment has changed. Otherwise this costs one `stat` call."""
        if (stamp := state.stamp()) == self._stamp:
            return
        self._stamp = stamp
        wanted = state.in_use()
        is_connected = self.is_at_work and self._tunnel and self._tunnel.state != State.RETRYING
        if wanted == self._enrolment and is_connected:  # A tunnel that waits to retry is started afresh.
            return
        await self.stop()
        if wanted:
            web = RelayedServer(ports.relay_listener(wanted.url))
            try:
                self._enrolment, self._tunnel = wanted, Tunnel(wanted, web.accept, self._owners_name)
            except Refusal as refusal:
                self._trouble = refusal.message.rstrip(".")
            else:
                self._task = asyncio.create_task(self._run(self._tunnel, web))

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._enrolment, self._tunnel, self._task, self._trouble = None, None, None, ""

    async def _run(self, tunnel: Tunnel, web: RelayedServer) -> None:
        serving = asyncio.create_task(web.serve([]))
        try:
            await tunnel.run()
        except Exception:
            logger.exception("The tunnel failed.")
            self._trouble = "it hit a fault, which logs/flowstate.log has"
        finally:
            web.stop()
            await serving

    async def _owners_name(self) -> str | None:
        """Return the name to tell the relay, or None for the default. The last one stands if the database is away."""

        def read(job: Job[str]) -> str:
            database.prepare()
            return naming.display_name()

        with suppress(Refusal, DatabaseError, TimeoutError):
            name = await Job(read, workers.readers).result(NAME_SECONDS)
            self._name = None if name == naming.DEFAULT else name[: protocol.DEVICE_NAME_CHARACTERS].strip()
        return self._name
