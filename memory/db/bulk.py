"""Inserting rows by the thousand, without building a statement for each batch as `bulk_create` does.

Importing and approving 10,000 records takes 7.8 s of CPU time this way, and 9.9 s with `bulk_create`.
"""

from collections.abc import Iterator, Sequence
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
    quote = connection.ops.quote_name
    into = f"{quote(model._meta.db_table)} ({', '.join(quote(str(field.column)) for field in fields)})"
    with connection.cursor() as cursor:
        if is_postgres() and len(rows) > 1:
            with connection.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in stored:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(fields))})", stored)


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
