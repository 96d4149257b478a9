"""A folder that another program carries between the computers, such as Dropbox, iCloud Drive or Syncthing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal

NAME = "FlowState sync"
"""The files lie in a folder of their own, since the place that is named may be a whole Dropbox."""


class FolderCarrier:
    def __init__(self, place: Path) -> None:
        self.folder = place if place.name == NAME else place / NAME

    def prepare(self) -> None:
        with self._refusing():
            self.folder.mkdir(parents=True, exist_ok=True)

    def look(self) -> dict[str, int]:
        sizes = {}
        with self._refusing(), os.scandir(self.folder) as entries:
            for entry in entries:
                # A name with a dot is a file on its way, ours or the other program's.
                if not entry.name.startswith(".") and entry.is_file(follow_symlinks=False):
                    with suppress(FileNotFoundError):
                        sizes[entry.name] = entry.stat().st_size
        return sizes

    def read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except OSError:
            return None

    def publish(self, files: list[Path], gone: list[str], *, forget: bool) -> None:
        with self._refusing():
            self.folder.stat()  # If its drive has gone, a write would make the folder anew where nothing carries it.
            for file in files:
                private_files.write(self.folder / file.name, file.read_bytes())
            private_files.flush_folder(self.folder)
            for name in gone:
                private_files.remove(self.folder / name)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"The folder {self.folder} cannot be used: {error.strerror}."
            raise Refusal("sync_failed", message, "Check that it is there, and that its drive has room.") from error
