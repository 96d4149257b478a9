"""Fitting the ids of a memory that has rows of its own to those that the group has handed out."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from memory.db import database, numbers, seat
from memory.models import Component, Kind, Project, Record, RowChange, versions
from memory.models.projects import EVERYWHERE
from memory.models.versions import RowName
from relay.sync import decoding, sharing
from relay.sync.membership import Membership
from relay.sync.moves import Moves
from relay.sync.receiving import Reader
from relay.sync.segments import Line, Store
from review.merging import baseline


def highest_ids() -> dict[str, int]:
    """Return the highest key of each model, and the highest number of each kind of record."""
    keys = {model._meta.label_lower: database.engine().highest_key(model) for model in sharing.shared_models()}
    return keys | numbers.highest()


def skip_to(highest: dict[str, int]) -> None:
    for name, last in highest.items():
        if name in Kind.values:
            numbers.skip_to(name, last)
        else:
            database.engine().skip_keys_to(versions.model_of(name), last)


def is_empty() -> bool:
    """Return whether nothing that travels has been saved here. The built-in project does not count."""
    labels = [model._meta.label_lower for model in sharing.shared_models()]
    return not RowChange.objects.filter(model__in=labels).exclude(uuid=EVERYWHERE).exists()


def own_rows() -> list[RowName]:
    """Return every row that this memory has or has had, of the models that travel."""
    labels = [model._meta.label_lower for model in sharing.shared_models()]
    entries = RowChange.objects.filter(model__in=labels).values_list(*RowName._fields)
    return sorted(set(map(RowName._make, entries.iterator())))


class Alignment:
    """What the logs say of this memory's rows and ids. Reading them takes long, so it comes before `moves`."""

    def __init__(self, own: Membership, store: Store) -> None:
        self.own = own
        self.highest: dict[str, int] = defaultdict(int)
        for computer in own.computers.values():
            for name, last in computer.highest.items():
                self.highest[name] = max(self.highest[name], last)
        self.in_logs: dict[UUID, RowName] = {}
        """This memory's rows that the logs have too, as they are known there."""
        self.has_clashes = False
        """Whether the logs have another row under one of this memory's ids, or one of its rows under another."""
        self._named: dict[UUID, tuple[RowName, dict[str, object]]] = {}
        """The projects and components that exist in the logs, with their names' keys and their projects."""
        if rows := own_rows():
            self._read(store, rows)

    def moves(self) -> Moves:
        """Return the moves after which every id means one row. Call it in the transaction that makes them."""
        own = own_rows()
        known = self.in_logs | self._namesakes()
        taken_seats = {computer.seat for computer in self.own.others}
        tops = {name: max(last, self.highest[name]) for name, last in highest_ids().items()}

        def may_keep(counter: str, number: int) -> bool:
            return number > self.highest[counter] and number % seat.STEP not in taken_seats

        def next_id(counter: str) -> int:
            assert self.own.me.seat is not None
            tops[counter] = seat.ids_after(tops.get(counter, self.highest[counter]), self.own.me.seat, 1)[0]
            return tops[counter]

        # If one key of a model has to move, all do, since a higher key is taken for a newer row.
        moving = {name.model for name in own if name.uuid not in known and not may_keep(name.model, name.key)}
        moves = Moves()
        for name in own:
            if name.uuid in known:
                moves.add(name, known[name.uuid])
                continue
            key = next_id(name.model) if name.model in moving else name.key
            if name.type is not Record:
                number = key
            else:
                number = name.record_id if may_keep(name.record_type, name.record_id) else next_id(name.record_type)
            moves.add(name, name._replace(key=key, record_id=number))
        return moves

    def state_former_numbers(self) -> None:
        """Journal the former numbers of records that an import has shared before. The logs' entries lack them."""
        for record in Record.objects.exclude(former_number=None).select_related("project").iterator():
            if record.uuid in self.in_logs:
                baseline.restate(record, "former_number")

    def _read(self, store: Store, rows: list[RowName]) -> None:
        by_uuid = {name.uuid: name for name in rows}
        by_key = {(name.model, name.key): name for name in rows}
        by_id = {(name.record_type, name.record_id): name for name in rows}
        for row in _rows_in_logs(store):
            name = decoding.told_name(row)
            self.highest[name.model] = max(self.highest[name.model], name.key)
            if name.type is Record:
                self.highest[name.record_type] = max(self.highest[name.record_type], name.record_id)
            if name.uuid in by_uuid:
                self.in_logs[name.uuid] = name
            here = {by_uuid.get(name.uuid), by_key.get(name[:2]), by_id.get(name[-2:])} - {None}
            self.has_clashes |= bool(here - {name})
            if name.type in (Project, Component):
                self._note_name(name, row)

    def _note_name(self, name: RowName, row: Line) -> None:
        if row["after"] is None:
            self._named.pop(name.uuid, None)
        elif "key" in row["after"]:
            self._named[name.uuid] = name, {"key": row["after"]["key"], "project": UUID(row["project"][1])}

    def _namesakes(self) -> dict[UUID, RowName]:
        """Match this memory's projects, and then their components, with those of the same name in the logs."""
        theirs = [(name, facts) for name, facts in self._named.values() if name.uuid not in self.in_logs]
        projects = {facts["key"]: name for name, facts in theirs if name.type is Project}
        components = {(facts["project"], facts["key"]): name for name, facts in theirs if name.type is Component}
        found = {}
        for uuid, key in Project.objects.exclude(uuid__in=self.own.kept_out).values_list("uuid", "key"):
            if key in projects and uuid not in self.in_logs:
                found[uuid] = projects[key]
        for uuid, key, project in Component.objects.values_list("uuid", "key", "project__uuid"):
            home = found[project].uuid if project in found else project
            if (home, key) in components and uuid not in self.in_logs:
                found[uuid] = components[home, key]
        return found


def _rows_in_logs(store: Store) -> Iterator[Line]:
    reader = Reader(store, {})
    while lines := reader.read(500):
        yield from (row for line in lines for row in line.get("rows", ()))
