"""The journal as lines on a page."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, F, Window, prefetch_related_objects
from django.db.models.functions import RowNumber
from django.utils import timezone

from identity.actor import Actor, IdentifiedBy
from memory.journal import hidden, history
from memory.journal.readable import HIDDEN_FIELDS, Reader
from memory.models import Change, Claim, Component, Event, Link, Project, RowChange
from memory.models.journal import CLAIM_EVENTS, ERASED, MUTE_EVENTS, PIN_EVENTS, REMOVING_EVENTS
from memory.models.snapshots import Snapshot
from memory.text.counts import number_of
from memory.work.bulk_jobs import TAKEN_BACK
from review import descriptions, steps, wording
from review.models import Item, Route
from review.pages import diffs
from review.pages.diffs import Piece

ICONS = {
    **dict.fromkeys([*REMOVING_EVENTS, Event.ERASED], "delete"),
    Event.UNDO: "undo",
    Event.EDIT: "edit",
    Event.MERGED: "conflict",
    Event.MODE: "setting",
    **dict.fromkeys(PIN_EVENTS, "pin"),
    **dict.fromkeys(MUTE_EVENTS, "paused"),
    **dict.fromkeys(CLAIM_EVENTS, "claim"),
}
IN_THE_HEADING = {"project_id", "kind"}
LABELS = {
    "pinned_at": "Pinned",
    "removed_at": "Removed",
    "replaced_by_id": "Replaced by",
    "picked_up_at": "Picked up",
    "from_record_id": "From",
    "to_record_id": "To",
}
MOST_NOTES = 3
MOST_PARTS = 3
"""A list shows this many of the rows that a change touched, and counts the others."""
MOST_FIELDS = 6
WORDS = (
    *("summary", "details", "where_i_was", "next_step", "text", "name", "description", "value", "key_insight"),
    *(
        "notes",
        "from_record_id",
        "link_type",
        "to_record_id",
        "url",
        "file",
        "path",
        "blocked_commands",
        "blocked_paths",
    ),
)
"""The fields by which a list shows a row that came or went."""


@dataclass(frozen=True)
class Part:
    """What a change did to one row."""

    entry: RowChange
    fields: list[tuple[str, list[Piece]]]


@dataclass
class Line:
    change: Change
    title: str
    project: str
    notes: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    answer: str = ""
    """Whether it approved or rejected the item, if it is no more than the answer to one."""
    in_all: str = ""
    """How many rows of each type the change touched, if they are more than its parts show."""

    @property
    def verb(self) -> str:
        if self.change.undoes and not self.is_undo:
            return "redid a change to"
        if self.change.event == Event.MERGED:
            return "tidied up"
        return self.answer or Event(self.change.event).label.lower()

    @property
    def is_undo(self) -> bool:
        """Whether it took the first change of its chain back, so that to undo it is to redo that."""
        return len(steps.undone_by_it(self.change)) % 2 == 1

    @property
    def icon(self) -> str:
        return ICONS.get(Event(self.change.event), self.change.record_type)

    @property
    def is_undone(self) -> bool:
        return not steps.is_in_effect(self.change)

    @property
    def can_undo(self) -> bool:
        return is_offered_undo(self.change)


def is_offered_undo(change: Change) -> bool:
    is_automatic = change.author.identified_by == IdentifiedBy.FLOWSTATE
    is_an_apps_claim = change.event in CLAIM_EVENTS and not change.author.is_owner
    return steps.is_in_effect(change) and not (is_automatic or change.is_erased or is_an_apps_claim)


def fetch_undos(changes: list[Change]) -> None:
    """Fetch the changes' chains of undos and redos, with a query for each step along them and not for each change."""
    for relation in ("undone_by", "undoes"):
        reached = changes
        while reached:
            prefetch_related_objects(reached, relation)
            reached = [other for change in reached if (other := getattr(change, relation, None))]


def lines(changes: list[Change], actor: Actor) -> list[Line]:
    fetch_undos(changes)
    named = {(change.record_type, change.record_id) for change in changes}
    item_keys = {key for key in named if key[0] == Item.type_name()}
    items = Item.objects.visible_to(actor).filter(pk__in=[pk for _, pk in item_keys]).for_display()
    titles = history.titles(named - item_keys, actor)
    titles |= {name: wording.plain(title) for name, title in titles.items() if name[0] == Link.type_name()}
    titles |= {(item.record_type, item.pk): title for item, title in descriptions.with_headlines(list(items))}
    titles |= {(change.record_type, change.record_id): ERASED for change in changes if change.is_erased}
    names = dict(Project.objects.filter(pk__in={change.project_id for change in changes}).values_list("pk", "name"))
    found = {
        change.pk: Line(
            change, titles.get((change.record_type, change.record_id), ""), names.get(change.project_id or 0, "")
        )
        for change in changes
    }
    for line in found.values():
        if line.change.event == Event.MERGED and line.change.tool:
            line.notes.append(f"In a merge, because {line.change.tool.removeprefix('merge: ')}.")
        if line.change.tool.startswith(TAKEN_BACK):
            line.notes.append(f"Taken back, because {line.change.tool.removeprefix(TAKEN_BACK)}.")
    edits = RowChange.objects.filter(
        change__in=[change.pk for change in changes if change.event not in REMOVING_EVENTS]
    )
    for entry in edits.filter(before__has_any_keys=["route", "replaced_by_id"], after__isnull=False).order_by("pk"):
        line, after = found[entry.change_id], entry.after or {}
        if line.change.event == Event.DECIDED and after.get("route") not in (None, "", Route.AUTOMATIC):
            line.answer = after["status"]
        if len(line.notes) < MOST_NOTES:
            line.notes.append(wording.plain(_note(entry)))
    return list(found.values())


