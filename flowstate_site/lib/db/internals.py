"""The one module that calls private parts of Django's ORM. tests/store/test_django_internals.py names them all."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

Query = QuerySet[Any, Any]
Rows = list[tuple[Any, ...]]


class CompiledQuery:
    """A query's SQL, and the means to turn what it fetches into what the ORM would have returned."""

    def __init__(self, query: Query) -> None:
        self._compiler: Any = query.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = self._compiler.as_sql()
        self._converters = self._compiler.get_converters([column for column, _, _ in self._compiler.select])

    def to_values(self, rows: Rows) -> Rows:
        if not self._converters:
            return rows
        return [tuple(row) for row in self._compiler.apply_converters(rows, self._converters)]

    def to_objects(self, rows: Rows) -> list[Any]:
        info, columns = self._compiler.klass_info, self._compiler.select
        names = [columns[place][0].target.attname for place in info["select_fields"]]
        populators = get_related_populators(info, columns, DEFAULT_DB_ALIAS)
        objects = []
        for row in self.to_values(rows):
            instance = info["model"].from_db(DEFAULT_DB_ALIAS, names, row[: len(names)])
            for populator in populators:
                populator.populate(row, instance)
            objects.append(instance)
        return objects


def stream_from(database: BaseDatabaseWrapper, query: Query) -> Iterator[tuple[Any, ...]]:
    """Run a `values_list` query on a connection that has no alias in the settings, which `using()` would need."""
    yield from query.query.get_compiler(connection=database).results_iter(tuple_expected=True, chunked_fetch=True)


def delete_without_cascade(query: Query) -> None:
    """Delete just these rows. `delete()` would load each one, follow its dependants and stop at protecting keys."""
    query._raw_delete(query.db)


def commit_callbacks() -> list[Callable[[], object]]:
    """Return the callbacks that `transaction.on_commit` holds for the open transaction."""
    return [entry[1] for entry in connection.run_on_commit]
