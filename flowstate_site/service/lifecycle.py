"""The life of the service: Django under uvicorn, the shims' listener, idle exit, and an orderly stop."""

import asyncio
import json
import logging
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from flowstate_site import __version__
from flowstate_site.lib import control, job_objects, options, presence, private_files
from flowstate_site.lib.control import Message
from flowstate_site.mcp import call_log, workers
from flowstate_site.mcp.transports import http
from flowstate_site.mcp.wording import review_links
from flowstate_site.service import jobs
from flowstate_site.service.ports import Ports
from flowstate_site.service.relay_tunnel import TunnelSupervisor
from flowstate_site.service.shim_listener import ShimListener
from flowstate_site.service.web_servers import WebServer
from memory.db import database
from relay.sync.background import SYNCER

logger = logging.getLogger(__name__)

TICK_SECONDS = 1
GRACE_SECONDS = 5
"""How long the calls under way get to finish once the service has been told to stop."""


class Service:
    def __init__(self, ports: Ports, *, automatic: bool) -> None:
        self.automatic = automatic
        self.ports = ports
        self.address = ports.apps.address
        self.pages = ports.pages.address if ports.pages else None
        self._tied_to = job_objects.tied_to() if automatic else None
        self._idle_limit = options.SERVICE_IDLE_SECONDS.get()
        self._stopping = asyncio.Event()
        self._listener = ShimListener(self.status, self._stopping.set)
        self._servers = [WebServer(port) for port in ports.all()]
        self._tunnel = TunnelSupervisor()

    def status(self) -> Message:
        return {
            "pid": os.getpid(),
            "address": self.address,
            "pages": self.pages,
            "public": self.ports.public.address if self.ports.public else None,
            "public_url": self.ports.public.listener.public_url if self.ports.public else None,
            "is_team": bool(self.ports.public and self.ports.public.listener.takes_keys),
            "relay": self._tunnel.status(),
            "relay_url": self._tunnel.url,
            "version": __version__,
            "build": control.this_build(),
            "automatic": self.automatic,
            "tied_to": self._tied_to,
            "windows": len(self._listener.windows),
        }

    async def run(self, on_ready: Callable[[Message], None], on_stopped: Callable[[], None]) -> None:
        self._stop_on_signals()
        presence.hold(control.presence_folder() / http.PRESENCE)
        review_links.pages_address = self.pages or ""
        no_more_jobs = jobs.start()
        async with http.sessions.run():
            web = [asyncio.create_task(server.serve([server.port.socket])) for server in self._servers]
            await self._tunnel.follow()
            card = {**self.status(), "port": await self._listener.start(), "secret": self._listener.secret}
            private_files.write(control.service_file("json"), json.dumps(card))
            logger.info("Serving %s as pid %s.", self.address, os.getpid())
            await asyncio.to_thread(on_ready, self.status())
            logger.info("Stopping: %s.", await self._watch(web))
            no_more_jobs.set()
            await self._let_calls_finish()
        for server in self._servers:
            server.stop()
        await asyncio.gather(*web, self._tunnel.stop())
        call_log.flush()
        await asyncio.to_thread(jobs.finish_before_exit)
        await asyncio.to_thread(workers.close_connections)
        presence.release(control.presence_folder() / http.PRESENCE)
        on_stopped()
        if workers.is_busy():
            os._exit(0)  # A thread is stuck behind another program's lock, and Python would wait for it.
        self._listener.confirm_stop()

    def _stop_on_signals(self) -> None:
        loop = asyncio.get_running_loop()

        def stop(*_: object) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(self._stopping.set)

        for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(number) != signal.SIG_IGN:  # An ignored signal stays ignored, as under nohup.
                signal.signal(number, stop)

    async def _watch(self, web: list[asyncio.Task[None]]) -> str:
        """Wait until it is time to stop, and say why."""
        card = control.service_file("json")
        states = [server.server_state for server in self._servers]
        last_busy, served = time.monotonic(), 0
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), TICK_SECONDS)
                return "asked to"
            if any(task.done() for task in web):
                return "the web server ended"
            if await asyncio.to_thread(database.was_replaced) or not card.exists():
                return "its files were moved or deleted"
            requests = self._listener.requests + sum(state.total_requests for state in states)
            is_answering = any(state.tasks for state in states)
            await self._tunnel.follow()
            is_needed = self._listener.windows or jobs.at_work.is_set() or self._tunnel.is_at_work
            if is_needed or is_answering or requests != served:
                last_busy, served = time.monotonic(), requests
            # A round of sync puts the exit off, but does not count as use: idle rounds would never let it come.
            elif self.automatic and time.monotonic() - last_busy > self._idle_limit and not SYNCER.is_at_work:
                return "idle"

    async def _let_calls_finish(self) -> None:
        if control.published().get("secret") == self._listener.secret:
            private_files.remove(control.service_file("json"))
        self._listener.announce_leaving()
        deadline = time.monotonic() + GRACE_SECONDS
        while (self._listener.windows or workers.is_busy()) and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        if workers.is_busy():
            workers.expire_all_calls()
            await asyncio.sleep(0.2)  # Let the answers of the expired calls go out.
        self._listener.hang_up_windows()


def run(ports: Ports, *, automatic: bool, on_ready: Callable[[Message], None], on_stopped: Callable[[], None]) -> None:
    asyncio.run(Service(ports, automatic=automatic).run(on_ready, on_stopped))
