"""Which statements give an order, and so may be proposed as hard rules."""

import re

from review.imports.markdown import Statement, wording

BAN, BAN_LATER_ON, DUTY = 3, 2, 1

# What may come before an order: a sign, emphasis, or a word such as "IMPORTANT:".
_OPENING = r"\W{0,8}(?:[A-Z][\w -]{2,30}[*_]{0,2}:\W{1,8})?(?:(?:please|you|we|agents?) )?"
_BAN = re.compile(
    rf"{_OPENING}(?:(?:should |must |may )?(?:never|do not|don.t|must not|mustn.t|shall not)[*_:]{{0,3}} "
    # "Never uses tabs" and "never executed" describe something.
    r"(?!\w+(?:[^aus]s|[^e]ed)\b|worry|hesitate|forget|be afraid|have to|need)"
    r"|(?:strictly )?(?:forbidden|prohibited)\b)",
    re.I,
)
_LOUD_BAN = re.compile(r"(?<!is )(?<!are )\b(?:NEVER|FORBIDDEN|(?:DO|MUST|[Dd]o|[Mm]ust) NOT|DON.T|must never)\b")
_BANNING_HEADING = re.compile(
    r"\W*(?:you (?:must|should) )?(?:never|do not|don.?ts?|must not|not|forbidden|prohibited|banned)\b(?! (?:and|yet))"
    r"|.*\b(?:never|not) (?:to )?do\b",
    re.I,
)
_DUTY = re.compile(rf"^{_OPENING}always (?!\w+(?:[^aus]s|[^e]ed)\b)|(?<!what )(?<!that )(?<!which )\bmust\b", re.I)
_ASIDE = re.compile(r" \([^()]*+\)")
_CODE = re.compile(r"`[^`]*+`")


def rank(statement: Statement) -> int:
    """Return how surely the statement is a rule, or 0. One with details is none, since a rule has only its line."""
    text = _ASIDE.sub("", _CODE.sub("code", statement.text))
    if statement.details or statement.left_out_as or text.startswith("~~") or wording.ends_with_colon(text):
        return 0
    if _BAN.match(text) or (statement.is_item and any(map(_BANNING_HEADING.match, statement.path))):
        return BAN
    if _LOUD_BAN.search(text) or any(map(_BAN.match, wording.sentences(text))):
        return BAN_LATER_ON
    return DUTY if _DUTY.search(text) else 0
