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
"""Apps and models. All else is today's, so that no key that was revoked since works again."""

Access = dict[str, Rows]


class Carried(NamedTuple):
    erasures: int = 0
    """How many today's database has had that the backup has not."""
    from_backup: tuple[str, ...] = ()
    """The sign-ins and pauses that are the backup's, since nothing is known of today's."""
    left_out: tuple[str, ...] = ()
    """Those of a backup of another memory, or of a lost one, that have given way to today's."""


def is_the_memorys(model: type[Model]) -> bool:
    return bool(THE_MEMORY & {model._meta.app_label, model._meta.label})


def carry_over(draft: sqlite3.Connection) -> Carried:
    """As far as today's can be read, and otherwise from the note on how it last stood."""
    tables, seen = foreign_sqlite.tables(draft), last_seen.read() or last_seen.Seen()
    draft.execute("BEGIN")
    with closing(_today()) as today:
        _raise_numbers(draft, seen.numbers)
        for table, last in last_seen.NUMBERS.items():
            _raise_numbers(draft, {table: dict(_read(today, f"SELECT name, {last} FROM {table}"))})
        for table in set(_todays()) - set(last_seen.ACCESS_TABLES):
            columns = sorted(tables[table])
            rows = _read(today, f"SELECT {', '.join(f'[{name}]' for name in columns)} FROM {table}")
            _replace(draft, table, [dict(zip(columns, row, strict=True)) for row in rows])
        carried = _carry_access(draft, today, seen)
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
    return carried._replace(erasures=erasures)


def take_from_note(database: sqlite3.Connection, seen: last_seen.Seen) -> None:
    """For an empty or older file that has taken the database's place.

    One that has gone further than the note, or has keys that the note lacks, knows better who may come in.
    """
    its_changes, noted_changes = (
        numbers.get("sqlite_sequence", {}).get("memory_change", 0)
        for numbers in (last_seen.numbers(database), seen.numbers)
    )
    is_behind = its_changes < noted_changes or not last_seen.newest_change(database)
    _raise_numbers(database, seen.numbers)
    if is_behind and _sign_ins(last_seen.access(database)) <= _sign_ins(seen.access):
        for table, rows in seen.access.items():
            _replace(database, table, rows)


def _carry_access(draft: sqlite3.Connection, today: sqlite3.Connection, seen: last_seen.Seen) -> Carried:
    then = last_seen.access(draft)
    try:
        now = last_seen.access(today)
    except sqlite3.DatabaseError:
        now = seen.access
    # Today's word counts if today's database, or the lost one that the note is about, grew out of the backup.
    first = draft.execute("SELECT code FROM memory_change ORDER BY id LIMIT 1").fetchone() or [""]
    is_same_memory = seen.lost_change or _read(today, "SELECT 1 FROM memory_change WHERE code = ?", *first)
    is_known = now and (is_same_memory or (seen.newest_change and not _read(today, last_seen.WORK)))
    if is_known and _sign_ins(then) <= _sign_ins(now):
        carried = Carried()
    else:
        pauses = {row["name"]: row for row in [*then["identity_pause"], *now.get("identity_pause", [])]}
        if _sign_ins(now):
            left_out = set(_names(then | {"identity_pause": []})) - set(_names(now))
            carried = Carried(from_backup=tuple(_pauses(then)), left_out=tuple(sorted(left_out)))
        else:
            now, carried = then, Carried(from_backup=tuple(_names(then)))
        now = now | {"identity_pause": list(pauses.values())}  # Better paused than not.
    for table, rows in now.items():
        _replace(draft, table, rows)
    return carried


def _sign_ins(access: Access) -> set[str]:
    """A revoked key keeps its row, and a passphrase is never taken away, so a memory only ever gains these."""
    keys = {row["created_at"] for row in access.get("identity_credential", [])}
    return keys | {row["username"] for row in access.get("auth_user", []) if row["username"] == passphrase.USERNAME}


def _names(access: Access) -> Iterator[str]:
    yield from (f"the key {row['name']}" for row in access["identity_credential"] if not row["revoked_at"])
    if passphrase.USERNAME in _sign_ins(access):
        yield "the passphrase"
    yield from (f"the phone {row['name']}" for row in access["identity_phone"])
    yield from _pauses(access)


def _pauses(access: Access) -> Iterator[str]:
    return (f"the pause of {row['name']}" for row in access["identity_pause"])


def _replace(database: sqlite3.Connection, table: str, rows: Rows) -> None:
    database.execute(f"DELETE FROM {table}")
    columns = {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])}
    for row in rows:
        names = sorted(columns & row.keys())
        marks, listed = ", ".join("?" * len(names)), ", ".join(f"[{name}]" for name in names)
        database.execute(f"INSERT INTO {table} ({listed}) VALUES ({marks})", [row[name] for name in names])


def _raise_numbers(database: sqlite3.Connection, numbers: dict[str, dict[str, int]]) -> None:
    for table, last in last_seen.NUMBERS.items():
        for name, number in numbers.get(table, {}).items():
            raised = database.execute(f"UPDATE {table} SET {last} = max({last}, ?) WHERE name = ?", [number, name])
            if not raised.rowcount:
                database.execute(f"INSERT INTO {table} (name, {last}) VALUES (?, ?)", [name, number])


def _today() -> sqlite3.Connection:
    live = location.database_file()
    return foreign_sqlite.connect(live) if live.is_file() else sqlite3.connect(":memory:")


def _read(today: sqlite3.Connection, query: str, *values: object) -> list[Any]:
    """Nothing where it is damaged, or has other columns."""
    try:
        return today.execute(query, values).fetchall()
    except sqlite3.DatabaseError:
        return []


def _todays() -> Iterator[str]:
    for model in apps.get_models(include_auto_created=True):
        if not (model._meta.proxy or FROM_THE_BACKUP & {model._meta.app_label, model._meta.label}):
            yield model._meta.db_table
