"""How alike two summaries are, by their words. This is matching, not judgement."""

import re
from collections.abc import Collection
from typing import NamedTuple

from memory.models import Record
from memory.recall import index, words

CANDIDATES = 30
LOOKED_UP = 24
"""How many of a long summary's words the index is asked for."""

# Half of all decisions begin with one of these.
_EMPTY_WORDS = words.STOP_WORDS | {"use", "uses", "using", "used"}
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|(?<!s)s|e)$")


class Alike(NamedTuple):
    record: Record
    score: float
    """Dice's coefficient: 1 for the same words, 0 for none in common."""
    shared: int


def stems(text: str) -> frozenset[str]:
    return frozenset(_ENDING.sub("", word) for word in words.in_order(text) if word not in _EMPTY_WORDS)


def wording(text: str) -> str:
    """What two copies of a text share, however they are spaced and capitalised."""
    return " ".join(text.casefold().split()).rstrip(".!")


def most_alike(summary: str, project: int, kinds: Collection[str] = ()) -> list[Alike]:
    """Among the project's current records, closest first."""
    own = stems(summary)
    telling = dict.fromkeys(word for word in words.in_order(summary) if word not in _EMPTY_WORDS)
    if not telling:
        return []
    found = index.sharing_words(sorted(telling, key=len, reverse=True)[:LOOKED_UP], project, kinds, limit=CANDIDATES)
    scored = []
    for record in Record.objects.filter(pk__in=found):
        other = stems(record.summary)
        scored.append(Alike(record, 2 * len(own & other) / (len(own) + len(other)), len(own & other)))
    return sorted(scored, key=lambda alike: (-alike.score, -alike.record.pk))
