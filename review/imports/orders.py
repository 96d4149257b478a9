"""Which statements give an order, and so may be proposed as hard rules."""

import re

from review.imports.markdown import Statement, wording

BAN, BAN_LATER_ON, DUTY = 3, 2, 1

# What may come before an order: a sign, or a word such as "IMPORTANT:".
_OPENING = r"\W{0,8}(?:[A-Z][\w -]{2,30}:\W{1,8})?(?:(?:please|you|we|agents?) )?"
# "Never uses tabs" and "never executed" describe something.
_NO_DESCRIPTION = r"(?!\w+(?:[^aus]s|[^e]ed)\b)"
_BAN = re.compile(
    rf"{_OPENING}(?:(?:should |must |may )?(?:never|do not|don.t|must not|mustn.t|shall not):? {_NO_DESCRIPTION}"
    r"(?!worry|hesitate|forget|be afraid|have to|need)|(?:strictly )?(?:forbidden|prohibited)\b)",
    re.I,
)
_LOUD_BAN = re.compile(
    r"(?<!is )(?<!are )(?<!DO and )(?<!/)\b(?:NEVER|FORBIDDEN|(?:DO|MUST|[Dd]o|[Mm]ust) NOT|DON.T|must never)\b"
)
_BANNING_HEADING = re.compile(
    r"\W*(?:you (?:must|should) (?:not|never)|never|do not|don.?ts?|must not|forbidden|prohibited|banned)\b"
    r"(?! (?:and|/))|(?!.* and ).*\b(?:never|not) (?:to )?do\b",
    re.I,
)
_DUTY = re.compile(rf"^{_OPENING}always {_NO_DESCRIPTION}|(?<!what )(?<!that )(?<!which )\bmust\b", re.I)
_ONLY_SHOWN = re.compile(
    r"\b(?:examples?|bad|wrong|incorrect|old|deprecated|obsolete|rejected|proposed|myths?|exceptions?)\b", re.I
)
_ASIDE = re.compile(r" \([^()]*+\)")
_CODE = re.compile(r"`[^`]*+`")


def rank(statement: Statement) -> int:
    """Return how surely the statement is a rule, or 0. One with details is none, since a rule has only its line."""
    text = _ASIDE.sub("", _CODE.sub("code", statement.text)).replace("*", "")
    is_incomplete = wording.ends_with_colon(text) or (not statement.is_item and wording.points_ahead(text))
    if statement.details or statement.left_out_as or is_incomplete or text.endswith("?"):
        return 0
    label = text.partition(":")[0] if ":" in text[:30] else ""
    is_struck_out = wording.begins_struck_out(text) or any(map(wording.is_struck_out, statement.path))
    if is_struck_out or any(map(_ONLY_SHOWN.search, [*statement.path, label])):
        return 0
    if _BAN.match(text) or _is_under_a_ban(statement):
        return BAN
    if _LOUD_BAN.search(text) or any(map(_BAN.match, wording.sentences(text))):
        return BAN_LATER_ON
    return DUTY if _DUTY.search(text) else 0


def _is_under_a_ban(statement: Statement) -> bool:
    if wording.refers_back(statement.text) or any(map(wording.verdict_of, statement.path[-1:])):
        return False
    return any(map(_BANNING_HEADING.match, statement.path))
