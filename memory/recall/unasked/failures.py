"""Whether a command's output shows a known problem: the problem quotes its error, or its summary is all in that."""

import re
from collections.abc import Collection
from typing import NamedTuple

from memory.recall import porter, words
from memory.recall.unasked import english

MOST_LINES, LINE = 12, 300
OF_ANY_ERROR = 0.3
"""A word that any error may have counts for this much of a word."""
QUOTED_SHARE, SUMMARY_SHARE = 0.6, 0.75
LEAST_WEIGHT = 1.6

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SAYS_ERROR = re.compile(
    r"error|exception|\berr\b|fail|fatal|panic|abort|cannot|can't|could ?n[o']t|unable|denied|refused|invalid|not found"
    r"|no such|undefined|unresolved|unknown|missing|timed? ?out|killed|fault\b|rejected|^E {2,}|(?-i:\bE[A-Z]{4,}\b)",
    re.I,
)
# A frame of a stack trace may have "error" in its names, and a summary line only counts the failures.
_SAYS_NOTHING = re.compile(
    r"""at \S+ ?\(.*\)$|File ".*", line \d|(?:raise|except|throw)\b|exit (?:code|status)\W+\d+$""", re.I
)
# What differs from run to run, or from one computer to the next: the place before a message, the folders of a path, an
# exception's package, addresses and times.
_INCIDENTAL = re.compile(
    r"^\S+?(?::\d+)+:|^\S+\(\d+,\d+\):|(?<![\w.~-])[\w.~-]*(?:[/\\][\w.@~-]+)+[/\\]|\b(?:[a-z_]\w*\.)+(?=[A-Z]\w+\b)"
    r"|\b0x[0-9a-f]+|\b[0-9a-f]{8,}\b|\d+(?:[.:,T-]\d+)+"
)
_IN_QUOTES = re.compile(r"""(?<!\w)['"`\u2018]([\w./@:-]{2,60})['"`\u2019](?!\w)""")
_AN_EXCEPTION = re.compile(r"\w*(?:error|exception|warning)")
_ANY_ERROR = (
    "abort argument assert attribute cause command defined denied directory err errno exist exit expected fatal info "
    "invalid load missing module name npm null object panic permission property raise recent resolve return such "
    "traceback type unable undefined unexpected unknown value warn"
)


class ErrorLine(NamedTuple):
    weights: dict[str, float]
    """The stem of each word that tells something, and how much."""
    quoted: set[str]
    terms: list[str]


def error_lines(output: str) -> list[ErrorLine]:
    """Return the first and last lines that tell of an error or, if none does, the last few."""
    lines = dict.fromkeys(line.strip()[:LINE] for line in _COLOUR.sub("", output).splitlines())
    telling = [line for line in lines if line and not _SAYS_NOTHING.match(line)]
    chosen = [line for line in telling if _SAYS_ERROR.search(line)] or telling[-3:]
    if len(chosen) > MOST_LINES:
        chosen = chosen[: MOST_LINES // 2] + chosen[-MOST_LINES // 2 :]
    return [_read(_INCIDENTAL.sub(" ", line)) for line in chosen]


def likeness(lines: Collection[ErrorLine], command: str, summary: str, rest: str) -> float:
    """Return the weight of the words that a problem shares with the closest line, or 0 if it is another error."""
    text = f"{summary}\n{rest}"
    has = set(map(porter.stem, words.index_words(text).split()))
    names = _read(text).quoted
    about = _read(summary).weights
    ran = set(_read(command[:LINE]).weights)
    best = 0.0
    for line in lines:
        # "No module named 'yaml'" is not "No module named 'redis'", however alike they are.
        if line.quoted and names and not line.quoted & has:
            continue
        shared = [weight for stem, weight in line.weights.items() if stem in has]
        of_summary = [weight for stem, weight in about.items() if stem in line.weights or stem in ran]
        is_quoted = sum(shared) >= QUOTED_SHARE * sum(line.weights.values())
        is_described = sum(of_summary) >= SUMMARY_SHARE * sum(about.values())
        if 1 in shared and sum(shared) >= LEAST_WEIGHT and (is_quoted or is_described):
            best = max(best, sum(shared))
    return best


def _read(text: str) -> ErrorLine:
    usual = set(map(porter.stem, _ANY_ERROR.split()))
    terms = [word for word in words.tokenize(text.lower()) if word not in words.STOP_WORDS and len(word) > 1]
    weights = {}
    for word in terms:
        is_usual = porter.stem(word) in usual or english.is_empty(word) or _AN_EXCEPTION.fullmatch(word)
        weights[porter.stem(word)] = OF_ANY_ERROR if is_usual or word.isdigit() else 1
    quoted = {porter.stem(word) for name in _IN_QUOTES.findall(text) for word in words.tokenize(name.lower())}
    return ErrorLine(weights, quoted, terms)
