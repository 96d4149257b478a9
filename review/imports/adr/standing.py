"""Whether a decision stands, going by a status that people write freely.

A status may tell the record's whole history, as in "Proposed in May, accepted in June". So it is read clause by clause,
and a word counts only where it begins one: "Accepted (Redis was rejected)" stands.
"""

import re
from typing import NamedTuple

from review.imports.markdown import wording

ACCEPTED = ""
SUPERSEDED = "Superseded"
PARTLY_SUPERSEDED = "Partly superseded"
AMENDED = "Later amended"
REJECTED = "Rejected"
LONGEST = 2_000

_ENDINGS = {
    SUPERSEDED: r"super[sc]eded|replaced|obsoleted by",
    "Reverted": r"reverted|reversed|rolled back|revoked|overturned",
    "No longer in force": r"deprecated|obsolete|retired|expired|outdated|archived|abandoned|no longer \w+",
}
_OTHERS = {
    REJECTED: r"rejected|declined|withdrawn|cancell?ed|dropped|not (?:accepted|approved|adopted)",
    ACCEPTED: r"accepted|approved|adopted|agreed|decided|implemented|active|final|done|completed?|amended|ratified"
    r"|in (?:force|effect|use)",
    "On hold, not decided": r"on hold|deferred|postponed|paused",
    "Proposed, not decided": r"propos(?:ed|al)|draft|pending|open|(?:in |under )?(?:review|discussion)|rfc|wip|tbd"
    r"|undecided|not yet \w+",
}
_FILLER = r"(?:(?:and|but|then|later|now|since|status|this|it|adr|decision|record|document|is|was|has been|fully) )*+"
_FIRST_CLAUSE = {label: re.compile(rf"{_FILLER}(?:{words})\b") for label, words in (_ENDINGS | _OTHERS).items()}
# Further on, "pending implementation" and "rejected options are below" are about something else.
_LATER_CLAUSE = _FIRST_CLAUSE | {
    label: re.compile(rf"{_FILLER}(?:{words})(?:$| (?:on|in|by|at|as|after|since|with|because|due)\b)")
    for label, words in _OTHERS.items()
}
_CLAUSE_END = re.compile(r"[,;.:()\n|/>\u2013\u2014→]| - ")
# A link, what is struck out, a box that is not ticked, a field that is empty, and a list of rejected options.
_NOT_THE_STATUS = re.compile(
    rf"\[[^\[\]]*+\]\([^()]*+\)|{wording.STRUCK}|\[ \][^\[\n,]*+|super[sc]eded.by\W*+(?:n/a|none|no|not|nothing)\b"
    r"|(?<=\n)rejected[ \w]{0,20}+: *+[a-z][^\n]*+"
)
_ONE_POINT = re.compile(r"§|\b(?:point|item|part) \d")
_TICK = re.compile(r"\[x\]")
_PARTLY = re.compile(r"\b(?:partly|partial(?:ly)?|in parts?|except|parts? of|sections?|portions?|mostly)\b", re.I)
_ENDED = re.compile(r"\b(?:super[sc]eded|replaced|reverted|deprecated|obsolete)\b")
_NOT_YET_SO = re.compile(r"\b(?:will|may|might|would|could|to be|not|if|unless|until)\b")
_ABOUT_OTHERS = re.compile(r"(?:partly |partially )?(?:super[sc]edes|replaces|amends|extends|see|relate[sd])\b")
MOST_STANDINGS = 3
"""A status with more of them than this is the list of choices from a template."""


class Standing(NamedTuple):
    label: str = ACCEPTED
    """What to put before the summary, such as "Rejected". It is empty for a decision that simply stands."""
    is_known: bool = True

    @property
    def is_in_force(self) -> bool:
        return self.is_known and self.label in (ACCEPTED, PARTLY_SUPERSEDED, AMENDED)


def read(status: str) -> Standing:
    """Read a status. A record that gives none stands, as most teams write down only what they have decided."""
    text = _TICK.sub(",", _NOT_THE_STATUS.sub(" ", status[:LONGEST].lower()))
    text = _ONE_POINT.sub(" section ", text)
    words = (" ".join(re.findall(r"[^\W\d_]+", clause)) for clause in _CLAUSE_END.split(text))
    clauses = [clause for clause in words if clause and not _ABOUT_OTHERS.match(clause)]
    if not clauses:
        return Standing(is_known=not status.strip() or bool(_ABOUT_OTHERS.search(text)))
    found = [_label(clause, _LATER_CLAUSE if at else _FIRST_CLAUSE) for at, clause in enumerate(clauses)]
    labels = [label for label in found if label is not None]
    is_a_list_of_choices = len(set(labels)) > (1 if "|" in text or " / " in text else MOST_STANDINGS)
    if found[0] is None or is_a_list_of_choices:
        return Standing(is_known=False)
    # A history may be told in either order, but no record comes back once it has ended.
    ending = next((label for label in _ENDINGS if label in labels), None)
    verdict = next((label for label in reversed(labels) if label in (ACCEPTED, REJECTED)), labels[0])
    if PARTLY_SUPERSEDED in labels and ending in (None, SUPERSEDED) and (ending or verdict != REJECTED):
        return Standing(PARTLY_SUPERSEDED)
    if not ending and verdict == ACCEPTED and "amended by" in text:
        return Standing(AMENDED)
    return Standing(ending or verdict)


def is_overtaken(status: str) -> bool:
    """Return whether the status says that the decision, or a part of it, does not hold."""
    return read(status).label in (*_ENDINGS, PARTLY_SUPERSEDED, AMENDED, REJECTED)


def _label(clause: str, patterns: dict[str, re.Pattern[str]]) -> str | None:
    label = next((label for label, pattern in patterns.items() if pattern.match(clause)), None)
    is_ended = _ENDED.search(clause) and (label or not _NOT_YET_SO.search(clause))
    # Something other than the record may be the subject, as in "paging is superseded by 12".
    if is_ended and (_PARTLY.search(clause) or (label is None and " by" in clause)):
        return PARTLY_SUPERSEDED
    return label
