"""Putting a query's candidates in order: by words, by meaning, by what was logged beside them, and by standing."""

from collections import deque
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from flowstate_site.lib.db.prepared import Query, prepared
from memory.models import Record
from memory.recall import index
from memory.recall.index import Match, Within

if TYPE_CHECKING:
    from memory.recall.meaning.vectors import Vectors

POOL = 100
"""How many candidates are taken by words, and as many by meaning. Further matches follow, ranked by words."""
ALIKE_ENOUGH = 0.28
"""A record that has none of the query's words needs this score."""

# A record is often the answer to the one before it, or makes sense only with its neighbours. So it is lifted towards
# the score of one that was logged up to two places away, by a share of the gap that depends on the step between them.
NEIGHBOURS = (-1, 1, -2, 2)
LIFT_BY_MEANING = {-1: 0.7, 1: 0.4, -2: 0.4, 2: 0.4}
LIFT_BY_WORDS = {-1: 0.4, 1: 0.25, -2: 0.25, 2: 0.25}
LEADING = 15
"""With a model, the neighbours of so many of the best are looked at even if they match nothing."""
ONE_SITTING = timedelta(minutes=30)
UNRELATED, RELATED = 0.25, 0.45
COMMIT_WEIGHT = 0.6


class Hit(NamedTuple):
    pk: int
    score: float
    by_words: bool
    likeness: float = 0
    """The likeness in meaning, from 0 to 1."""
    by_file: bool = False


class _Facts(NamedTuple):
    project: int
    created_at: datetime
    replaced_by: int | None
    has_details: bool


def by_words(matches: list[Match]) -> list[Hit]:
    scores = _scaled(matches)
    beside_another = {pk for pk in scores for step in NEIGHBOURS if pk + step in scores}
    facts = _facts(beside_another | {match.pk for match in matches if match.is_replaced})
    return in_order(
        [Hit(pk, score, True) for pk, score in _lift_by_neighbours(scores, facts, None).items()], _successors(facts)
    )


def blended(matches: list[Match], query: str, within: Within, vectors: "Vectors") -> list[Hit]:
    """Add the scores by words and by meaning. Fusing the ranks instead measures worse than words alone."""
    words = _scaled(matches)
    vector = vectors.model.embed(query)
    alike = vectors.nearest(vector, within, POOL) | vectors.likeness_to(vector, words, within)
    best = max(alike.values(), default=0)
    # A record that is too new to have a vector is taken to be as near in meaning as it is in words.
    scores = alike | {pk: score + alike.get(pk, score * best) for pk, score in words.items()}
    leading = sorted(scores, key=scores.__getitem__, reverse=True)[:LEADING]
    beside = vectors.likeness_to(vector, {pk + step for pk in leading for step in NEIGHBOURS}, within)
    alike |= beside
    scores = beside | scores
    # The vectors in memory may be a moment behind a move or a delete.
    known = _facts(scores)
    facts = {pk: fact for pk, fact in known.items() if within.admits(fact.project, is_replaced=bool(fact.replaced_by))}
    lifted = _lift_by_neighbours({pk: scores[pk] for pk in facts}, facts, vectors)
    hits = [Hit(pk, score, pk in words, alike.get(pk, 0)) for pk, score in lifted.items()]
    return in_order([hit for hit in hits if hit.by_words or hit.score >= ALIKE_ENOUGH], _successors(facts))


def by_standing(scores: dict[int, float], successors: dict[int, int]) -> list[Hit]:
    return in_order([Hit(pk, score, True) for pk, score in scores.items()], successors)


def with_commits(logged: list[Hit], among_all: list[Hit]) -> list[Hit]:
    """Put the commits among the logged records. `among_all` ranks both together, and so has scores that compare.

    A commit goes before a record only if it matches far better, and no two do in a row. So however many commits match,
    records keep at least half of any page.
    """
    scores = {hit.pk: hit.score for hit in among_all}
    known = {hit.pk for hit in logged}
    commits = deque(hit for hit in among_all if hit.pk not in known)
    merged = []
    for hit in logged:
        if commits and COMMIT_WEIGHT * commits[0].score > scores.get(hit.pk, 0):
            merged.append(commits.popleft())
        merged.append(hit)
    return [*merged, *commits]


def _scaled(matches: list[Match]) -> dict[int, float]:
    best = max((match.score for match in matches), default=1)
    return {match.pk: match.score / best for match in matches}


@prepared
def _rows(keys: tuple[int, ...], /) -> Query:
    return Record.objects.filter(pk__in=keys).values_list("pk", "project", "created_at", "replaced_by", "details")


def _facts(keys: Collection[int]) -> dict[int, _Facts]:
    return {pk: _Facts(project, at, newer, bool(details)) for pk, project, at, newer, details in _rows(tuple(keys))}


def _lift_by_neighbours(
    scores: dict[int, float], facts: dict[int, _Facts], vectors: "Vectors | None"
) -> dict[int, float]:
    def lift(pk: int, step: int) -> float:
        own, other = facts.get(pk), facts.get(pk + step)
        gap = scores.get(pk + step, 0) - scores[pk]
        if gap <= 0 or not (own and other):
            return 0
        if own.project != other.project or abs(own.created_at - other.created_at) > ONE_SITTING:
            return 0
        if vectors is None:  # Nothing says whether the two are related, so only one that is a bare line gains.
            return 0 if own.has_details else gap * LIFT_BY_WORDS[step]
        related = (vectors.between(pk, pk + step) - UNRELATED) / (RELATED - UNRELATED)
        return gap * LIFT_BY_MEANING[step] * min(1.0, max(0.0, related))

    return scores | {pk: scores[pk] + max(lift(pk, step) for step in NEIGHBOURS) for pk in facts}


def _successors(facts: dict[int, _Facts]) -> dict[int, int]:
    return {pk: fact.replaced_by for pk, fact in facts.items() if fact.replaced_by}


def in_order(hits: list[Hit], successors: dict[int, int]) -> list[Hit]:
    """Sort the hits, marking down replaced records so that none stands first or above its successor."""
    current = {hit.pk: hit.score for hit in hits if hit.pk not in successors}
    best = max(current.values(), default=1)

    def marked_down(hit: Hit) -> Hit:
        newer = successors[hit.pk]
        while newer in successors:
            newer = successors[newer]
        return hit._replace(score=min(hit.score * index.REPLACED_WEIGHT, current.get(newer, best) * 0.99))

    hits = [marked_down(hit) if hit.pk in successors else hit for hit in hits]
    return sorted(hits, key=lambda hit: (-hit.score, -hit.pk))
