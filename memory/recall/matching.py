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
SELDOM = 5


@dataclass(frozen=True)
class Sought:
    terms: list[Term]
    longer: list[Term]
    """These words of the records begin with one of the terms, or spell it in another way."""
    within: Within

    @property
    def is_one_word(self) -> bool:
        return len(self.terms) == 1

    def leading(self, limit: int) -> list[Match]:
        """Return the best matches. For a query of one word, every whole match is above every other."""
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
    """Find the longer words for a query's terms. What stands in quotes is taken as it is."""
    loose = words.without_quotes(query)
    unquoted = set(words.query_terms(loose))
    single = [term[0] for term in terms if len(term) == 1 and term in unquoted]
    single = [word for word in single if word not in words.STOP_WORDS]
    if len(terms) == 1:
        found = vocabulary.completions([word for word in single if len(word) >= 3], within.projects, most=200)
    else:
        # Among other words, a short one is mostly meant as it stands, and so is one that many records have.
        beginnings = [word for word in single if len(word) >= 4][:COMPLETED]
        found = vocabulary.completions(beginnings, within.projects, most=20)
        begin_some = [word for word in beginnings if any(other.startswith(word) for other in found)]
        seldom_whole = tuple(word for word in begin_some if not index.has_more_than(SELDOM, (word,), within))
        found = [word for word in found if word.startswith(seldom_whole)]
    # In a longer query these would only make its names count twice, since the index has both spellings of each.
    if terms and len(loose.split()) == 1:
        found += words.other_spellings(loose)[:COMPLETED]
    own = set(map(porter.stem, single)) if found else set()
    by_stem = {porter.stem(word): word for word in found}
    return Sought(terms, [(word,) for stem, word in by_stem.items() if stem not in own], within)
