"""The search index, which hands each request to the module in `engines` for the database in use.

The journal keeps it up to date inside each write's transaction. Triggers could not: the words are cut in Python, and
Django drops a table's triggers whenever a migration rebuilds it.
"""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing

from django.db import connection, transaction
from django.db.models import QuerySet

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.db.prepared import prepared_objects
from memory.models import Attempt, Component, Journaled, Kind, Record, Solution, Vector
from memory.recall import named_files, vocabulary, words
from memory.recall.engines import fts5, gin
from memory.recall.engines.base import COMMIT, K1, SHELVES, SUMMARY_WEIGHT, Entry
from memory.recall.engines.base import REPLACED_WEIGHT as REPLACED_WEIGHT
from memory.recall.engines.base import SOLUTION as SOLUTION
from memory.recall.engines.base import Match as Match
from memory.recall.engines.base import Within as Within
from memory.recall.words import Term

_INDEXED_FIELDS = {"project_id", "kind", "summary", "details", "files", "component_id", "replaced_by_id"}
_DECIDES_THE_SHELF: dict[str, str] = {Kind.PROBLEM: "status", Kind.CHANGE: "source"}
ATTEMPTS_LENGTH = 50_000
"""A problem is found by this many characters of its attempts, from the newest back."""


def update(row: Journaled, before: Mapping[str, object] | None) -> None:
    """Bring the index in line with a row that was just created (`before` is None) or edited."""
    if isinstance(row, Record):
        if before is None:
            _add_new([row])
        elif _INDEXED_FIELDS & before.keys() or _DECIDES_THE_SHELF.get(row.kind) in before:
            former_project = before.get("project_id")
            _remove([(former_project if isinstance(former_project, int) else row.project_id, row.pk)])
            _add_stored(Record.objects.filter(pk=row.pk))
    elif isinstance(row, Solution | Attempt):
        _renew_problems([row])
    elif isinstance(row, Component) and before and "name" in before:
        _remove(list(row.records.values_list("project_id", "pk")))
        _add_stored(row.records.all())


def add_many(rows: Sequence[Journaled]) -> None:
    """Index many new rows of one model at once."""
    _add_new([row for row in rows if isinstance(row, Record)])
    _renew_problems([row for row in rows if isinstance(row, Solution | Attempt)])


def replace(old: Sequence[Journaled], new: Sequence[Journaled]) -> None:
    """Bring the index in line after rows of any models have been written, in place of the `old` ones or of none."""
    former = {(type(row), row.pk): row for row in old}
    stale = {row.pk for row in old if isinstance(row, Record)}
    stale |= {row.problem_id for row in (*old, *new) if isinstance(row, Solution | Attempt)}
    for row in new:
        was = former.get((type(row), row.pk))
        if isinstance(row, Component) and isinstance(was, Component) and was.name != row.name:
            stale.update(row.records.values_list("pk", flat=True))
    _remove([(row.project_id, row.pk) for row in old if isinstance(row, Record)])
    _add_new([row for row in new if isinstance(row, Record) and row.pk not in stale])
    written = {row.pk for row in (*old, *new) if isinstance(row, Record)}
    for keys in in_chunks(stale):
        records = Record.objects.filter(pk__in=keys)
        _remove([(project, pk) for project, pk in records.values_list("project", "pk") if pk not in written])
        _add_stored(records)


def _renew_problems(rows: Sequence[Solution | Attempt], *, are_going: bool = False) -> None:
    """Index the problems that these rows belong to anew, and without them if they are about to be deleted."""
    for keys in in_chunks({row.problem_id for row in rows}):
        problems = Record.objects.filter(pk__in=keys)
        _remove(list(problems.values_list("project_id", "pk")))
        _add_stored(problems, without=set(rows) if are_going else ())


def _add_new(records: Sequence[Record]) -> None:
    """Index new records, which have no attempts and no solution yet."""
    unfetched = [record for record in records if record.component_id and not Record.component.is_cached(record)]
    components = Component.objects.in_bulk({record.component_id for record in unfetched}) if unfetched else {}
    for record in unfetched:
        record.component = components[record.component_id]
    _add([(record, beside_summary(record)) for record in records])


def forget(rows: Sequence[Journaled]) -> None:
    """Take rows that are about to be deleted out of the index."""
    records = {row.pk: row.project_id for row in rows if isinstance(row, Record)}
    _remove([(project, pk) for pk, project in records.items()])
    parts = [row for row in rows if isinstance(row, Solution | Attempt) and row.problem_id not in records]
    _renew_problems(parts, are_going=True)


def shelf(record: Record) -> int:
    """Return the number that the index files the record under: its kind's, or that of solutions or commits."""
    if record.is_commit:
        return SHELVES[COMMIT]
    return SHELVES[SOLUTION if record.status == Record.Status.SOLVED else record.kind]


