"""The decisions that a prompt is about to go against: "add moment.js" after "Use date-fns everywhere".

The two need share no word, so a search does not find them.
"""

import re
from dataclasses import replace

from memory.models import Kind, Record
from memory.recall import index, subjects, words
from memory.recall.index import Within
from memory.recall.unasked.prompts import CHOOSING

LONGEST_PROMPT = 400
"""A paste of more characters takes up many things in passing."""
CANDIDATES, SHOWN = 20, 2
FEW = 3
"""If at most this many decisions name a product, they are taken to be about it."""

_TAKES_UP = (
    r"\b(?:use|using|add|adopt|install|try|set up"
    r"|(?:move|switch|migrate|port|change)\b[^.?!]{0,60}? to|rewrite\b[^.?!]{0,60}? in) [`'\"]?"
)
# Before another noun, a name only describes that noun, as in "add a PHP example".
_ENDS_A_PHRASE = r"[`'\"]?(?:\s*$|[,;:?!]|\.\s|\.$| (?:for|as|to|so|and|in|on|with|instead|here|now|please|then)\b)"
_CHOOSES = rf"{CHOOSING} [`'\"]?"
_NOT_POSSESSIVE = r"(?![\w'\u2019])"


def decisions(prompt: str, within: Within) -> list[Record]:
    """Return the decisions for a rival of a product that the prompt takes up, unless some decision names that one."""
    if len(prompt) > LONGEST_PROMPT:
        return []
    within = replace(within, kinds=[Kind.DECISION])
    taken_up = [name for name in subjects.entries_in(prompt) if _says(prompt, _TAKES_UP, name, _ENDS_A_PHRASE)]
    rivals = {rival for name in taken_up for rival in subjects.rivals_of(name)}
    if not rivals or any(_naming({name}, within) for name in taken_up):
        return []
    naming = _naming(rivals, within)

    def names_one(record: Record, cue: str) -> bool:
        named = rivals & subjects.entries_in(record.summary)
        return any(_says(record.summary, cue, name, _NOT_POSSESSIVE) for name in named)

    choosing = [record for record in naming if names_one(record, cue=_CHOOSES)]
    if not choosing and len(naming) <= FEW:
        choosing = [record for record in naming if names_one(record, cue="")]
    return choosing[:SHOWN]


def _naming(products: set[str], within: Within) -> list[Record]:
    """Return the decisions whose summaries name any of the products, best match first."""
    terms = [words.tokenize(name) for name in sorted(products)]
    keys = [match.pk for match in index.best(terms, within, limit=CANDIDATES)]
    records = Record.objects.for_display().in_bulk(keys)
    return [records[pk] for pk in keys if pk in records and products & subjects.entries_in(records[pk].summary)]


def _says(text: str, before: str, name: str, after: str) -> bool:
    # The list has "date fns" for date-fns.
    spelling = r"\W".join(map(re.escape, name.split()))
    return bool(re.search(before + spelling + after, text.lower()))
