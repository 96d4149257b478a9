"""What kind of record a statement in a note is, going by its checkbox and by the headings above it."""

import re
from dataclasses import replace

from memory.models import Kind
from review.imports import dates, statuses
from review.imports.found import Found
from review.imports.markdown import Statement
from review.imports.markdown.wording import rules_out
from review.imports.statuses import Progress

TICKS = {
    **dict.fromkeys(["[ ]", "[]", "☐", "□", "⬜"], Progress.OPEN),
    **dict.fromkeys(["[x]", "[X]", "☑", "☒"], Progress.DONE),
    **dict.fromkeys(["[/]", "[~]"], Progress.STARTED),
    "[-]": Progress.DROPPED,
    "[>]": Progress.HELD,
}
SECTIONS = {
    Kind.TODO: re.compile(
        r"(?:open |pending |remaining |immediate )?(?:to[ -]?dos?|next steps?)|what.s left(?: to \w+)?|backlog"
        r"|(?:open|pending|remaining) (?:tasks|work)"
    ),
    Kind.PROBLEM: re.compile(r"(?:known|open|current) (?:issues|bugs|problems)|bugs"),
    Kind.DECISION: re.compile(r"(?:(?:active|key|recent|technical|design|architectur\w+) ){0,2}decisions(?: made)?"),
}
"""Headings under which each item is a record of that kind."""

# "[2026-01-05] - text", "(unknown) text" or "Jan 5, 2026: text". The date is group 1 or 2, and the text group 3.
DATED = re.compile(
    rf"(?:\*\*|`)?(?:[\[(]\s*({dates.SPELLING}|\d{{4}}-\d\d|unknown|date unknown|unknown date|no date|n/a)\s*[\])]"
    rf"(?:\*\*|`)?\s*[-:|\u2013\u2014]?|({dates.SPELLING})(?:\*\*|`)?\s*(?::(?:\*\*)?|[-|\u2013\u2014])(?=\s))\s*(.*)",
    re.I | re.S,
)
_DAY = re.compile(dates.SPELLING, re.I)
_TICK = re.compile(rf"({'|'.join(map(re.escape, TICKS))})\ufe0f?(?![(\[])\s*(\S.*)", re.S)
# The boxes of a checklist are ticked anew each time, so they are no work that waits.
_CHECKLIST = re.compile(r"\b(?:check ?lists?|before|criteria|definition of done|template|every|each|when)\b", re.I)
_IS_FINISHED = re.compile(
    r"^\W{0,4}(?:~~|✅|✔|✓|(?:done|fixed|resolved|completed)\W*[:)\]])|✅|\((?:done|fixed)\)", re.I
)
_SAYS_NOTHING_IS_THERE = re.compile(r"\W*(?:none|nothing|n/a|tbd|no (?:known|open|major|critical|current)\b)", re.I)


def learning(statement: Statement) -> Found:
    """Return the statement as a record of no particular kind. It takes its date from its line, or from a heading."""
    when = next((heading for heading in reversed(statement.path) if _DAY.fullmatch(heading)), None)
    if dated := DATED.match(statement.text):
        statement, when = replace(statement, text=dated[3]), dated[1] or dated[2]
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
    progress, text = tick_of(statement)
    if progress and not kind and any(map(_CHECKLIST.search, path)):
        return learning(replace(statement, text=text))
    if progress and kind != Kind.PROBLEM:
        kind, path = Kind.TODO, path if kind == Kind.TODO else statement.path
    if not kind or (not progress and _SAYS_NOTHING_IS_THERE.match(text)):
        return learning(statement)
    found = replace(learning(replace(statement, path=path, text=text)), kind=kind)
    if kind == Kind.DECISION:
        is_taken_back = text.startswith("~~") or any(map(rules_out, path))
        return learning(statement) if is_taken_back else found
    if progress in (None, Progress.OPEN):
        progress = Progress.DONE if not progress and _IS_FINISHED.search(text) else _progress_under(path, text)
    return replace(found, status=statuses.status_of(progress, kind))


def tick_of(statement: Statement) -> tuple[Progress | None, str]:
    """Return what an item's checkbox says, if it has one, and the text after it."""
    tick = _TICK.match(statement.text) if statement.is_item else None
    return (TICKS[tick[1]], tick[2]) if tick else (None, statement.text)


def section_of(statement: Statement) -> tuple[Kind | None, tuple[str, ...]]:
    """Return the kind that a heading gives an item, and the path without that heading, which the kind now says."""
    if statement.is_item:
        for heading in reversed(statement.path):
            words = re.sub(r"^\W+|\W+$", "", heading.lower())
            if kind := next((kind for kind, pattern in SECTIONS.items() if pattern.fullmatch(words)), None):
                return kind, tuple(other for other in statement.path if other != heading)
    return None, statement.path


def _progress_under(path: tuple[str, ...], text: str) -> Progress:
    """Return how far work is that has no tick, going by a heading such as "Done", "Later" or "Won't do"."""
    if text.startswith("~~"):
        return Progress.DROPPED
    for heading in reversed(path):
        if progress := statuses.progress_of(heading):
            return progress
    return Progress.HELD if any(map(rules_out, path)) else Progress.OPEN
