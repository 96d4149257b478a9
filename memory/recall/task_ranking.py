"""Putting records in order for a task: a query that comes with files that records are about."""

import math
from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING

from django.db.models.functions import Length

from flowstate_site.lib.db.prepared import Query, prepared
from memory.models import Record
from memory.recall import index, ranking
from memory.recall.index import Match
from memory.recall.matching import Sought
from memory.recall.ranking import ALIKE_ENOUGH, POOL, Hit

if TYPE_CHECKING:
    from memory.recall.meaning.vectors import Vectors

# The best match by words counts for 1. These are the weights of the rest.
FILES = 0.83
OVERLAP = 0.39
"""The words and the files say partly the same, so a record that has both gets less than their sum."""
MEANING = 1.26
NEWER = 0.07
REASONS = 0.055
BREADTH = 0.075
LONGER_WORDS = 0.1

ENOUGH_REASONS = 600
WEIGHED_APART = 24
"""So many of a query's terms are weighed one by one."""
CLOSELY = 2 * POOL
"""So many of the best candidates are weighed by their age and their substance too."""


def rank(
    sought: Sought, matches: list[Match], tied: dict[int, float], query: str, vectors: "Vectors | None"
) -> list[Hit]:
    """Rank the matches by words together with the records that are `tied` to the files."""
    keys = {*tied, *(match.pk for match in matches)}
    alike: dict[int, float] = {}
    if vectors:
        vector = vectors.model.embed(query)
        near = vectors.nearest(vector, sought.within, POOL)
        keys |= {pk for pk, likeness in near.items() if likeness >= ALIKE_ENOUGH}
        alike = vectors.likeness_to(vector, keys, sought.within)
    by_words = _word_scores(sought, keys, tied)
    best_likeness = max(alike.values(), default=0)

    def score(pk: int) -> float:
        # A record that is too new to have a vector is taken to be as near in meaning as it is in words.
        likeness = alike.get(pk, by_words.get(pk, 0) * best_likeness)
        words, files = by_words.get(pk, 0), tied.get(pk, 0)
        return words + FILES * files - OVERLAP * words * files + MEANING * likeness

    hits = [Hit(pk, score(pk), pk in by_words, alike.get(pk, 0), pk in tied) for pk in keys]
    hits.sort(key=lambda hit: (-hit.score, -hit.pk))
    return _with_age_and_substance(hits[:CLOSELY], sought) + [
        hit for hit in hits[CLOSELY:] if hit.by_words or hit.by_file
    ]


def _word_scores(sought: Sought, keys: Collection[int], tied: dict[int, float]) -> dict[int, float]:
    """Score by words, from 0 to 1.

    A word that most of the files' records have, such as "ftp" for ftp.c, says what the files have said already. So each
    counts only as far as it tells those records apart.
    """
    groups = [([term], 1.0) for term in sought.terms[:WEIGHED_APART]]
    groups += [(sought.terms[WEIGHED_APART:], 1.0), (sought.longer, LONGER_WORDS)]
    total: dict[int, float] = defaultdict(float)
    for terms, weight in groups:
        scores = index.scores_among(terms, sought.within, keys) if terms else {}
        telling = 1 - sum(tied.get(pk, 0) for pk in scores) / (sum(tied.values()) + 2)
        for pk, score in scores.items():
            total[pk] += weight * telling * score
    best = max(total.values(), default=1)
    return {pk: score / best for pk, score in total.items()}


@prepared
def _newest_first(keys: tuple[int, ...], /) -> Query:
    records = Record.objects.filter(pk__in=keys).newest_first()
    return records.values_list("pk", "project", "replaced_by", Length("details"), "files")


def _with_age_and_substance(hits: list[Hit], sought: Sought) -> list[Hit]:
    """Lift records a little for being newer, as the code has moved on from the others, and for having more to say."""
    by_key = {hit.pk: hit for hit in hits}
    rows = _newest_first(tuple(by_key))
    lifted, successors = [], {}
    for place, (pk, project, replaced_by, length, files) in enumerate(rows):
        if not sought.within.admits(project, is_replaced=bool(replaced_by)):
            continue
        lift = NEWER * math.log((len(rows) + 2) / (place + 3))
        lift += REASONS * math.log(1 + min(length, ENOUGH_REASONS) / 20) + BREADTH * math.log(len(files) or 1)
        lifted.append(by_key[pk]._replace(score=by_key[pk].score + lift))
        if replaced_by:
            successors[pk] = replaced_by
    return ranking.in_order(lifted, successors)
