"""What a row is when several memories have changed it, each without seeing all that the others did.

The answer depends only on the row's entries and on which of them had seen which. So memories that have the same entries
hold the same row, in whatever order the entries came.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from functools import cache
from itertools import groupby
from typing import NamedTuple, Self
from uuid import UUID

from django.apps import apps

from flowstate_site.lib.chunks import in_chunks
from memory.models import Change, Event, Journaled, Record, RowChange, Unsettled, snapshots
from memory.models.journal import CLAIM_EVENTS, REMOVING_EVENTS
from memory.models.snapshots import Snapshot
from memory.models.tags import CREDIT
from memory.models.teamwork import PICKUP

UNSPOKEN = frozenset(
    {"id", "uuid", "key", "number", "former_number", "created_at", "updated_at", "checked_at", "fresh_at"}
    | {"revision_id", "instruction_files", "gist", "confidence", "times_succeeded", "lifted_until"}
    | {"confirmed_by_id", "removed_by_id", "mode_set_at", "mode_set_by_id", "user_request", *CREDIT, *PICKUP}
)
"""These fields follow from others or only keep count, so nobody misses a value of theirs that gave way."""
SWITCHES = ("pinned_at", "removed_at", "promoted_at")
"""Two times in one of these fields say the same thing."""
REWRITTEN = ("project_id", "component_id", "replaced_by_id")
"""Erasing a project changes these fields in the history of a record that has left it."""
OUTCOMES = (Record.Status.SOLVED, "approved")
"""A change to such a status has saved other rows, which would contradict any other status."""


class RowName(NamedTuple):
    """All that a row is known by, here and elsewhere."""

    model: str
    key: int
    uuid: UUID
    record_type: str
    record_id: int

    @classmethod
    def of(cls, entry: RowChange | Unsettled) -> Self:
        return cls(entry.model, entry.key, entry.uuid, entry.record_type, entry.record_id)

    @classmethod
    def of_row(cls, row: Journaled) -> Self:
        return cls(row._meta.label_lower, row.pk, row.uuid, row.record_type, row.record_id)

    @property
    def type(self) -> type[Journaled]:
        return model_of(self.model)


class Standing(IntEnum):
    """Of two changes that did not see each other, the one with the higher standing holds."""

    MERGE = 0
    SIDE_EFFECT = 1
    APP = 2
    OWNER = 3


@dataclass(eq=False)
class Version:
    """What one change did to the row."""

    entry: RowChange
    """The change's last entry about the row."""
    bit: int
    ancestors: int
    """The bits of all the versions that its writer had seen."""
    state: Snapshot
    """The row as its writer then had it or, after a removal, as it last was."""
    written: Snapshot
    standing: Standing
    vouches_for: frozenset[str] = frozenset()
    """The fields that no app may have changed meanwhile, because the owner made this version."""

    @property
    def change(self) -> Change:
        return self.entry.change

    @property
    def is_removal(self) -> bool:
        return self.entry.after is None

    @property
    def rank(self) -> tuple[object, ...]:
        """Order rival versions. The time only chooses which is shown until the owner has chosen."""
        return self.standing, self.written.get("status") in OUTCOMES, self.change.recorded_at, self.change.code

    def has_seen(self, other: "Version") -> bool:
        return bool(self.ancestors & other.bit)

    def is_beside(self, other: "Version") -> bool:
        return other is not self and not self.has_seen(other) and not other.has_seen(self)


@dataclass
class Merged:
    values: Snapshot
    """The row's fields. For a deleted row, they are what it would have if it came back."""
    removals: list[Version] = field(default_factory=list)
    """The deletes that hold. The row exists if there is none."""
    overruled: list[Version] = field(default_factory=list)
    """The deletes that do not hold, because of what someone of higher standing did meanwhile."""
    lost: dict[Version, list[str]] = field(default_factory=dict)
    """The versions whose values gave way, each with those fields."""

    @property
    def row(self) -> Snapshot | None:
        return None if self.removals else self.values


