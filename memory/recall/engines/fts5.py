"""The index on SQLite's FTS5.

An entry's rowid packs all that a search filters by, from the high bits down: project, record, shelf, replaced. One
project is then one range of rowids, which FTS5 seeks to directly, and ranking needs no join.
"""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import connection

from memory.recall.engines.base import REPLACED_WEIGHT, SUMMARY_WEIGHT, Entry, Match, Within
from memory.recall.words import Term

COMMON, MOST_COMMON = 3_000, 3
"""A word is common if more than COMMON records have it. At most MOST_COMMON of a query's are treated so."""

_PROJECT_SHIFT = 40
_RECORD_SHIFT = 4
_RECORD = f"(rowid & {(1 << _PROJECT_SHIFT) - 1}) >> {_RECORD_SHIFT}"
_BM25 = f"bm25(memory_search, {SUMMARY_WEIGHT}, 1.0)"


def best(
    groups: list[list[Term]], within: Within, limit: int, *, only_summary: bool = False, among: Collection[int] = ()
) -> list[Match]:
    """Rank the records that have a term of each group."""
    match = " AND ".join(f"({any_of(terms)})" for terms in groups)
    if only_summary:
        match = f"summary : ({match})"
    score = f"{_BM25} * CASE rowid & 1 WHEN 1 THEN {REPLACED_WEIGHT} ELSE 1 END"
    chosen = f"AND {_RECORD} IN ({','.join(f'{pk:d}' for pk in among)})" if among else ""
    rows = _select(f"{_RECORD}, {score}, rowid & 1", match, within, f"{chosen} ORDER BY 2, 1 DESC LIMIT {limit:d}")
    return [Match(pk, -score / (REPLACED_WEIGHT if replaced else 1), bool(replaced)) for pk, score, replaced in rows]


def leading(terms: list[Term], within: Within, limit: int) -> list[Match]:
    """Rank the records that have any of the terms, but perhaps not those with nothing more than one very common word.

    Scoring is the slow part, and those are most of the matches in a large memory.
    """
    if len(terms) < 2 or not has_more_than(COMMON, terms, within):
        return best([terms], within, limit)
    counts = {term: count([term], within)[0] for term in terms}
    common = [term for term in sorted(terms, key=counts.__getitem__)[-MOST_COMMON:] if counts[term] > COMMON]
    rare = [term for term in terms if term not in common]
    # A term that stood twice in a query would count twice. So a record gets its whole score from just one of these.
    queries = [[rare, common], *([[term], common[at + 1 :]] for at, term in enumerate(common)), [rare]]
    found = [match for groups in queries if all(groups) for match in best(groups, within, limit)]
    whole = {match.pk: match for match in sorted(found, key=lambda match: match.score)}.values()
    ranked = sorted(whole, key=lambda match: (-match.score * (REPLACED_WEIGHT if match.is_replaced else 1), -match.pk))
    return ranked[:limit] if len(ranked) >= limit else best([terms], within, limit)


def newest_with_all(words: Collection[str], project: int, *, limit: int) -> list[int]:
    match = " AND ".join(f'"{word}"' for word in words)
    return [pk for (pk,) in _select(_RECORD, match, Within([project]), f"ORDER BY rowid DESC LIMIT {limit:d}")]


def has_more_than(records: int, terms: list[Term], within: Within) -> bool:
    return bool(_select("1", any_of(terms), within, f"LIMIT 1 OFFSET {records:d}"))


def count_by_project(terms: list[Term], within: Within) -> dict[int, int]:
    return dict(_select(f"rowid >> {_PROJECT_SHIFT}, count(*)", any_of(terms), within, "GROUP BY 1"))


def count(terms: list[Term], within: Within, among: Collection[int] = ()) -> tuple[int, set[int]]:
    keys = ",".join(f"{pk:d}" for pk in among)
    also = f"group_concat(CASE WHEN {_RECORD} IN ({keys}) THEN {_RECORD} END)" if keys else "NULL"
    ((total, found),) = _select(f"count(*), {also}", any_of(terms), within)
    return total, {int(pk) for pk in str(found).split(",")} if found else set()


def add(entries: Sequence[Entry]) -> None:
    rows = [
        (_rowid(entry.project, entry.pk) | entry.shelf << 1 | int(entry.is_replaced), entry.summary, entry.details)
        for entry in entries
    ]
    with connection.cursor() as cursor:
        cursor.executemany("INSERT INTO memory_search (rowid, summary, details) VALUES (%s, %s, %s)", rows)


def remove(records: Sequence[tuple[int, int]]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(
            "DELETE FROM memory_search WHERE rowid >= %s AND rowid < %s",
            [(_rowid(project, record), _rowid(project, record + 1)) for project, record in records],
        )


def scrub() -> None:
    """Rebuild the index, since FTS5 only marks the words of a removed entry."""
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO memory_search (memory_search) VALUES ('rebuild')")


def any_of(terms: list[Term]) -> str:
    # Words hold only letters, digits and emoji, so quotes are enough to keep them from being read as operators.
    return " OR ".join(f'"{" ".join(term)}"' for term in terms)


def _select(columns: str, match: str, within: Within, ending: str = "") -> list[Any]:
    where = ["memory_search MATCH %s"]
    if (projects := within.projects) is not None:
        first, last = min(projects, default=0), max(projects, default=0)
        where.append(f"rowid >= {_rowid(first, 0):d} AND rowid < {_rowid(last + 1, 0):d}")
        if len(projects) > 1:
            where.append(f"rowid >> {_PROJECT_SHIFT} IN ({','.join(f'{pk:d}' for pk in projects)})")
    if within.kinds:
        where.append(f"rowid >> 1 & 7 IN ({','.join(map(str, within.shelves))})")
    if within.only_current:
        where.append("rowid & 1 = 0")
    if within.up_to is not None:
        where.append(f"{_RECORD} <= {within.up_to:d}")
    if within.without:
        where.append(f"{_RECORD} NOT IN ({','.join(f'{pk:d}' for pk in within.without)})")
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {columns} FROM memory_search WHERE {' AND '.join(where)} {ending}", [match])
        return list(cursor.fetchall())


def _rowid(project: int, record: int) -> int:
    return project << _PROJECT_SHIFT | record << _RECORD_SHIFT
