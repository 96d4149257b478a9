"""What other tools' words for the state of work mean here."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from memory.models import Category, Kind, Priority, Record
from memory.models.records import PRIORITIES
from memory.text import limits, secrets
from review.imports.found import Found, Remark, labelled, paragraphs

Status = Record.Status


class Progress(Enum):
    OPEN = auto()
    STARTED = auto()
    HELD = auto()
    """It is not finished, and nobody should take it up now."""
    DONE = auto()
    DROPPED = auto()


_WORDS = {
    Progress.OPEN: "open, pending, todo, new, ready, backlog, planned, not started, up next",
    Progress.STARTED: "in progress, started, doing, wip, active, hooked, ongoing, investigating",
    Progress.HELD: "blocked, deferred, on hold, paused, postponed, waiting, later, someday, icebox, draft, pinned, "
    "review, in review",
    Progress.DONE: "done, closed, complete, completed, finished, fixed, resolved, solved, shipped, implemented",
    Progress.DROPPED: "cancelled, canceled, won't do, won't fix, not planned, dropped, abandoned, rejected, skipped, "
    "duplicate, obsolete, superseded, deprecated, archived",
}
_STATUSES = {
    Progress.OPEN: (Status.PENDING, Status.OPEN),
    Progress.STARTED: (Status.IN_PROGRESS, Status.INVESTIGATING),
    Progress.HELD: (Status.BLOCKED, Status.BLOCKED),
    Progress.DONE: (Status.DONE, Status.SOLVED),
    Progress.DROPPED: (Status.CANCELLED, Status.WONT_FIX),
}


def _letters(word: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", word).casefold())


_PROGRESS = {_letters(word): progress for progress, words in _WORDS.items() for word in words.split(",")}


def progress_of(word: str) -> Progress | None:
    return _PROGRESS.get(_letters(word))


def status_of(progress: Progress, kind: Kind | None) -> str:
    of_todo, of_problem = _STATUSES[progress]
    return of_problem if kind == Kind.PROBLEM else of_todo


def with_status(found: Found, word: str) -> Iterator[Found | Remark]:
    """Yield a todo or problem with the status that its source calls `word`. One that we do not know holds it up."""
    progress = progress_of(word) if word else Progress.OPEN
    if progress is None:
        yield unknown(word, found.line, "It comes in as blocked")
    status = status_of(progress or Progress.HELD, found.kind)
    says_more = progress in (None, Progress.HELD, Progress.DROPPED) and _letters(word) != _letters(status)
    details = paragraphs(labelled(status=word), found.details) if says_more else found.details
    yield replace(found, status=status, details=details)


def left_over(found: Found, why: str) -> Found:
    """Return open work whose note or parent is closed. It was never finished, and is not waiting to be done either."""
    return replace(found, status=Status.BLOCKED, priority=Priority.LOW, details=paragraphs(why, found.details))


def not_in_force(found: Found, label: str) -> Found:
    """Return a decision as a learning that says why, so that no brief shows it as one that stands."""
    return replace(found, kind=Kind.LEARNING, category=Category.ARCHITECTURE, text=f"{label}: {found.text}")


def unknown(word: str, line: int, outcome: str) -> Remark:
    return Remark(line, f'its status, "{quoted(word)}", is not one that FlowState knows. {outcome}')


def quoted(word: str) -> str:
    return limits.one_line(secrets.without(word), 50)


def with_priority(found: Found, word: str) -> Found:
    """Return the record with the priority of that name. A name that we do not know is kept in the details."""
    if priority := PRIORITIES.get(_letters(word)):
        return replace(found, priority=priority)
    return replace(found, details=paragraphs(found.details, labelled(priority=word)))
