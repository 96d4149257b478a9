"""The checksum at the end of every copy of the database.

SQLite's own check does not notice a changed letter. It reads only as many pages as its header names, so a copy with a
seal after them is still an ordinary database file.
"""

import hashlib
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from flowstate_site.lib import private_files
from memory.db import foreign_sqlite

APPLICATION_ID = 0x46534231
"""This marks a sealed copy's header, so that one that has lost its end is not taken for a plain database."""
BLOCK = 1 << 20

_SQLITE = b"SQLite format 3\0"
_SEAL = b"\nflowstate-backup 1 sha256=%s\n"
_LENGTH = len(_SEAL % (b"0" * 64))


class BrokenSealError(Exception):
    pass


def add(path: Path) -> None:
    """Append the seal, and flush the file to disk."""
    with path.open("rb+") as file:
        file.write(_SEAL % hashlib.file_digest(file, "sha256").hexdigest().encode())
        file.flush()
        private_files.sync(file.fileno())


def is_expected(path: Path) -> bool:
    """Return whether the file should have a seal. Never pass the live database: closing it would drop our locks."""
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(_SQLITE) and header[68:] == APPLICATION_ID.to_bytes(4)


def is_a_copy(path: Path) -> bool:
    """Return whether the file should have a seal, asking through SQLite since it may be in use."""
    try:
        with closing(foreign_sqlite.connect(path)) as database:
            return bool(database.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    except (sqlite3.Error, OSError):
        return False


def check(path: Path, into: BinaryIO | None = None) -> None:
    """Raise BrokenSealError unless the seal fits. `into` gets the database without its seal."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        left = max(0, os.fstat(file.fileno()).st_size - _LENGTH)
        while block := file.read(min(left, BLOCK)):
            digest.update(block)
            left -= len(block)
            if into:
                into.write(block)
        seal = file.read()
    if not seal.startswith(_SEAL.partition(b"%")[0]):
        raise BrokenSealError("it has been cut short, or written to")
    if seal != _SEAL % digest.hexdigest().encode():
        raise BrokenSealError("it has changed since it was made")
