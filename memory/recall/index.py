"""The search index, on SQLite's FTS5. With safekeeping, this is the only code that knows the database engine.

The journal keeps it up to date inside each write's transaction. Triggers could not: the words are cut in Python, and
Django drops a table's triggers whenever a migration rebuilds it.

An entry's rowid packs all that a search filters by, from the high bits down: project, record, kind, replaced. One
project is then one range of rowids, which FTS5 seeks to directly, and ranking needs no join.
"""

from collections.abc import Collection, Iterable, Mapping

from django.db import connection

from memory.models import Component, Journaled, Kind, Record
from memory.recall import words
from memory.recall.words import Term

SUMMARY_WEIGHT = 2.0
REPLACED_WEIGHT = 0.3

_PROJECT_SHIFT = 40
_RECORD_SHIFT = 4
_RECORD = f"(rowid & {(1 << _PROJECT_SHIFT) - 1}) >> {_RECORD_SHIFT}"
_KIND_CODES: dict[str, int] = {Kind.DECISION: 0, Kind.CHANGE: 1, Kind.PROBLEM: 2, Kind.LEARNING: 3, Kind.TODO: 4}
_INDEXED_FIELDS = {"project_id", "kind", "summary", "details", "component_id", "replaced_by_id"}


def follow(row: Journaled, before: Mapping[str, object] | None) -> None:
    """Bring the index in line with a row that was just created (`before` is None) or edited."""
    if isinstance(row, Record):
        if before is None:
            _add([row])
        elif _INDEXED_FIELDS & before.keys():
            former_project = before.get("project_id")
            _remove([(former_project if isinstance(former_project, int) else row.project_id, row.pk)])
            _add(Record.objects.filter(pk=row.pk).select_related("component"))
    elif isinstance(row, Component) and before and "name" in before:
        _remove(row.records.values_list("project_id", "pk"))
        _add(row.records.iterator())


def forget(rows: Iterable[Journaled]) -> None:
    _remove((row.project_id, row.pk) for row in rows if isinstance(row, Record))


def best(
    terms: list[Term], projects: Collection[int] | None, kinds: Collection[str], *, limit: int, offset: int
) -> list[int]:
    """The primary keys of matching records, best first by BM25 and newest first among equals."""
    where, parameters = _matching(terms, projects, kinds)
    score = f"bm25(memory_search, {SUMMARY_WEIGHT}, 1.0) * CASE rowid & 1 WHEN 1 THEN {REPLACED_WEIGHT} ELSE 1 END"
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {_RECORD} FROM memory_search WHERE {where} ORDER BY {score}, 1 DESC LIMIT %s OFFSET %s",
            [*parameters, limit, offset],
        )
        return [pk for (pk,) in cursor.fetchall()]


def sharing_words(wanted: Collection[str], project: int, kinds: Collection[str], *, limit: int) -> list[int]:
    """Current records whose summaries have the most, and the rarest, of these words."""
    where, (match, *parameters) = _matching([(word,) for word in wanted], [project], kinds)
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {_RECORD} FROM memory_search WHERE {where} AND rowid & 1 = 0 "
            "ORDER BY bm25(memory_search), 1 DESC LIMIT %s",
            [f"summary : ({match})", *parameters, limit],
        )
        return [pk for (pk,) in cursor.fetchall()]


def newest_with_all(wanted: Collection[str], project: int, *, limit: int) -> list[int]:
    where, (_, *parameters) = _matching([], [project], ())
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {_RECORD} FROM memory_search WHERE {where} ORDER BY rowid DESC LIMIT %s",
            [" AND ".join(f'"{word}"' for word in wanted), *parameters, limit],
        )
        return [pk for (pk,) in cursor.fetchall()]


def count_by_project(terms: list[Term], projects: Collection[int] | None, kinds: Collection[str]) -> dict[int, int]:
    where, parameters = _matching(terms, projects, kinds)
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT rowid >> {_PROJECT_SHIFT}, count(*) FROM memory_search WHERE {where} GROUP BY 1", parameters
        )
        return dict(cursor.fetchall())


def count(terms: list[Term], projects: Collection[int] | None, kinds: Collection[str]) -> int:
    where, parameters = _matching(terms, projects, kinds)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM memory_search WHERE {where}", parameters)
        return int(cursor.fetchone()[0])


def _matching(
    terms: list[Term], projects: Collection[int] | None, kinds: Collection[str]
) -> tuple[str, list[str | int]]:
    # Words hold only letters, digits and emoji, so quotes are enough to keep them from being read as operators.
    parameters: list[str | int] = [" OR ".join(f'"{" ".join(term)}"' for term in terms)]
    where = "memory_search MATCH %s"
    if projects is not None:
        where += " AND rowid >= %s AND rowid < %s"
        parameters += [_rowid(min(projects, default=0), 0), _rowid(max(projects, default=0) + 1, 0)]
        if len(projects) > 1:
            where += f" AND rowid >> {_PROJECT_SHIFT} IN ({','.join(str(int(pk)) for pk in projects)})"
    if kinds:
        where += f" AND rowid >> 1 & 7 IN ({','.join(str(_KIND_CODES[kind]) for kind in kinds)})"
    return where, parameters


def _rowid(project: int, record: int) -> int:
    return project << _PROJECT_SHIFT | record << _RECORD_SHIFT


def _add(records: Iterable[Record]) -> None:
    with connection.cursor() as cursor:
        for record in records:
            flags = _KIND_CODES[record.kind] << 1 | (record.replaced_by_id is not None)
            component = record.component.name if record.component else ""
            rest = record.details if component == Component.DEFAULT_NAME else f"{record.details} {component}"
            cursor.execute(
                "INSERT INTO memory_search (rowid, summary, details) VALUES (%s, %s, %s)",
                [
                    _rowid(record.project_id, record.pk) | flags,
                    words.index_words(record.summary),
                    words.index_words(rest),
                ],
            )


def _remove(records: Iterable[tuple[int, int]]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(
            "DELETE FROM memory_search WHERE rowid >= %s AND rowid < %s",
            [(_rowid(project, record), _rowid(project, record + 1)) for project, record in records],
        )
