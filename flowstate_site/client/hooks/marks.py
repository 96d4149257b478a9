"""What the hook remembers between its runs. It is kept in files, so that a locked database holds up no app."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from flowstate_site.lib import digests, home, private_files

DAY_SECONDS = 24 * 3600
KEPT_SECONDS = 14 * DAY_SECONDS


def digest(*about: object) -> str:
    return digests.short_name(json.dumps(about).encode())


class Mark:
    def __init__(self, kind: str, *about: object) -> None:
        self._path = _folder() / f"{kind}-{digest(*about)}"

    def time(self) -> float:
        """Return when the mark was set, or 0."""
        try:
            return self._path.stat().st_mtime
        except FileNotFoundError:
            return 0

    def text(self) -> str:
        return private_files.read(self._path)

    def set(self, text: str = "") -> None:
        private_files.make_folder(self._path.parent)
        self._path.write_text(text)

    def take(self, *, lasting: float = KEPT_SECONDS) -> bool:
        """Set the mark, or return False if it is set already. Of two hooks that try at once, only one gets True."""
        if 0 < self.time() < time.time() - lasting:
            self.clear()
        private_files.make_folder(self._path.parent)
        try:
            self._path.touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            return False
        return True

    def clear(self) -> None:
        private_files.remove(self._path)

    @contextmanager
    def locked(self) -> Iterator[TextIO]:
        """Open the mark to read and append, after any other hook has done with it. The lock ends with its process."""
        private_files.make_folder(self._path.parent)
        self._path.touch(mode=0o600)  # A mark that is in use must not be pruned.
        with self._path.open("a+", encoding="ascii", errors="replace") as file:
            file.seek(0)
            _lock(file.fileno())
            yield file


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        while True:  # Windows's own way of waiting tries only once a second.
            with suppress(PermissionError):
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                break
            time.sleep(0.01)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)


def prune() -> None:
    """Drop the old marks. A busy fortnight leaves thousands, so they are looked through only once a day."""
    if not Mark("pruned").take(lasting=DAY_SECONDS):
        return
    with suppress(OSError):  # Another hook may remove a mark meanwhile.
        for entry in os.scandir(_folder()):
            if entry.stat().st_mtime < time.time() - KEPT_SECONDS:
                Path(entry).unlink()


def _folder() -> Path:
    return home.data_folder() / "run" / "hooks"
