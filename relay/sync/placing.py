"""Which row here each row in a line is, and which ids a new one gets.

Those are the ids that it came with. Only two computers that have joined in the same minute, or a copy of a data folder
that passed for its original, can have handed out one id twice. The row with the greater UUID then takes the spare id
beside it, on every computer alike.
"""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from flowstate_site.lib.chunks import in_chunks
from memory.db import seat
from memory.models import Attempt, Journaled, Record, RowChange
from memory.models.versions import RowName
from relay.sync import moves, sharing


class Placing:
    def __init__(self, told: dict[RowName, UUID]) -> None:
        """`told` has the rows as the lines name them, each with the subject of its history."""
        self._by_id = _holders(told)
        self.names = {name.uuid: name for name in self._by_id.values()}
        self._find({told[name] for name in told if name.uuid not in self.names})
        new = sorted({name.uuid: name for name in told if name.uuid not in self.names}.values(), key=lambda n: n.uuid)
        self._by_key = sharing.names_of(Record, (name.key for name in new if name.type is Record))
        clashing = [name for name in new if not self._take(name)]
        for name in clashing:
            self._settle_clash(name)

    def refer(self, references: Iterable[tuple[type[Journaled], int, UUID]]) -> None:
        """Find the rows that the lines only refer to."""
        sought = [reference for reference in set(references) if reference[2] not in self.names]
        self._find({uuid for model, _, uuid in sought if model is not Attempt})
        attempts = sharing.names_of(Attempt, (key for model, key, _ in sought if model is Attempt))
        spares = sharing.names_of(Attempt, (seat.spare_for(key) for model, key, _ in sought if model is Attempt))
        self.names = {name.uuid: name for name in (*attempts.values(), *spares.values())} | self.names

    def _find(self, subjects: set[UUID]) -> None:
        for chunk in in_chunks(subjects):
            entries = RowChange.objects.filter(subject__in=chunk).values_list(*RowName._fields)
            self.names |= {name.uuid: name for name in map(RowName._make, set(entries))}

    def _rivals(self, name: RowName) -> set[RowName]:
        by_key = self._by_key.get(name.key) if name.type is Record else None
        return set(filter(None, [self._by_id.get((name.record_type, name.record_id)), by_key]))

    def _take(self, name: RowName) -> bool:
        if self._rivals(name):
            return False
        self.names[name.uuid] = self._by_id[name.record_type, name.record_id] = name
        if name.type is Record:
            self._by_key[name.key] = name
        return True

    def _settle_clash(self, name: RowName) -> None:
        while not self._take(name):
            rival = min(self._rivals(name))
            if rival.uuid < name.uuid:
                name = self._stepped_aside(name, rival)
                continue
            moved = self._stepped_aside(rival, name)
            self._by_id.pop((rival.record_type, rival.record_id), None)
            if rival.type is Record:
                self._by_key.pop(rival.key, None)
            self._take(moved)
            one = moves.Moves()
            one.add(rival, moved)
            moves.carry_out(one)

    def _stepped_aside(self, name: RowName, winner: RowName) -> RowName:
        def is_free(other: RowName) -> bool:
            self._by_id = _holders([other]) | self._by_id
            if other.type is Record:
                self._by_key = sharing.names_of(Record, [other.key]) | self._by_key
            return self._rivals(other) <= {name}

        key, record_id = name.key, name.record_id
        if (name.record_type, name.record_id) == (winner.record_type, winner.record_id):
            record_id = seat.spare_for(record_id)
        if name.key == winner.key:
            key = seat.spare_for(key)
        spare = name._replace(key=key, record_id=record_id)
        # If the spare is taken too, any id will do, though another computer may choose another.
        while spare == name or not is_free(spare):
            spare = spare._replace(
                key=seat.spare_for(spare.key) + seat.STEP, record_id=seat.spare_for(spare.record_id) + seat.STEP
            )
        return spare


def _holders(names: Iterable[RowName]) -> dict[tuple[str, int], RowName]:
    """Return the rows that have, or have had, these rows' ids here."""
    ids = defaultdict(set)
    for name in names:
        ids[name.record_type].add(name.record_id)
    found: dict[tuple[str, int], RowName] = {}
    for record_type, own in ids.items():
        for chunk in in_chunks(own):
            entries = RowChange.objects.filter(record_type=record_type, record_id__in=chunk)
            found |= {(record_type, row[-1]): RowName._make(row) for row in entries.values_list(*RowName._fields)}
    return found
