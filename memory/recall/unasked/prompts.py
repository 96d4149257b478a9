"""Whether a record that a search has found bears on a prompt, or only happens to share some words with it.

Each shared word is evidence, and the more so the rarer it is, in English and in this memory. How much is needed grows
with the chances of a coincidence: the size of the memory, and the length of the prompt. It also grows with the words
that no record has, since those say that the prompt is about something else.
"""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from memory.recall import english, index, porter, words
from memory.recall.index import Within
from memory.recall.ranking import Hit

MOST_WORDS = 150
SMALLEST_MEMORY = 30
"""This many records are added to the real number. A word that one of two records has is not common for that."""

# Evidence. A word of the summary gives at most 1.
IN_THE_DETAILS = 0.55
A_NAME = 0.3
SIDE_BY_SIDE = 0.26
A_NAMED_FILE = 0.6
MEANING, UNRELATED = 2.0, 0.3
"""With a model, likeness above UNRELATED adds to the evidence, and likeness below it takes away."""
FEW = 3
"""A name that at most this many records have is evidence enough."""

# What is needed.
AT_LEAST = -0.12
FOR_SIZE = 0.15
FOR_UNKNOWN_WORDS = 0.18
SHORT = 8
FOR_LENGTH = 0.5

_LIBRARY_ENDING = re.compile(r"(?<=[a-z])\.js\b")
_RUNS = re.compile(r"\b(?:re)?run (\w+)")
_WORD = r"[`'\"]?([A-Za-z]\w+)"
_TAKES_UP = rf"\b(?:use|using|with|add|adopt|install|try|via|set up) {_WORD}"
_MAY_TAKE_UP = rf"\b(?:in|to|on|for|import|need) {_WORD}"
"""In a long prompt, one of these stands before some name by chance."""
CHOOSING = r"\b(?:use|uses|using|adopt|chose|choose)"
_CHOOSES = rf"{CHOOSING} {_WORD}"
_REJECTS = (
    r"(?:(?:not|n't|never) (?:use|add|adopt|depend on)|\b(?:instead of|rather than|avoid|reject|ban)|^no|, not) "
    rf"{_WORD}[`'\"]?(?=$|[.,;:]| (?:for|in|to|as|because|here|or)\b| - )"
)
_CAPITALISED = re.compile(r"(?<=[a-z,] )([A-Z][a-z]{2,})\b(?! [A-Z])")


def subject_words(prompt: str) -> list[str]:
    """Return the words that say what a prompt is about. Its case is dropped first, so "JavaScript" is one word."""
    text = _LIBRARY_ENDING.sub("js", prompt.lower())
    # "Run nox" is a chore, whatever nox is.
    tools = {word for word in _RUNS.findall(text) if english.is_a_name(word) or english.is_of_the_trade(word)}
    found = (word for word in words.tokenize(text) if word not in tools and not english.is_empty(word))
    by_stem = {porter.stem(word): word for word in found}
    return list(by_stem.values())[:MOST_WORDS]


@dataclass
class Prompt:
    text: str
    within: Within
    size: int
    """The number of records that are searched."""

    def evidence(self, summary: str, rest: str, hit: Hit) -> float:
        """Return how far the evidence for a record is above what is needed. Below 0, it is not enough."""
        in_summary, in_rest = (set(words.index_words(text).split()) for text in (summary, rest))
        shares = dict.fromkeys(self._shared(in_rest), IN_THE_DETAILS) | dict.fromkeys(self._shared(in_summary), 1)
        total = sum(share * self._weights[word] for word, share in shares.items())
        if all(map(english.is_of_the_trade, shares)):  # Sharing "GitHub" or "SQL" alone says nothing.
            total = 0
        stems = set(map(porter.stem, in_summary | in_rest))
        names = [word for word in shares if porter.stem(word) in stems and self._is_a_name(word)]
        if names:
            total += A_NAME
        if shares and self._pairs & _pairs_in(f"{summary} - {rest}"):
            total += SIDE_BY_SIDE
        if hit.by_file:
            total += A_NAMED_FILE
        if hit.likeness:  # It has none without a model, nor if it was logged a moment ago.
            total += MEANING * (hit.likeness - UNRELATED)
        # A long paste is full of names that the user has not even read.
        has_a_rare_name = self._is_short and any(0 < self._counts[name] <= FEW for name in names)
        if has_a_rare_name or self._takes_up_the_choice_in(summary):
            return max(0, total - self._needed)
        return total - self._needed

    @cached_property
    def _counts(self) -> dict[str, int]:
        """How many records have each of the prompt's words."""
        return {word: index.count([(word,)], self.within)[0] for word in subject_words(self.text)}

    @property
    def _is_short(self) -> bool:
        return len(self._counts) <= 2 * SHORT

    @cached_property
    def _is_foreign(self) -> bool:
        return english.is_foreign(words.tokenize(self.text))

    @cached_property
    def _weights(self) -> dict[str, float]:
        size = self.size + SMALLEST_MEMORY
        return {
            word: (english.rarity(word, in_foreign_text=self._is_foreign) + 1 - math.log(count + 1, size)) / 2
            for word, count in self._counts.items()
        }

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        subjects = set(map(porter.stem, self._counts))
        return {pair for pair in _pairs_in(self.text) if subjects.intersection(pair)}

    @cached_property
    def _needed(self) -> float:
        unknown = sum(count == 0 for count in self._counts.values())
        needed = AT_LEAST + FOR_SIZE * math.log(self.size + SMALLEST_MEMORY) + FOR_UNKNOWN_WORDS * math.sqrt(unknown)
        return float(needed * max(1, len(self._counts) / SHORT) ** FOR_LENGTH)

    def _takes_up_the_choice_in(self, summary: str) -> bool:
        """Return whether the prompt says "with Celery" or "add polars" of what the summary chooses or turns down."""
        cued = _lowered(_TAKES_UP, self.text) | (_lowered(_MAY_TAKE_UP, self.text) if self._is_short else set())
        taken_up = self._counts.keys() & cued
        named = _lowered(_CHOOSES, summary) | {name.lower() for name in _CAPITALISED.findall(summary)}
        named |= set(filter(self._is_a_name, taken_up.intersection(words.tokenize(summary))))
        is_turned_down = bool(taken_up & _lowered(_REJECTS, summary))
        return is_turned_down or any(self._counts[word] <= FEW for word in taken_up & named)

    def _is_a_name(self, word: str) -> bool:
        return not self._is_foreign and english.is_a_name(word)

    def _shared(self, theirs: set[str]) -> list[str]:
        """Return the prompt's words that are among a record's. One such as "auth" may also begin a longer word."""
        stems = set(map(porter.stem, theirs))

        def is_cut_short(word: str) -> bool:
            return len(word) > 3 and english.is_a_name(word) and any(other.startswith(word) for other in theirs)

        return [word for word in self._counts if porter.stem(word) in stems or is_cut_short(word)]


def _lowered(pattern: str, text: str) -> set[str]:
    return set(re.findall(pattern, text.lower()))


def _pairs_in(text: str) -> set[tuple[str, str]]:
    pairs = (pair for pair in pairwise(words.tokenize(text)) if words.STOP_WORDS.isdisjoint(pair))
    return {(porter.stem(first), porter.stem(second)) for first, second in pairs}
