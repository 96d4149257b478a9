"""Findings and outcomes as lines for a terminal."""

from collections.abc import Iterator

from flowstate_site.install import places
from flowstate_site.install.checkup import Finding, Level
from flowstate_site.install.outcomes import Outcome
from identity import terminal


def of_outcome(outcome: Outcome, *, as_plan: bool) -> Iterator[str]:
    verb = outcome.verb.as_plan if as_plan else outcome.verb
    return _lines(verb, 14, outcome.subject, places.shown(outcome.path), outcome.note)


def of_finding(finding: Finding, width: int = 7) -> Iterator[str]:
    level = finding.level.upper() if finding.level is Level.FAULT else finding.level
    return _lines(level, width, finding.subject, finding.text, finding.fix and f"Fix: {finding.fix}")


def _lines(word: str, width: int, subject: str, text: str, more: str) -> Iterator[str]:
    head = f"{word:<{width}}{subject:<18}"
    yield terminal.escape(head + text)
    if more:
        yield terminal.escape(" " * len(head) + more)
