"""Queries that are compiled once, since the ORM takes longer to write a small query than the database to run it.

With 3,000 records on SQLite, a brief takes 12 ms of CPU time with these and 46 ms with plain querysets, a search 8 ms
and 11 ms, and a write 10 ms and 13 ms. Use them only for what runs on every call.

    @prepared
    def _open_session(project: int, window: str, /) -> Query:
        return Session.objects.open().filter(project=project, window=window).values_list("pk")

The function runs once, with stand-ins for the arguments before the `/`, so it must pass those to the query unchanged.
Each is a number, a text, a time, or a tuple of keys. The other arguments may shape the query: it is compiled for each
of their values. The query must depend on nothing else, such as the clock. Only SQL is cached, never rows.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache, wraps
from inspect import Parameter, signature
from itertools import count
from typing import Any, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model, QuerySet

from flowstate_site.lib.db.internals import CompiledQuery, Query, Rows

__all__ = ["Query", "Rows", "prepared", "prepared_objects"]

P = ParamSpec("P")
M = TypeVar("M", bound=Model)
Shape = type | int
"""A shape is an argument's type or, for a tuple, its length."""

_STAND_INS: dict[type, Callable[[int], object]] = {
    int: lambda place: 2_077_000_000 + place,  # Within any integer column, or Django would see that nothing matches.
    str: lambda place: f"stand-in {place}",
    datetime: lambda place: datetime(1977, 7, 7, tzinfo=UTC) + timedelta(seconds=place),
}


def prepared(build: Callable[P, Query]) -> Callable[P, Rows]:
    """Make a function that returns a `values_list` query return its rows."""
    return _prepare(build, CompiledQuery.to_values)


def prepared_objects(build: Callable[P, QuerySet[M]]) -> Callable[P, list[M]]:
    """Make a function that returns a queryset return its objects. It may `select_related`, but not annotate."""
    return _prepare(build, CompiledQuery.to_objects)


def _prepare(build: Callable[..., Query], convert: Callable[[CompiledQuery, Rows], list[Any]]) -> Callable[..., Any]:
    bound = sum(parameter.kind is Parameter.POSITIONAL_ONLY for parameter in signature(build).parameters.values())

    @lru_cache(maxsize=256)
    def compile_for(vendor: str, shapes: tuple[Shape, ...], *args: Any, **kwargs: Any) -> _Statement | None:
        stand_ins = _stand_ins(shapes)
        try:
            return _Statement(CompiledQuery(build(*stand_ins, *args, **kwargs)), stand_ins)
        except EmptyResultSet:
            return None

    @wraps(build)
    def run(*args: Any, **kwargs: Any) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        values = [_pad(value) for value in args[:bound]]
        statement = compile_for(connection.vendor, tuple(map(_shape, values)), *args[bound:], **kwargs)
        if statement is None:
            return []
        rows = statement.fetch(connection, _flatten(connection, values))
        return convert(statement.query, rows) if rows else []

    return run


class _Statement:
    def __init__(self, query: CompiledQuery, arguments: list[object]) -> None:
        connection = connections[DEFAULT_DB_ALIAS]
        stand_ins = _flatten(connection, arguments)
        if lost := [stand_in for stand_in in stand_ins if stand_in not in query.parameters]:
            raise TypeError(f"{len(lost)} of the arguments did not reach the query as they were: {query.sql}")
        self.query = query
        # Each parameter is the place of an argument, or else None and a constant of the query.
        self._slots = [(stand_ins.index(value) if value in stand_ins else None, value) for value in query.parameters]
        if connection.vendor == "postgresql":
            literal = connection.ops.compose_sql  # type: ignore[attr-defined]
            marks = [literal("%s", [value]) if at is None else f"${at + 1}" for at, value in self._slots]
        else:
            marks = ["?"] * len(self._slots)
        self._sql = query.sql % tuple(marks)

    def fetch(self, connection: BaseDatabaseWrapper, arguments: list[Any]) -> Rows:
        if connection.connection is None:
            connection.ensure_connection()
        if connection.vendor == "postgresql":
            # PostgreSQL takes longer to plan most of these than to run them, and Django never lets it keep a plan.
            from psycopg import RawCursor

            with connection.wrap_database_errors, RawCursor(connection.connection) as raw:
                return raw.execute(self._sql, arguments, prepare=True).fetchall()
        parameters = [value if at is None else arguments[at] for at, value in self._slots]
        # Django's cursor costs more than most of these queries do, so it is used only where queries are being logged.
        if connection.queries_logged:
            with connection.cursor() as cursor:
                return list(cursor.execute(self.query.sql, parameters))
        with connection.wrap_database_errors:
            return list(connection.connection.execute(self._sql, parameters))


def _pad(value: Any) -> Any:
    """Repeat a tuple's last key up to a power of two, so that a few statements serve every length."""
    if not isinstance(value, tuple) or not value:
        return value
    length = 1 << (len(value) - 1).bit_length()
    return value + value[-1:] * (length - len(value))


def _shape(value: object) -> Shape:
    if isinstance(value, tuple):
        return len(value)
    return str if isinstance(value, str) else type(value)


def _stand_ins(shapes: Sequence[Shape]) -> list[object]:
    places = count()
    stand_ins: list[object] = []
    for shape in shapes:
        if isinstance(shape, int):
            stand_ins.append(tuple(_STAND_INS[int](next(places)) for _ in range(shape)))
        else:
            stand_ins.append(_STAND_INS[shape](next(places)))
    return stand_ins


def _flatten(connection: BaseDatabaseWrapper, arguments: Sequence[object]) -> list[object]:
    """Return the arguments as the database takes them, with each key of a tuple as one of its own."""
    flat: list[object] = []
    for value in arguments:
        if isinstance(value, tuple):
            flat += value
        elif isinstance(value, datetime):
            flat.append(connection.ops.adapt_datetimefield_value(value))
        else:
            flat.append(value)
    return flat
