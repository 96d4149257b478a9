"""The line that says what a session did. It is worded when shown, so no copy of a record's words is stored."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Q, QuerySet

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db.prepared import Query, prepared, prepared_objects
from memory.models import Journaled, Kind, Record, RowChange
from memory.models.journal import HOUSEKEEPING
from memory.recall import lookup
from memory.text.limits import one_line
from review.models import Item, ItemKind

LISTED_TYPES = (*Kind.values, "attempt", "solution", "handoff", "variable", "method", "attachment", "skill")
NAMED = 3
LOOKED_UP = 10
"""This many of a session's records are read, in case the first ones have gone."""
WORDS = 70
NEW_VERBS = {"handoff": "left the note", "attempt": "tried"}
CLOSING_VERBS = {Record.Status.DONE: "finished", Record.Status.SOLVED: "solved", Record.Status.CANCELLED: "cancelled"}


class Written(NamedTuple):
    record_type: str
    key: int


def _has_own_words(item: Item) -> bool:
    """Whether the app or the owner wrote the summary. Version 3.0 stored a list of ids where neither had."""
    return bool(item.summary) and not (item.session and item.summary == item.session.summary)


def for_item(item: Item) -> str:
    return for_items([item])[item.pk]


def for_items(items: Iterable[Item]) -> dict[int, str]:
    """Return the line of each summary among the items, by its key, in a fixed number of queries."""
    summaries = [item for item in items if item.kind == ItemKind.SESSION_SUMMARY]
    to_word = [item for item in summaries if not _has_own_words(item)]
    work = _work_of([item.session_id for item in to_word if item.session_id])
    stored = _read([written for verbs in work.values() for written in list(verbs)[:LOOKED_UP]])
    worded = {item.pk: _word(item, work[item.session_id or 0], stored) for item in to_word}
    return {item.pk: worded.get(item.pk) or _own_words(item) for item in summaries}


@prepared
def _entries(sessions: tuple[int, ...], /) -> Query:
    entries = RowChange.objects.filter(change__session__in=sessions, change__undone_by=None, after__isnull=False)
    entries = entries.exclude(change__event__in=sorted(HOUSEKEEPING)).annotate(is_new=Q(before__isnull=True))
    columns = ("change__session", "record_type", "key", "is_new", "after__status")
    return entries.order_by("pk").values_list(*columns)


@prepared_objects
def _rows(keys: tuple[int, ...], /, model: type[Journaled]) -> QuerySet[Journaled]:
    return model._default_manager.filter(pk__in=keys)


def _work_of(sessions: list[int]) -> dict[int, dict[Written, str]]:
    """Return what each session wrote, in order, with the verb for it."""
    work: dict[int, dict[Written, str]] = defaultdict(dict)
    for chunk in in_chunks(sessions):
        for session, record_type, key, is_new, status in _entries(tuple(chunk)):
            # A solution is told as its problem, and a note that was retired as its todo.
            is_told_otherwise = record_type == "solution" or (record_type == "handoff" and not is_new)
            if is_told_otherwise or record_type not in LISTED_TYPES:
                continue
            written = Written(record_type, key)
            if status in CLOSING_VERBS:
                work[session][written] = CLOSING_VERBS[status]
            else:
                work[session].setdefault(written, NEW_VERBS.get(record_type, "logged") if is_new else "edited")
    return work


def _read(wanted: list[Written]) -> dict[Written, Journaled]:
    by_model: dict[type[Journaled], dict[int, Written]] = defaultdict(dict)
    for written in wanted:
        by_model[lookup.model_of(written.record_type)][written.key] = written
    return {
        by_key[row.pk]: row
        for model, by_key in by_model.items()
        for chunk in in_chunks(list(by_key))
        for row in _rows(tuple(chunk), model)
    }


def _own_words(item: Item) -> str:
    """Return what the app said of its session. The words of a kept summary may be the owner's."""
    return item.summary if item.status == Item.Status.APPROVED else f"{one_line(str(item.author), 40)}: {item.summary}"


def _word(item: Item, verbs: dict[Written, str], stored: dict[Written, Journaled]) -> str:
    app = one_line(str(item.author), 40)
    if not verbs:  # It saved only such things as links and components.
        return f"{app}: {item.session.summary if item.session else ''}"
    # A record that has moved may now be in a project that the reader cannot see.
    found = [written for written in list(verbs)[:LOOKED_UP] if written in stored]
    here = [written for written in found if stored[written].project_pk == item.project_id]
    if not here:
        return f"{app} saved records that are no longer here"
    by_verb = defaultdict(list)
    for written in here[:NAMED]:
        by_verb[verbs[written]].append(_name(item, stored[written]))
    line = "; ".join(f"{verb} {', '.join(names)}" for verb, names in by_verb.items())
    more = len(here[NAMED:]) + max(0, len(verbs) - LOOKED_UP)
    return f"{app} {line}, and {more:,} more" if more else f"{app} {line}"


def _name(item: Item, row: Journaled) -> str:
    """Quote the record. The brief calls a kept summary reviewed, so that one quotes nothing that has changed since."""
    if item.status == Item.Status.APPROVED and item.decided_at and row.updated_at > item.decided_at:
        return row.reference
    return f"“{one_line(row.title, WORDS)}”"
