"""Whether it is all but certain that two decisions cannot both hold.

That is so only if they are one sentence but for a single difference: a negation, an option that one of them turns down
by name, a rival choice, or an amount. Anything less sure is for the calling model to judge. The patterns are English.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memory.recall import subjects
from memory.recall.similarity import stem
from memory.text import amounts

Words = tuple[str, ...]

LONGEST = 240
"""A text of more characters is no single statement."""
OPTION_WORDS = 4

_REASON = re.compile(
    r"(?:\b(?:because|so that|(?:as|since) (?:it|they|we)|to (?:avoid|prevent|reduce|save|simplify))\b"
    r"|, (?:as|since|so|to|which) "
    # Any other afterthought may say where the decision holds, as in "Disable WAL - on network drives".
    r"|(?:[,:;.]|\s[-\u2013\u2014]+) (?:it|they|we) (?!(?:is|are) for |.*\bonly\b)).*"
)
_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"\bcan(?:not|'t)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"\b(?:any ?more|any longer|from now on|for now)\b", ""),
        (r"\bturn on\b", "enable"),
        (r"\bturn off\b", "disable"),
        (r"\bus(?:es|ing)\b", "use"),
        (r"\b(?:instead of|rather than|in place of)\b|, not\b", " instead-of "),
        (r"^(?:we )?(?:switch|move|migrate) from (.+?) to (.+?)( (?:for|as|in) .+)?$", r"use \2 instead-of \1\3"),
        (r"^(?:we )?(?:switch|move|migrate) (.+?) from (.+?) to (.+)", r"use \3 instead-of \2 for \1"),
        (r"^(?:we )?replace (.+?) with (.+?)( (?:for|as|in) .+)?$", r"use \2 instead-of \1\3"),
        (r"^(?:we )?(?:choose|chose|adopt)\b", "use"),
        (r"\b(?:drop|remove) support for\b", "do not support"),
        (r"\bstop (?=use\b|\w+ing\b)", "do not "),
        (r"\b(?:never|no longer)\b", "do not"),
    ]
]
_FILLER = {"a", "an", "we", "our", "do", "does", "will", "must", "should", "shall", "always", "now"}
_AUXILIARIES = {"do", "does", "will", "must", "should", "shall", "can", "may", "is", "are"}
_PREPOSITIONS = {"for", "as", "in", "on", "to", "with", "at", "from", "by", "through", "over", "via", "of"}
# After one of these, a "not" only says which cases are meant, as in "log the errors that are not handled".
_CONDITIONS = {"that", "which", "who", "whose", "if", "when", "where", "while", "unless", "until", "what", "and", "or"}
_OPPOSITE_VERBS = [
    ({"enable"}, {"disable"}),
    ({"allow", "permit"}, {"disallow", "forbid", "ban"}),
    ({"keep", "use"}, {"remove", "drop"}),
    ({"use"}, {"avoid"}),
    ({"support"}, {"drop"}),
]
_OPPOSITE_STATES = [{"enabled", "disabled"}, {"required", "optional"}, {"public", "private"}, {"allowed", "forbidden"}]
# Like "use", these give a thing its one home or tool. "Test on" does not: a project can test on two databases.
_CHOOSING = {
    *((verb, "in") for verb in ("store", "keep")),
    *((verb, "with") for verb in ("bundle", "hash", "indent", "manage")),
    ("deploy", "to"),
    ("host", "on"),
    ("send", "through"),
}
"""Each pair is a sentence's first word, and the word just before the choice."""
# A place has room for several products, and so has a job whose point is a second copy.
_TAKE_SEVERAL = {"production", "staging", "development", "ci", "tests", "testing", "scripts", "examples"}
_TAKE_SEVERAL |= {"backups", "copies", "mirrors", "replicas"}
# After these, another amount is one more of a kind, as in "add a 5 minute option". So is "remind 2 days before".
_ONE_OF_SEVERAL = {"add", "added", "support", "offer", "test", "fix", "fixed", "remove", "removed", "drop"}


class _Statement(NamedTuple):
    words: Words
    """What is said, without the negation, the reason or the option that lost."""
    is_negated: bool
    turned_down: frozenset[Words]
    """The stems of the statement as it would read with the option that lost."""


