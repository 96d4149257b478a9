"""What a restored database takes from today's: who may come in, and which numbers have been used."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from django.apps import apps
from django.db.models import Model

from identity import passphrase
from memory.db import foreign_sqlite, last_seen, location
from memory.db.last_seen import Rows
from memory.models import Event

THE_MEMORY = {"memory", "review", "identity.Author", "identity.Activity"}
FROM_THE_BACKUP = {*THE_MEMORY, "contenttypes", "auth.Permission"}
"""The apps and models that are restored. All else stays as it is, so that no revoked key works again."""

Access = dict[str, Rows]


class Carried(NamedTuple):
    erasures: int = 0
    """How many erasures today's database has had that the backup has not."""
    from_backup: tuple[str, ...] = ()
    """The sign-ins and pauses that are the backup's, since nothing is known of today's."""
    left_out: tuple[str, ...] = ()
    """The sign-ins in a backup of another memory, or of a lost one, that have given way to today's."""


def belongs_to_memory(model: type[Model]) -> bool:
    return bool(THE_MEMORY & {model._meta.app_label, model._meta.label})


def carry_over(draft: sqlite3.Connection) -> Carried:
    """Copy today's sign-ins and numbers into the draft: from the database, or else from the note on how it stood."""
    tables = foreign_sqlite.tables(draft)
    seen = last_seen.read() or last_seen.Seen()
    draft.execute("BEGIN")
    with closing(_connect_to_today()) as today:
        _raise_numbers(draft, seen.numbers)
        for table, last in last_seen.NUMBERS.items():
            _raise_numbers(draft, {table: dict(_read(today, f"SELECT name, {last} FROM {table}"))})
        for table in set(_preserved_tables()) - set(last_seen.ACCESS_TABLES):
            columns = sorted(tables[table])
            rows = _read(today, f"SELECT {', '.join(f'[{name}]' for name in columns)} FROM {table}")
            _replace(draft, table, [dict(zip(columns, row, strict=True)) for row in rows])
        carried = _carry_access(draft, today, seen)
        codes = f"SELECT code FROM memory_change WHERE event = '{Event.ERASED}'"
        erasures = len({*_read(today, codes)} - {*draft.execute(codes)})
    _renumber_vectors(draft)
    draft.execute("COMMIT")
    return carried._replace(erasures=erasures)


def take_from_note(database: sqlite3.Connection, seen: last_seen.Seen) -> None:
    """Give the note's numbers and sign-ins to an empty or older file that has taken the database's place.

    A file that has gone further than the note, or has keys that the note lacks, knows better who may come in.
    """
    noted_changes = seen.numbers.get("sqlite_sequence", {}).get("memory_change", 0)
    is_behind = last_seen.highest_key(database) < noted_changes or not last_seen.newest_change(database)
    _raise_numbers(database, seen.numbers)
    if is_behind and _sign_ins(last_seen.access(database)) <= _sign_ins(seen.access):
        for table, rows in seen.access.items():
            _replace(database, table, rows)


def _renumber_vectors(draft: sqlite3.Connection) -> None:
    """Give the vectors unused keys, since a running service loads only those whose keys are new to it."""
    lowest, highest = draft.execute("SELECT min(id), max(id) FROM memory_vector").fetchone()
    if lowest:
        shift = last_seen.highest_key(draft, "memory_vector") + 1 - lowest
        draft.execute("UPDATE memory_vector SET id = id + ?", [shift])
        draft.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = 'memory_vector'", [highest + shift])


def _carry_access(draft: sqlite3.Connection, today: sqlite3.Connection, seen: last_seen.Seen) -> Carried:
    in_backup = last_seen.access(draft)
    try:
        now = last_seen.access(today)
    except sqlite3.DatabaseError:
        now = seen.access
    # Today's word counts if today's database, or the lost one that the note is about, grew out of the backup.
    first = draft.execute("SELECT code FROM memory_change ORDER BY id LIMIT 1").fetchone() or [""]
    is_same_memory = seen.lost_change or _read(today, "SELECT 1 FROM memory_change WHERE code = ?", *first)
    is_known = now and (is_same_memory or (seen.newest_change and not _read(today, f"{last_seen.WORK} LIMIT 1")))
    if is_known and _sign_ins(in_backup) <= _sign_ins(now):
        carried = Carried()
    else:
        pauses = {row["name"]: row for row in [*in_backup["identity_pause"], *now.get("identity_pause", [])]}
        if _sign_ins(now):
            left_out = set(_describe_access(in_backup | {"identity_pause": []})) - set(_describe_access(now))
            carried = Carried(from_backup=tuple(_describe_pauses(in_backup)), left_out=tuple(sorted(left_out)))
        else:
            now = in_backup
            carried = Carried(from_backup=tuple(_describe_access(in_backup)))
        now = now | {"identity_pause": list(pauses.values())}  # Better paused than not.
    for table, rows in now.items():
        _replace(draft, table, rows)
    return carried


def _sign_ins(access: Access) -> set[str]:
    """Identify the keys and the passphrase. A memory only ever gains these, since a revoked key keeps its row."""
    keys = {row["created_at"] for row in access.get("identity_credential", [])}
    return keys | {row["username"] for row in access.get("auth_user", []) if row["username"] == passphrase.USERNAME}


def _describe_access(access: Access) -> Iterator[str]:
    yield from (f"the key {row['name']}" for row in access["identity_credential"] if not row["revoked_at"])
    if passphrase.USERNAME in _sign_ins(access):
        yield "the passphrase"
    yield from (f"the phone {row['name']}" for row in access["identity_phone"])
    yield from _describe_pauses(access)


def _describe_pauses(access: Access) -> Iterator[str]:
    return (f"the pause of {row['name']}" for row in access["identity_pause"])


def _replace(database: sqlite3.Connection, table: str, rows: Rows) -> None:
    database.execute(f"DELETE FROM {table}")
    columns = {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])}
    for row in rows:
        names = sorted(columns & row.keys())
        marks = ", ".join("?" * len(names))
        listed = ", ".join(f"[{name}]" for name in names)
        database.execute(f"INSERT INTO {table} ({listed}) VALUES ({marks})", [row[name] for name in names])


def _raise_numbers(database: sqlite3.Connection, numbers: dict[str, dict[str, int]]) -> None:
    for table, last in last_seen.NUMBERS.items():
        for name, number in numbers.get(table, {}).items():
            raised = database.execute(f"UPDATE {table} SET {last} = max({last}, ?) WHERE name = ?", [number, name])
            if not raised.rowcount:
                database.execute(f"INSERT INTO {table} (name, {last}) VALUES (?, ?)", [name, number])


def _connect_to_today() -> sqlite3.Connection:
    live = location.database_file()
    return foreign_sqlite.connect(live) if live.is_file() else sqlite3.connect(":memory:")


def _read(today: sqlite3.Connection, query: str, *values: object) -> list[Any]:
    """Return the query's rows from today's database, or none if it is damaged there or has other columns."""
    try:
        return today.execute(query, values).fetchall()
    except sqlite3.DatabaseError:
        return []


def _preserved_tables() -> Iterator[str]:
    for model in apps.get_models(include_auto_created=True):
        if not (model._meta.proxy or FROM_THE_BACKUP & {model._meta.app_label, model._meta.label}):
            yield model._meta.db_table