class History:
    """One row's versions. Entries must be added in the journal's order."""

    def __init__(self, name: RowName) -> None:
        self.name = name
        self.versions: dict[str, Version] = {}
        self.heads: list[Version] = []
        """The versions that no other has seen."""
        self.is_erased = False
        self.is_whole = False
        """Whether some entry has all the row's fields."""
        self.has_forked = False

    @property
    def head_codes(self) -> list[str]:
        return sorted(head.change.code for head in self.heads)

    @property
    def first_codes(self) -> list[str]:
        """Return the codes of the changes that follow no other. A row has several if it was made of several."""
        return sorted(code for code, version in self.versions.items() if not version.ancestors)

    @property
    def last_entry(self) -> RowChange:
        return next(reversed(self.versions.values())).entry

    @property
    def home(self) -> int:
        """Return the key of the project that the row is in, or was last in."""
        return int(self.merged().values.get("project_id") or self.last_entry.project_id)

    @property
    def deciding_entry(self) -> RowChange:
        """Return the last of the entries that hold. The last to arrive may be one that gave way."""
        merged = self.merged()
        holding = merged.removals or [head for head in self.heads if not head.is_removal] or self.heads
        return max(holding, key=lambda version: (version not in merged.lost, version.change.clock)).entry

    def add(self, entries: Sequence[RowChange]) -> None:
        """Add what one change did to the row."""
        first, last = entries[0], entries[-1]
        self.is_erased |= any(entry.is_erased for entry in entries)
        self.is_whole |= any((entry.before is None) != (entry.after is None) for entry in entries)
        parents = self.heads
        if first.follows is not None:
            parents = [self.versions[code] for code in first.follows if code in self.versions]
        ancestors = 0
        for parent in parents:
            ancestors |= parent.ancestors | parent.bit

        seen = self._state_after(parents, ancestors)
        stated: Snapshot = {}
        for entry in entries:
            stated |= entry.after or entry.before or {}
        written = {name: value for name, value in stated.items() if name not in seen or seen[name] != value}
        if first.before and last.after:
            # An edit has still set a reference when an erasure has since made its two sides the same.
            same = (name for name, value in last.after.items() if (name, value) in first.before.items())
            written |= {name: last.after[name] for name in same if name in REWRITTEN}
        state = seen | stated
        if parents:
            written |= {name: state[name] for name in _followers(self.name.type, written) if name in state}
        version = Version(last, 1 << len(self.versions), ancestors, state, written, _standing(last, written))
        if version.standing == Standing.OWNER and parents and not version.is_removal:
            version.vouches_for = _vouched_for(self.name.type, written)

        self.versions[last.change.code] = version
        self.heads = [*(head for head in self.heads if not version.has_seen(head)), version]
        self.has_forked |= len(self.heads) > 1

    def merged(self) -> Merged:
        if self.has_forked:
            return _merge(list(self.versions.values()), self.name.type)
        head = self.heads[0]
        return Merged(head.state, [head] if head.is_removal else [])

    def row_before(self, moment: datetime) -> Snapshot | None:
        """Return the row as the changes that were made before then leave it, wherever they were made."""
        earlier = [version for version in self.versions.values() if version.change.happened_at < moment]
        return _merge(earlier, self.name.type).row if earlier and not self.is_erased else None

    def _state_after(self, parents: list[Version], ancestors: int) -> Snapshot:
        if len(parents) == 1:
            return parents[0].state
        seen = [version for version in self.versions.values() if version.bit & ancestors]
        return _merge(seen, self.name.type).values if seen else _defaults(self.name.type)


def histories(names: Iterable[RowName]) -> dict[RowName, History]:
    found = {name: History(name) for name in names}
    by_type: dict[str, dict[int, History]] = defaultdict(dict)
    for name, history in found.items():
        by_type[name.record_type][name.record_id] = history
    for record_type, by_id in by_type.items():
        for ids in in_chunks(by_id):
            own = RowChange.objects.filter(record_type=record_type, record_id__in=ids)
            in_order = sorted(own.select_related("change__author"), key=lambda entry: (entry.record_id, entry.pk))
            for (record_id, _), together in groupby(in_order, lambda entry: (entry.record_id, entry.change_id)):
                by_id[record_id].add(list(together))
    return found


def history_of(name: RowName) -> History:
    return histories([name])[name]


def parents_of(entries: Iterable[tuple[str, list[str] | None]]) -> dict[str, list[str]]:
    """Spell out what each change to one row follows, given their codes and `follows` in the journal's order."""
    parents: dict[str, list[str]] = {}
    heads: list[str] = []
    for code, follows in entries:
        if code not in parents:
            parents[code] = heads if follows is None else follows
            heads = [*(head for head in heads if head not in parents[code]), code]
    return parents


@cache
def model_of(label: str) -> type[Journaled]:
    model: type[Journaled] = apps.get_model(label)
    return model


def differing(one: Snapshot, other: Snapshot) -> list[str]:
    """Return the fields in which the first says something else than the second, as far as anyone would care."""

    def says(values: Snapshot, name: str) -> object:
        return bool(values.get(name)) if name in SWITCHES else values.get(name)

    return [name for name in one if name not in UNSPOKEN and says(one, name) != says(other, name)]


def with_followers(model: type[Journaled], state: Snapshot, fields: Iterable[str]) -> Snapshot:
    """Return the values of these fields, and of those that only make sense together with them."""
    names = {*fields, *_followers(model, fields)}
    return {name: value for name, value in state.items() if name in names}


