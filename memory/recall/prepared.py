"""Queries that are compiled once. The ORM takes ten times as long to write one of the brief's as SQLite to run it."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, wraps
from inspect import signature
from typing import Any, ParamSpec, cast

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

P = ParamSpec("P")
Query = QuerySet[Any, Any]
Rows = list[tuple[Any, ...]]


ANY_PROJECT = 7_777_777_777_777_777
"""Stands in for the key while compiling, so that all projects share one query, and on PostgreSQL one plan."""


def prepared(build: Callable[P, Query]) -> Callable[P, Rows]:
    """Make a function that returns a `values_list` return its rows instead.

    The SQL is kept for each set of arguments, never the rows. So the query must depend on nothing else, such as the
    time, and a list of keys must come as a tuple. A first argument called `project` is only ever compared with.
    """
    parameters = list(signature(build).parameters)
    is_by_project = parameters[:1] == ["project"]

    def compile_(vendor: str, *args: Any, **kwargs: Any) -> Callable[[int], Rows]:
        compiler = build(*args, **kwargs).query.get_compiler(connection.alias)
        try:
            sql, values = compiler.as_sql()
        except EmptyResultSet:
            return lambda project: []
        converters = compiler.get_converters([column for column, _, _ in compiler.select])
        is_planned_once = vendor == "postgresql" and (is_by_project or not parameters)
        fetch = _planned_once(sql, values) if is_planned_once else partial(_fetch, sql, values)
        return lambda project: list(map(tuple, compiler.apply_converters(fetch(project), converters)))

    compiled: Callable[..., Callable[[int], Rows]] = lru_cache(maxsize=256)(compile_)

    @wraps(build)
    def rows(*args: P.args, **kwargs: P.kwargs) -> Rows:
        if is_by_project:
            return compiled(connection.vendor, ANY_PROJECT, *args[1:], **kwargs)(cast("int", args[0]))
        return compiled(connection.vendor, *args, **kwargs)(0)

    return rows


def _fetch(sql: str, values: Sequence[Any], project: int) -> Rows:
    with connection.cursor() as cursor:
        cursor.execute(sql, [project if value == ANY_PROJECT else value for value in values])
        return list(cursor.fetchall())


def _planned_once(sql: str, values: Sequence[Any]) -> Callable[[int], Rows]:
    """PostgreSQL takes longer to plan most of these than to run them, and Django never lets it keep a plan."""
    from psycopg import RawCursor

    text = connection.ops.compose_sql(sql, values).replace(str(ANY_PROJECT), "$1::bigint")  # type: ignore[attr-defined]

    def fetch(project: int) -> Rows:
        connection.ensure_connection()
        with connection.wrap_database_errors, RawCursor(connection.connection) as cursor:
            return list(cursor.execute(text, [project] * ("$1" in text), prepare=True).fetchall())

    return fetch
