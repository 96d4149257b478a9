"""What sync needs of a carrier: a flat set of files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

NOT_DOWNLOADED = -1
"""The size of a file of which this computer has only a placeholder."""


class OvertakenError(Exception):
    """Another computer has written since `look`. Look again, also to see what of ours was kept."""


class NotForgottenError(Exception):
    """The files were published, but the earlier states are still there. Its text tells the owner so."""


class Carrier(Protocol):
    def prepare(self) -> None:
        """Make the place ready for a first computer."""

    def look(self) -> dict[str, int]:
        """Return each file's name and size. Refuse if the place cannot be reached."""

    def read_all(self, names: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        """Yield each name with its file, or with None if that has gone or cannot be read just now."""

    def publish(self, files: list[Path], gone: list[str], *, forget: bool) -> None:
        """Copy the files there in their order, under their own names. Then remove those that are gone.

        With `forget`, drop whatever else may hold what those did, such as earlier states and drafts.
        """
