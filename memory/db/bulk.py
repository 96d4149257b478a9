"""Making and inserting rows. Django's own ways take three times as long as SQLite takes to store them."""

from collections.abc import Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import BooleanField, CharField, Field, IntegerField, Model, TextField
from django.db.models.base import ModelState

from flowstate_site.lib.db.engine import is_postgres
from memory.db import database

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
    model = type(rows[0])
    with transaction.atomic(savepoint=False):
        if keyless := [row for row in rows if row.pk is None]:
            if given := [row.pk for row in rows if row.pk is not None]:
                database.skip_keys_to(model, max(given))
            for key, row in zip(database.new_keys(model, len(keyless)), keyless, strict=True):
                row.pk = key
        insert_values(model, list(map(attrgetter(*(field.attname for field in stored_fields(model))), rows)))
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def insert_one(row: Model) -> None:
    """As `save(force_insert=True)`, for a row whose related rows were saved before they were assigned."""
    connection = connections[DEFAULT_DB_ALIAS]
    if not connection.features.can_return_columns_from_insert:  # SQLite before 3.35.
        row.save(force_insert=True)
        return
    sql, given, returned = _insertion(type(row), has_key=row.pk is not None)
    with connection.cursor() as cursor:
        cursor.execute(sql, [field.get_db_prep_save(getattr(row, field.attname), connection) for field in given])
        vars(row).update(zip(returned, cursor.fetchall()[0], strict=True) if returned else ())
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insertion(model: type[Model], *, has_key: bool) -> "tuple[str, list[Field[Any, Any]], list[str]]":
    """With the fields that it takes, and the names of those that the database works out. Those are all numbers."""
    given = [field for field in stored_fields(model) if has_key or not field.primary_key]
    returned = [field for field in model._meta.concrete_fields if field not in given]
    returning = f" RETURNING {_columns(returned)}" if returned else ""
    sql = f"INSERT INTO {_into(model, given)} VALUES ({', '.join(['%s'] * len(given))}){returning}"
    return sql, given, [field.attname for field in returned]


def _into(model: type[Model], fields: "list[Field[Any, Any]]") -> str:
    return f"{connections[DEFAULT_DB_ALIAS].ops.quote_name(model._meta.db_table)} ({_columns(fields)})"


def _columns(fields: "list[Field[Any, Any]]") -> str:
    return ", ".join(connections[DEFAULT_DB_ALIAS].ops.quote_name(str(field.column)) for field in fields)


def stored_fields(model: type[Model]) -> "list[Field[Any, Any]]":
    return [field for field in model._meta.concrete_fields if not field.generated]


def insert_values(model: type[Model], rows: Sequence[Sequence[object]]) -> None:
    """Each in the order of `stored_fields`."""
    connection, fields = connections[DEFAULT_DB_ALIAS], stored_fields(model)
    by_column = (
        _column(field, values, connection) for field, values in zip(fields, zip(*rows, strict=True), strict=True)
    )
    into, stored = _into(model, fields), list(zip(*by_column, strict=True))
    with connection.cursor() as cursor:
        if is_postgres() and len(rows) > 1:
            with connection.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in stored:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(fields))})", stored)


def _column(field: "Field[Any, Any]", values: Sequence[object], connection: BaseDatabaseWrapper) -> Iterator[Any]:
    if isinstance(getattr(field, "target_field", field), STORED_AS_IT_IS):
        yield from values
        return
    last = stored = None
    for value in values:
        # Neighbours often share a value. Not by equality, for which 1 and true are the same JSON.
        if value is not last:
            last, stored = value, field.get_db_prep_save(value, connection)
        yield stored
