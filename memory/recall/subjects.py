"""What a text is about, by a list of the subjects that software teams decide on.

"Keep sessions in a cookie" and "Authenticate with JWTs" share no word, and yet the one reverses the other. The list
need not be whole: a subject that it lacks is still matched by its words, and by meaning.
"""

import re
import tomllib
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from memory.recall import words
from memory.recall.words import Term

LONGEST_ENTRY = 3

# A sentence's first word has a capital whatever it means, so only a word in capitals throughout counts there.
_WRITTEN_AS_A_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+|(?<=[(/`])[A-Z]\w+|\b[A-Z]{2,}\b")

Family = dict[str, str]
"""In a family of products, each name leads to the one product that it means."""


class _Table(NamedTuple):
    terms: dict[str, list[Term]]
    """All that each subject is called, as the search index has it."""
    subjects: dict[str, set[str]]
    """The subjects that list each entry, which is in lower case here."""
    by_words: dict[Term, str]
    as_names: set[str]
    """These entries are ordinary words too, and count only where they are written as names."""
    rivals: list[Family]
    stand_ins: list[Family]


def load() -> None:
    _table()


@lru_cache(maxsize=256)
def entries_in(text: str) -> frozenset[str]:
    """Return the list's entries that the text has, in lower case and without the text's endings."""
    table = _table()
    said = _words(text)
    phrases = (said[start : start + size] for start in range(len(said)) for size in range(1, LONGEST_ENTRY + 1))
    found = {table.by_words[phrase] for phrase in phrases if phrase in table.by_words}
    return frozenset(found | {name.lower() for name in table.as_names.intersection(_WRITTEN_AS_A_NAME.findall(text))})


def of(text: str) -> set[str]:
    return {subject for entry in entries_in(text) for subject in _table().subjects[entry]}


def terms(subject: str) -> list[Term]:
    """Return what to search for. Check a match with `of`, since the index has only stems, without capitals."""
    return _table().terms[subject]


def rivals_of(name: str) -> set[str]:
    """Return the names of the other products of the same kind. All are in lower case."""
    return _others(name, _table().rivals)


def can_do_one_job(one: str, other: str) -> bool:
    """Return whether two names in lower case are of different products, of which a job would take only one.

    A sentence cannot tell: "use React for the frontend" goes with "use TypeScript for the frontend", and not with "use
    Vue for the frontend".
    """
    return other in _others(one, _table().rivals + _table().stand_ins)


def _others(name: str, families: list[Family]) -> set[str]:
    return {other for family in families if name in family for other in family if family[other] != family[name]}


def _family(line: str) -> Family:
    return {name: entry for entry in _entries(line.lower()) for name in entry.split("/")}


def _words(text: str) -> Term:
    # The case is dropped first, so that "PostgreSQL" is one word.
    return words.tokenize(text.lower())


def _with_endings(entry: str) -> list[Term]:
    """Return the entry with each ending it may take. Stems would not do: "paging" is a subject, and "page" none."""
    *start, last = _words(entry)
    root = last.removesuffix("e")
    forms = [last, f"{last}s", f"{root}ed", f"{root}ing"]
    if last.endswith("y"):
        forms += [f"{last[:-1]}ies", f"{last[:-1]}ied"]
    elif last.endswith(("s", "ch", "sh", "x")):
        forms.append(f"{last}es")
    return [(*start, form) for form in forms]


def _entries(line: str) -> list[str]:
    return [" ".join(entry.split()) for entry in line.split(",")]


@cache
def _table() -> _Table:
    listed = tomllib.loads((Path(__file__).with_name("english") / "subjects.toml").read_text(encoding="utf-8"))
    table = _Table({}, defaultdict(set), {}, set(), [], [])
    for subject, lists in listed.items():
        rivals = lists.get("rivals", [])
        names = [name for line in [lists["words"], *rivals] for entry in _entries(line) for name in entry.split("/")]
        table.terms[subject] = list(dict.fromkeys(map(_words, names)))
        for name in names:
            table.subjects[name.lower()].add(subject)
            if name == name.lower():
                table.by_words.update(dict.fromkeys(_with_endings(name), name))
            else:
                table.as_names.add(name)
        table.rivals.extend(map(_family, rivals))
        table.stand_ins.extend(map(_family, lists.get("stand_ins", [])))
    return table