def is_certain(older: str, newer: str) -> bool:
    one, other = _parse(older), _parse(newer)
    if not (one and other):
        return False
    if one.is_negated or other.is_negated:  # Two things can both be ruled out.
        return one.is_negated != other.is_negated and _stems(one.words) == _stems(other.words)
    if _stems(one.words) in other.turned_down or _stems(other.words) in one.turned_down:
        return True
    return _differ_in_one_choice(one.words, other.words)


@lru_cache(maxsize=1024)
def _parse(summary: str) -> _Statement | None:
    text = _REASON.sub("", " ".join(summary.lower().replace("\u2019", "'").split())).rstrip(" ,.!")
    if "?" in text or len(text) > LONGEST:
        return None
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    words = [word for token in text.split() if (word := token.strip(",`\"'"))]
    negation = _main_negation(words)
    if negation is not None:
        del words[negation]
    words = [word for word in words if word not in _FILLER]
    if len(words) < 2:
        return None
    if "instead-of" not in words:
        return _Statement(tuple(words), negation is not None, frozenset())
    cut = words.index("instead-of")
    chosen, rest = tuple(words[:cut]), tuple(words[cut + 1 :])
    end = next((at for at in range(1, len(rest)) if rest[at] in _PREPOSITIONS), len(rest))
    lost, subject = rest[:end], rest[end:]
    turned_down = {_stems(reading + subject) for reading in _with_option(chosen, lost)} - {_stems(chosen + subject)}
    return _Statement(chosen + subject, negation is not None, frozenset(turned_down if lost else ()))


def _main_negation(words: list[str]) -> int | None:
    """Return the place of the "not" that negates the whole sentence."""
    for at, word in enumerate(words):
        if word in _CONDITIONS:
            break
        if word == "not" and at > 0 and words[at - 1] in _AUXILIARIES:
            return at
    return None


def _with_option(chosen: Words, lost: Words) -> Iterator[Words]:
    """Yield the sentence with the lost option in each place where the chosen one may stand."""
    for start in range(1, len(chosen)):
        for end in range(start + 1, min(start + OPTION_WORDS, len(chosen)) + 1):
            is_a_whole_phrase = end == len(chosen) or chosen[end] in _PREPOSITIONS
            if is_a_whole_phrase and not _PREPOSITIONS.intersection(chosen[start + 1 : end]):
                yield chosen[:start] + lost + chosen[end:]


def _differ_in_one_choice(one: Words, other: Words) -> bool:
    start = _shared_start(one, other)
    end = _shared_start(one[start:][::-1], other[start:][::-1])
    before, after = one[:start], one[len(one) - end :]
    first, second = " ".join(one[start : len(one) - end]), " ".join(other[start : len(other) - end])
    if _CONDITIONS.intersection(before):  # The two are about different cases.
        return False
    if all(word.endswith(":") for word in before):  # The verb comes first, or after a label such as "cmake:".
        return bool(after) and any({first, second} & yes and {first, second} & no for yes, no in _OPPOSITE_VERBS)
    is_predicate = before[-1] in ("is", "are", "stays", "stay")
    if {first, second} in _OPPOSITE_STATES:
        return is_predicate
    if subjects.can_do_one_job(first, second):
        return _gives_one_job(before, after, is_predicate=is_predicate)
    if _ONE_OF_SEVERAL.intersection(before) or {"before", "after"}.intersection(after[:2]):
        return False
    return amounts.differ(first, second, next_word=after[0] if after else "", need_unit=not is_predicate)


def _gives_one_job(before: Words, after: Words, *, is_predicate: bool) -> bool:
    """Return whether the words around a product's name give it a job that takes no second product."""
    if len(before + after) <= 2 or _TAKE_SEVERAL.intersection(before + after):
        return False
    if (before[0], before[-1]) == ("use", "use"):  # "Use Redis in production" and "with TLS" name no job.
        return after[:1] in (("for",), ("as",))
    is_whole_name = not after or after[0] in _PREPOSITIONS
    return is_whole_name and (is_predicate or (before[0], before[-1]) in _CHOOSING)


def _shared_start(one: Words, other: Words) -> int:
    """Return how many words the two begin with alike."""
    pairs = list(zip(one, other, strict=False))
    return next((at for at, (own, theirs) in enumerate(pairs) if stem(own) != stem(theirs)), len(pairs))


def _stems(words: Words) -> Words:
    return tuple(stem(word) for word in words if word != "the")
