"""Queries that are compiled once. The ORM takes ten times as long to write a small one as SQLite to run it.

    @prepared
    def _open_session(project: int, window: str, /) -> Query:
        return Session.objects.open().filter(project=project, window=window)

The function runs with stand-ins for the arguments before the `/`. So it may only hand those to the query, to be
compared with or stored. Each is a number, a text, a time, or a tuple of keys. For the other arguments, the SQL is kept
for each value. The query must depend on nothing else, such as the clock. Rows are never kept.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import lru_cache, wraps
from inspect import Parameter, signature
from itertools import count
from typing import Any, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model, QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]
from django.db.models.sql import UpdateQuery

from flowstate_site.lib.db.engine import is_postgres

P = ParamSpec("P")
T = TypeVar("T")
M = TypeVar("M", bound=Model)
Query = QuerySet[Any, Any]
Rows = list[tuple[Any, ...]]
Update = tuple[Query, dict[str, object]]
Values = Sequence[Any]

_STAND_INS: dict[type, Callable[[int], object]] = {
    int: lambda place: 2_077_000_000 + place,  # Within any integer column, or Django would see that nothing matches.
    str: lambda place: f"stand-in {place}",
    datetime: lambda place: datetime(1977, 7, 7, tzinfo=UTC) + timedelta(seconds=place),
}


def prepared(build: Callable[P, Query]) -> Callable[P, Rows]:
    """For a function that returns a `values_list`. It then returns the rows."""
    return _once(build, lambda query, stand_ins: _reading(query, stand_ins)[1])


def prepared_objects(build: Callable[P, QuerySet[M]]) -> Callable[P, list[M]]:
    """For whole objects, with any `select_related`. Nothing is annotated or prefetched."""

    def compile_(query: QuerySet[M], stand_ins: Values) -> Callable[[Values], list[M]]:
        compiler, read = _reading(query, stand_ins)
        names = [compiler.select[place][0].target.attname for place in compiler.klass_info["select_fields"]]
        related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)

        def made_of(row: tuple[Any, ...]) -> M:
            made = query.model.from_db(DEFAULT_DB_ALIAS, names, row[: len(names)])
            for each in related:
                each.populate(row, made)
            return made

        return lambda values: list(map(made_of, read(values)))

    return _once(build, compile_)


def prepared_update(build: Callable[P, Update]) -> Callable[P, int]:
    """For a function that returns rows of one table, and the values to give them. It then returns their number."""

    def compile_(update: Update, stand_ins: Values) -> Callable[[Values], int]:
        query: Any = update[0].query.chain(UpdateQuery)
        query.add_update_values(update[1])
        statement = _Statement(query.get_compiler(DEFAULT_DB_ALIAS), stand_ins)

        def run(values: Values) -> int:
            with statement.executed(values) as cursor:
                return int(cursor.rowcount)

        return run

    return _once(build, compile_)


def _once(build: Callable[P, Any], compile_: Callable[[Any, Values], Callable[[Values], T]]) -> Callable[P, T]:
    bound = sum(each.kind is Parameter.POSITIONAL_ONLY for each in signature(build).parameters.values())
    untyped: Callable[..., Any] = build

    def compile_for(vendor: str, shapes: tuple[type | int, ...], *args: Any, **kwargs: Any) -> Callable[[Values], T]:
        places = count()
        stand_ins = [
            tuple(_STAND_INS[int](next(places)) for _ in range(shape))
            if isinstance(shape, int)
            else _STAND_INS[shape](next(places))
            for shape in shapes
        ]
        return compile_(untyped(*stand_ins, *args, **kwargs), _flat(stand_ins))

    compiled: Callable[..., Callable[[Values], T]] = lru_cache(maxsize=256)(compile_for)

    @wraps(build)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        given = list(map(_padded, args[:bound]))
        return compiled(connection.vendor, tuple(map(_shape, given)), *args[bound:], **kwargs)(_flat(given))

    return run


def _padded(value: Any) -> Any:
    """To a power of two, so that a few statements serve every length."""
    if not isinstance(value, tuple) or not value:
        return value
    return value + value[-1:] * ((1 << (len(value) - 1).bit_length()) - len(value))


def _shape(value: object) -> type | int:
    return len(value) if isinstance(value, tuple) else str if isinstance(value, str) else type(value)


def _flat(values: Values) -> list[object]:
    return [
        connection.ops.adapt_datetimefield_value(each) if isinstance(each, datetime) else each
        for value in values
        for each in (value if isinstance(value, tuple) else [value])
    ]


def _reading(query: Query, stand_ins: Values) -> tuple[Any, Callable[[Values], Rows]]:
    compiler = query.query.get_compiler(DEFAULT_DB_ALIAS)
    try:
        statement = _Statement(compiler, stand_ins)
    except EmptyResultSet:
        return compiler, lambda values: []
    converters = compiler.get_converters([column for column, _, _ in compiler.select])

    def read(values: Values) -> Rows:
        with statement.executed(values) as cursor:
            rows: Rows = cursor.fetchall()
        return _converted(rows, converters) if rows and converters else rows

    return compiler, read


def _converted(rows: Rows, converters: dict[int, tuple[list[Any], Any]]) -> Rows:
    """As Django does, but a column at a time, and passing over the many that are null."""
    columns: list[Values] = list(zip(*rows, strict=True))
    database = connections[DEFAULT_DB_ALIAS]
    for place, (functions, expression) in converters.items():
        for convert in functions:
            columns[place] = [None if each is None else convert(each, expression, database) for each in columns[place]]
    return list(zip(*columns, strict=True))


class _Statement:
    def __init__(self, compiler: Any, stand_ins: Values) -> None:
        sql, parameters = compiler.as_sql()
        if lost := [each for each in stand_ins if each not in parameters]:
            raise TypeError(f"{len(lost)} of the arguments did not reach the query as they were: {sql}")
        self._sql = sql
        self._parameters = [(stand_ins.index(each) if each in stand_ins else None, each) for each in parameters]
        if is_postgres():
            literal = connection.ops.compose_sql  # type: ignore[attr-defined]
            self._sql %= tuple(literal("%s", [each]) if at is None else f"${at + 1}" for at, each in self._parameters)

    @contextmanager
    def executed(self, values: Values) -> Iterator[Any]:
        database = connections[DEFAULT_DB_ALIAS]
        if database.vendor != "postgresql":
            with database.cursor() as cursor:
                cursor.execute(self._sql, [each if at is None else values[at] for at, each in self._parameters])
                yield cursor
            return
        # PostgreSQL takes longer to plan most of these than to run them, and Django never lets it keep a plan.
        from psycopg import RawCursor

        database.ensure_connection()
        with database.wrap_database_errors, RawCursor(database.connection) as raw:
            yield raw.execute(self._sql, values, prepare=True)
