"""Finding passages by their words, and ranking them among the records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from django.db.models import Q

from memory.chats import consent, passages, store
from memory.chats.events import Act
from memory.chats.passages import Passage, Projects
from memory.chats.store import Db
from memory.git import file_names
from memory.models import Record
from memory.recall import index, porter, ranking, search, words
from memory.recall.engines.fts5 import any_of
from memory.recall.search import Found, Scope
from memory.recall.words import Term
from memory.text import limits

POOL = 200
"""A search ranks this many passages, and does not page beyond them."""
SCORED = 3_000
"""Scoring is the slow part. If more passages match, only those with one of the query's rarer words are scored."""
FIRST_RECORDS, AMONG_THEM = 10, 3
"""At most so many passages are ranked among so many of the best records. The others come after all records."""
ALIKE = 0.5
"""A record that is this alike in meaning matches as well as a passage with all the words."""


@dataclass(frozen=True)
class Results:
    rows: list[Record | Passage]
    total: int
    found: Found
    """What the search of the records gave."""

    @classmethod
    def of(cls, found: Found) -> "Results":
        return cls(list(found.records), found.total, found)

    @property
    def has_passages(self) -> bool:
        return any(isinstance(row, Passage) for row in self.rows)

    @property
    def records(self) -> list[Record]:
        return [row for row in self.rows if isinstance(row, Record)]


class _Match(NamedTuple):
    id: int
    chat: int
    score: float


def by_query(
    scope: Scope, query: str, *, files: Sequence[str] = (), limit: int, offset: int = 0, mode: str = search.BOTH
) -> Results:
    """Search records and chats. A passage is above a record only if it has more of the query."""
    records = partial(search.by_query, scope, query, files=files, mode=mode)
    said = without_repeats(matching(scope, query))
    if not said:
        return Results.of(records(limit=limit, offset=offset))
    found = records(limit=max(FIRST_RECORDS, limit))
    if search.TYPO in found.note:  # The chats have the words as they were typed.
        found = Found([], 0, mode=found.mode)
    first, last = _place(said, found, query)
    rows = first[offset : offset + limit]
    skipped = max(0, offset - len(first))
    if len(rows) < limit and len(found.records) + skipped < found.total:
        more = records(limit=limit - len(rows), offset=len(found.records) + skipped)
        rows += more.records
        found = replace(found, hits=found.hits | more.hits)
    skipped = max(0, skipped - (found.total - len(found.records)))
    rows += last[skipped : skipped + limit - len(rows)]
    return Results(rows, found.total + len(said), found)


def newest(
    scope: Scope,
    *,
    files: Sequence[str] = (),
    since: datetime | None = None,
    only: Q | None = None,
    limit: int,
    offset: int = 0,
) -> Results:
    """List the newest records. For chats alone, list each one's first prompt, or those that led to edits of files."""
    if list(scope.kinds) != [passages.KIND]:
        return Results.of(search.newest(scope, files=files, since=since, only=only, limit=limit, offset=offset))

    def read(db: Db) -> Results:
        projects = passages.projects_for(scope.actor, scope.project)
        where, values = _within(projects, scope)
        firsts = db.execute(
            f"SELECT min(passage.id), chat, passage.turn, at FROM passage JOIN chat ON chat.id = chat WHERE {where}"
            f" AND at >= ? GROUP BY {'chat, passage.turn' if files else 'chat'} ORDER BY at DESC",
            [*values, since.timestamp() if since else 0],
        )
        turns = _turns_that_edited(db, files) if files else None
        numbers = [number for number, chat, turn, _ in firsts if turns is None or (chat, turn) in turns]
        shown = passages.load(db, numbers[offset : offset + limit], projects)
        return Results(list(shown), len(numbers), Found([], 0))

    return consent.look(scope.actor, read) or Results.of(Found([], 0))


def _turns_that_edited(db: Db, files: Sequence[str]) -> set[tuple[int, int]]:
    """A file may be given by its full path, or by its name alone."""
    given = tuple(f"/{file_names.normalize(file)}" for file in files)
    edits = db.execute("SELECT chat, turn, '/' || path FROM act WHERE kind = ?", [Act.EDIT.value])
    return {
        (chat, turn) for chat, turn, path in edits if path.endswith(given) or any(name.endswith(path) for name in given)
    }


