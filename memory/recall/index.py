"""The search index, which hands each request to the module in `engines` for the database in use.

The journal keeps it up to date inside each write's transaction. Triggers could not: the words are cut in Python, and
Django drops a table's triggers whenever a migration rebuilds it.
"""

import math
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing

from django.db import connection
from django.db.models import QuerySet

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db.engine import is_postgres
from memory.models import Component, Journaled, Kind, Record, Solution, Vector
from memory.recall import words
from memory.recall.engines import fts5, gin
from memory.recall.engines.base import K1, SHELVES, SUMMARY_WEIGHT, Entry
from memory.recall.engines.base import REPLACED_WEIGHT as REPLACED_WEIGHT
from memory.recall.engines.base import SOLUTION as SOLUTION
from memory.recall.engines.base import Match as Match
from memory.recall.engines.base import Within as Within
from memory.recall.words import Term

_INDEXED_FIELDS = {"project_id", "kind", "summary", "details", "files", "component_id", "replaced_by_id"}


def update(row: Journaled, before: Mapping[str, object] | None) -> None:
    """Bring the index in line with a row that was just created (`before` is None) or edited."""
    if isinstance(row, Record):
        if before is None:
            _add_new([row])
        elif _INDEXED_FIELDS & before.keys() or (row.kind == Kind.PROBLEM and "status" in before):
            former_project = before.get("project_id")
            _remove([(former_project if isinstance(former_project, int) else row.project_id, row.pk)])
            _add_stored(Record.objects.filter(pk=row.pk))
    elif isinstance(row, Solution):
        _remove([(row.problem.project_id, row.problem_id)])
        _add_stored(Record.objects.filter(pk=row.problem_id))
    elif isinstance(row, Component) and before and "name" in before:
        _remove(list(row.records.values_list("project_id", "pk")))
        _add_stored(row.records.all())


def add_many(rows: Sequence[Journaled]) -> None:
    """Index many new rows of one model at once."""
    _add_new([row for row in rows if isinstance(row, Record)])
    for row in rows:
        if not isinstance(row, Record):
            update(row, None)


def _add_new(records: Sequence[Record]) -> None:
    """Index new records, which have no solution yet."""
    unfetched = [record for record in records if record.component_id and not Record.component.is_cached(record)]
    components = Component.objects.in_bulk({record.component_id for record in unfetched}) if unfetched else {}
    for record in unfetched:
        record.component = components[record.component_id]
    _add([(record, None) for record in records])


def forget(rows: Sequence[Journaled]) -> None:
    """Take rows that are about to be deleted out of the index."""
    records = {row.pk: row.project_id for row in rows if isinstance(row, Record)}
    _remove([(project, pk) for pk, project in records.items()])
    for row in rows:
        if isinstance(row, Solution) and row.problem_id not in records:
            problem = Record.objects.get(pk=row.problem_id)
            _remove([(problem.project_id, problem.pk)])
            _add([(problem, None)])


def shelf(record: Record) -> int:
    """Return the number that the index files the record under: its kind's, or that of solved problems."""
    return SHELVES[SOLUTION if record.status == Record.Status.SOLVED else record.kind]


def beside_summary(record: Record, solution: Solution | None) -> str:
    """Return all the text, other than its summary, that a record is found by."""
    solved = [solution.summary, solution.key_insight, solution.code_snippet] if solution else []
    parts = [record.details, *solved, *record.files, record.origin]
    if record.component and record.component.name != Component.DEFAULT_NAME:
        parts.append(record.component.name)
    return "\n".join(filter(None, parts))


def best(terms: list[Term], within: Within, *, limit: int) -> list[Match]:
    """Return the matches, best first by BM25, and newest first among equals."""
    return (gin.best if is_postgres() else fts5.best)([terms], within, limit)


def leading(terms: list[Term], within: Within, *, limit: int) -> list[Match]:
    """Return matches as `best` does, but perhaps pass over weak ones to save time."""
    return gin.best([terms], within, limit) if is_postgres() else fts5.leading(terms, within, limit)


