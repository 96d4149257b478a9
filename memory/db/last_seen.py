"""A note beside the database on how it last stood. It outlasts the file, and so tells a lost memory from a new one.

It also holds who may come in, so that losing the file lifts no pause, drops no key and brings no revoked one back.
"""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.backends.utils import CursorWrapper

from flowstate_site.lib import private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from memory.db import location

logger = logging.getLogger(__name__)

WORK = "SELECT id, code FROM memory_change WHERE tool != 'everywhere'"
"""The changes that count as work. A memory that has only made its built-in project is still empty."""
ACCESS_TABLES = (
    *("auth_user", "identity_credential", "identity_credentialname", "identity_accesssetting", "identity_pause"),
    *("identity_phone", "oauth2_provider_application", "oauth2_provider_accesstoken", "oauth2_provider_refreshtoken"),
)
NUMBERS = {"sqlite_sequence": "seq", "memory_counter": "last"}

Rows = list[dict[str, Any]]

_with_work: set[Path] = set()


@dataclass
class Seen:
    newest_change: list[Any] = field(default_factory=list)
    """The key and the code of the newest change, or [] while the memory is empty."""
    lost_change: list[Any] = field(default_factory=list)
    """The newest change of a file that has gone missing. It shows when that file is back."""
    access: dict[str, Rows] = field(default_factory=dict)
    numbers: dict[str, dict[str, int]] = field(default_factory=dict)


def file() -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder / f"last-seen{location.tag()}.json"


def read() -> Seen | None:
    try:
        return Seen(**json.loads(private_files.read(file())))
    except (OSError, ValueError, TypeError):
        return None


def save(database: sqlite3.Connection, lost_change: list[Any]) -> None:
    """Write the note. The caller holds `lock`."""
    seen = Seen(newest_change(database), lost_change, access(database), numbers(database))
    if seen != read():
        private_files.write(file(), json.dumps(asdict(seen)))


@contextmanager
def lock() -> Iterator[None]:
    """Lock the note, and only log any error: a full disk must not fail the work that the note is about."""
    try:
        with ExitStack() as held:
            with suppress(OSError, Refusal):  # The body cannot be skipped from here, so it goes on without the lock.
                held.enter_context(locks.process_lock("last-seen"))
            yield
    except (OSError, sqlite3.Error, Refusal) as error:
        logger.warning("Could not note how the database stands (%s).", type(error).__name__)


def note(path: Path, database: sqlite3.Connection) -> None:
    """Bring the note up to date. If the database has lost work, the note stays as the evidence."""
    if path == location.database_file() and file().parent.is_dir():
        with lock():
            seen = read() or Seen()
            if has_change(database, seen.newest_change):
                save(database, seen.lost_change)


def note_first_work(path: Path, database: sqlite3.Connection) -> None:
    """Write the note before this process's first receipt, since it may be killed and never close the database."""
    if path not in _with_work and newest_change(database):
        _with_work.add(path)
        note(path, database)


def newest_change(database: sqlite3.Connection | CursorWrapper) -> list[Any]:
    """Return the key and the code of the newest work, or [] if the memory is empty. It works on either engine."""
    return list(database.execute(f"{WORK} ORDER BY id DESC LIMIT 1").fetchone() or ())


def highest_key(database: sqlite3.Connection | CursorWrapper, table: str = "memory_change") -> int:
    """Return the highest key that a table of SQLite's has ever handed out."""
    return int(database.execute(f"SELECT max(seq) FROM sqlite_sequence WHERE name = '{table}'").fetchone()[0] or 0)


def has_change(database: sqlite3.Connection, change: list[Any]) -> bool:
    """Return whether the database has this change, or a later erasure, which may have taken the change along."""
    query = "SELECT 1 FROM memory_change WHERE (id > ? AND event = 'erased') OR code = ?"
    return not change or bool(database.execute(query, change).fetchall())


def access(database: sqlite3.Connection) -> dict[str, Rows]:
    """Return the rows of the tables that say who may come in."""
    found = {}
    for table in ACCESS_TABLES:
        names = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
        # The plus keeps a connection of Django's from turning the stored texts into dates.
        rows = database.execute(f"SELECT {', '.join(f'+[{name}]' for name in names)} FROM {table}")
        found[table] = [dict(zip(names, row, strict=True)) for row in rows]
    return found


def numbers(database: sqlite3.Connection) -> dict[str, dict[str, int]]:
    """Return the highest keys and numbers that the memory has handed out."""
    return {
        table: dict(database.execute(f"SELECT name, {last} FROM {table} WHERE name NOT LIKE 'django%'"))
        for table, last in NUMBERS.items()
    }
