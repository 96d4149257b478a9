"""Which records get a line in the brief."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain, zip_longest
from typing import NamedTuple

from identity.actor import Actor
from memory.models import Kind, Project
from memory.recall import index, search
from memory.recall.brief import queries
from memory.recall.brief.queries import Dispute, Entry
from memory.recall.past import Past
from memory.recall.search import Scope
from memory.recall.similarity import gist

FOLDED = (Kind.DECISION, Kind.LEARNING)
"""Logging one of these again adds no knowledge, so it adds no line."""
READ_AHEAD = 4
FOCUS_KINDS = (Kind.DECISION, Kind.LEARNING, index.SOLUTION)
FOCUS_ALIKE = 0.35
FOCUS_SHARE = 0.25
"""Of the best match's score, below which a record only happens to share a word with the focus."""


class Chosen(NamedTuple):
    entry: Entry
    times: int = 1
    """How often it was logged, among those that were read."""
    solution: str = ""
    goes_first: bool = False
    """Whether it is the owner's, and has a place that no record of an app can take."""


Choice = dict[Kind, list[Chosen]]


def usual(project: int, kind: Kind, most: int) -> list[Chosen]:
    """Open work by priority and changes by age. Knowledge takes turns: one for being new, one for its weight."""
    owners = queries.owners(project, kind, _owners_places(kind, most))
    if kind not in FOLDED:
        return _in_order(map(Entry._make, queries.entries(project, kind, most)), map(Entry._make, owners))
    rows = [*queries.entries(project, kind, most * READ_AHEAD), *queries.weighty(project, kind, most)]
    if len(owners) == most:
        rows += queries.owners_weighty(project, kind, most)
    return _owners_first(_taking_turns(map(Entry._make, [*owners, *rows])), most)


def in_the_past(past: Past, kind: Kind, most: int) -> tuple[list[Chosen], int]:
    """With the number of those that were open, or not yet replaced."""
    records, total = past.current(kind, most * READ_AHEAD if kind in FOLDED else most)
    owners, _ = past.current(kind, _owners_places(kind, most), only_owners=True)
    if kind not in FOLDED:
        return _in_order(map(Entry.of, records), map(Entry.of, owners)), total
    entries = {record.pk: Entry.of(record) for record in [*owners, *records]}
    return _owners_first(_folded(entries.values()), most), total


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
    solutions = scope.solutions(records)
    chosen: Choice = {}
    for each in _owners_first(_folded(map(Entry.of, records)), most):
        solution = solutions.get(each.entry.pk)
        solved = each._replace(solution=solution.summary) if solution else each
        chosen.setdefault(Kind(each.entry.kind), []).append(solved)
    return chosen, found.note


def without(chosen: Choice, shown_already: Choice) -> Choice:
    """An app's repeat of the owner's words does not stand in for them."""
    shown = entries_in(shown_already)
    keys, told = {entry.pk for entry in shown}, {(entry.kind, gist(entry.summary)) for entry in shown}

    def is_told(entry: Entry) -> bool:
        is_repeat = entry.kind in FOLDED and not entry.is_confirmed and (entry.kind, gist(entry.summary)) in told
        return entry.pk in keys or is_repeat

    return {kind: [each for each in some if not (shown and is_told(each.entry))] for kind, some in chosen.items()}


def entries_in(*choices: Choice) -> list[Entry]:
    return [each.entry for chosen in choices for some in chosen.values() for each in some]


def sides(disputes: Collection[Dispute], entries: Collection[Entry], most: int) -> list[Chosen]:
    """Both sides of that many disputes: those over the owner's words first, and then the newest."""
    by_key = {entry.pk: entry for entry in entries}
    pairs = [[by_key[each.newer], by_key[each.older]] for each in disputes if {each.newer, each.older} <= by_key.keys()]
    pairs.sort(key=lambda pair: not any(side.is_confirmed for side in pair))
    in_order = (side for pair in pairs[:most] for side in sorted(pair, key=lambda side: not side.is_confirmed))
    return list({side.pk: Chosen(side, goes_first=side.is_confirmed) for side in in_order}.values())


def _owners_places(kind: Kind, most: int) -> int:
    """Of work and changes the owner is sure of half, since what an app found may be the more urgent."""
    return most if kind in FOLDED else (most + 1) // 2


def _in_order(first: Iterable[Entry], owners: Iterable[Entry]) -> list[Chosen]:
    """Both are in the same order, so those of the owner's that are not among the first come after them."""
    chosen = {entry.pk: Chosen(entry) for entry in first}
    return list((chosen | {entry.pk: Chosen(entry, goes_first=True) for entry in owners}).values())


def _owners_first(chosen: list[Chosen], most: int) -> list[Chosen]:
    """If the owner's fill every place, the first of the apps' comes on top."""
    owners = [each._replace(goes_first=True) for each in chosen if each.entry.is_confirmed][:most]
    return owners + [each for each in chosen if not each.entry.is_confirmed][: max(1, most - len(owners))]


def _taking_turns(entries: Iterable[Entry]) -> list[Chosen]:
    distinct = {entry.pk: entry for entry in entries}.values()
    newest = _folded(sorted(distinct, key=lambda entry: (entry.created_at, entry.pk), reverse=True))

    def in_turns(some: list[Chosen]) -> list[Chosen]:
        weighty = sorted(filter(_weight, some), key=_weight, reverse=True)
        return list({each.entry.pk: each for each in chain(*zip_longest(some, weighty)) if each}.values())

    owners = [each for each in newest if each.entry.is_confirmed]
    return in_turns(owners) + in_turns([each for each in newest if not each.entry.is_confirmed])


def _weight(chosen: Chosen) -> int:
    """The owner's records all have the same stored weight, and an app's repeats must not choose among them."""
    entry = chosen.entry
    if entry.is_confirmed:
        return 1 if entry.category in queries.LASTING or entry.checked_at else 0
    return entry.weight + min(2, chosen.times - 1)


def _folded(entries: Iterable[Entry]) -> list[Chosen]:
    """Of repeats the first stays, unless another is the owner's."""
    distinct: dict[object, Entry] = {}
    times: Counter[object] = Counter()
    for entry in entries:
        key = entry.kind, gist(entry.summary), entry.status and entry.pk  # Two problems may have other solutions.
        times[key] += 1
        if key not in distinct or (entry.is_confirmed and not distinct[key].is_confirmed):
            distinct[key] = entry
    return [Chosen(entry, times[key]) for key, entry in distinct.items()]