def _merge(versions: list[Version], model: type[Journaled]) -> Merged:
    merged = Merged(dict(_defaults(model)))
    writers: dict[str, list[Version]] = defaultdict(list)
    for version in versions:
        for name in version.written:
            writers[name].append(version)
    vouching = [version for version in versions if version.vouches_for]
    winners = {}
    for name, own in writers.items():
        if allowed := [version for version in own if not _goes_against_the_owner(version, name, vouching)]:
            winners[name] = max(_unseen(allowed, by=allowed), key=lambda version: version.rank)
            merged.values[name] = winners[name].written[name]
        for version in _unseen(own, by=own):
            if version.standing >= Standing.APP and differing({name: version.written[name]}, merged.values):
                merged.lost.setdefault(version, []).append(name)
    merged.values |= _credit_of_an_app(winners, model)

    others = [version for version in versions if not version.is_removal]
    for removal in _unseen([version for version in versions if version.is_removal], by=others):
        is_overruled = any(removal.is_beside(other) and _overrules(other, removal) for other in others)
        (merged.overruled if is_overruled else merged.removals).append(removal)
    if any(removal.standing > Standing.MERGE for removal in merged.removals):
        merged.lost = _lost_to(merged.removals, writers)
    return merged


def _goes_against_the_owner(version: Version, name: str, vouching: list[Version]) -> bool:
    """Return whether an app has set the field, and could not have if it had seen what the owner did meanwhile."""
    if version.standing == Standing.OWNER:
        return False
    # To give up the owner's todo or problem sets it aside, as replacing it does.
    gives_up = name == "status" and version.written[name] in Record.GIVEN_UP
    guarded = {name, "replaced_by_id"} if gives_up else {name}
    return any(guarded & owners.vouches_for and version.is_beside(owners) for owners in vouching)


def _credit_of_an_app(winners: dict[str, Version], model: type[Journaled]) -> Snapshot:
    """Return whose the row is if an app has reworded one part while the owner reworded another: not the owner's."""
    credited = winners.get("author_id")
    if credited is None or credited.standing != Standing.OWNER:
        return {}
    for words in filter(None, map(winners.get, model.WORDS)):
        if words.standing == Standing.APP and words.is_beside(credited):
            return {name: words.state[name] for name in CREDIT if name in words.state}
    return {}


def _lost_to(removals: list[Version], writers: dict[str, list[Version]]) -> dict[Version, list[str]]:
    """Return the edits that those who deleted the row had not seen."""
    lost: dict[Version, list[str]] = {}
    for name, own in writers.items():
        for version in _unseen(own, by=[*own, *removals]):
            is_edit = version.standing >= Standing.APP and not version.is_removal
            if is_edit and differing({name: version.written[name]}, removals[0].state):
                lost.setdefault(version, []).append(name)
    return lost


def _unseen(versions: list[Version], *, by: list[Version]) -> list[Version]:
    seen = 0
    for version in by:
        seen |= version.ancestors
    return [version for version in versions if not version.bit & seen]


def _overrules(edit: Version, removal: Version) -> bool:
    """Return whether the row stays. A delete holds against an edit, unless the editor's standing is higher."""
    return edit.standing > max(removal.standing, Standing.SIDE_EFFECT)


def _standing(entry: RowChange, written: Snapshot) -> Standing:
    change = entry.change
    if change.event == Event.MERGED:
        return Standing.MERGE
    if entry.before is not None and entry.after is not None:
        is_about_another = (change.record_type, change.record_id) != (entry.record_type, entry.record_id)
        # A claim starts its todo, and an attempt its problem. A delete empties the references to what it removes.
        only_starts = written.keys() <= {"status", "updated_at"} and written.get("status") in Record.OPEN
        if change.event in REMOVING_EVENTS or (only_starts and (is_about_another or change.event in CLAIM_EVENTS)):
            return Standing.SIDE_EFFECT
    return Standing.OWNER if change.author.is_owner else Standing.APP


def _followers(model: type[Journaled], fields: Iterable[str]) -> set[str]:
    followers = {follower for name in fields for follower in model.COUPLED.get(name, ())}
    if set(fields) & set(model.WORDS):
        followers.add("author_id")
    return followers - {"pinned_at"}  # A pin is a choice of its own, which a rewording elsewhere must not take back.


def _vouched_for(model: type[Journaled], written: Snapshot) -> frozenset[str]:
    """Return what the owner wrote and, if that made a record theirs, what an app may then no longer do to it."""
    vouched = set(written)
    is_reworded = bool(vouched & set(model.WORDS))
    is_confirmed = bool(written.get("pinned_at") or written.get("source_set_by_id"))
    if is_reworded or is_confirmed:
        vouched.add("replaced_by_id")
    if is_confirmed and not is_reworded:
        vouched |= {*model.WORDS, *_followers(model, model.WORDS)}
    return frozenset(vouched)


@cache
def _defaults(model: type[Journaled]) -> Snapshot:
    """Return the empty values, which an entry from before a field was added means without saying so."""
    own = ("id", "uuid", "created_at", "updated_at")
    return {name: value for name, value in snapshots.take(model()).items() if name not in own}
