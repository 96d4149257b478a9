"""The projects of which this computer sends nothing. The list outlasts a restore, and leaving sync."""

from collections.abc import Iterable
from pathlib import Path
from uuid import UUID

from flowstate_site.lib import private_files
from memory.db import seat


def load() -> list[UUID]:
    return [UUID(line) for line in private_files.read(_file()).split()]


def save(projects: Iterable[UUID]) -> None:
    private_files.write(_file(), "\n".join(sorted(map(str, projects))))


def _file() -> Path:
    return seat.sync_folder().with_name(f"{seat.sync_folder().name}-kept-out")
