"""Matching a query's words against the index: whole, and as the beginnings of longer words."""

from collections.abc import Collection
from dataclasses import dataclass

from memory.recall import index, porter, vocabulary, words
from memory.recall.index import Match, Within
from memory.recall.words import Term

BEGINNING = 0.4
"""A word that only begins like the query's counts for this share of a whole one."""
COMPLETED = 12
"""At most this many of a query's words are completed."""


@dataclass(frozen=True)
class Sought:
    terms: list[Term]
    longer: list[Term]
    """These words of the records begin with one of the terms."""
    within: Within

    @property
    def is_one_word(self) -> bool:
        return len(self.terms) == 1

    def leading(self, limit: int) -> list[Match]:
        """Return the best matches, in no order. For a query of one word, every whole match is above every other."""
        whole = index.leading(self.terms, self.within, limit=limit) if self.terms else []
        if not self.longer or (self.is_one_word and len(whole) == limit):
            return whole
        begun = index.best(self.longer, self.within, limit=limit)
        if not (whole and begun):
            return whole or begun
        scores = [match.score for match in whole]
        ceiling = min(scores) if self.is_one_word else max(scores)
        # A longer word may be rarer than the whole one, and so score more.
        share = BEGINNING * min(1, ceiling / max(match.score for match in begun))
        found = {match.pk: match for match in whole}
        for match in begun:
            own = found[match.pk].score if match.pk in found else 0
            found[match.pk] = match._replace(score=own + share * match.score)
        return sorted(found.values(), key=lambda match: -match.score)[:limit]

    def further(self, limit: int) -> list[int]:
        """Return the keys of the first so many matches, the whole ones first."""
        found = index.best(self.terms, self.within, limit=limit)
        if self.longer and len(found) < limit:
            found += index.best(self.longer, self.within, limit=limit)
        return list(dict.fromkeys(match.pk for match in found))

    def count(self, among: Collection[int]) -> tuple[int, set[int]]:
        """Return how many records match, and which of those `among` do."""
        return index.count(self.terms + self.longer, self.within, among)


def for_terms(terms: list[Term], query: str, within: Within) -> Sought:
    """Find the longer words for a query's terms. What stands in quotes is not completed."""
    loose = set(words.query_terms(words.without_quotes(query)))
    single = [term[0] for term in terms if len(term) == 1 and term in loose]
    # Among other words, a short one is mostly a whole word, and would begin too many.
    shortest, most = (3, 200) if len(terms) == 1 else (4, 20)
    beginnings = [word for word in single if len(word) >= shortest and word not in words.STOP_WORDS][:COMPLETED]
    completions = vocabulary.completions(beginnings, within.projects, most=most)
    by_stem = {porter.stem(word): word for word in completions}
    own = {porter.stem(word) for word in single} if completions else set()
    return Sought(terms, [(word,) for stem, word in by_stem.items() if stem not in own], within)
