"""The index on PostgreSQL: a GIN index finds the records, and BM25 ranks them as FTS5 does.

Each word is indexed together with its project, as `tile 12`. A search of one project then reads that project's lists
alone, however common the word is elsewhere, and a search of many asks for all that begin with `tile `.

The slow part is reading a match's row. So in a large table, a search of many projects takes the rarity of its common
words from a sample, and ranks only the matches that could be among the best.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection

from memory.recall.engines.base import K1, REPLACED_WEIGHT, SUMMARY_WEIGHT, B, Entry, Match, Within
from memory.recall.porter import stem
from memory.recall.words import Term

MOST_TERMS = 500
"""Only this many terms are scored. Each is a column, and a query has at most 1,664."""
LAST_POSITION = 16_383
MOST_NAMES = 64
"""A search of several projects names each word with each of them, if that makes no more names than this.

The index compares every name with every match, and from a few hundred on the planner reads the whole table instead.
"""

FEW_PROJECTS = 8
"""A search of no more projects than this takes no sample."""
SAMPLED_PAGES, LARGEST_SHARE = 1_000, 0.1
"""A sample has this many of the table's pages, or about 9,000 records. It is taken if that is at most this share."""
ENOUGH_HITS = 100
"""A term is common if so many records of the sample have it. Its rarity is then known to about 0.1, of 4.5 or less."""
MOST_SAMPLED_TERMS = 50
COUNTED_EXACTLY = 100_000
"""A higher count is taken from the sample, which is off by a few in a hundred."""
LEAST_RARITY = 1e-6


@dataclass(frozen=True)
class _Sample:
    """What a sample says about the projects that are searched."""

    records: float
    matches: float
    common: dict[Term, float]
    """About how many records have each of the common terms."""
    usual_length: float | None
    """That of the matches. It is None if no term is common, since all matches are then read anyway."""

    def rarity(self, term: Term) -> float:
        having = self.common[term]
        return max(LEAST_RARITY, math.log((self.records - having + 0.5) / (having + 0.5)))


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
    sample = _sample(terms, within)
    if sample and sample.matches > COUNTED_EXACTLY:
        return math.ceil(sample.matches), _matching_among(terms, within, among)
    also = f"array_agg(record) FILTER (WHERE record = ANY({_array(among)}))"
    ((total, found),) = _select(f"count(*), {also}", [terms], within)
    return total, set(found or ())


def _matching_among(terms: list[Term], within: Within, keys: Collection[int]) -> set[int]:
    """The words are no condition here, or the planner might list all their matches first."""
    query = f"SELECT record, {_where(within)} FROM memory_search WHERE record = ANY({_array(keys)})"
    with connection.cursor() as cursor:
        cursor.execute(query, {"query": _query([terms], within)})
        return {pk for pk, is_match in cursor.fetchall() if is_match}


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
    terms = [term for group in groups for term in group]
    is_plain = len(groups) == 1 and not only_summary and not among
    if is_plain and (sample := _sample(terms, within)):
        return _best_of_many(terms, within, limit, sample)
    query = _query(groups, within, "A" if only_summary else "")
    return _rank(query, terms[:MOST_TERMS], within, limit, only_summary=only_summary, among=among)


def _best_of_many(terms: list[Term], within: Within, limit: int, sample: _Sample) -> list[Match]:
    """Rank without reading the records that have only common words, once those could not be among the best.

    This is MaxScore. The first round reads the records with a rare term, and each further one those with the rarest
    term that is left. A record gets its whole score in the first round that reads it, and less in a later one.
    """
    left = sorted(sample.common, key=sample.common.__getitem__)
    sought = [term for term in terms if term not in sample.common]
    # A phrase costs the index as much as all its words, so it is better found among the records with one of them.
    if left and not any(len(term) == 1 for term in sought):
        sought.append(left.pop(0))
    ranked = _rank(_query([sought], within), terms, within, limit, sample)
    while left:
        highest_possible = (K1 + 1) * sum(map(sample.rarity, left))
        if len(ranked) == limit and _standing(ranked[-1]) > highest_possible:
            break
        found = {match.pk: match for match in _rank(_query([left[:1]], within), left, within, limit, sample)}
        found |= {match.pk: match for match in ranked}
        ranked = sorted(found.values(), key=lambda match: (_standing(match), match.pk), reverse=True)[:limit]
        left.pop(0)
    return ranked


