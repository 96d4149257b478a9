"""Reading the older database, in which any table or column may be missing and any value may be of another type."""

import sqlite3
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from flowstate_site.lib import decoding
from memory.db import foreign_sqlite
from memory.models.base import MAX_ID
from memory.text import overflow
from review.imports import json_values, sqlite_files

EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
"""The date for a row that has none."""


class Row(dict[str, Any]):
    """A row of the older database. A missing column reads as None, and each method reads a column as one type."""

    is_live = True
    """False for a past state of a row, which only the history has."""

    def __missing__(self, key: str) -> None:
        return None

    def as_past(self) -> "Row":
        past = Row(self)
        past.is_live = False
        return past

    def text(self, key: str) -> str:
        value = self[key]
        if isinstance(value, bytes):
            value = decoding.decode_guessing(value)
        return "" if value is None else overflow.storable(str(value))

    def first_text(self, *keys: str) -> str:
        return next((self.text(key) for key in keys if self.text(key)), "")

    def number(self, key: str) -> int | None:
        return as_number(self[key])

    def choice(self, key: str, among: Collection[str], otherwise: str = "") -> str:
        word = self.text(key).strip().lower()
        return word if word in among else otherwise

    def time(self, key: str) -> datetime | None:
        try:
            moment = datetime.fromisoformat(self.text(key).strip())
        except ValueError:
            return None
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC) if 1970 < moment.year < 9000 else None

    def json(self, key: str) -> object:
        value = self[key]
        return value if isinstance(value, dict | list) else json_values.parse(value, "The database")

    def object(self, key: str) -> "Row":
        value = self.json(key)
        return Row(value) if isinstance(value, dict) else Row()

    def texts(self, key: str) -> list[str]:
        """Return a JSON list's items. Any other value counts as the one item."""
        value = self.json(key)
        if not isinstance(value, list):
            value = [value if isinstance(value, str) else self.text(key)]
        texts = (Row(item=item).text("item").strip() for item in value)
        return [text for text in texts if text]


def as_number(value: object) -> int | None:
    text = str(value)
    is_number = text.isascii() and text.isdigit() and len(text) < 10
    return int(text) if is_number and int(text) <= MAX_ID else None


def pairs_in(value: object) -> list[tuple[str, int | None]]:
    """Return the types and ids in what should be a JSON list of [type, id] pairs."""
    items = value if isinstance(value, list) else []
    return [(str(pair[0]), as_number(pair[1])) for pair in items if isinstance(pair, list) and len(pair) > 1]


class OldDatabase:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.tables = foreign_sqlite.tables(database)
        self._indexed: set[str] = set()
        self.live = lru_cache(1024)(self._live)
        self.first_state = lru_cache(1024)(self._first_state)

    def rows(self, table: str) -> Iterator[Row]:
        if table in self.tables:
            yield from map(Row, sqlite_files.rows(self.database.execute(f"SELECT * FROM {table} ORDER BY 1")))

    def where(self, table: str, **columns: object) -> list[Row]:
        """Return the rows with these values. The first lookup by a set of columns indexes them, in our copy."""
        if not columns.keys() <= self.tables.get(table, set()):
            return []
        name = "_".join(["by", table, *columns])
        if name not in self._indexed:
            self.database.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {table} ({', '.join(columns)})")
            self._indexed.add(name)
        query = f"SELECT * FROM {table} WHERE {' AND '.join(f'{column} = ?' for column in columns)} ORDER BY 1"
        return [*map(Row, sqlite_files.rows(self.database.execute(query, [*columns.values()])))]

    def first(self, table: str, **columns: object) -> Row:
        """Return the first matching row, or an empty one."""
        return next(iter(self.where(table, **columns)), Row())

    def count(self, table: str) -> int:
        return int(self.database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]) if table in self.tables else 0

    def highest(self, table: str) -> int:
        """Return the highest id that the table has ever handed out."""
        ids = [self.scalar(f"SELECT max(id) FROM {table}")] if "id" in self.tables.get(table, ()) else []
        if "sqlite_sequence" in self.tables:
            ids.append(self.scalar("SELECT seq FROM sqlite_sequence WHERE name = ?", table))
        if {"table_name", "record_id"} <= self.tables.get("record_history", set()):
            ids.append(self.scalar("SELECT max(record_id) FROM record_history WHERE table_name = ?", table))
        return max((as_number(value) or 0 for value in ids), default=0)

    def scalar(self, query: str, *values: object) -> Any:
        row = self.database.execute(query, values).fetchone()
        return row[0] if row else None

    def as_seen_from(self, referrer: Row, table: str, key: int | None) -> Row:
        """Return the row that another refers to. Only a past state can refer to one that has been deleted."""
        return self.live(table, key) if referrer.is_live else self.first_state(table, key)

    def edits(self, table: str, key: int | None) -> list[Row]:
        return self.where("record_history", table_name=table, record_id=key)

    def _live(self, table: str, key: int | None) -> Row:
        return self.first(table, id=key)

    def _first_state(self, table: str, key: int | None) -> Row:
        """Return the row as it was first seen, whether or not it still exists. It is empty if it never did."""
        states = [edit.object(side) for edit in self.edits(table, key) for side in ("old_row", "new_row")]
        first = Row()
        for state in reversed([*states, self.live(table, key)]):  # The oldest value of each column wins.
            first.update(state)
        return first
