"""The text that a hook adds to a chat."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from identity.actor import Actor
from memory.models import Kind, Project, Record, Solution
from memory.models.projects import EVERYWHERE_NAME
from memory.recall import similarity
from memory.recall.brief import entries, queries
from memory.recall.brief.choice import Chosen
from memory.recall.brief.entries import Tag
from memory.recall.brief.queries import Dispute, Entry
from memory.text.quoting import fenced

CHARACTERS = 1_200
LIMITS = (800, 600, 450, 360, 300, 250, 210, 180, 160, 140)
"""A record may have so many characters of its own words."""
MOST_ATTEMPTS = 4


class Recalled(NamedTuple):
    text: str
    """The whole text to add, or "" for silence."""
    records: list[int]
    """The keys of the records that it tells."""


SILENCE = Recalled("", [])


def without_repeats(records: Sequence[Record]) -> list[Record]:
    """Keep one of the records that say the same: the owner's, or else the first. Two problems never do.

    The brief folds repeats by their summaries alone. A hook also tells the reasons, so here the details must match too.
    """
    distinct: dict[object, Record] = {}
    for record in records:
        key = record.pk if record.kind == Kind.PROBLEM else (similarity.gist(record.summary), record.details)
        if key not in distinct or (record.is_confirmed and not distinct[key].is_confirmed):
            distinct[key] = record
    return list(distinct.values())


def write(heading: str, records: Sequence[Record], project: Project, actor: Actor) -> Recalled:
    """Word the records, best first. The fewer they are, the more each may say."""
    if not records:
        return SILENCE
    problems = [record for record in records if record.kind == Kind.PROBLEM]
    solved = Solution.objects.filter(problem__in=problems) if problems else []
    solutions = {one.problem_id: _solution(one) for one in solved}
    chosen = [Chosen(Entry.from_record(record), solution=solutions.get(record.pk, "")) for record in records]
    disputes = map(Dispute._make, queries.disputes_over(tuple(record.pk for record in records)))
    attempts = MOST_ATTEMPTS if len(records) == 1 else 2
    tags = entries.current_tags(project.pk, [one.entry for one in chosen], disputes, actor, most_attempts=attempts)
    for record in records:
        if record.pinned_at:
            tags[record.pk].append(Tag("pinned by the user"))
        if record.project_id != project.pk:
            tags[record.pk].append(Tag(f"in {EVERYWHERE_NAME}"))
    # The words are cut ever shorter, and then the last records are left out. The best one is always told.
    for count, limit in product(range(len(chosen), 0, -1), LIMITS):
        items = [entries.make_recalled_item(one, tags, limit) for one in chosen[:count]]
        text = "\n".join([heading, *fenced(line for item in items for line in item.lines)])
        if len(text) <= CHARACTERS:
            break
    return Recalled(text, [item.record for item in items])


def _solution(solution: Solution) -> str:
    return f"{solution.summary} - {solution.key_insight}" if solution.key_insight else solution.summary
