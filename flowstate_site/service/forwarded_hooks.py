"""Answering a hook in the place of its own process. `client.hooks.forwarding` describes the exchange."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import flowstate_site
from flowstate_site.client.hooks import events, telling
from flowstate_site.client.hooks.invocation import Invocation
from flowstate_site.client.hooks.memories import LocalMemory
from flowstate_site.client.hooks.watchdog import GIVE_UP_SECONDS
from flowstate_site.lib import config, handshake, home, options
from flowstate_site.lib.control import Message
from flowstate_site.mcp.workers import Job
from flowstate_site.service import requests


class HookGoneError(Exception):
    """The hook's process gave up before it had printed the answer."""


class ForwardedHook:
    """What a worker thread has of the hook's process: a `telling.Outlet`."""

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


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, request: Message, database: str) -> None:
    hook = ForwardedHook(reader, writer, request["started"])
    # A hook that has given up while it waited for a thread needs no answer.
    job: Job[bool] = Job(lambda job: reader.at_eof() or _answer(request, hook, database), writes=False, is_hook=True)
    if await asyncio.wrap_future(job.future):
        hook.send({"done": True})


def _answer(request: Message, hook: ForwardedHook, database: str) -> bool:
    """Return whether the hook is dealt with. If not, its own process does the work."""
    given = Invocation(request["sent"].encode("latin-1"), request["variables"], request["working_folder"])
    try:
        config.forget()  # A hook follows the files as they are now.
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
    except Exception:  # noqa: BLE001 - The hook's own process meets the same fault, and reports it.
        return False
    return True


def _would_ask_this_service(request: Message, database: str) -> bool:
    """Return whether the hook is this very program's, and its flags and options lead to this database."""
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
