"""Who gave a row's fields their present values, read from the journal."""

from collections.abc import Iterator, Sequence

from identity.models import Author
from memory.models import Event, Journaled, Record, RowChange, snapshots
from memory.models.journal import REMOVING_EVENTS
from memory.models.snapshots import Snapshot
from memory.models.tags import TAG

CREDIT = ("author_id", *TAG)
"""The fields that say whose a row's words are."""

# These put back an earlier value or empty a reference, so whoever makes them has chosen no value.
NO_CHOICE = (Event.UNDO, *REMOVING_EVENTS)


def set_by_owner(row: Journaled) -> dict[str, RowChange]:
    """The fields whose present values the owner typed or approved, each with the entry that did so."""
    unexplained, found = snapshots.take(row), {}
    for entry in _newest_first(row):
        if entry.change.event in NO_CHOICE:
            continue
        for name, value in (entry.after or {}).items():
            if name in unexplained and unexplained[name] == value:
                del unexplained[name]
                if entry.change.author.is_owner:
                    found[name] = entry
    return found


def credit_when_worded(row: Journaled, words: Snapshot) -> Snapshot:
    """Whose the row was when it last read as it would with these words. Empty if it never did."""
    state = snapshots.take(row, [*row.WORDS, *CREDIT])
    wanted = {name: words.get(name, state[name]) for name in row.WORDS}
    for entry in _newest_first(row):
        state |= {name: value for name, value in (entry.before or {}).items() if name in state}
        if wanted.items() <= state.items():
            return {name: value for name, value in state.items() if name in CREDIT}
    return {}


def creators(records: Sequence[Record]) -> dict[int, Author]:
    """By the record's key. Its own `author` is whoever worded it last."""
    first = {record.pk: record.author_id for record in records}
    made = RowChange.objects.filter(subject__in=[record.uuid for record in records], model=Record._meta.label_lower)
    for entry in made.filter(before__isnull=True, after__isnull=False).order_by("-pk"):
        first[entry.key] = (entry.after or {})["author_id"]
    authors = Author.objects.in_bulk(set(first.values()))
    return {key: authors[author] for key, author in first.items()}


def _newest_first(row: Journaled) -> Iterator[RowChange]:
    entries = RowChange.objects.filter(record_type=row.record_type, record_id=row.record_id)
    return iter(entries.select_related("change__author").order_by("-pk"))
