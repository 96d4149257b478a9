"""Finding the two sides of an item of the kind `merge`. The item holds no words: the journal has both."""

from enum import StrEnum

from memory.models import Journaled, Kind, RowChange, snapshots, versions
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName, Version
from memory.recall import lookup
from review.models import Item


class How(StrEnum):
    """How something gave way."""

    EDITED = "edited"
    """One field was edited twice."""
    TWIN = "twin"
    """Two rows were made for one place, such as two solutions of one problem."""
    DELETED = "deleted"
    """A row was deleted, while it was edited or something was added to it."""
    KEPT = "kept"
    """An app deleted a row, while the owner edited it or added to it."""
    ANSWERED = "answered"
    """A row came of approving an item, which was also rejected or approved elsewhere."""
    REPAIRED = "repaired"
    """Two changes broke a rule together, and the merge took one back."""


def mention(version: Version) -> str:
    """Return the name by which an item refers to a version, which is the same on every computer."""
    return f"{version.change.code} {version.entry.uuid}"


def filled_in(values: Snapshot) -> Snapshot:
    """Return what a twin says. A field that it has left empty is nothing against the other's."""
    return {name: value for name, value in values.items() if value not in ("", None, [])}


def row_of(item: Item) -> Journaled | None:
    record_type, record_id = item.payload["record_type"], item.payload["record_id"]
    named = {"kind": record_type, "number": record_id} if record_type in Kind.values else {"pk": record_id}
    row: Journaled | None = lookup.model_of(record_type).objects.filter(**named).first()
    return row


def version_of(mentioned: str) -> Version | None:
    code, uuid = mentioned.split()
    entry = RowChange.objects.not_erased().filter(change__code=code, uuid=uuid).first()
    return versions.history_of(RowName.of(entry)).versions[code] if entry else None


def offered(item: Item, version: Version, row: Journaled) -> Snapshot:
    """Return the values that taking the version would set."""
    said = version.written
    if item.payload["how"] == How.TWIN:
        said = filled_in(version.state)
    elif lost := versions.history_of(RowName.of(version.entry)).merged().lost:
        # Its other fields were merged, and may have been edited since.
        fields = next((fields for each, fields in lost.items() if each.change == version.change), said)
        said = {name: said[name] for name in fields}
    return versions.with_followers(type(row), version.state, versions.differing(said, snapshots.take(row)))


def is_settled(item: Item) -> bool:
    """Return whether the item's row is erased, or is there again with all that the item offers to bring back."""
    if RowChange.objects.about(item.payload["record_type"], item.payload["record_id"]).erased().exists():
        return True
    if item.payload["how"] != How.DELETED or row_of(item) is None:
        return False
    for lost in filter(None, map(version_of, item.payload["lost"])):
        now = versions.history_of(RowName.of(lost.entry)).merged().row
        if now is None or (not lost.is_removal and versions.differing(lost.written, now)):
            return False
    return True
