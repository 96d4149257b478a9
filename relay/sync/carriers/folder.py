"""A folder that another program carries between the computers, such as Dropbox, iCloud Drive or Syncthing."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from relay.sync.carriers.base import NOT_DOWNLOADED

NAME = "FlowState sync"
"""The files lie in a folder of their own, since the place that is named may be a whole Dropbox."""
DRAFT_SECONDS = 3_600
"""A younger draft may be one that another computer is writing, if both reach the folder over a network."""

_DRAFT = re.compile(r"\..+\.(segment|computer)\.[0-9a-f]{8}")
_PLACEHOLDER = re.compile(r"\.(.+)\.icloud")
_OF_OTHER_PROGRAMS = re.compile(r"[.~].*|.*\.tmp|desktop\.ini|thumbs\.db|icon\r", re.IGNORECASE | re.DOTALL)
"""Files on their way, such as Syncthing's .syncthing.NAME.tmp and ~syncthing~NAME.tmp, and a file manager's own."""


class FolderCarrier:
    def __init__(self, place: Path) -> None:
        self.folder = place if place.name == NAME else place / NAME

    def prepare(self) -> None:
        with self._refusing():
            self.folder.mkdir(parents=True, exist_ok=True)

    def look(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        with self._refusing(), os.scandir(self.folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    if placeholder := _PLACEHOLDER.fullmatch(entry.name):
                        sizes.setdefault(placeholder[1], NOT_DOWNLOADED)
                    elif not _OF_OTHER_PROGRAMS.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                        sizes[entry.name] = entry.stat().st_size
        for draft in self._drafts():
            with suppress(OSError):
                if abs(time.time() - draft.stat().st_mtime) > DRAFT_SECONDS:
                    draft.unlink()
        return sizes

    def read_all(self, names: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        for name in names:
            try:
                data = (self.folder / name).read_bytes()
            except OSError:
                data = None
            yield name, data

    def publish(self, files: list[Path], gone: list[str], *, forget: bool) -> None:
        with self._refusing():
            self.folder.stat()  # If its drive has gone, a write would make the folder anew where nothing carries it.
            for file in files:
                private_files.write(self.folder / file.name, file.read_bytes())
            private_files.flush_folder(self.folder)
            placeholders = [f".{name}.icloud" for name in gone if len(name) < 200]  # A longer name would be refused.
            for name in (*gone, *placeholders):
                private_files.remove(self.folder / name)
            if forget:
                for draft in self._drafts():
                    private_files.remove(draft)

    def _drafts(self) -> list[Path]:
        """Return the files that a FlowState is writing, or was writing when it was killed."""
        return [path for path in self.folder.glob(".*") if _DRAFT.fullmatch(path.name)]

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            next_step = "Check that you may write there, and that its drive has room."
            if isinstance(error, FileNotFoundError):
                next_step = "Check the place, and that its drive is there. If it was deleted, make it again, empty."
            message = f"The folder {self.folder} cannot be used: {error.strerror}."
            raise Refusal("sync_failed", message, next_step) from error
