"""Inserting rows by the thousand, without building a statement for each batch as `bulk_create` does.

Importing and approving 10,000 records takes 7.8 s of CPU time this way, and 9.9 s with `bulk_create`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import BooleanField, CharField, Field, IntegerField, Model, TextField

from flowstate_site.lib.db.engine import is_postgres
from memory.db import database, numbers

STORED_AS_IT_IS = (BooleanField, CharField, IntegerField, TextField)


def insert(rows: Sequence[Model]) -> None:
    """Insert rows of one model, and give a key to those without one. Their related rows must be saved already."""
    if not rows:
        return
    model = type(rows[0])
    with transaction.atomic(savepoint=False):
        if keyless := [row for row in rows if row.pk is None]:
            if given := [row.pk for row in rows if row.pk is not None]:
                database.engine().skip_keys_to(model, max(given))
            for key, row in zip(numbers.new_keys(model, len(keyless)), keyless, strict=True):
                row.pk = key
        insert_values(model, list(map(attrgetter(*(field.attname for field in stored_fields(model))), rows)))
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def stored_fields(model: type[Model]) -> "list[Field[Any, Any]]":
    return [field for field in model._meta.concrete_fields if not field.generated]


def insert_values(model: type[Model], rows: Sequence[Sequence[object]]) -> None:
    """Insert rows that are given as values, in the order of `stored_fields`."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = stored_fields(model)
    by_column = (
        _column(field, values, connection) for field, values in zip(fields, zip(*rows, strict=True), strict=True)
    )
    stored = list(zip(*by_column, strict=True))
    into = _table_and_columns(model)
    with connection.cursor() as cursor:
        if is_postgres() and len(rows) > 1:
            with connection.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in stored:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(fields))})", stored)


def add_up(model: type[Model], rows: Sequence[Mapping[str, object]], *, sums: Sequence[str], latest: str) -> None:
    """Insert rows that are given by column. One that is stored already is added to that row.

    The columns other than `sums` and `latest` must be those of a unique constraint.
    `bulk_create` can only replace the stored values, so it would have to read them first.
    """
    if not rows:
        return
    connection = connections[DEFAULT_DB_ALIAS]
    quote, table = connection.ops.quote_name, model._meta.db_table
    fields = [field for field in stored_fields(model) if field.column in rows[0]]
    columns = [str(field.column) for field in fields]
    by_column = (_column(field, [row[str(field.column)] for row in rows], connection) for field in fields)
    identifying = [column for column in columns if column not in (*sums, latest)]
    is_later = f"excluded.{latest} > {table}.{latest}"
    updates = [f"{latest} = CASE WHEN {is_later} THEN excluded.{latest} ELSE {table}.{latest} END"]
    updates += [f"{column} = {table}.{column} + excluded.{column}" for column in sums]
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {table} ({', '.join(map(quote, columns))}) VALUES ({', '.join(['%s'] * len(columns))}) "
            f"ON CONFLICT ({', '.join(map(quote, identifying))}) DO UPDATE SET {', '.join(updates)}",
            list(zip(*by_column, strict=True)),
        )


@cache
def _table_and_columns(model: type[Model]) -> str:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(quote(str(field.column)) for field in stored_fields(model))})"


def _column(field: "Field[Any, Any]", values: Sequence[object], connection: BaseDatabaseWrapper) -> Iterator[Any]:
    """Yield a column's values as the database stores them."""
    if isinstance(getattr(field, "target_field", field), STORED_AS_IT_IS):
        yield from values
        return
    last = stored = None
    for value in values:
        # Neighbours often share a value. Compare by identity, since 1 == True but their JSON differs.
        if value is not last:
            stored = field.get_db_prep_save(value, connection)
            last = value
        yield stored
