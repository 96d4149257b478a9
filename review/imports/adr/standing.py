"""Whether a decision stands, going by a status that people write freely.

A status may tell the record's whole history, as in "Proposed in May, accepted in June". So it is read clause by clause,
and a word counts only where it begins one: "Accepted (Redis was rejected)" stands.
"""

import re
from typing import NamedTuple

SUPERSEDED = "Superseded"
PARTLY_SUPERSEDED = "Partly superseded"

# In order of weight: what a record has come to outweighs what it was before.
_LABELS = {
    SUPERSEDED: r"super[sc]eded|replaced|obsoleted by",
    "Reverted": r"reverted|reversed|rolled back|revoked|overturned",
    "No longer in force": r"deprecated|obsolete|retired|expired|outdated|archived|no longer \w+",
    "Rejected": r"rejected|declined|withdrawn|abandoned|cancell?ed|dropped|not (?:accepted|approved|adopted)",
    "": r"accepted|approved|adopted|agreed|decided|implemented|active|final|done|completed?|in (?:force|effect|use)"
    r"|amended|ratified",
    "On hold, not decided": r"on hold|deferred|postponed|paused",
    "Proposed, not decided": r"propos(?:ed|al)|draft|pending|open|(?:in |under )?(?:review|discussion)|rfc|wip|tbd"
    r"|undecided|not yet \w+",
}
_FILLER = r"(?:(?:and|but|then|later|now|since|status|this|it|adr|decision|record|is|was|has been|fully) )*+"
_FIRST_CLAUSE = {label: re.compile(rf"{_FILLER}(?:{words})\b") for label, words in _LABELS.items()}
# Further on, "pending implementation" and "rejected options are below" are about something else.
_LATER_CLAUSE = {
    label: re.compile(rf"{_FILLER}(?:{words})(?:$| (?:on|in|by|at|as|after|since|with|because|due)\b)")
    for label, words in _LABELS.items()
}
_CLAUSE_END = re.compile(r"[,;.:()\n|/>\u2013\u2014→]| - ")
_NOT_THE_STATUS = re.compile(r"\[[^\[\]]*+\]\([^()]*+\)|~~[^~]*+~~")
_PARTLY = re.compile(r"\b(?:partly|partial(?:ly)?|in parts?|except|only|parts? of|sections?|portions?|mostly)\b", re.I)
_ENDED = re.compile(r"\b(?:super[sc]eded|replaced|reverted|deprecated)\b")
_ABOUT_OTHERS = re.compile(r"(?:partly |partially )?(?:super[sc]edes|replaces|amends|extends|see|relate[sd])\b")
MOST_STANDINGS = 3
"""A status with more of them than this is the list of choices from a template."""


class Standing(NamedTuple):
    label: str = ""
    """What to put before the summary, such as "Rejected". It is empty for a decision that simply stands."""
    is_known: bool = True

    @property
    def is_in_force(self) -> bool:
        return self.is_known and self.label in ("", PARTLY_SUPERSEDED)


def read(status: str) -> Standing:
    """Read a status. A record that gives none stands, as most teams write down only what they have decided."""
    text = _NOT_THE_STATUS.sub(" ", status[:2_000]).lower()
    words = (" ".join(re.findall(r"[^\W\d_]+", clause)) for clause in _CLAUSE_END.split(text))
    clauses = [clause for clause in words if clause and not _ABOUT_OTHERS.match(clause)]
    if not clauses:
        is_unsaid = not status.strip() or bool(_ABOUT_OTHERS.search(text))
        return Standing(is_known=is_unsaid)
    labels = [_label(clause, _LATER_CLAUSE if at else _FIRST_CLAUSE) for at, clause in enumerate(clauses)]
    if labels[0] is None or len(set(labels) - {None}) > MOST_STANDINGS:
        return Standing(is_known=False)
    weightiest = next((label for label in _LABELS if label in labels), "")
    is_partly = PARTLY_SUPERSEDED in labels or (weightiest == SUPERSEDED and is_partial(text))
    if weightiest in ("", SUPERSEDED) and is_partly:
        return Standing(PARTLY_SUPERSEDED)
    return Standing(weightiest)


def is_partial(text: str) -> bool:
    return bool(_PARTLY.search(_NOT_THE_STATUS.sub(" ", text)))


def _label(clause: str, patterns: dict[str, re.Pattern[str]]) -> str | None:
    label = next((label for label, pattern in patterns.items() if pattern.match(clause)), None)
    if _ENDED.search(clause) and (is_partial(clause) or (label is None and " by" in clause and "not " not in clause)):
        return PARTLY_SUPERSEDED  # As in "the part on caching is superseded by 12".
    return label
