"""The lines on what was tried in vain on a problem."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from memory.models import Attempt
from memory.recall.brief import queries
from memory.recall.past import Past
from memory.text.counts import number_of
from memory.text.limits import is_within, one_line
from memory.text.quoting import Line

LABELS: dict[str, str] = {
    Attempt.Outcome.FAILURE: "  Tried, failed",
    Attempt.Outcome.ABANDONED: "  Tried, abandoned",
    Attempt.Outcome.PARTIAL: "  Tried, helped in part",
}
WORDS = 140
DESCRIPTION = 80
"""A description is cut to this length only if its notes need the rest."""


class Tried(NamedTuple):
    lines: tuple[Line, ...]
    only_the_count: Line
    is_whole: bool


def today(problems: tuple[int, ...], most: int) -> dict[int, Tried]:
    """Return the newest `most` attempts in vain at each problem that has any, by the problem's key."""
    keys = _by_problem(queries.attempts_in_vain(problems))
    shown = tuple(pk for own in keys.values() for pk in own[:most])
    words = {pk: (outcome, description, notes) for pk, outcome, description, notes in queries.attempts(shown)}
    # An attempt may have been deleted between the two queries.
    return {
        problem: _describe([words[pk] for pk in own[:most] if pk in words], len(own)) for problem, own in keys.items()
    }


def then(past: Past, problems: tuple[int, ...], most: int) -> dict[int, Tried]:
    if not problems:
        return {}
    in_vain = [one for one in past.attempts(problems) if one.was_in_vain]
    words = {one.pk: (one.outcome, one.description, one.notes) for one in in_vain}
    keys = _by_problem((one.problem_id, one.pk) for one in in_vain)
    return {problem: _describe([words[pk] for pk in own[:most]], len(own)) for problem, own in keys.items()}


def _by_problem(attempts: Iterable[tuple[int, ...]]) -> dict[int, list[int]]:
    keys = defaultdict(list)
    for problem, pk in sorted(attempts, reverse=True):
        keys[problem].append(pk)
    return keys


def _describe(shown: list[tuple[str, str, str]], total: int) -> Tried:
    lines = []
    is_whole = len(shown) == total
    for outcome, description, notes in shown:
        limit = max(DESCRIPTION, WORDS - len(f" - {notes}")) if notes else WORDS
        text = f"{one_line(description, limit)} - {notes}" if notes else description
        lines.append(Line(LABELS[outcome], one_line(text, WORDS)))
        is_whole = is_whole and is_within(description, limit) and is_within(text, WORDS)
    if total > len(shown):
        lines.append(Line(f"  Tried in vain: {total - len(shown)} more"))
    return Tried(tuple(lines), Line(f"  Tried in vain: {number_of(total, 'attempt')}"), is_whole)