def matching(scope: Scope, query: str) -> list[Passage]:
    """Return the passages that have words of the query, best first."""
    if scope.kinds and passages.KIND not in scope.kinds:
        return []

    def read(db: Db) -> list[Passage]:
        if not (terms := words.query_terms(query)):
            return []
        projects = passages.projects_for(scope.actor, scope.project)
        where, values = _within(projects, scope)
        rows = db.execute(
            "SELECT passage.id, chat, -bm25(passage_words) FROM passage_words"
            " CROSS JOIN passage ON passage.id = passage_words.rowid CROSS JOIN chat ON chat.id = chat"
            f" WHERE passage_words MATCH ? AND {where} ORDER BY 3 DESC, 1 DESC LIMIT {POOL}",
            [_to_match(db, terms), *values],
        )
        return passages.load(db, _lifted([_Match(*row) for row in rows]), projects)

    return consent.look(scope.actor, read) or []


def without_repeats(said: list[Passage]) -> list[Passage]:
    """Keep the first of the passages that say the same, as those of a chat that was forked do."""
    by_text: dict[str, Passage] = {}
    for passage in said:
        by_text.setdefault(passage.text, passage)
    return list(by_text.values())


def _within(projects: Projects, scope: Scope) -> tuple[str, list[object]]:
    where = f"project IN ({store.marks(list(projects))})"
    return (f"{where} AND at < ?", [*projects, scope.as_of.timestamp()]) if scope.as_of else (where, [*projects])


def _to_match(db: Db, terms: list[Term]) -> str:
    counting = f"SELECT count(*) FROM (SELECT 1 FROM passage_words WHERE passage_words MATCH ? LIMIT {SCORED + 1})"
    counts = {term: count for term in terms if (count := db.execute(counting, [any_of([term])]).fetchone()[0])}
    by_rarity = sorted(counts, key=counts.__getitem__)
    rare = limits.take_within(by_rarity, SCORED, counts.__getitem__)
    if not rare or rare == by_rarity:
        return any_of(terms)
    return f"({any_of(rare)}) AND ({any_of(by_rarity)})"


def _lifted(matches: list[_Match]) -> list[int]:
    """An answer lacks the words of its question, so a passage is lifted towards its neighbours as a record is."""
    scores = {(match.chat, match.id): match.score for match in matches}

    def score(match: _Match) -> float:
        gaps = {step: scores.get((match.chat, match.id + step), 0) - match.score for step in ranking.NEIGHBOURS}
        return match.score + max(0, *(gap * ranking.LIFT_BY_WORDS[step] for step, gap in gaps.items()))

    return [match.id for match in sorted(matches, key=score, reverse=True)]


def _place(said: list[Passage], found: Found, query: str) -> tuple[list[Record | Passage], list[Passage]]:
    """Return the found records with the passages that match better than some of them, and the other passages."""
    sought = {porter.stem(term[0]) for term in words.query_terms(query) if len(term) == 1}

    def share(text: str) -> float:
        return len(sought.intersection(map(porter.stem, words.index_words(text).split()))) / max(1, len(sought))

    best = found.records[:FIRST_RECORDS]
    texts = index.stored_texts(Record.objects.filter(pk__in=[record.pk for record in best]))
    shares = {record.pk: share(f"{record.summary} {rest}") for record, rest in texts}
    shares |= {pk: 1 for pk, hit in found.hits.items() if hit.by_file or hit.likeness >= ALIKE}
    first: list[Record | Passage] = []
    placed = 0
    for at, record in enumerate(best):
        strongest_left = max(shares.get(other.pk, 0) for other in best[at:])
        while placed < min(AMONG_THEM, len(said)) and share(said[placed].text) > strongest_left:
            first.append(said[placed])
            placed += 1
        first.append(record)
    return [*first, *found.records[FIRST_RECORDS:]], said[placed:]