def with_parts(changes: list[Change], entries: list[RowChange], actor: Actor) -> list[Line]:
    """Return the changes' lines, each with its fields before and after."""
    reader = Reader.for_entries(entries)
    parts = defaultdict(list)
    for entry in entries:
        if entry.record_type != "claim":  # A claim's line says it all.
            parts[entry.change_id].append(Part(entry, _differences(entry, reader)))
    described = lines(changes, actor)
    for line in described:
        line.parts = parts[line.change.pk]
    return described


def with_excerpts(changes: list[Change], actor: Actor) -> list[Line]:
    """Return the changes' lines, each with the start of what it changed, however much that was."""
    touched = RowChange.objects.visible_to(actor).filter(change__in=changes).exclude(hidden.links(actor))
    touched = touched.exclude(record_type=Claim.type_name())
    numbered = touched.annotate(place=Window(RowNumber(), partition_by=F("change"), order_by="pk"))
    first = list(numbered.filter(place__lte=MOST_PARTS).values_list("pk", flat=True))
    entries = list(RowChange.objects.filter(pk__in=first).order_by("pk"))
    reader = Reader.for_entries(entries)
    described = {line.change.pk: line for line in lines(changes, actor)}
    for entry in entries:
        line = described[entry.change_id]
        if excerpt := _excerpt(entry, line, reader):
            line.parts.append(Part(entry, excerpt))
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for change, record_type, count in touched.values_list("change", "record_type").annotate(Count("pk")):
        counts[change][record_type] = count
    for change, by_type in counts.items():
        if sum(by_type.values()) > MOST_PARTS:
            most_first = sorted(by_type.items(), key=lambda pair: -pair[1])
            described[change].in_all = ", ".join(number_of(count, wording.noun(name)) for name, count in most_first)
    return list(described.values())


def _excerpt(entry: RowChange, line: Line, reader: Reader) -> list[tuple[str, list[Piece]]]:
    is_main = entry.reference == line.change.reference
    if entry.before is not None and entry.after is not None:
        if entry.record_type == Item.type_name() and not entry.after.keys() & set(WORDS):
            return []  # The line's note says how the item was answered.
        found = _differences(entry, reader)
    elif entry.record_type == Component.type_name() and not is_main:
        return []
    else:
        said = fields(entry.after or entry.before or {}, reader, entry.record_type)
        words = [(name, said[name]) for name in WORDS if said.get(name) and not (is_main and said[name] == line.title)]
        found = [(label(name), [Piece(text, "del" if entry.after is None else "")]) for name, text in words]
    return [(name, diffs.shortened(pieces)) for name, pieces in found[:MOST_FIELDS] if pieces]


def fields(snapshot: Snapshot, reader: Reader, record_type: str = "") -> dict[str, str]:
    """Put a snapshot in words. That of an edit does not say its kind, so it needs `record_type`."""
    kind = record_type or snapshot.get("kind", "")
    names = (name for name in snapshot if name not in HIDDEN_FIELDS and reader.knows(name))
    return {name: _format_value(name, reader.value(name, snapshot[name], kind)) for name in names}


def label(name: str) -> str:
    return LABELS.get(name) or wording.field(name).capitalize()


def _note(entry: RowChange) -> str:
    after = entry.after or {}
    if entry.record_type != Item.type_name():
        return f"{entry.reference} is {'superseded' if after['replaced_by_id'] else 'current again'}."
    if not after["route"]:
        return f"Item #{entry.record_id} waits again."
    outcome: str = after.get("outcome", "")
    if after["route"] == Route.AUTOMATIC:
        return outcome
    return f"{after['status'].capitalize()} through {Route(after['route']).label}. {outcome}"


def _differences(entry: RowChange, reader: Reader) -> list[tuple[str, list[Piece]]]:
    if entry.after is None:
        return []
    new = fields(entry.after, reader, entry.record_type)
    if entry.before is None:
        return [(label(name), [Piece(text)]) for name, text in new.items() if text and name not in IN_THE_HEADING]
    old = fields(entry.before, reader, entry.record_type)
    return [(label(name), diffs.pieces(text, new[name])) for name, text in old.items()]


def _format_value(name: str, value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case datetime():
            return f"{timezone.localtime(value):%Y-%m-%d %H:%M}"
        case list():
            return ("\n" if name == "steps" else ", ").join(map(str, value))
        case dict():
            return "\n".join(f"{label(key)}: {_format_value(key, part)}" for key, part in value.items())
        case int() if name.endswith("_id"):
            return f"#{value}"
    return str(value).replace("_", " ") if name in ("status", "category", "source", "link_type", "kind") else str(value)
