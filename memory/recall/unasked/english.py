"""How much a word tells by itself, in any project. A small memory cannot know that "sqlglot" says more than "time"."""

import math
from functools import cache
from pathlib import Path

from spellchecker import SpellChecker

from memory.recall import porter, words

EVERYDAY, RARE = 8, 16
"""A word tells nothing if it is one in e^8 of spoken English, and all that a word can if it is one in e^16."""
LEAST = 0.05
IN_ANY_PROJECT = frozenset(
    "api app apps bash cli config css csv db html http https id io java javascript js json linux macos md pdf py "  # noqa: SIM905
    "python regex script shell sql ts tsx txt typescript ui url urls windows xml yaml yml".split()
)
"""Programmers say these all day, though others do not."""
OF_THE_TRADE = 0.3
IN_ANOTHER_LANGUAGE = 0.45


def load() -> None:
    """Read the word lists, which takes a quarter of a second that a hook does not have."""
    _rarities()
    _empty_stems()


def is_empty(word: str) -> bool:
    """Return whether the word says nothing of a subject, as in "thanks, now run the tests"."""
    return porter.stem(word) in _empty_stems() or word in _listed("foreign_words.txt")


def is_foreign(text: tuple[str, ...]) -> bool:
    return sum(word in _listed("foreign_words.txt") for word in set(text)) >= max(1, len(set(text)) / 8)


def rarity(word: str, *, in_foreign_text: bool = False) -> float:
    """Return how much the word tells, from 0 to 1."""
    if word in IN_ANY_PROJECT or len(word) < 3 or word.isdigit():
        return OF_THE_TRADE
    known = _rarities()
    unknown = IN_ANOTHER_LANGUAGE if in_foreign_text or not word.isascii() else 1
    return min(known.get(word, unknown), known.get(word.removesuffix("s"), unknown))


def is_a_name(word: str) -> bool:
    """Return whether the word is no English word at all, like "sqlglot" or "pgbouncer"."""
    return rarity(word) == 1 and not {word, word.removesuffix("s")} & _rarities().keys()


@cache
def _rarities() -> dict[str, float]:
    counts = SpellChecker().word_frequency
    # Most of the dictionary has the lowest count, which only says that a word exists. Those would take 10 MB.
    lowest = min(counts.dictionary.values())
    shared: dict[float, float] = {}
    found = {}
    for word, count in counts.items():
        if count > 2 * lowest:
            value = round((math.log(counts.total_words / count) - EVERYDAY) / (RARE - EVERYDAY), 2)
            found[word] = shared.setdefault(value, min(1, max(LEAST, value)))
    return found


@cache
def _empty_stems() -> frozenset[str]:
    return frozenset(map(porter.stem, words.STOP_WORDS | _listed("empty_words.txt")))


@cache
def _listed(name: str) -> frozenset[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in words.tokenize(line))
