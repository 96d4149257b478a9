"""The text that a hook adds to a chat."""

from collections.abc import Sequence
from typing import NamedTuple

from identity.actor import Actor
from memory.models import Kind, Project, Record, Solution
from memory.recall import similarity
from memory.recall.brief import entries
from memory.recall.brief.choice import Chosen
from memory.recall.brief.queries import Entry
from memory.text import limits
from memory.text.quoting import fenced

CHARACTERS = 1_200


class Recalled(NamedTuple):
    text: str
    """The whole text to add, or "" for silence."""
    records: list[int]
    """The keys of the records that it tells."""


SILENCE = Recalled("", [])


def without_repeats(records: Sequence[Record]) -> list[Record]:
    """Keep one of the records that say the same: the owner's, or else the first. Two problems never do."""
    distinct: dict[object, Record] = {}
    for record in records:
        key = record.pk if record.kind == Kind.PROBLEM else (similarity.gist(record.summary), record.details)
        if key not in distinct or (record.is_confirmed and not distinct[key].is_confirmed):
            distinct[key] = record
    return list(distinct.values())


def write(heading: str, records: Sequence[Record], project: Project, actor: Actor) -> Recalled:
    solutions = dict(Solution.objects.filter(problem__in=records).values_list("problem", "summary"))
    chosen = [Chosen(Entry.from_record(record), solution=solutions.get(record.pk, "")) for record in records]
    tags = entries.current_tags(project.pk, [one.entry for one in chosen], (), actor)
    items = [entries.make_item(one, tags, in_full=True, names_kind=True) for one in chosen]
    items = limits.take_within(items, CHARACTERS, lambda item: item.length)
    if not items:
        return SILENCE
    text = "\n".join([heading, *fenced(line for item in items for line in item.lines)])
    return Recalled(text, [record.pk for record in records[: len(items)]])
