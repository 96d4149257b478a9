"""The journal as lines on a page."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone

from identity.actor import Actor, IdentifiedBy
from memory.journal import history
from memory.journal.readable import HIDDEN_FIELDS, Reader
from memory.models import Change, Event, Project, RowChange
from memory.models.journal import CLAIM_EVENTS, ERASED, MUTE_EVENTS, PIN_EVENTS, REMOVING_EVENTS
from memory.models.snapshots import Snapshot
from review import descriptions
from review.models import Item, Route
from review.pages import diffs
from review.pages.diffs import Piece

ICONS = {
    **dict.fromkeys([*REMOVING_EVENTS, Event.ERASED], "delete"),
    Event.UNDO: "undo",
    Event.EDIT: "edit",
    Event.MODE: "setting",
    **dict.fromkeys(PIN_EVENTS, "pin"),
    **dict.fromkeys(MUTE_EVENTS, "paused"),
    **dict.fromkeys(CLAIM_EVENTS, "claim"),
}
IN_THE_HEADING = {"project_id", "kind"}
MOST_NOTES = 3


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

    @property
    def verb(self) -> str:
        return Event(self.change.event).label.lower()

    @property
    def icon(self) -> str:
        return ICONS.get(Event(self.change.event), self.change.record_type)

    @property
    def is_undone(self) -> bool:
        return hasattr(self.change, "undone_by")

    @property
    def can_undo(self) -> bool:
        is_automatic = self.change.author.identified_by == IdentifiedBy.FLOWSTATE
        return not (self.is_undone or is_automatic or self.change.is_erased or self.change.event in CLAIM_EVENTS)


def lines(changes: list[Change], actor: Actor) -> list[Line]:
    named = {(change.record_type, change.record_id) for change in changes}
    item_keys = {key for key in named if key[0] == Item.type_name()}
    items = Item.objects.visible_to(actor).filter(pk__in=[pk for _, pk in item_keys]).for_display()
    titles = history.titles(named - item_keys, actor)
    titles |= {(item.record_type, item.pk): title for item, title in descriptions.with_headlines(list(items))}
    titles |= {(change.record_type, change.record_id): ERASED for change in changes if change.is_erased}
    names = dict(Project.objects.filter(pk__in={change.project_id for change in changes}).values_list("pk", "name"))
    found = {
        change.pk: Line(
            change, titles.get((change.record_type, change.record_id), ""), names.get(change.project_id or 0, "")
        )
        for change in changes
    }
    edits = RowChange.objects.filter(
        change__in=[change.pk for change in changes if change.event not in REMOVING_EVENTS]
    )
    for entry in edits.filter(before__has_any_keys=["route", "replaced_by_id"], after__isnull=False).order_by("pk"):
        notes = found[entry.change_id].notes
        if len(notes) < MOST_NOTES:
            notes.append(_note(entry))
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


def fields(snapshot: Snapshot, reader: Reader, record_type: str = "") -> dict[str, str]:
    """Put a snapshot in words. That of an edit does not say its kind, so it needs `record_type`."""
    kind = record_type or snapshot.get("kind", "")
    names = (name for name in snapshot if name not in HIDDEN_FIELDS and reader.knows(name))
    return {name: _format_value(name, reader.value(name, snapshot[name], kind)) for name in names}


def label(name: str) -> str:
    return name.removesuffix("_id").replace("_", " ").capitalize()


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
    return str(value).replace("_", " ") if name in ("status", "category", "source", "link_type") else str(value)
