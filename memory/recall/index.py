"""The search index, on SQLite's FTS5. With safekeeping, this is the only code that knows the database engine.

The journal keeps it up to date inside each write's transaction. Triggers could not: the words are cut in Python, and
Django drops a table's triggers whenever a migration rebuilds it.

An entry's rowid packs all that a search filters by, from the high bits down: project, record, shelf, replaced. One
project is then one range of rowids, which FTS5 seeks to directly, and ranking needs no join.
"""

import math
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet

from memory.models import Component, Journaled, Kind, Record, Solution, Vector
from memory.recall import words
from memory.recall.words import Term

SUMMARY_WEIGHT = 3.0
REPLACED_WEIGHT = 0.3
COMMON, MOST_COMMON = 3_000, 3
"""A word that more records than this have is common, and so many of a query's are treated as such."""
SOLUTION = "solution"
"""A kind to search for: the problems that are solved."""

_PROJECT_SHIFT = 40
_RECORD_SHIFT = 4
_RECORD = f"(rowid & {(1 << _PROJECT_SHIFT) - 1}) >> {_RECORD_SHIFT}"
_SHELVES: dict[str, int] = {
    Kind.DECISION: 0,
    Kind.CHANGE: 1,
    Kind.PROBLEM: 2,
    Kind.LEARNING: 3,
    Kind.TODO: 4,
    SOLUTION: 5,
}
_INDEXED_FIELDS = {"project_id", "kind", "summary", "details", "files", "component_id", "replaced_by_id"}
_BM25 = f"bm25(memory_search, {SUMMARY_WEIGHT}, 1.0)"


@dataclass(frozen=True)
class Within:
    projects: Collection[int] | None
    """None stands for every project."""
    kinds: Collection[str] = ()
    only_current: bool = False
    up_to: int | None = None
    """The highest primary key."""

    @property
    def shelves(self) -> list[int]:
        kinds = [*self.kinds, *[SOLUTION] * (Kind.PROBLEM in self.kinds)]
        return [_SHELVES[kind] for kind in kinds]


class Match(NamedTuple):
    pk: int
    score: float
    """BM25, with nothing taken off for having been replaced."""
    is_replaced: bool


def follow(row: Journaled, before: Mapping[str, object] | None) -> None:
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


def follow_new(rows: Sequence[Journaled]) -> None:
    """For many new rows of one model."""
    _add_new([row for row in rows if isinstance(row, Record)])
    for row in rows:
        if not isinstance(row, Record):
            follow(row, None)


def _add_new(records: Sequence[Record]) -> None:
    """For new records, which have no solution yet."""
    unfetched = [record for record in records if record.component_id and not Record.component.is_cached(record)]
    components = Component.objects.in_bulk({record.component_id for record in unfetched}) if unfetched else {}
    for record in unfetched:
        record.component = components[record.component_id]
    _add([(record, None) for record in records])


def forget(rows: Sequence[Journaled]) -> None:
    """For rows that are about to be deleted."""
    records = {row.pk: row.project_id for row in rows if isinstance(row, Record)}
    _remove([(project, pk) for pk, project in records.items()])
    for row in rows:
        if isinstance(row, Solution) and row.problem_id not in records:
            problem = Record.objects.get(pk=row.problem_id)
            _remove([(problem.project_id, problem.pk)])
            _add([(problem, None)])


def shelf(record: Record) -> int:
    return _SHELVES[SOLUTION if record.status == Record.Status.SOLVED else record.kind]


def beside_summary(record: Record, solution: Solution | None) -> str:
    """All else that a record is found by."""
    component = record.component.name if record.component else ""
    solved = [solution.summary, solution.key_insight, solution.code_snippet] if solution else []
    parts = [record.details, *solved, *record.files, record.origin, component * (component != Component.DEFAULT_NAME)]
    return "\n".join(filter(None, parts))


def best(terms: list[Term], within: Within, *, limit: int) -> list[Match]:
    """Best first by BM25, and newest first among equals."""
    return _best(_any_of(terms), within, limit)


def leading(terms: list[Term], within: Within, *, limit: int) -> list[Match]:
    """Like `best`, but it may pass over records that have nothing more than one very common word.

    Scoring is the slow part, and those are most of the matches in a large memory.
    """
    if len(terms) < 2 or not _select("1", _any_of(terms), within, f"LIMIT 1 OFFSET {COMMON:d}"):
        return best(terms, within, limit=limit)
    counts = {term: count([term], within)[0] for term in terms}
    common = [term for term in sorted(terms, key=counts.__getitem__)[-MOST_COMMON:] if counts[term] > COMMON]
    rare = [term for term in terms if term not in common]
    # A term that stood twice in a query would count twice. So a record gets its whole score from just one of these.
    pairs = [(rare, common), *(([term], common[at + 1 :]) for at, term in enumerate(common))]
    queries = [f"({_any_of(one)}) AND ({_any_of(other)})" for one, other in pairs if one and other]
    found = [match for query in [*queries, _any_of(rare)] if query for match in _best(query, within, limit)]
    whole = {match.pk: match for match in sorted(found, key=lambda match: match.score)}.values()
    ranked = sorted(whole, key=lambda match: (-match.score * REPLACED_WEIGHT**match.is_replaced, -match.pk))
    return ranked[:limit] if len(ranked) >= limit else best(terms, within, limit=limit)


def best_with_one_of_each(groups: list[list[str]], within: Within, *, limit: int) -> list[Match]:
    return _best(" AND ".join(f"({_any_of([(word,) for word in group])})" for group in groups), within, limit)


