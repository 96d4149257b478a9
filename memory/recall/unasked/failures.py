"""Whether a command's output shows a known problem: one that quotes its error, or whose summary is mostly in it."""

import errno
import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from memory.recall import english, porter, words

MOST_LINES, LINE = 12, 300
OF_ANY_ERROR, AN_EXCEPTION = 0.25, 0.6
"""A word that any error may have counts for so much of a word, and the name of an exception for so much."""
QUOTED_SHARE, SUMMARY_SHARE = 0.65, 0.75
LEAST_WEIGHT = 1.6

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SAYS_ERROR = re.compile(
    r"error|exception|\berr\b|fail|fatal|panic|abort|cannot|can't|could ?n[o']t|unable|denied|refused|invalid|not found"
    r"|no such|undefined|unresolved|unknown|missing|timed? ?out|killed|fault\b|rejected|^E {2,}|(?-i:\bE[A-Z]{4,}\b)",
    re.I,
)
# Any failure has these lines: the frames of a stack trace, a tally, and a tool's closing words.
_SAYS_NOTHING = re.compile(
    r"""^at \S+ ?\(.*\)$|^File ".*", line \d|^(?:raise|except|throw)\b|^make\S*: \*\*\*"""
    r"|exit (?:code|status)\W+\d+\W*$"
    r"|\b\d+ (?:failed|passed|errors?|problems?)\b|\b(?:failures|errors)[:=] ?\d|\bbuild fail|previous errors?\b"
    r"|\bre-?run\b|for more information|complete log|ELIFECYCLE|during handling of the above",
    re.I,
)
# What differs from run to run, or from one computer to the next: the place before a message, the folders of a path, a
# class's package, addresses and times.
_INCIDENTAL = re.compile(
    r"^\S+?(?::\d+)+:|^\S+\(\d+,\d+\):|(?<![\w.@~/\\-])[\w.@~-]*(?:[/\\][\w.@~-]+)*[/\\](?=[\w.])"
    r"|(?<![\w.])(?:[a-z_]\w*\.)+(?=[A-Z])|\b0x[0-9a-f]+|\b[0-9a-f]{8,}\b|\b\d+(?:[.:,T-]\d+)+"
    r'|Failed to execute goal .{0,200}? on project \S+|Exception in thread "[^"]{0,80}"'
    r"|^(?:ba|z|da)?sh:(?: line \d+:)?",
    re.M,
)
# What an error is about stands in quotes, or alone after the message, as in "no such table: users".
_NAMED = re.compile(
    r"""(?<!\w)['"`\u2018] ?([\w./@:-]{1,60})['"`\u2019](?!\w)|[a-z] \w+: ([\w-]+(?:\.\w+)*)(?=[.,]?$)""", re.M
)
_EXCEPTION = re.compile(r"\w+(?:error|exception|warning)")
# Such a code says what is wrong whatever the words around it, unless it is one of the everyday ones.
_SYSTEM_CODES = {name.lower() for name in errno.errorcode.values()} - {"enoent", "eacces", "eperm", "eexist", "einval"}
_ANY_ERROR = (
    "abort access argument assert attribute cause command compilation compile defined denied directory err errno "
    "exception exist exit expected fatal info invalid load missing module name npm null object panic permission "
    "property raise recent resolve return such traceback type unable undefined unexpected unknown value warn"
)


class Reading(NamedTuple):
    words: list[str]
    stems: list[str]
    weights: dict[str, float]
    """How much each stem tells."""
    names: set[str]
    """What it says that an error is about."""
    text: str


def error_lines(output: str) -> list[Reading]:
    """Return the first and last lines that tell of an error or, if none does, the last few."""
    lines = dict.fromkeys(line.strip()[:LINE] for line in _COLOUR.sub("", output).splitlines())
    telling = [line for line in lines if line and not _SAYS_NOTHING.search(line)]
    chosen = [line for line in telling if _SAYS_ERROR.search(line)] or telling[-3:]
    if len(chosen) > MOST_LINES:
        chosen = chosen[: MOST_LINES // 2] + chosen[-MOST_LINES // 2 :]
    return [reading for reading in map(read, chosen) if sum(reading.weights.values()) >= LEAST_WEIGHT]


def likeness(line: Reading, command: Reading, summary: Reading, whole: Reading) -> float:
    """Return the weight of the words that a problem shares with a line, or 0 if the line is of another error."""
    # "No module named 'yaml'" is not "No module named 'redis'", however alike they are.
    if whole.names and not all(re.search(rf"\b{re.escape(name)}\b", whole.text) for name in line.names):
        return 0
    quoted = {stem for pair in set(pairwise(line.stems)) & set(pairwise(whole.stems)) for stem in pair}
    if _is_enough([line.weights[stem] for stem in quoted], line, QUOTED_SHARE):
        return sum(line.weights[stem] for stem in quoted)
    if _SYSTEM_CODES.intersection(line.words, summary.words):
        return LEAST_WEIGHT
    in_line = [weight for stem, weight in summary.weights.items() if stem in line.weights]
    in_command = [weight for stem, weight in summary.weights.items() if stem in command.weights.keys() - line.weights]
    return sum(in_line) if 1 in in_line and _is_enough(in_line + in_command, summary, SUMMARY_SHARE) else 0


def read(text: str) -> Reading:
    bare = _INCIDENTAL.sub(" ", text).lower().replace("_", "")  # An identifier is one word here.
    found = [word for word in words.tokenize(bare) if word not in words.STOP_WORDS and len(word) > 1]
    stems = list(map(porter.stem, found))
    names = {name for match in _NAMED.findall(bare) if (name := "".join(match).strip("./:-")) and not name.isdigit()}
    in_names = set(words.tokenize(" ".join(names)))
    weights = {stem: 1 if word in in_names else _weight(word) for word, stem in zip(found, stems, strict=True)}
    return Reading(found, stems, weights, names, bare)


def _is_enough(shared: list[float], of: Reading, share: float) -> bool:
    return 1 in shared and sum(shared) >= max(LEAST_WEIGHT, share * sum(of.weights.values()))


def _weight(word: str) -> float:
    if _EXCEPTION.fullmatch(word):
        return AN_EXCEPTION
    is_usual = porter.stem(word) in _stems_of_any_error() or english.is_empty(word) or word.isdigit()
    return OF_ANY_ERROR if is_usual else 1


@cache
def _stems_of_any_error() -> frozenset[str]:
    return frozenset(map(porter.stem, _ANY_ERROR.split()))
