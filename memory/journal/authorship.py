"""Who gave a row's fields their present values, read from the journal."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from identity.models import Author
from memory.models import Event, Journaled, Link, Record, RowChange, snapshots
from memory.models.journal import REMOVING_EVENTS
from memory.models.snapshots import Snapshot
from memory.models.tags import CREDIT

# These put back an earlier value or empty a reference, so whoever makes them has chosen no value.
NO_CHOICE = (Event.UNDO, Event.MERGED, *REMOVING_EVENTS)
MAY_CHOOSE = ~Q(change__event__in=NO_CHOICE) | Q(change__event=Event.DELETED, change__record_type=Link.type_name())
"""The entries by which a value can have been chosen. To delete a link is to choose what that ends."""


def chosen_by_owner(row: Journaled) -> set[str]:
    """Return the fields whose present values the owner typed or approved."""
    unexplained = snapshots.take(row)
    found = set()
    for entry in _newest_first(row).filter(MAY_CHOOSE):
        change = entry.change
        explained = {name for name, value in (entry.after or {}).items() if (name, value) in unexplained.items()}
        unexplained = {name: value for name, value in unexplained.items() if name not in explained}
        if change.author.is_owner and entry.before is not None:
            found |= explained
        elif change.author.is_owner and entry.project_id == change.project_id:
            # A new row's other values are mostly defaults. One in another project is a todo that FlowState worded.
            found |= {name for name in explained if name in (*row.WORDS, *row.SAFEGUARDS) and getattr(row, name)}
    return found


def credit_when_worded(row: Journaled, words: Snapshot) -> Snapshot:
    """Return whose the row was when it last read as it would with these words, or {} if it never did."""
    state = snapshots.take(row, [*row.WORDS, *CREDIT])
    wording = {name: words.get(name, state[name]) for name in row.WORDS}
    for entry in _newest_first(row):
        state |= {name: value for name, value in (entry.before or {}).items() if name in state}
        if wording.items() <= state.items():
            return {name: value for name, value in state.items() if name in CREDIT}
    return {}


def creators(records: Sequence[Record]) -> dict[int, Author]:
    """Return who created each record, by its key. A record's own `author` is whoever worded it last."""
    first = {record.pk: record.author_id for record in records}
    made = RowChange.objects.filter(subject__in=[record.uuid for record in records], model=Record._meta.label_lower)
    for entry in made.filter(before__isnull=True, after__isnull=False).order_by("-pk"):
        first[entry.key] = (entry.after or {})["author_id"]
    authors = Author.objects.in_bulk(set(first.values()))
    return {key: authors[author] for key, author in first.items()}


def _newest_first(row: Journaled) -> QuerySet[RowChange]:
    return RowChange.objects.about(row.record_type, row.record_id).select_related("change__author").order_by("-pk")
