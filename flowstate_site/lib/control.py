"""Find the service and open a connection to it."""

import json
import os
import socket
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from flowstate_site import __version__
from flowstate_site.lib import digests, handshake, home, options, private_files
from flowstate_site.lib.refusal import Refusal

Message = dict[str, Any]

SOURCE_ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("flowstate_site", "identity", "memory", "relay", "review")
HANDSHAKE_SECONDS = 4
STOP_SECONDS = 30

LEAVING = b'{"flowstate":"leaving"}\n'
"""A service that is stopping sends this. It means: finish the calls under way here, and send no new ones."""


class NotRunningError(Exception):
    pass


class NotAnsweringError(NotRunningError):
    """Something holds the service's port and says nothing."""


class Connection(NamedTuple):
    socket: socket.socket
    lines: BinaryIO
    status: Message

    def close(self) -> None:
        self.lines.close()
        self.socket.close()


def service_file(suffix: str) -> Path:
    """The name depends on the database's path, so a copy of the data folder never talks to the original's service."""
    name = digests.short_name(os.fsencode(options.database_name()))
    return home.data_folder() / "run" / f"service-{name}.{suffix}"


def presence_folder() -> Path:
    return service_file("windows")


def pulse_file() -> Path:
    """A service touches this file again and again while it starts."""
    return service_file("starting")


def published() -> Message:
    """Return what the service last wrote about itself. It may have died since."""
    try:
        card = json.loads(private_files.read(service_file("json")))
    except (OSError, ValueError):
        return {}
    return card if isinstance(card, dict) else {}


@cache
def this_build() -> list[int]:
    """Return the build that this process runs."""
    return build_on_disk()


def build_on_disk() -> list[int]:
    """Return a value that is greater for newer code: the version, then the time of the newest source file."""
    newest = max(_newest_source(str(SOURCE_ROOT / package)) for package in PACKAGES)
    return [*(int(part) for part in __version__.split(".")), newest]


def _newest_source(folder: str) -> int:
    """Every window pays for this, so it does not look into the folders of compiled files."""
    newest = 0
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__pycache__":
                continue
            if entry.name.endswith(".py"):
                newest = max(newest, entry.stat().st_mtime_ns)
            elif entry.is_dir(follow_symlinks=False):
                newest = max(newest, _newest_source(entry.path))
    return newest


def is_outdated(service: Message) -> bool:
    """Whether this program should replace the service. One that somebody runs in a terminal is never replaced."""
    return bool(service.get("automatic")) and service.get("build", []) < this_build()


def not_answering() -> Refusal:
    return Refusal(
        "flowstate_unavailable",
        f"The service (last seen as pid {published().get('pid')}) does not answer.",
        "If it is suspended, resume it. Otherwise end that process: no saved write is lost by that.",
    )


def connect(want: str, **details: object) -> Connection:
    card = published()
    try:
        sock = socket.socket()
    except OSError as error:
        raise NotRunningError from error
    lines = sock.makefile("rb")
    try:
        sock.settimeout(HANDSHAKE_SECONDS)
        handshake.begin(sock, lines, card, {"want": want, **details})
        status = json.loads(lines.readline(handshake.LINE_BYTES))
    except handshake.FAILURES as error:
        Connection(sock, lines, {}).close()
        raise (NotAnsweringError if isinstance(error, TimeoutError) else NotRunningError) from error
    sock.settimeout(None)
    return Connection(sock, lines, status)


def status() -> Message | None:
    """Return the service's status, or None if none is running. If it hangs, raise NotAnsweringError."""
    try:
        connection = connect("status")
    except NotAnsweringError:
        raise
    except NotRunningError:
        return None
    connection.close()
    return connection.status


def known_status() -> Message:
    """Return the service's status, which is empty if none is running. If it hangs, raise a Refusal."""
    try:
        return status() or {}
    except NotAnsweringError as error:
        raise not_answering() from error


def stop() -> Message | None:
    """Stop the service and wait until it has gone. Return its last status, or None if none was running.

    A service that hangs is reported with a Refusal.
    """
    try:
        connection = connect("stop")
    except NotAnsweringError as error:
        raise not_answering() from error
    except NotRunningError:
        return None
    try:
        connection.socket.settimeout(STOP_SECONDS)
        connection.lines.read()  # The service keeps this connection open until it exits.
    except TimeoutError as error:
        raise not_answering() from error
    except ConnectionError:
        pass  # Windows resets the connections of a process that has ended.
    finally:
        connection.close()
    return connection.status
