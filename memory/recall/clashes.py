"""Whether two decisions may not both hold, told from how their summaries are built.

Likeness alone cannot tell: "keep audit logs for 90 days" is as close to "keep access logs for 30 days" as to what
overturns it, in words and in meaning. So a pair clashes only if one rejects what the other asks for, or if they make
different choices for one subject. The patterns are English.
"""

import re
from dataclasses import dataclass, field

from memory.recall import similarity, words

ALIKE_IN_OTHER_SCRIPTS = 0.6
STEM = 6
"""So many letters make "indent" and "indentation" one word."""
EITHER_OR = [
    {"public", "private"},
    {"dark", "light"},
    {"enabled", "disabled"},
    {"required", "optional"},
    {"minute", "hour", "day", "week", "month", "quarter", "year"},
    {"hourly", "daily", "nightly", "weekly", "monthly", "quarterly", "yearly"},
]
"""Of each, only one can hold. Any other two words may well both: CI can run ruff, and mypy too."""

_PURPOSE = "allow|avoid|cut|enable|ensure|get|improve|keep|let|make|match|prevent|reduce|save|simplify|speed|support"
_REASON = re.compile(
    rf"\b(?:because|since|so that|given that|as it|as they|to (?:{_PURPOSE}))\b.*|\([^()]*\)", re.I | re.S
)
_TOKEN = re.compile(r"[,;:]|\.(?!\w)|\w+(?:[.'\u2019]\w+)*[+#]*")
_WORD = re.compile(r"\w+")
_CONTRASTS = re.compile(r"\b(?:instead of|rather than|in place of)\b|, not\b|, no\b", re.I)
_REJECTS = {
    *("not", "never", "no", "don't", "doesn't", "won't", "cannot", "can't", "without", "avoid", "forbid", "ban"),
    *("drop", "stop", "remove", "disable", "abandon", "retire", "deprecate", "leave"),
}
_UNTIL = {"replace": {"with", "by"}, "off": {"to"}}
"""These reject only up to one of those words. So does "from" after a word for moving."""
_MOVING = {"move", "moves", "moved", "switch", "switched", "migrate", "migrated", "away"}
_CLAUSE_ENDS = {",", ";", ":", ".", "and", "but", "favour", "favor"}
_BEFORE_A_CHOICE = {"use", "using", "with", "to", "is", "are", "in", "on", "through", "via", "by", "as", "over"}
_PREPOSITIONS = {*_BEFORE_A_CHOICE, "for", "of", "at", "from", "under"}
_AMOUNT = re.compile(
    r"\d.*|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|before|after"
)
_FILLER = {*_MOVING, *"use uses using used keep now longer will go adopt run runs running chose choose".split()}  # noqa: SIM905


@dataclass
class _Reading:
    asks: set[str] = field(default_factory=set)
    choices: list[set[str]] = field(default_factory=list)
    """Those of `asks` that name a product, an amount or the like, a set for each place in the sentence."""
    rejects: set[str] = field(default_factory=set)
    passes_over: set[str] = field(default_factory=set)
    """Rejected for this subject only: "Redis, not Postgres" says nothing about Postgres elsewhere."""


def may_clash(older: str, newer: str, *, same_subject: bool = False) -> bool:
    """`same_subject` is for when more than their words says that they are about one thing."""
    if similarity.gist(older) == similarity.gist(newer):
        return False
    if sum(char > "\u024f" and char.isalpha() for char in older + newer) > len(older + newer) / 4:
        one, other = similarity.stems(older), similarity.stems(newer)
        return len(one & other) >= max(2, ALIKE_IN_OTHER_SCRIPTS * (len(one) + len(other)) / 2)
    first, second = _read(older), _read(newer)
    if _rejects(first, second, same_subject) or _rejects(second, first, same_subject):
        return True
    # Two things can both be ruled out.
    return _chooses_otherwise(first, second, same_subject) or (not first.rejects and _ends_otherwise(older, newer))


def _ends_otherwise(older: str, newer: str) -> bool:
    """Alike but for the last words, which rule each other out."""
    one, other = _WORD.findall(older.lower()), _WORD.findall(newer.lower())
    last = {*one[-1:], *other[-1:]}
    return one[:-1] == other[:-1] and len(last) == 2 and any(last <= group for group in EITHER_OR)


