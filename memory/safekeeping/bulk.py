"""Making and inserting many rows. Django's own ways take three times as long as SQLite takes to store them."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import BooleanField, CharField, Field, IntegerField, Model, TextField
from django.db.models.base import ModelState

from memory.safekeeping.database import highest_key

STORED_AS_IT_IS = (BooleanField, CharField, IntegerField, TextField)

Row = TypeVar("Row", bound=Model)


def like(pattern: Row, **columns: object) -> Row:
    """A new row with the pattern's values, defaults and all, but for these. It shares the pattern's lists."""
    row = object.__new__(type(pattern))
    row.__dict__ = {**pattern.__dict__, **columns, "_state": ModelState()}
    return row


def insert(rows: Sequence[Model]) -> None:
    """Rows of one model, whose related rows were saved before they were assigned. Those without a key get one."""
    if not rows:
        return
    connection, meta = connections[DEFAULT_DB_ALIAS], rows[0]._meta
    fields = [field for field in meta.concrete_fields if not field.generated]
    table, *columns = map(connection.ops.quote_name, [meta.db_table, *(str(field.column) for field in fields)])
    statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(fields))})"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if keyless := [row for row in rows if row.pk is None]:
            highest = max([highest_key(type(rows[0])), *(row.pk or 0 for row in rows)])
            for key, row in enumerate(keyless, highest + 1):
                row.pk = key
        cursor.executemany(statement, list(zip(*(_column(field, rows, connection) for field in fields), strict=True)))
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _column(field: "Field[Any, Any]", rows: Sequence[Model], connection: BaseDatabaseWrapper) -> Iterator[Any]:
    values = map(attrgetter(field.attname), rows)
    if isinstance(getattr(field, "target_field", field), STORED_AS_IT_IS):
        yield from values
        return
    last = stored = None
    for value in values:
        # Neighbours often share a value. Not by equality, for which 1 and true are the same JSON.
        if value is not last:
            last, stored = value, field.get_db_prep_save(value, connection)
        yield stored
