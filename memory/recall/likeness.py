"""How alike two summaries are, by their words. This is matching, not judgement."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from memory.models import Record
from memory.recall import index, words

CANDIDATES = 30
SOLVED_SHOWN = 3
LOOKED_UP = 24
"""How many of a long summary's words the index is asked for."""

# Half of all decisions begin with one of these.
_EMPTY_WORDS = words.STOP_WORDS | {"use", "uses", "using", "used"}
_ENDING = re.compile(r"(?<=[a-z]{3})(?:(?<=([bdgmnprt]))\1(?:ing|ed)|ing|ie[sd]|ed|es|(?<!s)s|e|y)$")
_ARTICLES = {"a", "an", "the"}


class Alike(NamedTuple):
    record: Record
    score: float
    """Dice's coefficient: 1 for the same words, 0 for none in common."""
    shared: int


def stem(word: str) -> str:
    return _ENDING.sub("", word)


def stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words.in_order(text) if word not in _EMPTY_WORDS)


@lru_cache(maxsize=4096)
def gist(text: str) -> tuple[str, ...]:
    """What two tellings of one thing share. Order and signs count: "a < b" is not "b < a", nor "a > b"."""
    signs = re.findall(r"[<>=!+]|-(?=\d)", text.rstrip("!"))
    return (*(stem(word) for word in words.in_order(text) if word not in _ARTICLES), *signs) or (text,)


def wording(text: str) -> str:
    """What two copies of a text share, however they are spaced and capitalised."""
    return " ".join(text.casefold().split()).rstrip(".!")


def most_alike(summary: str, project: int, kinds: Collection[str] = ()) -> list[Alike]:
    """Among the project's current records, closest first."""
    own = stems(summary)
    telling = dict.fromkeys(word for word in words.in_order(summary) if word not in _EMPTY_WORDS)
    if not telling:
        return []
    within = index.Within([project], kinds, only_current=True)
    found = index.sharing_words(sorted(telling, key=len, reverse=True)[:LOOKED_UP], within, limit=CANDIDATES)
    scored = []
    for record in Record.objects.filter(pk__in=found):
        other = stems(record.summary)
        scored.append(Alike(record, 2 * len(own & other) / (len(own) + len(other)), len(own & other)))
    return sorted(scored, key=lambda alike: (-alike.score, -alike.record.pk))


def solved_like(problem: Record) -> list[Record]:
    """The project's solved problems that share most of the shorter summary's words, closest first."""
    own = len(stems(problem.summary))
    alike = most_alike(problem.summary, problem.project_id, [index.SOLUTION])
    close = [
        each
        for each in alike
        if each.shared >= min(2, own) and 2 * each.shared >= min(own, len(stems(each.record.summary)))
    ]
    return [each.record for each in close[:SOLVED_SHOWN]]
