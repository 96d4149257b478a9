"""Queries that are compiled once. The ORM takes ten times as long to write one of the brief's as SQLite to run it."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

P = ParamSpec("P")
Query = QuerySet[Any, Any]
Rows = list[tuple[Any, ...]]


def prepared(build: Callable[P, Query]) -> Callable[P, Rows]:
    """Make a function that returns a `values_list` return its rows instead.

    The SQL is kept for each set of arguments, never the rows. So the query must depend on nothing else, such as the
    time, and a list of keys must come as a tuple.
    """

    def compile_(*args: Any, **kwargs: Any) -> Callable[[], Rows]:
        compiler = build(*args, **kwargs).query.get_compiler(connection.alias)
        try:
            sql, parameters = compiler.as_sql()
        except EmptyResultSet:
            return list
        converters = compiler.get_converters([column for column, _, _ in compiler.select])

        def run() -> Rows:
            with connection.cursor() as cursor:
                cursor.execute(sql, parameters)
                return list(map(tuple, compiler.apply_converters(cursor.fetchall(), converters)))

        return run

    compiled: Callable[..., Callable[[], Rows]] = lru_cache(maxsize=256)(compile_)

    @wraps(build)
    def rows(*args: P.args, **kwargs: P.kwargs) -> Rows:
        return compiled(*args, **kwargs)()

    return rows
