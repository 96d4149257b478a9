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
"""For a row that has no date."""


class Row(dict[str, Any]):
    is_live = True
    """False for a state that only the history has."""

    def __missing__(self, key: str) -> None:
        return None

    def text(self, key: str) -> str:
        value = self[key]
        if isinstance(value, bytes):
            value = decoding.decode_guessing(value)
        return "" if value is None else overflow.storable(str(value))

    def number(self, key: str) -> int | None:
        return as_number(self[key])

    def choice(self, key: str, among: Collection[str], otherwise: str = "") -> str:
        return word if (word := self.text(key).strip().lower()) in among else otherwise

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
        return Row(value) if isinstance(value := self.json(key), dict) else Row()

    def texts(self, key: str) -> list[str]:
        """A JSON list. Anything else that is there counts as its one item."""
        value = self.json(key)
        items = value if isinstance(value, list) else [value if isinstance(value, str) else self.text(key)]
        return [text for item in items if (text := Row(item=item).text("item").strip())]


def as_number(value: object) -> int | None:
    return (
        int(text)
        if (text := str(value)).isascii() and text.isdigit() and len(text) < 10 and int(text) <= MAX_ID
        else None
    )


class Old:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.tables = foreign_sqlite.tables(database)
        self._indexed: set[str] = set()
        self.live = lru_cache(1024)(self._live)
        self.first_state = lru_cache(1024)(self._first_state)

    def rows(self, table: str) -> Iterator[Row]:
        if table in self.tables:
            yield from map(Row, sqlite_files.rows(self.database.execute(f"SELECT * FROM {table} ORDER BY 1")))

    def where(self, table: str, **wanted: object) -> list[Row]:
        if not wanted.keys() <= self.tables.get(table, set()):
            return []
        if (name := "_".join(["by", table, *wanted])) not in self._indexed:
            self.database.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {table} ({', '.join(wanted)})")
            self._indexed.add(name)
        query = f"SELECT * FROM {table} WHERE {' AND '.join(f'{column} = ?' for column in wanted)} ORDER BY 1"
        return [*map(Row, sqlite_files.rows(self.database.execute(query, [*wanted.values()])))]

    def first(self, table: str, **wanted: object) -> Row:
        """An empty row if there is none."""
        return next(iter(self.where(table, **wanted)), Row())

    def count(self, table: str) -> int:
        return int(self.database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]) if table in self.tables else 0

    def highest(self, table: str) -> int:
        """The highest id that the table has ever handed out."""
        ids = [self.first_of(f"SELECT max(id) FROM {table}")] if "id" in self.tables.get(table, ()) else []
        if "sqlite_sequence" in self.tables:
            ids.append(self.first_of("SELECT seq FROM sqlite_sequence WHERE name = ?", table))
        if {"table_name", "record_id"} <= self.tables.get("record_history", set()):
            ids.append(self.first_of("SELECT max(record_id) FROM record_history WHERE table_name = ?", table))
        return max((as_number(each) or 0 for each in ids), default=0)

    def first_of(self, query: str, *values: object) -> Any:
        return next(iter(self.database.execute(query, values).fetchone() or ()), None)

    def edits(self, table: str, key: int | None) -> list[Row]:
        return self.where("record_history", table_name=table, record_id=key)

    def _live(self, table: str, key: int | None) -> Row:
        return self.first(table, id=key)

    def _first_state(self, table: str, key: int | None) -> Row:
        """The row as it was first seen, whether or not it still exists. Empty if it never did."""
        states = [edit.object(side) for edit in self.edits(table, key) for side in ("old_row", "new_row")]
        return Row(
            {name: value for state in reversed([*states, self.live(table, key)]) for name, value in state.items()}
        )
