"""The sections of the brief that list records: of today, or of an earlier moment."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from identity.actor import Actor
from memory.models import Conflict, Kind, Project, Record
from memory.models.projects import EVERYWHERE_NAME
from memory.models.records import short_name
from memory.recall.brief import choice, entries, more, queries
from memory.recall.brief.choice import Choice, Chosen, Totals
from memory.recall.brief.entries import Tags
from memory.recall.brief.queries import Dispute, Entry
from memory.recall.brief.sizes import Room, Size
from memory.recall.brief.trimming import Item, Section
from memory.recall.instructions.lines import Loaded
from memory.recall.muted import Muted
from memory.recall.past import Past

HEADINGS = {
    Kind.TODO: "Open todos",
    Kind.PROBLEM: "Open problems",
    Kind.DECISION: "Recent decisions",
    Kind.LEARNING: "Key learnings",
    Kind.CHANGE: "Recent changes",
}
FOCUS_NOUNS = {Kind.DECISION: "decision", Kind.LEARNING: "learning", Kind.PROBLEM: "solved problem"}
LISTING_TOOLS = {Kind.TODO: "manage_todos", Kind.PROBLEM: "manage_problems"}
DISPUTES_READ = 30
LEAST_FOR_A_PIN = 70
FEWEST_SHARES = 3
"""One pin gets no more than this share of the pins' room, however long its record is."""


class Selection(NamedTuple):
    """The records that may get a line, and how many there are of each sort."""

    project: int
    as_of: datetime | None
    pins: list[Chosen]
    shared_pins: list[Chosen]
    for_focus: Choice
    usual: Choice
    totals: Totals
    sides: list[Chosen]
    unsettled: Collection[int]
    """The keys of all records in the project's open conflicts."""
    loaded: Loaded
    """These records are no part of `totals`."""


class Listed(NamedTuple):
    pins: Section
    focus: list[Section]
    work: list[Section]
    knowledge: list[Section]
    changes: Section
    shared: list[Section]
    other_sides: Section
    flags: dict[int, str]
    loaded: list[Section]
    is_empty: bool


