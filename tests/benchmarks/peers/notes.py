"""The same records and queries for every program."""

import itertools
import random
from dataclasses import dataclass

from tests.benchmarks.corpus import COMMON, Corpus


@dataclass(frozen=True)
class Note:
    number: int
    kind: str
    summary: str
    details: str
    component: str

    @property
    def title(self):
        """For the peers that want a name. No title is part of another."""
        return f"Note {self.number:07}"

    @property
    def text(self):
        return f"{self.summary}. {self.details}"


def seeded(count):
    """What `tests.benchmarks.seed` saves."""
    corpus = Corpus()
    return [Note(number, **corpus.record()) for number in range(1, count + 1)]


def following(notes):
    corpus = Corpus(seed=2)
    return (Note(number, **corpus.record()) for number in itertools.count(len(notes) + 1))


def queries(notes):
    """Single words, as a substring search needs them: each once, so that no cache helps, and common ones sooner."""
    words = [word for note in notes for word in f"{note.summary} {note.details}".split() if word not in COMMON]
    random.Random(3).shuffle(words)
    return itertools.cycle(dict.fromkeys(words))
