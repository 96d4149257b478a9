"""How alike two summaries are, by their words. This is matching, not judgement."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from django.db.models import QuerySet

from flowstate_site.lib.db.prepared import prepared_objects
from memory.models import Record
from memory.recall import index, words

CANDIDATES = 30
SOLVED_READ, SOLVED_SHOWN = 10, 3
LOOKED_UP = 24
"""The index is asked for at most this many of a long summary's words."""

# Half of all decisions begin with one of these.
EMPTY_WORDS = words.STOP_WORDS | {"use", "uses", "using", "used"}
# An English ending, as in "logged", "caching", "queries" and "rules".
_ENDING = re.compile(r"(?<=[a-z]{3})(?:(?<=([bdgmnprt]))\1(?:ing|ed)|ing|ie[sd]|ed|es|(?<!s)s|e|y)$")
_ANY_PROBLEM = {"again", "broken", "bug", "error", "fail", "issu", "keep", "not", "problem", "sometim", "still", "work"}
_ARTICLES = {"a", "an", "the"}


class Alike(NamedTuple):
    record: Record
    score: float
    """Dice's coefficient: 1 for the same words, 0 for none in common."""
    shared: int


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    return _ENDING.sub("", word)


def stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words.tokenize(text) if word not in EMPTY_WORDS)


@lru_cache(maxsize=4096)
def gist(text: str) -> tuple[str, ...]:
    """Return what two wordings of one thing share. Order and signs count: "a < b" is not "b < a", nor "a > b"."""
    signs = re.findall(r"[<>=!+]|-(?=\d)", text.rstrip("!"))
    return (*(stem(word) for word in words.tokenize(text) if word not in _ARTICLES), *signs) or (text,)


def wording(text: str) -> str:
    """Return what two copies of a text share, however they are spaced and capitalised."""
    return " ".join(text.casefold().split()).rstrip(".!")


@prepared_objects
def _records(keys: tuple[int, ...], /) -> QuerySet[Record]:
    return Record.objects.filter(pk__in=keys)


def most_alike(summary: str, project: int, kinds: Collection[str] = ()) -> list[Alike]:
    """Return the project's current records that are like the summary, closest first."""
    own = stems(summary)
    content_words = dict.fromkeys(word for word in words.tokenize(summary) if word not in EMPTY_WORDS)
    if not content_words:
        return []
    within = index.Within([project], kinds, only_current=True).logged()
    found = index.sharing_words(sorted(content_words, key=len, reverse=True)[:LOOKED_UP], within, limit=CANDIDATES)
    scored = []
    for record in _records(tuple(found)):
        other = stems(record.summary)
        scored.append(Alike(record, 2 * len(own & other) / (len(own) + len(other)), len(own & other)))
    return sorted(scored, key=lambda alike: (-alike.score, -alike.record.pk))


def solved_like(problem: Record) -> list[Record]:
    """Return the solved problems where one's summary is mostly found in the other's text, closest first."""
    text = f"{problem.summary} {problem.details}"
    content_words = [word for word in dict.fromkeys(words.tokenize(text)) if stems(word) - _ANY_PROBLEM][:LOOKED_UP]
    if not content_words:
        return []
    within = index.Within([problem.project_id], [index.SOLUTION], only_current=True)
    keys = [match.pk for match in index.best([(word,) for word in content_words], within, limit=SOLVED_READ)]
    solved = {record.pk: record for record in _records(tuple(keys))}

    def is_within(summary: str, whole: str) -> bool:
        own = stems(summary) - _ANY_PROBLEM
        return bool(own) and len(own & stems(whole)) >= 0.6 * len(own)

    def is_close(other: Record) -> bool:
        return is_within(other.summary, text) or is_within(problem.summary, f"{other.summary} {other.details}")

    return [solved[pk] for pk in keys if is_close(solved[pk])][:SOLVED_SHOWN]
