"""What the owner should know when correcting an import's records: what follows from it, and what does not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q

from memory.models import Kind, LinkType
from memory.recall.similarity import wording
from memory.work import links
from review.imports.batch_rows import PLAIN_LINKS
from review.models import ImportEntry, Item, ItemKind
from review.models.imports import apply_correction


class Note(NamedTuple):
    text: str
    item: Item | None = None
    """The other item that the note is about."""


def for_entries(item: Item, entries: Sequence[ImportEntry]) -> dict[int, list[Note]]:
    """Return the notes on these entries of a waiting import, by the entries' ids."""
    notes: dict[int, list[Note]] = defaultdict(list)
    for entry, note in (*_on_rules(item, entries), *_on_due_dates(entries), *_on_links(item, entries)):
        if note not in notes[entry.pk]:
            notes[entry.pk].append(note)
    return notes


def _on_rules(item: Item, entries: Sequence[ImportEntry]) -> Iterator[tuple[ImportEntry, Note]]:
    notes = {}
    for request in item.project.review_items.pending().filter(kind=ItemKind.RULE, rule=None):
        text = "This line is also proposed as a hard rule. Correcting or unticking it here does not change the rule."
        notes[wording(request.summary)] = Note(text, request)
    for rule in item.project.rules.in_force():
        notes[wording(rule.text)] = Note(f"This line is also hard rule R{rule.pk}, which stays as it is.")
    for entry in entries:
        if note := notes.get(wording(entry.data["summary"])):
            yield entry, note


def _on_due_dates(entries: Sequence[ImportEntry]) -> Iterator[tuple[ImportEntry, Note]]:
    for entry in entries:
        if "due" in entry.data and "due" not in entry.corrected_data:
            yield entry, Note(f"Its due date, {entry.data['due']}, is dropped: only a todo has one.")


def _on_links(item: Item, entries: Sequence[ImportEntry]) -> Iterator[tuple[ImportEntry, Note]]:
    changed = {entry.key: entry for entry in entries if "kind" in (entry.correction or {})}
    if not changed:
        return
    waiting = item.project.review_items.pending().filter(kind=ItemKind.IMPORT).values("uuid")
    touching = Q(data__from__in=list(changed)) | Q(data__to__in=list(changed))
    for link in ImportEntry.objects.filter(touching, batch__in=waiting, is_link=True).values_list("data", flat=True):
        link_type = link["link_type"]
        if links.allows_ends(link_type, _kind_of(item, link["from"]), _kind_of(item, link["to"])):
            continue
        for end, replacement in [("from", "It still replaces another record."), ("to", "It still counts as replaced.")]:
            if link[end] not in changed:
                continue
            if link_type == LinkType.SUPERSEDES:
                yield changed[link[end]], Note(replacement)
            elif link_type in PLAIN_LINKS:
                old, new = link_type.replace("_", " "), PLAIN_LINKS[link_type].replace("_", " ")
                yield changed[link[end]], Note(f"Its “{old}” link becomes “{new}”, which makes no todo wait.")


def _kind_of(item: Item, key: str) -> str:
    entries = ImportEntry.objects.filter(project=item.project_id, key=key, is_link=False)
    newest = entries.order_by("pk").values_list("data", "correction").last()
    return Kind(apply_correction(*newest)["kind"]) if newest else ""