def best_with_one_of_each(groups: list[list[str]], within: Within, *, limit: int) -> list[Match]:
    terms: list[list[Term]] = [[(word,) for word in group] for group in groups]
    if not is_postgres():
        return fts5.best(terms, within, limit)
    terms = gin.occurring(terms, within, limit)
    return gin.best(terms, within, limit) if any(terms) else []


def sharing_words(sought: Collection[str], within: Within, *, limit: int) -> list[int]:
    """Return the records whose summaries have the most, and the rarest, of these words."""
    rank = gin.best if is_postgres() else fts5.best
    return [match.pk for match in rank([[(word,) for word in sought]], within, limit, only_summary=True)]


def newest_with_all(sought: Collection[str], project: int, *, limit: int) -> list[int]:
    return (gin.newest_with_all if is_postgres() else fts5.newest_with_all)(sought, project, limit=limit)


def count_by_project(terms: list[Term], within: Within) -> dict[int, int]:
    return (gin.count_by_project if is_postgres() else fts5.count_by_project)(terms, within)


def count(terms: list[Term], within: Within, among: Collection[int] = ()) -> tuple[int, set[int]]:
    """Return how many records match, and which of those `among` do."""
    return (gin.count if is_postgres() else fts5.count)(terms, within, among)


def score_apart(terms: list[Term], texts: Mapping[int, tuple[str, str]], within: Within) -> dict[int, float]:
    """Score summaries and details that are not in the index, as it would if they were of average length."""
    scores: dict[int, float] = {}
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute("CREATE VIRTUAL TABLE apart USING fts5(summary, details, tokenize='porter ascii')")
        rows = ((pk, *map(words.index_words, parts)) for pk, parts in texts.items())
        scratch.executemany("INSERT INTO apart (rowid, summary, details) VALUES (?, ?, ?)", rows)
        among = Within(within.projects if is_postgres() else None)  # FTS5 judges rarity among all projects.
        records = Record.objects.all() if among.projects is None else Record.objects.filter(project__in=among.projects)
        everything = records.count()
        for term in terms:
            phrase = fts5.any_of([term])
            having = [pk for (pk,) in scratch.execute("SELECT rowid FROM apart(?)", [phrase])]
            if not having:
                continue
            in_summary = {pk for (pk,) in scratch.execute("SELECT rowid FROM apart(?)", [f"summary : {phrase}"])}
            others, _ = count([term], among)
            rarity = max(1e-6, math.log((everything - others + 0.5) / (others + 0.5)))
            for pk in having:
                times = SUMMARY_WEIGHT if pk in in_summary else 1
                scores[pk] = scores.get(pk, 0) + rarity * times * (K1 + 1) / (times + K1)
    return scores


def scrub() -> None:
    """Leave no word of a removed entry. On PostgreSQL, compacting the database does that."""
    if not is_postgres():
        fts5.scrub()


def rebuild() -> None:
    """Index every record anew, for when some have come into the tables by another way than the journal."""
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM memory_search")
    _add_stored(Record.objects.order_by("pk"))


def _add_stored(records: QuerySet[Record]) -> None:
    for chunk in in_chunks(records.select_related("component", "solution").iterator()):
        _add([(record, getattr(record, "solution", None)) for record in chunk])


def _add(records: Sequence[tuple[Record, Solution | None]]) -> None:
    entries = [
        Entry(
            record.pk,
            record.project_id,
            shelf(record),
            record.replaced_by_id is not None,
            words.index_words(record.summary),
            words.index_words(beside_summary(record, solution)),
        )
        for record, solution in records
    ]
    if entries:
        (gin.add if is_postgres() else fts5.add)(entries)


def _remove(records: Sequence[tuple[int, int]]) -> None:
    if records:
        (gin.remove if is_postgres() else fts5.remove)(records)
        with connection.cursor() as cursor:
            cursor.executemany(
                f"DELETE FROM {Vector._meta.db_table} WHERE record_id = %s", [(pk,) for _, pk in records]
            )