def _standing(match: Match) -> float:
    return match.score * (REPLACED_WEIGHT if match.is_replaced else 1)


def _sample(terms: list[Term], within: Within) -> _Sample | None:
    """Estimate how common the terms are, or return None where it is as quick to read every match."""
    if is_narrow(within) or len(terms) > MOST_SAMPLED_TERMS:
        return None
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_relation_size('memory_search') / current_setting('block_size')::int")
        share = SAMPLED_PAGES / max(1, cursor.fetchone()[0])
        if share > LARGEST_SHARE:
            return None
        is_match = f"is_within AND ({' OR '.join(f't{n}' for n in range(len(terms)))})"
        # With a fixed seed, the same search gives the same order again.
        query = f"""
            WITH sample AS MATERIALIZED (
                SELECT length, {" AND ".join(_conditions(within))} AS is_within,
                    {", ".join(f"words @@ %(t{n})s::tsquery AS t{n}" for n in range(len(terms)))}
                FROM memory_search TABLESAMPLE SYSTEM ({100 * share:f}) REPEATABLE (0)
                WHERE {_in_projects("project", within)}
            )
            SELECT count(*), count(*) FILTER (WHERE {is_match}), avg(length) FILTER (WHERE {is_match})::float8,
                {", ".join(f"count(*) FILTER (WHERE is_within AND t{n})" for n in range(len(terms)))}
            FROM sample
        """
        cursor.execute(query, {f"t{n}": _query([[term]], Within(None)) for n, term in enumerate(terms)})
        rows, matches, usual_length, *hits = cursor.fetchone()
    if rows < ENOUGH_HITS:
        return None
    common = {term: hit / share for term, hit in zip(terms, hits, strict=True) if hit >= ENOUGH_HITS}
    return _Sample(rows / share, matches / share, common, usual_length if common else None)


def _rank(
    query: str,
    terms: list[Term],
    within: Within,
    limit: int,
    sample: _Sample | None = None,
    *,
    only_summary: bool = False,
    among: Collection[int] = (),
) -> list[Match]:
    """Score the records that the query finds. What the sample does not know about the terms is counted among those."""
    needles = [_padded(map(stem, term)) for term in terms]
    weights = {"summary": SUMMARY_WEIGHT} if only_summary else {"summary": SUMMARY_WEIGHT, "details": 1.0}
    total = f"(SELECT count(*) FROM memory_record WHERE {_in_projects('project_id', within)})"
    if sample:
        total = f"{sample.records!r}::float8"
    counted, known, scores = [], [], []
    for n, (term, needle) in enumerate(zip(terms, needles, strict=True)):
        lost = (
            f"{weight:.0f} * (octet_length({text}) - octet_length(replace({text}, %(t{n})s, '')))"
            for text, weight in weights.items()
        )
        counted.append(f"({' + '.join(lost)}) / {len(needle.encode())} AS t{n}")
        with_it = f"count(*) FILTER (WHERE t{n} > 0)::float8"
        rarity = f"greatest({LEAST_RARITY}, ln(greatest(0.5, total - {with_it} + 0.5) / ({with_it} + 0.5)))"
        known.append(f"{sample.rarity(term)!r}::float8" if sample and term in sample.common else rarity)
        scores.append(f"rarity{n} * t{n} / (t{n} + damping)")
    usual = repr(sample.usual_length) if sample and sample.usual_length else "avg(length)"
    # If nothing has to be counted, `found` is read just once, and PostgreSQL then does not store it.
    is_all_known = sample and sample.common.keys() >= set(terms)
    counting = "" if is_all_known else f"FROM found, (SELECT {total} AS total) AS records GROUP BY total"
    chosen = f"record = ANY({_array(among)})" if among else "true"
    statement = f"""
        WITH found AS (
            SELECT record, replaced, length, {", ".join(counted)} FROM memory_search WHERE {_where(within)} OFFSET 0
        ), weights AS MATERIALIZED (
            SELECT {usual}::float8 AS usual, {", ".join(f"{each} AS rarity{n}" for n, each in enumerate(known))}
            {counting}
        )
        SELECT record, score, replaced FROM (
            SELECT record, replaced, {K1 + 1}::float8 * ({" + ".join(scores)}) AS score
            FROM found, weights,
                LATERAL (SELECT {K1 * (1 - B)}::float8 + {K1 * B}::float8 * length / usual) AS own(damping)
            WHERE {chosen} OFFSET 0
        ) AS scored
        ORDER BY score * CASE WHEN replaced THEN {REPLACED_WEIGHT}::float8 ELSE 1 END DESC, record DESC LIMIT {limit:d}
    """
    with connection.cursor() as cursor:
        cursor.execute(statement, {f"t{n}": needle for n, needle in enumerate(needles)} | {"query": query})
        return [Match(*row) for row in cursor.fetchall()]


