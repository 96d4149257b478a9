"""The sections of the brief that list records: of today, or of an earlier moment."""

from collections.abc import Collection
from typing import NamedTuple

from identity.actor import Actor
from memory.models import Conflict, Kind, Project, Record
from memory.models.projects import EVERYWHERE_NAME
from memory.recall.brief import choice, entries, queries
from memory.recall.brief.choice import Choice, Chosen
from memory.recall.brief.entries import Tags
from memory.recall.brief.queries import Dispute, Entry
from memory.recall.brief.sizes import Room, Size
from memory.recall.brief.trimming import Section
from memory.recall.past import Past

HEADINGS = {
    Kind.TODO: "Open todos",
    Kind.PROBLEM: "Open problems",
    Kind.CHANGE: "Recent changes",
    Kind.DECISION: "Recent decisions",
    Kind.LEARNING: "Key learnings",
}
FOCUS_HEADINGS = {Kind.DECISION: "Decisions", Kind.LEARNING: "Learnings", Kind.PROBLEM: "Solved problems"}
NO_ROOM = Room(0, 1)
DISPUTES_READ = 30


class Listed(NamedTuple):
    focus: list[Section]
    usual: list[Section]
    other_sides: Section


def list_today(project: Project, size: Size, for_focus: Choice, newest: list[Dispute], actor: Actor) -> Listed:
    def choose(rooms: dict[Kind, Room]) -> Choice:
        return {kind: choice.choose_today(project.pk, kind, room.items) for kind, room in rooms.items()}

    found = choose(size.records)
    if not (for_focus or any(found.values())):
        found |= choose(size.instead)
    totals = {kind: queries.open_total(project.pk, kind)[0][0] for kind in Record.STATUSES}
    present = [kind for kind in Kind if found.get(kind) or queries.any_of(project.pk, kind)]
    chosen = choice.drop_shown(found, for_focus)
    shown = {entry.pk: entry for entry in choice.entries_in(chosen, for_focus)}
    sides: list[Chosen] = []
    disputes: list[Dispute] = []
    if newest:
        disputes = list(dict.fromkeys([*newest, *_disputes_over(shown)[::-1][:DISPUTES_READ]]))
        missing = {pk for dispute in disputes for pk in (dispute.newer, dispute.older)} - shown.keys()
        known = [*shown.values(), *map(Entry._make, queries.by_key(tuple(missing)))]
        sides = choice.choose_sides(disputes, known, size.other_sides.items // 2)
        shown |= {line.entry.pk: line.entry for line in sides}
        disputes = _disputes_over(shown)
    tags = entries.current_tags(project.pk, shown.values(), disputes, actor)
    usual = _usual_sections(chosen, size, totals, present, tags)
    return Listed(_focus_sections(for_focus, size.focus, tags), usual, _other_sides(sides, size, tags))


def list_past(past: Past, size: Size, for_focus: Choice) -> Listed:
    rooms = size.records | size.instead
    found = {kind: choice.choose_past(past, kind, room.items) for kind, room in rooms.items()}
    chosen = {kind: found[kind][0] for kind in size.records}
    if not (for_focus or any(chosen.values())):
        chosen |= {kind: found[kind][0] for kind in size.instead}
    totals = {kind: found[kind][1] for kind in Record.STATUSES}
    present = [kind for kind in Kind if found[kind][1] or past.has_any(kind)]
    disputes, known = [], []
    for conflict in past.every(Conflict):
        if conflict.status != Conflict.Status.OPEN:
            continue
        newer, older = past.one(Record, conflict.newer_id), past.one(Record, conflict.older_id)
        if newer and older:
            disputes.append(Dispute(newer.pk, newer.kind, newer.number, older.pk, older.kind, older.number, ""))
            known += [newer, older]
    known = past.with_relations(known[-2 * DISPUTES_READ :])
    sides = choice.choose_sides(disputes[::-1], list(map(Entry.from_record, known)), size.other_sides.items // 2)
    tags = entries.conflict_tags(disputes)
    usual = _usual_sections(choice.drop_shown(chosen, for_focus), size, totals, present, tags)
    return Listed(_focus_sections(for_focus, size.focus, tags), usual, _other_sides(sides, size, tags))


def shared_learnings(everywhere: int, room: Room, actor: Actor) -> Section:
    chosen = choice.choose_today(everywhere, Kind.LEARNING, room.items)
    shown = {line.entry.pk: line.entry for line in chosen}
    tags = entries.current_tags(everywhere, shown.values(), _disputes_over(shown), actor)
    heading = f"Learnings from {EVERYWHERE_NAME}, shared by all projects"
    holds = f"{EVERYWHERE_NAME}'s learnings" if chosen else ""
    return Section(heading, [entries.make_item(line, tags) for line in chosen], room, holds=holds)


def _disputes_over(records: Collection[int]) -> list[Dispute]:
    return list(map(Dispute._make, queries.disputes_over(tuple(records))))


def _usual_sections(
    chosen: Choice, size: Size, totals: dict[Kind, int], present: list[Kind], tags: Tags
) -> list[Section]:
    """Return a section for each kind that the project has, so that a kind with no lines is still mentioned."""
    rooms = size.records | size.instead
    return [
        Section(
            heading,
            [entries.make_item(line, tags) for line in chosen.get(kind, ())],
            rooms.get(kind, NO_ROOM),
            totals.get(kind, 0),
            holds=f"closed {kind}s" if totals.get(kind) == 0 else f"{kind}s",
        )
        for kind, heading in HEADINGS.items()
        if kind in present
    ]


def _focus_sections(chosen: Choice, room: Room, tags: Tags) -> list[Section]:
    """Return a section for each kind in the focus. They share the room by how many lines each has."""
    count = sum(map(len, chosen.values()))
    return [
        Section(
            f"{FOCUS_HEADINGS[kind]} that bear on your focus",
            [entries.make_item(line, tags, in_full=True) for line in items],
            Room(len(items), room.characters * len(items) // count),
            holds="closed problems" if kind == Kind.PROBLEM else f"{kind}s",
        )
        for kind, items in chosen.items()
    ]


def _other_sides(sides: list[Chosen], size: Size, tags: Tags) -> Section:
    items = [entries.make_item(line, tags, names_kind=True) for line in sides]
    of_first_pair = sum(not item.is_owners for item in items[:2])
    return Section("Also unsettled, until the user decides", items, size.other_sides, least=of_first_pair)
