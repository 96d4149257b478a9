"""Answering a hook in the place of its own process. `client.hooks.forwarding` describes the exchange."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import flowstate_site
from flowstate_site.client.hooks import events, telling
from flowstate_site.client.hooks.invocation import Invocation
from flowstate_site.client.hooks.memories import LocalMemory
from flowstate_site.client.hooks.watchdog import GIVE_UP_SECONDS
from flowstate_site.lib import config, control, handshake, home, options
from flowstate_site.lib.control import Message
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import workers
from flowstate_site.mcp.workers import Job
from flowstate_site.service import requests

logger = logging.getLogger(__name__)

LOOK_SECONDS = 5


class HookGoneError(Exception):
    """The hook's process gave up before it had printed the answer."""


class ForwardedHook:
    """What a worker thread has of the hook's process: a `memories.Outlet`."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, started: float) -> None:
        self._reader, self._writer, self._started = reader, writer, started
        self._loop = asyncio.get_running_loop()
        self.ends_at = started + GIVE_UP_SECONDS

    def allow(self, seconds: float) -> None:
        self.ends_at = self._started + seconds
        self._loop.call_soon_threadsafe(self.send, {"allow": seconds})

    def answer(self, line: str, note_as_told: Callable[[], object] = lambda: None) -> None:
        if line and not asyncio.run_coroutine_threadsafe(self._print(line), self._loop).result(GIVE_UP_SECONDS):
            raise HookGoneError
        note_as_told()

    def send(self, message: Message) -> None:
        if not self._writer.is_closing():
            self._writer.write(handshake.encode(message))

    async def _print(self, line: str) -> bool:
        self.send({"print": line})
        with suppress(ConnectionError):
            return bool(await self._reader.readline())
        return False


class ForwardedHooks:
    """Takes a hook only if it can start on it at once. Any other is left to its own process."""

    def __init__(self) -> None:
        self._database = options.database_name()
        self._at_work = 0
        self._is_outdated = False
        self._looked_at = 0.0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, request: Message) -> None:
        if self._is_outdated or self._at_work >= workers.HOOKS:
            return
        hook = ForwardedHook(reader, writer, request["started"])
        job: Job[bool] = Job(lambda job: _answer(request, hook, self._database), workers.hooks)
        self._at_work += 1
        try:
            if await asyncio.wrap_future(job.future):
                hook.send({"done": True})
        finally:
            self._at_work -= 1

    async def look_for_newer_code(self) -> None:
        """Once the code has changed on the disk, the next hook's own process replaces this service.

        The look takes longer than most hooks, so it comes after one has its answer.
        """
        if time.monotonic() > self._looked_at + LOOK_SECONDS:
            self._looked_at = time.monotonic()
            self._is_outdated = await asyncio.to_thread(control.build_on_disk) != control.this_build()


def _answer(request: Message, hook: ForwardedHook, database: str) -> bool:
    """Return whether the hook is dealt with. If not, its own process does the work."""
    given = Invocation(request["sent"].encode("latin-1"), request["variables"], request["working_folder"])
    try:
        config.check()  # The hook's own process mends a broken file, since it can tell the user.
        config.forget()
        if not _would_ask_this_service(request, database):
            return False
        event = events.read(given, request["flags"].get("--app", ""))
        if event is None:
            return True
        if event.asks_permission:
            return False
        telling.answer(event, LocalMemory(requests.result, hook), hook)
    except HookGoneError:
        return True
    except Refusal:
        return False
    except Exception as error:  # noqa: BLE001 - Its message may quote the prompt, which is never stored.
        logger.warning("A hook met a %s, and was left to its own process.", type(error).__name__)
        return False
    return True


def _would_ask_this_service(request: Message, database: str) -> bool:
    """Return whether the hook is this very program's, and its flags and options lead to this database.

    The flags count as they do in `management.common_flags`.
    """
    flags, variables, working_folder = request["flags"], request["variables"], Path(request["working_folder"])
    if request["program"] != flowstate_site.__file__ or options.SERVER.get(variables):
        return False
    if home.absolute(request["data_folder"], working_folder) != home.data_folder():
        return False
    if variables.keys() & {options.DB.variable, options.DATABASE_URL.variable}:
        return False
    if "--db" in flags:
        return str(home.absolute(flags["--db"], working_folder)) == database
    return options.database_name(variables) == database
