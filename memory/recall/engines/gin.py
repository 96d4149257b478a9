"""The index on PostgreSQL: a GIN index finds the records, and BM25 ranks them as FTS5 does.

Each word is indexed together with its project, as `tile 12`. A search of one project then reads that project's lists
alone, however common the word is elsewhere, and a search of several asks for all that begin with `tile `.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db import connection

from memory.recall.engines.base import K1, REPLACED_WEIGHT, SUMMARY_WEIGHT, B, Entry, Match, Within
from memory.recall.porter import stem
from memory.recall.words import Term

MOST_TERMS = 500
"""Only this many terms are scored. Each is a column, and a query has at most 1,664."""
LAST_POSITION = 16_383


def occurring(groups: list[list[Term]], within: Within, limit: int) -> list[list[Term]]:
    """Keep the one-word terms that the newest matches have. A group may have a thousand, too many to score."""
    texts = _select("summary || details", groups, within, f"ORDER BY record DESC LIMIT {10 * limit:d}")
    present = {word for (text,) in texts for word in text.split()}
    return [[term for term in group if stem(term[0]) in present] for group in groups]


def newest_with_all(words: Collection[str], project: int, *, limit: int) -> list[int]:
    groups: list[list[Term]] = [[(word,)] for word in words]
    # The sum keeps the planner from walking all records by their keys.
    return [pk for (pk,) in _select("record", groups, Within([project]), f"ORDER BY record + 0 DESC LIMIT {limit:d}")]


def has_more_than(records: int, terms: list[Term], within: Within) -> bool:
    return count(terms, within)[0] > records


def count_by_project(terms: list[Term], within: Within) -> dict[int, int]:
    return dict(_select("project, count(*)", [terms], within, "GROUP BY 1"))


def count(terms: list[Term], within: Within, among: Collection[int] = ()) -> tuple[int, set[int]]:
    also = f"array_agg(record) FILTER (WHERE record = ANY({_array(among)}))"
    ((total, found),) = _select(f"count(*), {also}", [terms], within)
    return total, set(found or ())


def add(entries: Sequence[Entry]) -> None:
    rows = []
    for entry in entries:
        summary, details = ([stem(word) for word in text.split()] for text in (entry.summary, entry.details))
        texts = _padded(summary), _padded(details), _vector(summary, details, entry.project)
        rows.append((entry.pk, entry.project, entry.shelf, entry.is_replaced, len(summary) + len(details), *texts))
    with connection.cursor() as cursor:
        cursor.executemany("INSERT INTO memory_search VALUES (%s, %s, %s, %s, %s, %s, %s, %s)", rows)


def remove(records: Sequence[tuple[int, int]]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM memory_search WHERE record = ANY({_array(pk for _, pk in records)})")


def best(
    groups: list[list[Term]], within: Within, limit: int, *, only_summary: bool = False, among: Collection[int] = ()
) -> list[Match]:
    """Rank the records that have a term of each group."""
    needles = [_padded(map(stem, term)) for group in groups for term in group][:MOST_TERMS]
    weights = {"summary": SUMMARY_WEIGHT} if only_summary else {"summary": SUMMARY_WEIGHT, "details": 1.0}
    counted, having, scores = [], [], []
    for n, needle in enumerate(needles):
        lost = (
            f"{weight:.0f} * (octet_length({text}) - octet_length(replace({text}, %(t{n})s, '')))"
            for text, weight in weights.items()
        )
        counted.append(f"({' + '.join(lost)}) / {len(needle.encode())} AS t{n}")
        with_it = f"count(*) FILTER (WHERE t{n} > 0)::float8"
        having.append(f"greatest(1e-6, ln(greatest(0.5, total - {with_it} + 0.5) / ({with_it} + 0.5))) AS rarity{n}")
        scores.append(f"rarity{n} * t{n} / (t{n} + damping)")
    chosen = f"record = ANY({_array(among)})" if among else "true"
    in_projects = "true" if within.projects is None else f"project_id = ANY({_array(within.projects)})"
    query = f"""
        WITH found AS MATERIALIZED (
            SELECT record, replaced, length, {", ".join(counted)} FROM memory_search WHERE {_where(within)}
        ), weights AS MATERIALIZED (
            SELECT avg(length)::float8 AS usual, {", ".join(having)}
            FROM found, (SELECT count(*) AS total FROM memory_record WHERE {in_projects}) AS records GROUP BY total
        )
        SELECT record, score, replaced FROM (
            SELECT record, replaced, {K1 + 1}::float8 * ({" + ".join(scores)}) AS score
            FROM found, weights,
                LATERAL (SELECT {K1 * (1 - B)}::float8 + {K1 * B}::float8 * length / usual) AS own(damping)
            WHERE {chosen} OFFSET 0
        ) AS scored
        ORDER BY score * CASE WHEN replaced THEN {REPLACED_WEIGHT}::float8 ELSE 1 END DESC, record DESC LIMIT {limit:d}
    """
    values = {f"t{n}": needle for n, needle in enumerate(needles)}
    with connection.cursor() as cursor:
        cursor.execute(query, values | {"query": _query(groups, within, "A" if only_summary else "")})
        return [Match(*row) for row in cursor.fetchall()]


def _select(columns: str, groups: list[list[Term]], within: Within, ending: str = "") -> list[Any]:
    with connection.cursor() as cursor:
        query = f"SELECT {columns} FROM memory_search WHERE {_where(within)} {ending}"
        cursor.execute(query, {"query": _query(groups, within)})
        return list(cursor.fetchall())


def _where(within: Within) -> str:
    where = ["words @@ %(query)s::tsquery"]
    if within.projects is not None and len(within.projects) != 1:
        where.append(f"project = ANY({_array(within.projects)})")
    if within.kinds:
        where.append(f"shelf = ANY({_array(within.shelves)})")
    if within.only_current:
        where.append("NOT replaced")
    if within.up_to is not None:
        where.append(f"record + 0 <= {within.up_to:d}")
    if within.without:
        where.append(f"record <> ALL({_array(within.without)})")
    return " AND ".join(where)


def _query(groups: list[list[Term]], within: Within, weight: str = "") -> str:
    """Build a tsquery for one term of each group. Words hold only letters, digits and emoji, so quotes are enough."""
    if within.projects is not None and len(within.projects) == 1:
        label = f":{weight}" if weight else ""
        ending = f" {min(within.projects):d}'{label}"
    else:
        ending = f" ':*{weight}"
    either = (" | ".join(" <-> ".join(f"'{stem(word)}{ending}" for word in term) for term in group) for group in groups)
    return " & ".join(f"({alternatives})" for alternatives in either)


def _vector(summary: list[str], details: list[str], project: int) -> str:
    places = defaultdict(list)
    for first, words, weight in [(1, summary, "A"), (len(summary) + 2, details, "")]:  # No phrase spans the two.
        for place, word in enumerate(words, first):
            places[word].append(f"{min(place, LAST_POSITION)}{weight}")
    return " ".join(f"'{word} {project:d}':{','.join(at)}" for word, at in places.items())


def _padded(words: Iterable[str]) -> str:
    """Give each word spaces of its own, so that cutting one out counts it, and leaves its neighbours whole."""
    return "".join(f" {word} " for word in words)


def _array(numbers: Iterable[int]) -> str:
    return f"ARRAY[{','.join(f'{number:d}' for number in numbers)}]::bigint[]"
