"""Which records get a line in the brief."""

from collections.abc import Collection, Iterable
from itertools import chain, zip_longest
from typing import NamedTuple

from flowstate_site.lib.db import key_lists
from identity.actor import Actor
from memory.models import Kind, Project, Record
from memory.recall import index, search
from memory.recall.brief import queries
from memory.recall.brief.queries import Dispute, Entry
from memory.recall.brief.sizes import SUMMARY, Size
from memory.recall.instructions.lines import Loaded
from memory.recall.muted import Muted
from memory.recall.past import Past
from memory.recall.search import Scope
from memory.recall.similarity import gist
from memory.text import limits

FOLDED = (Kind.DECISION, Kind.LEARNING)
"""Logging a record of these kinds again adds no knowledge, so it adds no line."""
READ_AHEAD = 4
"""If repeats have taken some of a kind's places, this many times as many records are read."""
SHORT_LINE = 50
"""Few lines of a record are shorter than this."""
SHORTEST_LABEL = len("- [low] #1 | \n")
BESIDE_THE_RECORDS = 350
"""The header, the fence and the last line take at least this many characters."""
FOCUS_KINDS = (Kind.DECISION, Kind.LEARNING, index.SOLUTION)
FOCUS_ALIKE = 0.35
FOCUS_SHARE = 0.25
"""Below this share of the best match's score, a record only happens to share a word with the focus."""


class Chosen(NamedTuple):
    entry: Entry
    times: int = 1
    """The record was logged this often, among those that were read."""
    solution: str = ""
    goes_first: bool = False
    """Whether the record is the owner's, and has a place that no record of an app can take."""
    repeats: tuple[int, ...] = ()
    """The keys of the other records that say the same."""


Choice = dict[Kind, list[Chosen]]


class Totals(NamedTuple):
    listed: dict[Kind, int]
    """How many current records there are of each kind. Of todos and problems, only the open ones count."""
    closed: dict[Kind, int]
    """How many todos or problems there are, if none of that kind is open."""

    def without(self, loaded: Loaded) -> "Totals":
        return self._replace(listed={kind: count - len(loaded.of_kind(kind)) for kind, count in self.listed.items()})


def count_today(project: int) -> Totals:
    still_open = {kind: queries.open_total(project, kind)[0][0] for kind in Record.STATUSES}
    current = count_current(project, [kind for kind in Kind if not still_open.get(kind)])
    return Totals(current | still_open, {kind: current[kind] for kind, count in still_open.items() if not count})


def count_current(project: int, kinds: Iterable[Kind]) -> dict[Kind, int]:
    replaced: dict[str, int] = dict(queries.replaced_totals(project))
    return {kind: queries.total(project, kind)[0][0] - replaced.get(kind, 0) for kind in kinds}


def count_past(past: Past) -> Totals:
    listed = {kind: past.count(kind) for kind in Kind}
    return Totals(listed, {kind: past.count(kind, with_closed=True) for kind in Record.STATUSES if not listed[kind]})


