"""Seeded, made-up records whose words are as unevenly used as those of real notes."""

import itertools
import random

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
COMMON = ["the", "to", "a", "of", "and", "in", "is", "for", "with", "on"]
KINDS = ["decision", "change", "problem", "learning", "todo"]


class Corpus:
    def __init__(self, seed=1):
        self.chance = random.Random(seed)
        made_up = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)]
        self.vocabulary = COMMON + random.Random(0).sample(made_up, 8000)
        self._zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))

    def words(self, count):
        return " ".join(self.chance.choices(self.vocabulary, cum_weights=self._zipf, k=count))

    def record(self):
        """About 200 characters."""
        return {
            "kind": self.chance.choice(KINDS),
            "summary": self.words(10),
            "details": self.words(24),
            "component": f"Part {self.chance.randrange(12)}",
        }
