"""Other programs' SQLite files. They may be in use, and are never written."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from flowstate_site.lib import decoding
from memory.db import foreign_sqlite
from review.imports.found import UnreadableError
from review.imports.sources import Document, check_size

MAGIC = b"SQLite format 3\0"
TRIES = 5


def tables(path: Path) -> dict[str, set[str]]:
    """Return each table's name with its columns."""
    with _errors_as_unreadable(), closing(foreign_sqlite.connect(path)) as database:
        return foreign_sqlite.tables(database)


def path_of(document: Document) -> Path:
    """Return the database's path. One in a ZIP is unpacked first, with the log that may hold its newest writes."""
    if document.on_disk is None:
        parts = {end: part for end in ("", "-wal") if (part := document.beside(document.path.name + end))}
        check_size(document.source, list(parts.values()))
        folder = document.source.cleanup.enter_context(tempfile.TemporaryDirectory())
        for ending, part in parts.items():
            with part.open() as packed, Path(folder, f"database{ending}").open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        document.on_disk = Path(folder, "database")
    return document.on_disk


@contextmanager
def copy_of(document: Document) -> Iterator[sqlite3.Connection]:
    """Copy one consistent state of the database into a temporary one, which we are free to index."""
    with _errors_as_unreadable(), closing(sqlite3.connect("")) as copy:
        path = path_of(document)
        for _ in range(TRIES):  # An idle file is read without a lock, so copy it again if it changed meanwhile.
            before = path.stat().st_mtime_ns
            with closing(foreign_sqlite.connect(path)) as original:
                original.backup(copy)
            if path.stat().st_mtime_ns == before:
                break
        copy.execute("PRAGMA trusted_schema=OFF")
        copy.text_factory = decoding.decode_guessing
        yield copy


def rows(cursor: sqlite3.Cursor) -> Iterator[dict[str, Any]]:
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


@contextmanager
def _errors_as_unreadable() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise UnreadableError(f"SQLite cannot read it: {error}") from error
