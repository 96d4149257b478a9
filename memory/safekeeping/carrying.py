"""What a restored database takes from today's: who may come in, and which numbers have been used."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from django.apps import apps
from django.db.models import Model

from identity.models import Pause
from memory.models import Event
from memory.safekeeping import copies, foreign

THE_MEMORY = {"memory", "review", "identity.Author", "identity.Activity"}
FROM_THE_BACKUP = {*THE_MEMORY, "contenttypes", "auth.Permission"}
"""Apps and models. All else is today's, so that no key that was revoked since works again."""


def is_the_memorys(model: type[Model]) -> bool:
    return bool(THE_MEMORY & {model._meta.app_label, model._meta.label})


def carry_over(draft: sqlite3.Connection) -> int:
    """As far as today's can be read. Returns how many erasures it has had that the backup has not."""
    tables = foreign.tables(draft)
    draft.execute("BEGIN")
    with closing(_today()) as today:
        for table, last in [("sqlite_sequence", "seq"), ("memory_counter", "last")]:
            for name, number in _read(today, f"SELECT name, {last} FROM {table}"):
                raised = draft.execute(f"UPDATE {table} SET {last} = max({last}, ?) WHERE name = ?", [number, name])
                if not raised.rowcount:
                    draft.execute(f"INSERT INTO {table} (name, {last}) VALUES (?, ?)", [name, number])
        for table in _todays():
            columns, marks = ", ".join(f"[{name}]" for name in tables[table]), ", ".join("?" * len(tables[table]))
            rows = _read(today, f"SELECT {columns} FROM {table}")
            if table != Pause._meta.db_table or _read(
                today, f"SELECT count(*) FROM {table}"
            ):  # Better paused than not.
                draft.execute(f"DELETE FROM {table}")
            draft.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)
        codes = f"SELECT code FROM memory_change WHERE event = '{Event.ERASED}'"
        erasures = len({*_read(today, codes)} - {*draft.execute(codes)})
    # A running service loads only the vectors whose keys are new to it.
    for (used,) in draft.execute("SELECT seq FROM sqlite_sequence WHERE name = 'memory_vector'").fetchall():
        lowest, highest = draft.execute("SELECT min(id), max(id) FROM memory_vector").fetchone()
        if lowest:
            draft.execute("UPDATE memory_vector SET id = id + ?", [used + 1 - lowest])
            draft.execute(
                "UPDATE sqlite_sequence SET seq = ? WHERE name = 'memory_vector'", [used + 1 + highest - lowest]
            )
    draft.execute("COMMIT")
    return erasures


def _today() -> sqlite3.Connection:
    live = copies.database_file()
    return foreign.connect(live) if live.is_file() else sqlite3.connect(":memory:")


def _read(today: sqlite3.Connection, query: str) -> list[Any]:
    """Nothing where it is damaged, or has other columns."""
    try:
        return today.execute(query).fetchall()
    except sqlite3.DatabaseError:
        return []


def _todays() -> Iterator[str]:
    for model in apps.get_models(include_auto_created=True):
        if not (model._meta.proxy or FROM_THE_BACKUP & {model._meta.app_label, model._meta.label}):
            yield model._meta.db_table
