"""What sync needs of a carrier: a flat set of files."""

from pathlib import Path
from typing import Protocol


class OvertakenError(Exception):
    """Another computer has written since `look`, and nothing of ours was kept. Look again."""


class Carrier(Protocol):
    def prepare(self) -> None:
        """Make the place ready for a first computer."""

    def look(self) -> dict[str, int]:
        """Return each file's name and size. Refuse if the place cannot be reached."""

    def read(self, name: str) -> bytes | None:
        """Return the file, or None if it has gone or cannot be read just now."""

    def publish(self, files: list[Path], gone: list[str], *, forget: bool) -> None:
        """Copy the files there in their order, under their own names. Then remove those that are gone.

        With `forget`, a carrier that keeps earlier states drops them.
        """
