"""What kind of record a statement in a note is, going by its checkbox and by the headings above it."""

import re
from dataclasses import replace

from memory.models import Kind, Record
from review.imports import dates, note_progress, statuses
from review.imports.adr import standing
from review.imports.found import Found, Remark, paragraphs
from review.imports.markdown import Statement
from review.imports.markdown.wording import TICK_SIGNS, begins_struck_out, rules_out
from review.imports.statuses import Progress

TICKS = {
    **dict.fromkeys(["", *"☐□⬜"], Progress.OPEN),
    **dict.fromkeys(f"{TICK_SIGNS}☑☒", Progress.DONE),
    **dict.fromkeys("/~", Progress.STARTED),
    "-": Progress.DROPPED,
}
"""What the sign in a checkbox means. In a list of work, any other holds it up and stays before its words."""
SECTIONS = {
    Kind.TODO: re.compile(
        r"(?:open |pending |remaining |immediate )?(?:to[ -]?dos?|next steps?)|what.s left(?: to \w+)?|backlog"
        r"|(?:open|pending|remaining) (?:tasks|work)|(?:immediate|next) priorities"
    ),
    Kind.PROBLEM: re.compile(r"(?:known|open|current) (?:issues|bugs|problems)|bugs"),
    Kind.DECISION: re.compile(r"(?:(?:active|key|recent|technical|design|architectur\w+) ){0,2}decisions(?: made)?"),
}
"""Headings under which each item is a record of that kind."""

# "[2026-01-05] - text", "(unknown) text" or "Jan 5, 2026: text". The date is group 1 or 2, and the text group 3.
DATED = re.compile(
    rf"(?:\*\*|`)?(?:[\[(]\s*({dates.SPELLING}|\d{{4}}-\d\d|unknown|date unknown|unknown date|no date|n/a)\s*[\])]"
    rf"(?:\*\*|`)?\s*[-:|.\u2013\u2014]?|({dates.SPELLING})(?:\*\*|`)?\s*(?::(?:\*\*)?|[-|·\u2013\u2014])(?=\s))\s*(.*)",
    re.I | re.S,
)
_DAY = re.compile(dates.SPELLING, re.I)
_TICK = re.compile(rf"(\[ *+(?:[{TICK_SIGNS}]|[^\w\s\[\]])?\ufe0f? *+\]|[☐☑☒□⬜])\ufe0f?(?![(\[])\s*(\S.*)", re.S)
# The boxes of a checklist are ticked anew each time, so they are no work that waits.
_CHECKLIST = re.compile(r"\b(?:check ?lists?|before|criteria|definition of done|template|every|each|when)\b", re.I)
_NO_RECORDS_OF_THE_KIND = re.compile(
    r"\W*(?:notes?|references?|links|resources|legend|about|background|workarounds?|current state|steps to reproduce"
    r"|(?:[\w-]+ ){0,4}(?:rules|instructions|guidelines|conventions|principles|workflow))\W*",
    re.I,
)
# A line such as "**Expected**: a blue page" describes the work that it stands under, and is none itself.
_DESCRIBES_WORK = re.compile(
    r"\**(?:(?:expected|actual|current)(?: \w+)?|symptoms?|impact|(?:\w+ )?cause|files?|status|priority|example)"
    r"(?:\*\*:|:\*\*)",
    re.I,
)
_UNDECIDED = re.compile(
    r"\b(?:propos\w+|pending|open|questions?|consider\w+|draft|future|needed|to be|undecided)\b", re.I
)
_SAYS_NOTHING_IS_THERE = re.compile(
    r"\W*(?:none(?! of)|nothing|n/a|tbd|no (?:known|open|major|critical|current))\b", re.I
)


def learning(statement: Statement) -> Found:
    """Return the statement as a record of no particular kind. It takes its date from its line, or from a heading."""
    when = next((heading for heading in reversed(statement.path) if _DAY.fullmatch(heading)), None)
    if dated := DATED.match(statement.text):
        # A bold line may have begun with the date.
        opening = "**" if statement.text.startswith("**") and dated[3].count("**") % 2 else ""
        statement, when = replace(statement, text=opening + dated[3], number=""), dated[1] or dated[2]
    return Found(
        text=statement.summary if statement.text else "",
        details=statement.details,
        line=statement.line,
        when=when,
        left_out_as=statement.left_out_as,
    )


