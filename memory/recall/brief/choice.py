"""Which records get a line in the brief."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import NamedTuple

from identity.actor import Actor
from memory.models import Kind, Project, Record
from memory.recall import index, search
from memory.recall.brief import queries
from memory.recall.brief.queries import Dispute, Entry
from memory.recall.likeness import gist
from memory.recall.past import Past
from memory.recall.search import Scope

FOLDED = (Kind.DECISION, Kind.LEARNING)
"""Logging one of these again adds no knowledge, so it adds no line."""
READ_AHEAD = 4
FOCUS_KINDS = (Kind.DECISION, Kind.LEARNING, index.SOLUTION)
FOCUS_ALIKE = 0.35
FOCUS_SHARE = 0.25
"""Of the best match's score, below which a record only happens to share a word with the focus."""
CHALLENGES_FOLLOWED = 3
"""A challenger may be challenged in turn, and each step costs a query."""


class Chosen(NamedTuple):
    entry: Entry
    times: int = 1
    """How often it was logged, among those that were read."""
    solution: str = ""


Choice = dict[Kind, list[Chosen]]


def usual(project: int, kind: Kind, most: int) -> list[Chosen]:
    """Open work by priority and changes by age. Knowledge takes turns: one for being new, one for its weight."""
    if kind not in FOLDED:
        return [Chosen(Entry._make(row)) for row in queries.entries(project, kind, most)]
    rows = [*queries.entries(project, kind, most * READ_AHEAD), *queries.weighty(project, kind, most)]
    return _taking_turns(map(Entry._make, rows))[:most]


def disputes_over(records: Iterable[int]) -> list[Dispute]:
    return list(map(Dispute._make, queries.disputes_over(tuple(records))))


def keys(chosen: Choice) -> list[int]:
    return [each.entry.pk for some in chosen.values() for each in some]


def with_challengers(chosen: Choice, shown_already: Choice) -> tuple[Choice, list[Dispute]]:
    """A challenged decision would be only a pointer, so its challenger takes its place. With the lines' disputes."""
    decisions = {each.entry.pk: each for each in chosen.get(Kind.DECISION, ())}
    disputes, places, elsewhere = disputes_over(keys(chosen)), list(decisions), set(keys(shown_already))
    known = set(keys(chosen))
    for _ in range(CHALLENGES_FOLLOWED):
        challengers = {
            each.older: each.newer
            for each in disputes
            if each.newer__kind == Kind.DECISION and each.newer not in elsewhere
        }
        places = [challengers.get(pk, pk) for pk in places]
        if not known.issuperset(places):
            known.update(places)
            disputes = disputes_over(known)
    order = list(dict.fromkeys([*places, *decisions]))[: len(decisions)]
    if missing := set(order) - decisions.keys():
        rows = Record.objects.filter(pk__in=missing).values_list(*Entry._fields)
        decisions |= {entry.pk: Chosen(entry) for entry in map(Entry._make, rows)}
    return chosen | {Kind.DECISION: [decisions[pk] for pk in order if pk in decisions]}, disputes


def in_the_past(past: Past, kind: Kind, most: int) -> tuple[list[Chosen], int]:
    """With the number of those that were open."""
    records, total = past.current(kind, most * READ_AHEAD if kind in FOLDED else most)
    entries = list(map(Entry.of, records))
    return (_folded(entries) if kind in FOLDED else list(map(Chosen, entries)))[:most], total * (
        kind in Record.STATUSES
    )


def for_focus(project: Project, focus: str, most: int, actor: Actor, past: Past | None) -> tuple[Choice, str]:
    """The decisions, learnings and solved problems that bear on a task, however old. With the search's note."""
    scope = Scope(actor, project, FOCUS_KINDS, only_current=True, as_of=past.moment if past else None)
    found = search.by_query(scope, focus, limit=2 * most)
    best = max((hit.score for hit in found.hits.values()), default=0)
    close = {
        pk
        for pk, hit in found.hits.items()
        if hit.score >= FOCUS_SHARE * best and (hit.by_words or hit.likeness >= FOCUS_ALIKE)
    }
    records = [record for record in found.records if record.pk in close]
    solutions, kinds = scope.solutions(records), {record.pk: Kind(record.kind) for record in records}
    chosen: Choice = {}
    for each in _folded(map(Entry.of, records))[:most]:
        solution = solutions.get(each.entry.pk)
        chosen.setdefault(kinds[each.entry.pk], []).append(each._replace(solution=solution.summary if solution else ""))
    return chosen, found.note


def _taking_turns(entries: Iterable[Entry]) -> list[Chosen]:
    newest = _folded(
        sorted(
            {entry.pk: entry for entry in entries}.values(),
            key=lambda entry: (entry.created_at, entry.pk),
            reverse=True,
        )
    )

    def weight(each: Chosen) -> int:
        return each.entry.weight + each.entry.is_confirmed + min(2, each.times - 1)

    weighty = sorted(filter(weight, newest), key=weight, reverse=True)
    return list({each.entry.pk: each for each in chain(*zip_longest(newest, weighty)) if each}.values())


def _folded(entries: Iterable[Entry]) -> list[Chosen]:
    """Of repeats the first stays, unless the owner has confirmed another."""
    distinct: dict[object, Entry] = {}
    times: Counter[object] = Counter()
    for entry in entries:
        key = gist(entry.summary), entry.status and entry.pk  # Two problems may read alike and have other solutions.
        times[key] += 1
        if key not in distinct or entry.is_confirmed:
            distinct[key] = entry
    return [Chosen(entry, times[key]) for key, entry in distinct.items()]
