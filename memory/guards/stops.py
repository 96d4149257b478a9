"""The calls that the hook has stopped. Each waits in a small file until the memory's log has it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from flowstate_site.lib import digests, home, private_files

MOST_WAITING = 1_000


class Stop(NamedTuple):
    """It holds nothing of the call itself, whose command may have a secret in it."""

    at: float
    app: str
    rule: int
    project: int | None
    pattern: str
    """The digest of the guard's command or path that matched."""


def digest(pattern: str) -> str:
    return digests.short_name(pattern.encode())


def note(stop: Stop, guards_file: Path, call_id: str) -> None:
    """Note a stop. Two hooks that stop one call, as in an app that also runs Claude Code's, write the same file."""
    if len(waiting(guards_file)) < MOST_WAITING:
        draft = private_files.make_folder(_folder(guards_file)) / f"{os.getpid()}.draft"
        draft.write_text(json.dumps(stop))  # The app is waiting, and a line of a log is not worth a flush to disk.
        draft.replace(draft.with_name(f"{call_id}.json"))


def waiting(guards_file: Path) -> list[Path]:
    return list(_folder(guards_file).glob("*.json"))


@contextmanager
def taken(guards_file: Path) -> Iterator[list[Stop]]:
    """Yield the stops that wait, and remove them unless the block raises."""
    files, found = waiting(guards_file), []
    for file in files:
        with suppress(OSError, ValueError, TypeError):  # A power cut has left it empty.
            found.append(Stop(*json.loads(file.read_bytes())))
    yield found
    for file in files:
        private_files.remove(file)


def _folder(guards_file: Path) -> Path:
    return home.data_folder() / "run" / "stops" / guards_file.stem