def places(kind: Kind, size: Size, totals: Totals) -> int:
    """Return how many records of the kind are worth reading."""
    most = size.records[kind].items
    return min(most, max(2, _most_characters(kind, size, totals) // SHORT_LINE)) if kind in FOLDED else most


def drop_hopeless(chosen: list[Chosen], kind: Kind, size: Size, totals: Totals) -> list[Chosen]:
    """Drop the records that come too late to get a line, which spares wording them. The apps' first one stays."""
    owners = [item for item in chosen if item.goes_first]
    apps = [item for item in chosen if not item.goes_first]
    kept = limits.take_within(
        [*owners, *apps],
        _most_characters(kind, size, totals),
        lambda item: SHORTEST_LABEL + min(len(item.entry.summary), SUMMARY[kind]),
    )
    keys = {item.entry.pk for item in (*kept, *owners[:1], *apps[:1])}
    return [item for item in chosen if item.entry.pk in keys]


def _most_characters(kind: Kind, size: Size, totals: Totals) -> int:
    """Return the room that the kind can hope for: its own or, if that is more, what the other kinds will leave."""
    others = (min(size.records[other].characters, SHORT_LINE * totals.listed[other]) for other in Kind if other != kind)
    return max(size.records[kind].characters, size.characters - BESIDE_THE_RECORDS - sum(others))


def choose_pinned(project: int) -> list[Chosen]:
    pinned = list(map(Entry._make, queries.pinned(project)))
    solved = tuple(entry.pk for entry in pinned if entry.status == Record.Status.SOLVED)
    solutions: dict[int, str] = dict(queries.solutions(solved))
    return [Chosen(entry, solution=solutions.get(entry.pk, ""), goes_first=True) for entry in pinned]


def choose_pinned_past(past: Past) -> list[Chosen]:
    pinned = list(map(Entry.from_record, past.pinned()))
    solved = [entry.pk for entry in pinned if entry.status == Record.Status.SOLVED]
    solutions = {pk: one.summary for pk, one in past.solutions(solved).items() if pk in solved} if solved else {}
    return [Chosen(entry, solution=solutions.get(entry.pk, ""), goes_first=True) for entry in pinned]


def choose_today(project: int, kind: Kind, most: int, without: Collection[int] = ()) -> list[Chosen]:
    """Choose open work by priority and changes by age. For knowledge, take a new record and a weighty one in turn."""
    left_out = key_lists.encode(without)
    owners = queries.owners(project, left_out, kind, _owners_places(kind, most))
    newest = queries.entries(project, left_out, kind, most)
    if kind not in FOLDED:
        return _in_order(map(Entry._make, newest), map(Entry._make, owners))
    rows = [*owners, *newest, *queries.weighty(project, left_out, kind, most)]
    if len(owners) == most:  # The owner may have older records, which the weighty ones must be chosen from too.
        rows += queries.owners_weighty(project, left_out, kind, most)
    chosen = _alternate(map(Entry._make, rows))
    if len(newest) == most and any(item.repeats for item in chosen):
        chosen = _alternate(map(Entry._make, [*rows, *queries.entries(project, left_out, kind, most * READ_AHEAD)]))
    return _owners_first(chosen, most)


def choose_past(past: Past, kind: Kind, most: int, without: Collection[int]) -> list[Chosen]:
    """Choose records as they were then."""
    records = past.current(kind, most, without=without)
    owners = past.current(kind, _owners_places(kind, most), only_owners=True, without=without)
    if kind not in FOLDED:
        return _in_order(map(Entry.from_record, records), map(Entry.from_record, owners))

    def fold(newest: list[Record]) -> list[Chosen]:
        return _fold_repeats({record.pk: Entry.from_record(record) for record in [*owners, *newest]}.values())

    chosen = fold(records)
    if len(records) == most and any(item.repeats for item in chosen):
        chosen = fold(past.current(kind, most * READ_AHEAD, without=without))
    return _owners_first(chosen, most)


def choose_for_focus(
    project: Project, focus: str, most: int, actor: Actor, past: Past | None, loaded: Loaded, muted: Muted
) -> tuple[Choice, str]:
    """Choose the decisions, learnings and solved problems that bear on a task. Return the search's note too."""
    as_of = past.moment if past else None
    scope = Scope(actor, project, FOCUS_KINDS, only_current=True, as_of=as_of, without=loaded.keys | muted.keys)
    found = search.by_query(scope, focus, limit=2 * most)
    best = max((hit.score for hit in found.hits.values()), default=0)
    close = {
        pk
        for pk, hit in found.hits.items()
        if hit.score >= FOCUS_SHARE * best and (hit.by_words or hit.by_file or hit.likeness >= FOCUS_ALIKE)
    }
    records = [record for record in found.records if record.pk in close and not muted.covers(record)]
    solutions = scope.solutions(records)
    chosen: Choice = {}
    for item in _owners_first(_fold_repeats(map(Entry.from_record, records)), most):
        solution = solutions.get(item.entry.pk)
        solved = item._replace(solution=solution.summary) if solution else item
        chosen.setdefault(Kind(item.entry.kind), []).append(solved)
    return chosen, found.note


def drop_muted(chosen: Iterable[Chosen], muted: Muted) -> list[Chosen]:
    return [item for item in chosen if not muted.covers(item.entry)]


def drop_shown(chosen: Choice, shown_already: Iterable[Chosen]) -> Choice:
    """Drop what is shown already. An app's repeat of the owner's words does not stand in for them."""
    shown = [item.entry for item in shown_already]
    keys = {entry.pk for entry in shown}
    gists = {(entry.kind, gist(entry.summary)) for entry in shown}

    def is_shown(entry: Entry) -> bool:
        is_repeat = entry.kind in FOLDED and not entry.is_confirmed and (entry.kind, gist(entry.summary)) in gists
        return entry.pk in keys or is_repeat

    return {kind: [item for item in items if not (shown and is_shown(item.entry))] for kind, items in chosen.items()}


def choose_sides(disputes: Collection[Dispute], entries: Collection[Entry], most: int) -> list[Chosen]:
    """Choose both sides of at most `most` disputes: those over the owner's words first, and then the newest."""
    by_key = {entry.pk: entry for entry in entries}
    pairs = [[by_key[item.newer], by_key[item.older]] for item in disputes if {item.newer, item.older} <= by_key.keys()]
    pairs.sort(key=lambda pair: not any(side.is_confirmed for side in pair))
    in_order = (side for pair in pairs[:most] for side in sorted(pair, key=lambda side: not side.is_confirmed))
    return list({side.pk: Chosen(side, goes_first=side.is_confirmed) for side in in_order}.values())


def _owners_places(kind: Kind, most: int) -> int:
    """Return the places kept for the owner's records: half for work and changes, where an app's may be more urgent."""
    return most if kind in FOLDED else (most + 1) // 2


def _in_order(first: Iterable[Entry], owners: Iterable[Entry]) -> list[Chosen]:
    """Add the owner's entries. Both lists are in the same order, so those not among `first` come after it."""
    chosen = {entry.pk: Chosen(entry) for entry in first}
    return list((chosen | {entry.pk: Chosen(entry, goes_first=True) for entry in owners}).values())


def _owners_first(chosen: list[Chosen], most: int) -> list[Chosen]:
    """Put the owner's records first. Even if they fill every place, add the first of the apps' records."""
    owners = [item._replace(goes_first=True) for item in chosen if item.entry.is_confirmed][:most]
    return owners + [item for item in chosen if not item.entry.is_confirmed][: max(1, most - len(owners))]


def _alternate(entries: Iterable[Entry]) -> list[Chosen]:
    """Take the newest and the weightiest in turn: first among the owner's records, and then among the apps'."""
    distinct = {entry.pk: entry for entry in entries}.values()
    newest = _fold_repeats(sorted(distinct, key=lambda entry: (entry.created_at, entry.pk), reverse=True))

    def interleave(items: list[Chosen]) -> list[Chosen]:
        weighty = sorted(filter(_weight, items), key=_weight, reverse=True)
        return list({item.entry.pk: item for item in chain(*zip_longest(items, weighty)) if item}.values())

    owners = [item for item in newest if item.entry.is_confirmed]
    return interleave(owners) + interleave([item for item in newest if not item.entry.is_confirmed])


def _weight(chosen: Chosen) -> int:
    """Return a record's weight for the choice. Repeats add to an app's record, but must not rank the owner's."""
    entry = chosen.entry
    if entry.is_confirmed:
        return 1 if entry.category in queries.LASTING or entry.checked_at else 0
    return entry.weight + min(2, chosen.times - 1)


def _fold_repeats(entries: Iterable[Entry]) -> list[Chosen]:
    """Fold repeats into one. The first stays, unless another is the owner's."""
    alike: dict[object, list[Entry]] = {}
    for entry in entries:
        # Only problems and todos have a status. Two that read the same may have different solutions, so both stay.
        key = entry.pk if entry.status else (entry.kind, gist(entry.summary))
        alike.setdefault(key, []).append(entry)
    chosen = []
    for group in alike.values():
        kept = next((entry for entry in group if entry.is_confirmed), group[0])
        chosen.append(Chosen(kept, len(group), repeats=tuple(entry.pk for entry in group if entry is not kept)))
    return chosen
