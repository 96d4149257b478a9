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
"""Words are cut to this many letters, which makes "indent" and "indentation" one word."""
EITHER_OR = [
    {"public", "private"},
    {"dark", "light"},
    {"enabled", "disabled"},
    {"required", "optional"},
    {"minute", "hour", "day", "week", "month", "quarter", "year"},
    {"hourly", "daily", "nightly", "weekly", "monthly", "quarterly", "yearly"},
]
"""Only one word of each set can hold. Any other two words may well both: CI can run ruff, and mypy too."""

_PURPOSE = "allow|avoid|cut|enable|ensure|get|improve|keep|let|make|match|prevent|reduce|save|simplify|speed|support"
# A reason or an aside, which is no part of the decision: "because it is faster", "to save money", "(for now)".
_REASON = re.compile(
    rf"\b(?:because|since|so that|given that|as it|as they|to (?:{_PURPOSE}))\b.*|\([^()]*\)", re.I | re.S
)
# A clause's punctuation, or a word such as "don't", "3.11" or "C++".
_TOKEN = re.compile(r"[,;:]|\.(?!\w)|\w+(?:[.'\u2019]\w+)*[+#]*")
_WORD = re.compile(r"\w+")
# What brings in the option that lost, as in "Redis instead of Postgres" or "tabs, not spaces".
_CONTRASTS = re.compile(r"\b(?:instead of|rather than|in place of)\b|, not\b|, no\b", re.I)
_REJECTS = {
    *("not", "never", "no", "don't", "doesn't", "won't", "cannot", "can't", "without", "avoid", "forbid", "ban"),
    *("drop", "stop", "remove", "disable", "abandon", "retire", "deprecate", "leave"),
}
_UNTIL = {"replace": {"with", "by"}, "off": {"to"}}
"""These words reject only up to one of their set, as in "replace X with Y". So does "from" in "move from X to Y"."""
_MOVING = {"move", "moves", "moved", "switch", "switched", "migrate", "migrated", "away"}
_CLAUSE_ENDS = {",", ";", ":", ".", "and", "but", "favour", "favor"}
_BEFORE_A_CHOICE = {"use", "using", "with", "to", "is", "are", "in", "on", "through", "via", "by", "as", "over"}
_PREPOSITIONS = {*_BEFORE_A_CHOICE, "for", "of", "at", "from", "under"}
# Where the option that lost ends, as at "for" in "instead of Postgres for sessions". A leading "in" or "on" is its own.
_CONTRAST_END = re.compile(r"[,;]|\b(?:for|in|on)\b(?<!^ in)(?<!^ on)")
# A word that says how much or when, such as "90", "twelve" or "before".
_AMOUNT = re.compile(
    r"\d.*|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|before|after"
)
_FILLER = {*_MOVING, *"use uses using used keep now longer will go adopt run runs running chose choose".split()}  # noqa: SIM905


@dataclass
class _Reading:
    asks: set[str] = field(default_factory=set)
    choices: list[set[str]] = field(default_factory=list)
    """These words of `asks` name a product, an amount or the like. Each place in the sentence has a set."""
    rejects: set[str] = field(default_factory=set)
    passes_over: set[str] = field(default_factory=set)
    """The words rejected for this subject only: "Redis, not Postgres" says nothing of Postgres elsewhere."""


def may_clash(older: str, newer: str, *, same_subject: bool = False) -> bool:
    """Return whether two summaries may clash. Pass `same_subject` if more than their words says they share one."""
    if similarity.gist(older) == similarity.gist(newer):
        return False
    if sum(char > "\u024f" and char.isalpha() for char in older + newer) > len(older + newer) / 4:
        one, other = similarity.stems(older), similarity.stems(newer)
        return len(one & other) >= max(2, ALIKE_IN_OTHER_SCRIPTS * (len(one) + len(other)) / 2)
    first, second = _parse(older), _parse(newer)
    if _rejects(first, second, same_subject) or _rejects(second, first, same_subject):
        return True
    # Two things can both be ruled out.
    return _chooses_otherwise(first, second, same_subject) or (not first.rejects and _ends_otherwise(older, newer))


def _ends_otherwise(older: str, newer: str) -> bool:
    """Whether the two are alike but for their last words, which rule each other out."""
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
    shared = len(one.asks & other.asks)
    most_strays = shared if same_subject else shared - 1
    return min(strays) == 0 and max(strays) <= most_strays


def _parse(summary: str) -> _Reading:
    main, *contrasts = _CONTRASTS.split(_REASON.sub(" ", summary[:500]))
    asked, rejected = _split(_TOKEN.findall(main.replace("\u2019", "'")))
    reading = _Reading(rejects=_stems(" ".join(rejected)))
    for contrast in contrasts:
        reading.passes_over |= _stems(_CONTRAST_END.split(contrast)[0])
    place = ""  # The last preposition or article.
    in_choice = follows_amount = False
    for position, token in enumerate(asked):
        word = token.lower()
        if word in _PREPOSITIONS or word in _CLAUSE_ENDS:
            place = word
            in_choice = False
        elif word in ("the", "a", "an"):
            place = "for" if place == "for" else "the"
            in_choice = False
        else:
            is_amount = bool(_AMOUNT.fullmatch(word))
            may_be_name = position > 0 or asked[1:2] in (["for"], ["as"], ["is"])  # Any first word has a capital.
            is_name = may_be_name and not token.islower() and place not in ("for", "the")
            is_choice = is_amount or is_name or place in _BEFORE_A_CHOICE or (in_choice and follows_amount)
            stems = {word} if is_amount else _stems(token)
            if is_choice and in_choice:
                reading.choices[-1] |= stems
            elif is_choice:
                reading.choices.append(stems)
            reading.asks |= stems
            in_choice, follows_amount = is_choice, is_amount
    return reading


def _split(tokens: list[str]) -> tuple[list[str], list[str]]:
    """Split the tokens into what the sentence asks for and what it rejects."""
    asked: list[str] = []
    rejected: list[str] = []
    until: set[str] | None = None  # While a rejection lasts, these words end it, as the end of the clause does.
    for token in tokens:
        word = token.lower()
        if word in _CLAUSE_ENDS or (until and word in until):
            until = None
        if word == "optional":  # "optional" follows what it is about, and rejects that as required.
            rejected += [*asked, "required"]
            asked = []
            until = set()
        elif word in _REJECTS or word in _UNTIL:
            until = _UNTIL.get(word, set()) if until is None else None  # A second no undoes the first.
        elif word == "from" and _MOVING & {earlier.lower() for earlier in asked}:
            until = {"to"}
        elif until is None:
            asked.append(token)
        else:
            rejected.append(token)
    return asked, rejected


def _stems(text: str) -> set[str]:
    """Return the stems of the telling words. The text is lowered first, or MySQL and PostgreSQL would share one."""
    return {
        similarity.stem(word)[:STEM]
        for word in words.tokenize(text.lower())
        if word not in words.STOP_WORDS and word not in _FILLER
    }