def list_today(
    project: Project,
    everywhere: int | None,
    size: Size,
    for_focus: Choice,
    newest: list[Dispute],
    actor: Actor,
    loaded: Loaded,
    muted: Muted,
) -> Listed:
    """List the project's records. `newest` are its last open conflicts, and `everywhere` is given if it may be read.

    The `muted` records get no line, and are counted among those that are left out.
    """
    totals = choice.count_today(project.pk).without(loaded)
    pins = choice.choose_pinned(project.pk)
    shared_pins = choice.choose_pinned(everywhere) if everywhere else []
    found = {
        kind: _choose_unmuted(project.pk, kind, choice.places(kind, size, totals), muted, loaded.of_kind(kind))
        for kind in Kind
        if totals.listed[kind]
    }
    for_focus, usual = _thin_out([*pins, *shared_pins], for_focus, found, size, totals)
    shown = _by_key(pins, *for_focus.values(), *usual.values())
    sides: list[Chosen] = []
    disputes: list[Dispute] = []
    unsettled: set[int] = set()
    if newest:
        disputes = list(dict.fromkeys([*newest, *_disputes_over(shown)[::-1][:DISPUTES_READ]]))
        missing = {pk for dispute in disputes for pk in (dispute.newer, dispute.older)} - shown.keys()
        known = [*shown.values(), *map(Entry._make, queries.by_key(tuple(missing)))]
        sides = choice.drop_muted(choice.choose_sides(disputes, known, size.other_sides.items // 2), muted)
        shown |= _by_key(sides)
        disputes = _disputes_over(shown)
        unsettled = {pk for pair in queries.open_sides(project.pk) for pk in pair}
    tags = entries.current_tags(project.pk, shown.values(), (), actor, most_attempts=size.attempts.items)
    learnings: list[Chosen] = []
    total = 0
    if everywhere:
        learnings, total = _choose_shared_learnings(everywhere, size.shared_learnings, shared_pins, muted)
        shared = _by_key(shared_pins, learnings)
        tags |= entries.current_tags(everywhere, shared.values(), (), actor, most_attempts=size.attempts.items)
        disputes += _disputes_over(shared)
    selection = Selection(project.pk, None, pins, shared_pins, for_focus, usual, totals, sides, unsettled, loaded)
    listed = _make_sections(selection, size, tags, disputes)
    if everywhere and total:
        pinned = {line.entry.pk for line in shared_pins if line.entry.kind == Kind.LEARNING}
        listed.shared.append(
            Section(
                f"Learnings from {EVERYWHERE_NAME}, shared by all projects",
                [entries.make_item(line, tags) for line in learnings],
                size.shared_learnings,
                total,
                f"learning{{s}} from {EVERYWHERE_NAME}",
                [more.of_kind(everywhere, Kind.LEARNING)],
                _items_of(pinned, [listed.pins]),
            )
        )
    return listed


def list_past(
    project: Project, everywhere: int | None, past: Past, size: Size, for_focus: Choice, loaded: Loaded
) -> Listed:
    totals = choice.count_past(past).without(loaded)
    pins = choice.choose_pinned_past(past)
    shared_pins = choice.choose_pinned_past(past.of([everywhere])) if everywhere else []
    found = {
        kind: choice.choose_past(past, kind, choice.places(kind, size, totals), loaded.keys)
        for kind in Kind
        if totals.listed[kind]
    }
    for_focus, usual = _thin_out([*pins, *shared_pins], for_focus, found, size, totals)
    disputes, known = [], []
    for conflict in past.every(Conflict):
        if conflict.status != Conflict.Status.OPEN:
            continue
        newer, older = past.one(Record, conflict.newer_id), past.one(Record, conflict.older_id)
        if newer and older:
            disputes.append(Dispute(newer.pk, newer.kind, newer.number, older.pk, older.kind, older.number, ""))
            known += [newer, older]
    unsettled = {record.pk for record in known}
    known = past.with_relations(known[-2 * DISPUTES_READ :])
    sides = choice.choose_sides(disputes[::-1], list(map(Entry.from_record, known)), size.other_sides.items // 2)
    shown = _by_key(pins, sides, *for_focus.values(), *usual.values())
    tags = entries.past_tags(past, shown.values(), size.attempts.items)
    if everywhere:
        tags |= entries.past_tags(past.of([everywhere]), _by_key(shared_pins).values(), size.attempts.items)
    selection = Selection(
        project.pk, past.moment, pins, shared_pins, for_focus, usual, totals, sides, unsettled, loaded
    )
    return _make_sections(selection, size, tags, disputes)


def _thin_out(
    pins: list[Chosen], for_focus: Choice, usual: Choice, size: Size, totals: Totals
) -> tuple[Choice, Choice]:
    """Drop from the focus what is pinned, and from the usual sections what is either, or cannot get a line."""
    for_focus = choice.drop_shown(for_focus, pins)
    usual = choice.drop_shown(usual, [*pins, *(line for lines in for_focus.values() for line in lines)])
    return for_focus, {kind: choice.drop_hopeless(lines, kind, size, totals) for kind, lines in usual.items()}


def _choose_unmuted(project: int, kind: Kind, most: int, muted: Muted, loaded: Collection[int] = ()) -> list[Chosen]:
    return choice.drop_muted(choice.choose_today(project, kind, most, [*loaded, *muted.keys]), muted)


def _choose_shared_learnings(everywhere: int, room: Room, pins: list[Chosen], muted: Muted) -> tuple[list[Chosen], int]:
    total = choice.count_current(everywhere, [Kind.LEARNING])[Kind.LEARNING]
    chosen = _choose_unmuted(everywhere, Kind.LEARNING, room.items, muted) if total else []
    return choice.drop_shown({Kind.LEARNING: chosen}, pins)[Kind.LEARNING], total


def _by_key(*groups: Iterable[Chosen]) -> dict[int, Entry]:
    return {line.entry.pk: line.entry for lines in groups for line in lines}


def _disputes_over(records: Collection[int]) -> list[Dispute]:
    return list(map(Dispute._make, queries.disputes_over(tuple(records))))


def _items_of(records: Collection[int], sections: Iterable[Section]) -> list[Item]:
    return [item for section in sections for item in section.records if item.record in records]


def _make_sections(selection: Selection, size: Size, tags: Tags, disputes: list[Dispute]) -> Listed:
    pins = _pins_section(selection, size, tags)
    focus = _focus_sections(selection, size.focus, tags)
    other_sides = Section(
        "Also unsettled, until the user decides",
        [entries.make_item(line, tags, names_kind=True) for line in selection.sides],
        size.other_sides,
        len(selection.unsettled),
        "unsettled record{s}",
        [] if selection.as_of else [more.listed_by("manage_review", selection.project)],
    )
    by_kind = {kind: _usual_section(selection, kind, size, tags, [pins, *focus, other_sides]) for kind in HEADINGS}
    other_sides.elsewhere = _items_of(selection.unsettled, [pins, *focus, *by_kind.values()])
    work = [by_kind[Kind.TODO], by_kind[Kind.PROBLEM]]
    knowledge = [by_kind[Kind.DECISION], by_kind[Kind.LEARNING]]
    flags = entries.conflict_labels(disputes)
    loaded = [_loaded_section(selection, kind, other_sides) for kind in HEADINGS if selection.loaded.of_kind(kind)]
    is_empty = not (loaded or any(section.total for section in by_kind.values()))
    changes = by_kind[Kind.CHANGE]
    return Listed(pins, focus, work, knowledge, changes, [], other_sides, flags, loaded, is_empty)


def _loaded_section(selection: Selection, kind: Kind, other_sides: Section) -> Section:
    """Return a section without lines. It counts what the reader has from its own files, and names those."""
    keys = selection.loaded.of_kind(kind)
    noun = f"{kind}{{s}} that you have from {' and '.join(selection.loaded.locations[kind])}"
    call = more.of_kind(selection.project, kind, selection.as_of)
    return Section("", [], Room(0, 0), len(keys), noun, [call], _items_of(keys, [other_sides]))


def _pins_section(selection: Selection, size: Size, tags: Tags) -> Section:
    pins = [*selection.pins, *selection.shared_pins]
    limit = max(LEAST_FOR_A_PIN, size.pins // max(FEWEST_SHARES, len(pins)))
    items: list[Item] = [
        entries.make_pinned_item(line, tags, limit, is_shared=line in selection.shared_pins) for line in pins
    ]
    calls = [more.one_record(short_name(line.entry.kind, line.entry.number), selection.as_of) for line in pins]
    return Section("Pinned", items, Room(len(items), size.pins), len(items), "pinned record{s}", calls)


def _focus_sections(selection: Selection, room: Room, tags: Tags) -> list[Section]:
    """Return a section for each kind in the focus. They share the room by how many lines each has."""
    count = sum(map(len, selection.for_focus.values()))
    return [
        Section(
            f"{FOCUS_NOUNS[kind].capitalize()}s that bear on your focus",
            [entries.make_item(line, tags, in_full=True) for line in lines],
            Room(len(lines), room.characters * len(lines) // count),
            sum(line.times for line in lines),
            f"{FOCUS_NOUNS[kind]}{{s}} for your focus",
            [more.for_focus(selection.project, selection.as_of)],
        )
        for kind, lines in selection.for_focus.items()
        if lines
    ]


def _usual_section(selection: Selection, kind: Kind, size: Size, tags: Tags, others: list[Section]) -> Section:
    """Return the kind's section. If all of a kind's work is closed, it has no lines, and counts the closed."""
    total, noun = selection.totals.listed[kind], f"{kind}{{s}}"
    call = more.of_kind(selection.project, kind, selection.as_of)
    is_open = kind in Record.STATUSES and total > 0
    if is_open:
        noun = f"open {noun}"
        if not selection.as_of:
            call = more.listed_by(LISTING_TOOLS[kind], selection.project)
    elif kind in Record.STATUSES:
        total, noun = selection.totals.closed[kind], f"closed {noun}"
    candidates = _by_key(selection.pins, selection.sides, *selection.for_focus.values()).values()
    of_kind = (one for one in candidates if one.kind == kind and not one.from_git)
    counted = {one.pk for one in of_kind if (one.status in Record.OPEN) == is_open}
    counted -= selection.loaded.keys
    items: list[Item] = [entries.make_item(line, tags) for line in selection.usual.get(kind, ())]
    return Section(HEADINGS[kind], items, size.records[kind], total, noun, [call], _items_of(counted, others))