def _rejects(one: _Reading, other: _Reading, same_subject: bool) -> bool:
    def is_asked_for(rejected: set[str]) -> bool:
        asked = [word for word in rejected if word in other.asks and word not in one.asks]
        return bool(asked) and len(rejected & other.asks) >= 0.7 * len(rejected)

    shares_a_subject = same_subject or bool(one.asks & other.asks)
    # One word says little unless it is all that the decision is about, or the name of what the other chose.
    is_plain = len(one.rejects) > 1 or shares_a_subject or any(one.rejects <= choice for choice in other.choices)
    return (is_asked_for(one.rejects) and is_plain) or (is_asked_for(one.passes_over) and shares_a_subject)


def _chooses_otherwise(one: _Reading, other: _Reading, same_subject: bool) -> bool:
    if one.rejects != other.rejects or not one.asks & other.asks:
        return False
    strays, chosen = [], []
    for own, theirs in [(one, other), (other, one)]:
        differing = [choice for choice in own.choices if choice - theirs.asks]
        if len(differing) != 1:  # With two, one of them says what the choice is for.
            return False
        chosen.append(differing[0])
        strays.append(len(own.asks - theirs.asks - differing[0]))
    if len({any(map(_AMOUNT.fullmatch, choice)) for choice in chosen}) > 1:  # Only an amount overturns an amount.
        return False
    # Words that only one has narrow its subject. If both have some, the subjects differ.
    return min(strays) == 0 and max(strays) <= len(one.asks & other.asks) - 1 + same_subject


def _read(summary: str) -> _Reading:
    main, *contrasts = _CONTRASTS.split(_REASON.sub(" ", summary[:500]))
    asked, rejected = _split(_TOKEN.findall(main.replace("\u2019", "'")))
    reading = _Reading(rejects=_stems(" ".join(rejected)))
    for contrast in contrasts:
        reading.passes_over |= _stems(re.split(r"[,;]|\b(?:for|in|on)\b(?<!^ in)(?<!^ on)", contrast)[0])
    place, in_choice, follows_amount = "", False, False
    for position, token in enumerate(asked):
        if (word := token.lower()) in _PREPOSITIONS or word in _CLAUSE_ENDS:
            place, in_choice = word, False
        elif word in ("the", "a", "an"):
            place, in_choice = "for" if place == "for" else "the", False
        else:
            is_amount = bool(_AMOUNT.fullmatch(word))
            may_be_name = position > 0 or asked[1:2] in (["for"], ["as"], ["is"])  # Any first word has a capital.
            is_name = may_be_name and not token.islower() and place not in ("for", "the")
            is_choice = is_amount or is_name or place in _BEFORE_A_CHOICE or (in_choice and follows_amount)
            stems = {word} if is_amount else _stems(token)
            if is_choice:
                reading.choices.append((reading.choices.pop() if in_choice else set()) | stems)
            reading.asks |= stems
            in_choice, follows_amount = is_choice, is_amount
    return reading


def _split(tokens: list[str]) -> tuple[list[str], list[str]]:
    """Into what the sentence asks for and what it rejects."""
    asked: list[str] = []
    rejected: list[str] = []
    until: set[str] | None = None
    for token in tokens:
        if (word := token.lower()) in _CLAUSE_ENDS or (until and word in until):
            until = None
        if word == "optional":  # It follows what it is about.
            asked, rejected, until = [], [*rejected, *asked, "required"], set()
        elif word in _REJECTS or word in _UNTIL:
            until = _UNTIL.get(word, set()) if until is None else None  # A second no undoes the first.
        elif word == "from" and _MOVING & {each.lower() for each in asked}:
            until = {"to"}
        else:
            (asked if until is None else rejected).append(token)
    return asked, rejected


def _stems(text: str) -> set[str]:
    """Lower case first, or MySQL and PostgreSQL would share a word."""
    return {
        similarity.stem(word)[:STEM]
        for word in words.in_order(text.lower())
        if word not in words.STOP_WORDS and word not in _FILLER
    }
