"""What a step of set-up did, or would do."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from flowstate_site.lib import terminal
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import places


class Verb(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    REMOVED = "removed"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"
    FAILED = "FAILED"

    @classmethod
    def of_writing(cls, *, existed: bool, is_same: bool) -> "Verb":
        if is_same:
            return cls.UNCHANGED
        return cls.UPDATED if existed else cls.CREATED

    @property
    def changes(self) -> bool:
        return self in (Verb.CREATED, Verb.UPDATED, Verb.REMOVED)

    @property
    def as_plan(self) -> str:
        return f"would {self.removesuffix('d')}" if self.changes else self


class Outcome(NamedTuple):
    verb: Verb
    subject: str
    path: Path
    note: str = ""


@contextmanager
def failure_noted(outcomes: list[Outcome], subject: str, path: Path) -> Iterator[None]:
    """Turn a failure into an outcome, so that one bad file keeps no other app from being connected."""
    try:
        yield
    except Refusal as refusal:
        outcomes.append(Outcome(Verb.FAILED, subject, path, f"{refusal} It was left as it is."))
    except OSError as error:
        outcomes.append(Outcome(Verb.FAILED, subject, path, f"{error.strerror}."))


def describe(outcome: Outcome, *, as_plan: bool) -> Iterator[str]:
    verb = outcome.verb.as_plan if as_plan else outcome.verb
    return aligned(verb, 14, outcome.subject, places.abbreviate(outcome.path), outcome.note)


def aligned(word: str, width: int, subject: str, text: str, more: str) -> Iterator[str]:
    head = f"{word:<{width}}{subject:<18}"
    yield terminal.escape(head + text)
    if more:
        yield terminal.escape(" " * len(head) + more)
