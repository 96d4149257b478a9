"""Which keys and numbers the rows of another FlowState's memory get in this one."""

from collections.abc import Iterable

from django.db import transaction

from flowstate_site.lib.chunks import in_chunks
from memory.db import database, numbers, seat
from memory.export import archive
from memory.models import Journaled, Kind, Record, RowChange
from review.imports.row_map import RowMap


def reserve(row_map: RowMap, types: Iterable[str]) -> None:
    """Take the keys and numbers first, so that apps can go on writing while the rows come in."""
    for name in types:
        _assign_keys(row_map, name)
    stated = {fields["name"]: fields["last"] for fields, _ in row_map.keyless("counter")}
    for kind in Kind.values:
        _assign_numbers(row_map, kind, stated.get(kind, 0))
    row_map.place.cache_clear()


def _assign_keys(row_map: RowMap, name: str) -> None:
    """Give the rows their own keys if those are unused, or else the next ones. A higher key stays the newer."""
    model = archive.model_of(name)
    coming = "FROM rows WHERE type = ? AND state IN ('new', 'ghost')"
    count, lowest, highest = row_map.run(f"SELECT count(*), min(id), max(id) {coming}", [name]).fetchone()
    if not count:
        return
    digit = seat.current() if issubclass(model, Journaled) else None
    with transaction.atomic():
        if digit is not None:
            first = numbers.new_keys(model, 1)[0]
            database.engine().skip_keys_to(model, first + (count - 1) * seat.STEP)
            key = f"{first:d} + (row_number() OVER (ORDER BY id) - 1) * {seat.STEP}"
        elif database.engine().highest_key(model) < lowest:
            key = f"id + {database.reserve_keys(model, lowest, highest):d}"
        else:
            key = f"row_number() OVER (ORDER BY id) + {database.reserve_keys(model, 1, count):d}"
    row_map.run(f"REPLACE INTO rows SELECT type, id, state, {key}, parent {coming}", [name])
    if row_map.run(f"SELECT 1 {coming} AND key != id", [name]).fetchone():
        row_map.keeps_ids = False


def _assign_numbers(row_map: RowMap, kind: str, stated: int) -> None:
    """Give the records of a kind their numbers. Each keeps its own, unless a record here has ever had it.

    While this computer syncs, none does, since the others may be handing it out.
    """
    syncs = seat.current() is not None
    coming = "FROM numbered WHERE kind = ? AND state IN ('new', 'ghost')"
    highest = row_map.run(f"SELECT max(number) {coming}", [kind]).fetchone()[0] or 0
    if not syncs:
        numbers.skip_to(kind, max(stated, highest))
    row_map.run("CREATE TABLE coming AS SELECT number " + coming, [kind])
    for chunk in in_chunks(number for (number,) in row_map.run("SELECT number FROM coming ORDER BY 1")):
        taken = {*Record.objects.filter(kind=kind, number__in=chunk).values_list("number", flat=True)}
        taken |= {*RowChange.objects.filter(record_type=kind, record_id__in=chunk).values_list("record_id", flat=True)}
        if syncs:
            taken = set(chunk)
        with transaction.atomic():
            moved = dict(zip(sorted(taken), numbers.take(kind, len(taken)), strict=True))
        now = [(moved.get(number, number), kind, number) for number in chunk]
        row_map.database.executemany("UPDATE numbers SET now = ? WHERE kind = ? AND number = ?", now)
        row_map.renumbered += sum(old != new for old, new in moved.items())
        if moved:
            row_map.keeps_ids = False
    row_map.run("DROP TABLE coming")
