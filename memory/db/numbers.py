"""Records' numbers: counted for each kind across all projects, and never handed out twice.

On PostgreSQL they come from sequences, since a counter's row would make every project wait for every other.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import transaction
from django.db.models import F, Model

from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.db.prepared import Query, prepared
from memory.db import database, seat, sequences
from memory.models import Counter, Journaled, Kind

_is_rehearsal = ContextVar("is_rehearsal", default=False)


def take(kind: str, count: int = 1) -> list[int]:
    """Return the next numbers of a kind. Call this inside the transaction that uses them."""
    if not count:
        return []
    if is_postgres():
        return sequences.next_of(_sequence("rehearsal" if _is_rehearsal.get() else kind), count)
    if (digit := seat.current()) is not None:
        taken = seat.ids_after(highest().get(kind, 0), digit, count)
        skip_to(kind, taken[-1])
        return taken
    if not Counter.objects.filter(name=kind).update(last=F("last") + count):
        Counter.objects.create(name=kind, last=count)
    ((last,),) = _last(kind)
    return list(range(last - count + 1, last + 1))


@prepared
def _last(kind: str, /) -> Query:
    return Counter.objects.filter(name=kind).values_list("last")


def new_keys(model: type[Model], count: int) -> list[int]:
    """Return the keys for rows that are about to be inserted. Those of the owner's data are ids that users see."""
    if issubclass(model, Journaled) and (digit := seat.current()) is not None:
        return seat.ids_after(database.engine().highest_key(model), digit, count)
    return database.engine().new_keys(model, count)


def highest() -> dict[str, int]:
    """Return the highest number of each kind that has had any."""
    if is_postgres():
        return {kind: last for kind in sorted(Kind.values) if (last := sequences.last_of(_sequence(kind)))}
    return dict(Counter.objects.order_by("name").values_list("name", "last"))


@transaction.atomic
def skip_to(kind: str, last: int) -> None:
    if is_postgres():
        sequences.skip_to(_sequence(kind), last)
    elif last > highest().get(kind, 0):
        Counter(name=kind, last=last).save()


@contextmanager
def rehearsal() -> Iterator[None]:
    """Open a transaction of which nothing is kept, and which uses no number up."""
    token = _is_rehearsal.set(True)
    try:
        with transaction.atomic():
            yield
            transaction.set_rollback(True)
    finally:
        _is_rehearsal.reset(token)


def _sequence(kind: str) -> str:
    return f"memory_number_{kind}"
