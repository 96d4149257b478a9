"""The ids that are this computer's to hand out, while it syncs with others that it cannot ask.

Each computer has a seat: the last digit of all its ids. It takes the first such id above the highest that it knows of,
so ids stay short, and a row that was made after another has arrived still has the higher one.

The seat is in a file, so that it holds at once after a restore, and after the database was lost.
"""

from pathlib import Path

from django.conf import settings

from flowstate_site.lib import private_files
from flowstate_site.lib.db.engine import is_postgres
from memory.db import location

STEP = 10
SEATS = range(9)
SPARE = 9
"""No computer has this seat. Its ids are for the rare row whose id two computers have both handed out."""


def sync_folder() -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder / f"sync{location.tag()}"


def current() -> int | None:
    """Return this computer's seat, or None if it does not sync."""
    digit = "" if is_postgres() else private_files.read(sync_folder() / "seat")
    return int(digit) if digit.isdigit() else None


def take(digit: int) -> None:
    private_files.write(sync_folder() / "seat", str(digit))


def ids_after(highest: int, digit: int, count: int) -> list[int]:
    first = highest + 1 + (digit - highest - 1) % STEP
    return list(range(first, first + count * STEP, STEP))


def spare_for(taken: int) -> int:
    return taken - taken % STEP + SPARE