def sharing_words(wanted: Collection[str], within: Within, *, limit: int) -> list[int]:
    """Records whose summaries have the most, and the rarest, of these words."""
    return [match.pk for match in _best(f"summary : ({_any_of([(word,) for word in wanted])})", within, limit)]


def newest_with_all(wanted: Collection[str], project: int, *, limit: int) -> list[int]:
    match = " AND ".join(f'"{word}"' for word in wanted)
    return [pk for (pk,) in _select(_RECORD, match, Within([project]), f"ORDER BY rowid DESC LIMIT {limit:d}")]


def count_by_project(terms: list[Term], within: Within) -> dict[int, int]:
    return dict(_select(f"rowid >> {_PROJECT_SHIFT}, count(*)", _any_of(terms), within, "GROUP BY 1"))


def count(terms: list[Term], within: Within, among: Collection[int] = ()) -> tuple[int, set[int]]:
    """How many records match, and which of those `among` do."""
    keys = ",".join(f"{pk:d}" for pk in among)
    also = f"group_concat(CASE WHEN {_RECORD} IN ({keys}) THEN {_RECORD} END)" if keys else "NULL"
    ((total, found),) = _select(f"count(*), {also}", _any_of(terms), within)
    return total, {int(pk) for pk in str(found).split(",")} if found else set()


def score_apart(terms: list[Term], texts: Mapping[int, tuple[str, str]]) -> dict[int, float]:
    """Score summaries and details that are not in the index, as it would if they were of average length."""
    scores: dict[int, float] = {}
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute("CREATE VIRTUAL TABLE apart USING fts5(summary, details, tokenize='porter ascii')")
        rows = ((pk, *map(words.index_words, parts)) for pk, parts in texts.items())
        scratch.executemany("INSERT INTO apart (rowid, summary, details) VALUES (?, ?, ?)", rows)
        everything = Record.objects.count()
        for term in terms:
            query, found = "SELECT rowid FROM apart(?)", _any_of([term])
            if having := [pk for (pk,) in scratch.execute(query, [found])]:
                others, in_summary = count([term], Within(None))[0], {*scratch.execute(query, [f"summary : {found}"])}
                rarity = max(1e-6, math.log((everything - others + 0.5) / (others + 0.5)))
                for pk in having:
                    times = SUMMARY_WEIGHT if (pk,) in in_summary else 1
                    scores[pk] = scores.get(pk, 0) + rarity * times * 2.2 / (times + 1.2)
    return scores


def rebuild() -> None:
    """FTS5 only marks the words of a removed entry. This leaves none of them."""
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO memory_search (memory_search) VALUES ('rebuild')")


def _any_of(terms: list[Term]) -> str:
    # Words hold only letters, digits and emoji, so quotes are enough to keep them from being read as operators.
    return " OR ".join(f'"{" ".join(term)}"' for term in terms)


def _best(match: str, within: Within, limit: int) -> list[Match]:
    score = f"{_BM25} * CASE rowid & 1 WHEN 1 THEN {REPLACED_WEIGHT} ELSE 1 END"
    rows = _select(f"{_RECORD}, {score}, rowid & 1", match, within, f"ORDER BY 2, 1 DESC LIMIT {limit:d}")
    return [Match(pk, -score / (REPLACED_WEIGHT if replaced else 1), bool(replaced)) for pk, score, replaced in rows]


def _select(columns: str, match: str, within: Within, ending: str = "") -> list[Any]:
    where = ["memory_search MATCH %s"]
    if (projects := within.projects) is not None:
        first, last = min(projects, default=0), max(projects, default=0)
        where.append(f"rowid >= {_rowid(first, 0):d} AND rowid < {_rowid(last + 1, 0):d}")
        where += [f"rowid >> {_PROJECT_SHIFT} IN ({','.join(f'{pk:d}' for pk in projects)})"] * (len(projects) > 1)
    if within.kinds:
        where.append(f"rowid >> 1 & 7 IN ({','.join(map(str, within.shelves))})")
    if within.only_current:
        where.append("rowid & 1 = 0")
    if within.up_to is not None:
        where.append(f"{_RECORD} <= {within.up_to:d}")
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {columns} FROM memory_search WHERE {' AND '.join(where)} {ending}", [match])
        return list(cursor.fetchall())


def _rowid(project: int, record: int) -> int:
    return project << _PROJECT_SHIFT | record << _RECORD_SHIFT


def _add_stored(records: QuerySet[Record]) -> None:
    for record in records.select_related("component", "solution").iterator():
        _add([(record, getattr(record, "solution", None))])


def _add(records: Sequence[tuple[Record, Solution | None]]) -> None:
    entries = [
        (
            _rowid(record.project_id, record.pk) | shelf(record) << 1 | (record.replaced_by_id is not None),
            words.index_words(record.summary),
            words.index_words(beside_summary(record, solution)),
        )
        for record, solution in records
    ]
    with connection.cursor() as cursor:
        cursor.executemany("INSERT INTO memory_search (rowid, summary, details) VALUES (%s, %s, %s)", entries)


def _remove(records: Sequence[tuple[int, int]]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(
            "DELETE FROM memory_search WHERE rowid >= %s AND rowid < %s",
            [(_rowid(project, record), _rowid(project, record + 1)) for project, record in records],
        )
        cursor.executemany(f"DELETE FROM {Vector._meta.db_table} WHERE record_id = %s", [(pk,) for _, pk in records])