def record(statement: Statement) -> Found:
    """Return the statement as a todo, a problem or a decision where the note says so, and otherwise as `learning`."""
    kind, path = section_of(statement)
    tick, text = tick_of(statement)
    if tick is Progress.OPEN and not kind and is_in_a_checklist(statement):
        return learning(replace(statement, text=text))
    if tick:
        if kind not in Record.STATUSES:
            kind, path = Kind.TODO, statement.path
        return as_kind(replace(statement, path=path, text=text), kind, tick)
    # Among known issues, a tick mark is set before what works.
    is_no_problem = kind == Kind.PROBLEM and text.startswith("✅")
    if (
        not kind
        or is_no_problem
        or _SAYS_NOTHING_IS_THERE.match(text)
        or _DESCRIBES_WORK.match(text)
        or any(map(_NO_RECORDS_OF_THE_KIND.fullmatch, path))
    ):
        return learning(statement)
    found = as_kind(replace(statement, path=path), kind)
    return found if found.kind else learning(statement)


def as_kind(statement: Statement, kind: Kind, tick: Progress | None = None) -> Found:
    """Return a record of the kind, in the state that its marks and headings give it. A doubtful decision is none."""
    if kind == Kind.DECISION:
        is_doubtful = any(rules_out(heading) or _UNDECIDED.search(heading) for heading in statement.path)
        if is_doubtful or begins_struck_out(statement.text) or statement.text.endswith("?"):
            return learning(statement)
    found = replace(learning(replace(statement, number="")), kind=kind)
    if kind in Record.STATUSES:
        progress = tick if tick not in (None, Progress.OPEN) else None
        found.status = statuses.status_of(progress or note_progress.of(statement, has_empty_box=bool(tick)), kind)
    return found


def is_in_a_checklist(statement: Statement) -> bool:
    return any(map(_CHECKLIST.search, statement.path))


def tick_of(statement: Statement) -> tuple[Progress | None, str]:
    """Return what an item's checkbox says, if it has one, and the text after it."""
    tick = _TICK.match(statement.text) if statement.is_item else None
    if not tick:
        return None, statement.text
    if progress := TICKS.get(tick[1].strip("[] \ufe0f")):
        return progress, tick[2]
    # Elsewhere, "[+]" may mean an advantage, and "[*]" may begin a line of a log.
    return Progress.HELD if section_of(statement)[0] in Record.STATUSES else None, statement.text


def section_of(statement: Statement) -> tuple[Kind | None, tuple[str, ...]]:
    """Return the kind that a heading gives an item, and the path without that heading, which the kind now says."""
    if statement.is_item:
        for heading in reversed(statement.path):
            words = re.sub(r"^\W+|\W+$", "", heading.lower())
            subject, *more = re.split(r": | \(", words, maxsplit=1)
            if kind := next((kind for kind, pattern in SECTIONS.items() if pattern.fullmatch(subject)), None):
                return kind, tuple(other for other in statement.path if more or other != heading)
    return None, statement.path


def remarks_on(status: str) -> list[Remark]:
    """Return a remark if a note's status is not known."""
    if not status or statuses.progress_of(status) or standing.read(status).is_known:
        return []
    return [statuses.unknown(status, 0, "Its todos come in as blocked, and its decisions as learnings")]


def under_status(found: Found, status: str, statement: Statement) -> Found:
    """Return the record as its note's status leaves it. What is written in a finished note is not to be taken up."""
    progress = statuses.progress_of(status)
    if not status or progress in (Progress.OPEN, Progress.STARTED):
        return found
    stands = standing.read(status)
    if found.kind not in Record.STATUSES:
        holds = progress is Progress.DONE or stands.is_in_force
        if holds or not (found.kind == Kind.DECISION or progress is Progress.DROPPED or stands.is_known):
            return found
        return replace(statuses.not_in_force(found, f"In a note marked {statuses.quoted(status)}"), rule_rank=0)
    if found.status not in Record.OPEN or (stands.is_in_force and not progress):
        return found
    why = f"The status of its note is {statuses.quoted(status)}."
    if progress is Progress.DROPPED or (progress is Progress.DONE and not tick_of(statement)[0]):
        return replace(found, status=statuses.status_of(progress, found.kind), details=paragraphs(why, found.details))
    return statuses.left_over(found, why)