def _select(columns: str, groups: list[list[Term]], within: Within, ending: str = "") -> list[Any]:
    with connection.cursor() as cursor:
        query = f"SELECT {columns} FROM memory_search WHERE {_where(within)} {ending}"
        cursor.execute(query, {"query": _query(groups, within)})
        return list(cursor.fetchall())


def _where(within: Within) -> str:
    return " AND ".join(["words @@ %(query)s::tsquery", *_conditions(within)])


def _conditions(within: Within) -> list[str]:
    """Return what a record must meet beside having the words. The words of a single project already name it."""
    is_single = within.projects is not None and len(within.projects) == 1
    where = ["true" if is_single else _in_projects("project", within)]
    if within.kinds:
        where.append(f"shelf = ANY({_array(within.shelves)})")
    if within.only_current:
        where.append("NOT replaced")
    if within.up_to is not None:
        where.append(f"record + 0 <= {within.up_to:d}")
    if within.without:
        where.append(f"record <> ALL({_array(within.without)})")
    return where


def _in_projects(column: str, within: Within) -> str:
    return "true" if within.projects is None else f"{column} = ANY({_array(within.projects)})"


def is_narrow(within: Within) -> bool:
    return within.projects is not None and 0 < len(within.projects) <= FEW_PROJECTS


def _query(groups: list[list[Term]], within: Within, weight: str = "") -> str:
    """Build a tsquery for one term of each group. Words hold only letters, digits and emoji, so quotes are enough."""
    groups = [_without_needless_phrases(terms) for terms in groups]
    projects = within.projects or ()
    names = len(projects) * sum(len(term) for terms in groups for term in terms)
    if len(projects) == 1 or 0 < names <= MOST_NAMES:
        label = f":{weight}" if weight else ""
        endings = [f" {project:d}'{label}" for project in projects]
    else:
        endings = [f" ':*{weight}"]

    def any_of(terms: list[Term]) -> str:
        return " | ".join(" <-> ".join(f"'{stem(word)}{end}" for word in term) for term in terms for end in endings)

    return " & ".join(f"({any_of(terms)})" for terms in groups)


def _without_needless_phrases(terms: list[Term]) -> list[Term]:
    """A record with a phrase has each of its words, so the phrase adds no match if one of them is a term too."""
    words = {stem(term[0]) for term in terms if len(term) == 1}
    return [term for term in terms if len(term) == 1 or words.isdisjoint(map(stem, term))]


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