def beside_summary(record: Record, solution: Solution | None = None, attempts: Sequence[Attempt] = ()) -> str:
    """Return all the text, other than its summary, that a record is found by."""
    solved = [solution.summary, solution.key_insight, solution.code_snippet] if solution else []
    tried = "\n".join(attempt.text for attempt in attempts)[-ATTEMPTS_LENGTH:]
    parts = [record.details, *solved, tried, *record.files, record.origin]
    if record.component and record.component.name != Component.DEFAULT_NAME:
        parts.append(record.component.name)
    return "\n".join(filter(None, parts))


def attempts_at(records: Iterable[Record]) -> dict[int, list[Attempt]]:
    """Return the attempts at the problems among the records, oldest first, by the problem's key."""
    found: dict[int, list[Attempt]] = defaultdict(list)
    for problems in in_chunks([record.pk for record in records if record.kind == Kind.PROBLEM]):
        for attempt in _attempts(tuple(problems)):
            found[attempt.problem_id].append(attempt)
    return found


@prepared_objects
def _attempts(problems: tuple[int, ...], /) -> QuerySet[Attempt]:
    return Attempt.objects.filter(problem__in=problems).order_by("pk")


def stored_texts(records: QuerySet[Record], without: Collection[Journaled] = ()) -> Iterator[tuple[Record, str]]:
    """Yield each record with what `beside_summary` returns for it, leaving out the given attempts and solutions."""
    for chunk in in_chunks(records.select_related("component", "solution").iterator()):
        attempts = attempts_at(chunk)
        for record in chunk:
            solution = getattr(record, "solution", None)
            tried = [attempt for attempt in attempts[record.pk] if attempt not in without]
            yield record, beside_summary(record, None if solution in without else solution, tried)


def best(terms: list[Term], within: Within, *, limit: int) -> list[Match]:
    """Return the matches, best first by BM25, and newest first among equals."""
    return (gin.best if is_postgres() else fts5.best)([terms], within, limit)


def leading(terms: list[Term], within: Within, *, limit: int) -> list[Match]:
    """Return matches as `best` does, but perhaps pass over weak ones to save time."""
    return gin.best([terms], within, limit) if is_postgres() else fts5.leading(terms, within, limit)


def scores_among(terms: list[Term], within: Within, keys: Collection[int]) -> dict[int, float]:
    """Return the scores of those of these records that match."""
    rank = gin.best if is_postgres() else fts5.best
    return {match.pk: match.score for match in rank([terms], within, len(keys), among=keys)}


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


def has_more_than(records: int, term: Term, within: Within) -> bool:
    return (gin.has_more_than if is_postgres() else fts5.has_more_than)(records, [term], within)


def count_by_project(terms: list[Term], within: Within) -> dict[int, int]:
    return (gin.count_by_project if is_postgres() else fts5.count_by_project)(terms, within)


def count(terms: list[Term], within: Within, among: Collection[int] = ()) -> tuple[int, set[int]]:
    """Return how many records match, and which of those `among` do."""
    return (gin.count if is_postgres() else fts5.count)(terms, within, among)


def may_be_an_estimate(count: int, within: Within) -> bool:
    return is_postgres() and count > gin.COUNTED_EXACTLY and not gin.is_narrow(within)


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
    """Leave no word of a removed entry. On PostgreSQL, compacting the database does the rest."""
    texts = stored_texts(Record.objects.all())
    vocabulary.keep_only((row.project_id, words.index_words(f"{row.summary}\n{rest}")) for row, rest in texts)
    if not is_postgres():
        fts5.scrub()


@transaction.atomic
def rebuild() -> None:
    """Index every record anew, for when some have come into the tables by another way than the journal."""
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM memory_search")
    named_files.clear()
    vocabulary.clear()
    _add_stored(Record.objects.order_by("pk"))


def _add_stored(records: QuerySet[Record], without: Collection[Journaled] = ()) -> None:
    for chunk in in_chunks(stored_texts(records, without)):
        _add(chunk)


def _add(records: Sequence[tuple[Record, str]]) -> None:
    entries = [
        Entry(
            record.pk,
            record.project_id,
            shelf(record),
            record.replaced_by_id is not None,
            words.index_words(record.summary),
            words.index_words(rest),
        )
        for record, rest in records
    ]
    if entries:
        (gin.add if is_postgres() else fts5.add)(entries)
        vocabulary.add((entry.project, f"{entry.summary} {entry.details}") for entry in entries)
        named_files.add(record for record, _ in records)


def _remove(records: Sequence[tuple[int, int]]) -> None:
    if records:
        (gin.remove if is_postgres() else fts5.remove)(records)
        named_files.remove(pk for _, pk in records)
        with connection.cursor() as cursor:
            cursor.executemany(
                f"DELETE FROM {Vector._meta.db_table} WHERE record_id = %s", [(pk,) for _, pk in records]
            )
