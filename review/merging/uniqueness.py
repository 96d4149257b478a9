"""Rows that cannot both be stored, because two memories have each given away one name or one place."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from flowstate_site.lib.chunks import in_chunks
from memory.models import (
    Capture,
    Claim,
    Component,
    Conflict,
    Folder,
    Journaled,
    Link,
    LinkType,
    Method,
    Mute,
    Project,
    Record,
    Solution,
    Variable,
    snapshots,
)
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName
from memory.text import limits, names
from review.merging.rows import Repair, Rows
from review.models import Item, Preference, Route, Safeguards, TrustedApp

Wanted = dict[RowName, Snapshot | None]


def _remove(rows: Rows, name: RowName, wanted: Wanted) -> None:
    rows.remove(name, Repair.TWIN)


def _rename(rows: Rows, name: RowName, wanted: Wanted) -> None:
    """Rename a project. Two of one name may well be different things, with different rules and readers."""
    coming = {values["key"] for other, values in wanted.items() if values and other.type is Project}
    stem = rows.history(name).merged().values["name"][: limits.NAME - len(" (999)")]
    for number in count(2):
        key = names.key(f"{stem} ({number})")
        if key not in coming and not Project.objects.filter(key=key).exists():
            rows.update(name, Repair.NAME, name=f"{stem} ({number})", key=key)
            return


def _retire(why: Repair) -> Callable[[Rows, RowName, Wanted], None]:
    def retire(rows: Rows, name: RowName, wanted: Wanted) -> None:
        rows.update(name, why, removed_at=rows.time_of(name))

    return retire


def withdraw(rows: Rows, name: RowName, wanted: Wanted | None = None) -> None:
    closing = {"status": Item.Status.REJECTED, "route": Route.AUTOMATIC, "decided_at": rows.time_of(name)}
    rows.update(name, Repair.TWIN, **closing, outcome="Withdrawn. It was asked or settled elsewhere.")


class Place(NamedTuple):
    """What only one row may have, mostly by a constraint, and how the row that does not get it gives way."""

    model: type[Journaled]
    fields: tuple[str, ...]
    give_way: Callable[[Rows, RowName, Wanted], None] = _remove
    condition: Mapping[str, object] = {}

    def of(self, values: Snapshot) -> tuple[object, ...] | None:
        """Return the place that a row with these values takes, if it takes one."""
        if any(values[name] != value for name, value in self.condition.items()):
            return None
        if self.model is Record and not values["origin"]:
            return None
        return tuple(values[name] for name in self.fields)

    def holder(self, values: Snapshot) -> Journaled | None:
        same = {name: values[name] for name in self.fields}
        return self.model._default_manager.filter(**same, **self.condition).first()


LIVE = {"removed_at": None}
PLACES = (
    Place(Project, ("key",), _rename),
    Place(Component, ("project_id", "key")),
    # Two computers have each read one commit or one file.
    Place(Record, ("project_id", "created_at", "origin", "kind", "summary", "details")),
    Place(Solution, ("problem_id",)),
    Place(Link, ("key",), _retire(Repair.TWIN), LIVE),
    Place(Link, ("from_record_id",), _retire(Repair.PARENT), {**LIVE, "link_type": LinkType.SUBTASK_OF}),
    Place(Link, ("to_record_id",), _retire(Repair.SUCCESSOR), {**LIVE, "link_type": LinkType.SUPERSEDES}),
    Place(Conflict, ("older_id", "newer_id")),
    Place(Mute, ("target_id", "project_id", "file")),
    Place(Variable, ("project_id", "category", "name")),
    Place(Method, ("project_id", "name")),
    Place(Safeguards, ("project_id",)),
    Place(Item, ("project_id", "fold"), withdraw, {"status": Item.Status.PENDING}),
    # Sync leaves these where they are, but an import brings them, and so may a project that comes back.
    Place(Claim, ("todo_id",)),
    Place(Folder, ("key",)),
    Place(Capture, ("project_id",)),
    Place(Preference, ("key",)),
    Place(TrustedApp, ("name", "shows", "is_sign_in")),
)


def twin_of(name: RowName, values: Snapshot) -> Journaled | None:
    """Return the row that has the place of one which was removed as its twin."""
    return next(place for place in PLACES if place.model is name.type).holder(values)


def make_room(rows: Rows, wanted: Wanted) -> None:
    """Repair until the wanted rows can be stored beside all others, and put the repaired rows among the wanted."""
    for place in PLACES:
        for rivals in list(_rivals(place, wanted)):
            rivals.sort(key=lambda name: (not _is_the_successor(rows, name, wanted), rows.precedence(name)))
            for name in rivals[1:]:
                place.give_way(rows, name, wanted)
                wanted[name] = rows.wanted(name)


def _rivals(place: Place, wanted: Wanted) -> Iterator[list[RowName]]:
    label = place.model._meta.label_lower
    own = {name: values for name, values in wanted.items() if name.model == label}
    takers = defaultdict(list)
    for name, values in sorted(own.items()):
        if values and (taken := place.of(values)):
            takers[taken].append(name)
    for chunk in in_chunks(list(takers), 250):
        sought = set(chunk)
        among = {f"{field}__in": {taken[at] for taken in chunk} for at, field in enumerate(place.fields[:3])}
        for row in place.model._default_manager.filter(**among, **place.condition):
            taken = place.of(snapshots.take(row))
            if taken in sought and RowName.of_row(row) not in own:
                takers[taken].append(RowName.of_row(row))
    return (rivals for rivals in takers.values() if len(rivals) > 1)


def _is_the_successor(rows: Rows, name: RowName, wanted: Wanted) -> bool:
    """Return whether the row is the link that agrees with what its older record says has replaced it."""
    link = rows.history(name).merged().values
    if name.type is not Link or link["link_type"] != LinkType.SUPERSEDES:
        return False
    for other, values in wanted.items():
        if values and other.type is Record and other.key == link["to_record_id"]:
            return bool(values["replaced_by_id"] == link["from_record_id"])
    return Record.objects.filter(pk=link["to_record_id"], replaced_by=link["from_record_id"]).exists()
