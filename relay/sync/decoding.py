"""Turning lines into changes for this journal."""

import base64
from collections.abc import Iterator
from functools import cache
from typing import Any
from uuid import UUID

from identity.models import LASTING, Author
from memory.db import attached_files, kept_out
from memory.models import (
    Change,
    Event,
    Journaled,
    Link,
    LinkType,
    Project,
    Record,
    Revision,
    RowChange,
    snapshots,
    versions,
)
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName
from relay.sync import scrubbing, sharing, wire
from relay.sync.placing import Placing
from relay.sync.segments import Line
from relay.sync.wire import Reference, Refers
from review.merging.merge import Arrival
from review.merging.rows import Repair
from review.models import Item


def decode(lines: list[Line]) -> list[Arrival]:
    """Call it in the transaction that merges them, since it saves the authors and revisions that are new here."""
    lines = [line for line in scrubbing.scrub(lines) if line.get("rows")]
    decoder = _Decoder(lines)
    return [arrival for arrival in map(decoder.arrival, lines) if arrival.entries]


def told_name(row: Line) -> RowName:
    return RowName(row["model"], row["key"], UUID(row["uuid"]), row["record_type"], row["record_id"])


class _Decoder:
    def __init__(self, lines: list[Line]) -> None:
        rows = [row for line in lines for row in line["rows"]]
        placing = Placing({told_name(row): UUID(row["subject"]) for row in rows})
        referred = {(model, key, uuid) for model, (key, uuid) in _references(lines) if uuid}
        placing.refer((model, key, UUID(uuid)) for model, key, uuid in referred)
        self.names = {str(uuid): name for uuid, name in placing.names.items()}
        self.erased = {row["uuid"] for row in rows if not (row["before"] or row["after"])}
        self.sharing = sharing.Sharing(kept_out.load())
        self.newest_change = Change.objects.newest_key()
        self.author = cache(lambda *told: Author.objects.get_or_create(**dict(zip(LASTING, told, strict=True)))[0])
        self.revision = cache(
            lambda project, branch, commit: (
                Revision.objects.get_or_create(project_id=project, branch=branch, commit=commit)[0].pk
            )
        )

    def arrival(self, line: Line) -> Arrival:
        change = Change(
            **snapshots.values(Change, {name: line[name] for name in wire.CHANGE_FIELDS}),
            author=self.author(*line["author"]),
            project_id=line["project"] and self._key(line["project"]),
            sync_state=Change.SyncState.ARRIVED,
        )
        for row in line["rows"]:
            if (row["record_type"], row["record_id"]) == (line["record_type"], line["record_id"]):
                change.record_id = self.names[row["uuid"]].record_id
        entries = []
        for row, entry in zip(line["rows"], map(self._entry, line["rows"]), strict=True):
            if entry.is_erased and self._is_spared(entry, change):
                continue
            if not entry.is_erased or row["project"][1] in self.names:
                entries.append(entry)
            elif change.event == Event.ERASED and (history := versions.history_of(RowName.of(entry))).versions:
                # An erasure in a project that this computer never had only concerns a row that was moved there.
                entry.project_id = change.project_id = history.home
                entries.append(entry)
        return Arrival(change, entries, line["undoes"])

    def _is_spared(self, entry: RowChange, change: Change) -> bool:
        """Return whether the record only seems to go with an erased project, to those who cannot know where it is.

        They have not heard of its move into a project that is kept out. An erasure that the owner made still holds.
        """
        name = RowName.of(entry)
        is_the_owners = change.event == Event.ERASED and change.tool != Repair.ORPHAN
        if is_the_owners or name.type is not Record or not self.sharing.kept_out:
            return False
        history = versions.history_of(name)
        return bool(history.versions) and not history.is_erased and history.home in self.sharing.kept_out

    def _entry(self, row: Line) -> RowChange:
        name = self.names[row["uuid"]]
        if "content" in row and row["uuid"] not in self.erased and not attached_files.find(row["after"]["sha256"]):
            attached_files.store([base64.b64decode(row["content"])])
        return RowChange(
            **name._asdict(),
            subject=UUID(row["subject"]),
            project_id=self._key(row["project"]),
            follows=row["follows"],
            before=row["before"] and self._snapshot(name, row["before"]),
            after=row["after"] and self._snapshot(name, row["after"]),
        )

    def _snapshot(self, name: RowName, told: Snapshot) -> Snapshot:
        snapshot = dict(told)
        for field, target in wire.references_of(name.type).items():
            if not told.get(field):
                continue
            if target is Refers.TO_AUTHOR:
                snapshot[field] = self.author(*told[field]).pk
            else:
                snapshot[field] = (
                    self._revision(told[field]) if target is Refers.TO_REVISION else self._key(told[field])
                )
        if "id" in told:
            snapshot["id"] = name.key
        if name.type is Record and told.get("number", name.record_id) != name.record_id:
            snapshot |= {"number": name.record_id, "former_number": told["number"]}
        if name.type is Link and "link_type" in told:
            snapshot["key"] = self._link_key(told)
        if name.type is Item and "payload" in told:
            snapshot["payload"] = self._payload(told["payload"])
        return snapshot

    def _link_key(self, link: Snapshot) -> str:
        """Return the link's key, which names its ends by the ids that they have here."""
        sides = [
            ("from_record_id", "from_component_id", "project_id"),
            ("to_record_id", "to_component_id", "to_project_id"),
        ]
        ends = [next(filter(None, map(link.get, fields)), None) for fields in sides]
        if any(end and end[1] not in self.names for end in ends):
            return str(link["key"])
        named = ["{3} #{4}".format(*self.names[end[1]]) if end else link["url"] for end in ends]
        return " ".join([link["link_type"], *(sorted(named) if link["link_type"] == LinkType.SAME_AS else named)])

    def _payload(self, told: dict[str, Any]) -> dict[str, Any]:
        payload = dict(told)
        if told.get("revision"):
            payload["revision"] = self._revision(told["revision"])
        if "as_of" in told:  # It is a key of the other journal's.
            payload["as_of"] = self.newest_change
        return payload

    def _revision(self, told: list[Any]) -> int:
        return int(self.revision(self._key(told[0]), *told[1:]))

    def _key(self, reference: Reference) -> int:
        key, uuid = reference
        return self.names[uuid].key if uuid in self.names else int(key)


def _references(lines: list[Line]) -> Iterator[tuple[type[Journaled], Reference]]:
    for line in lines:
        if line["project"]:
            yield Project, line["project"]
        for row in line["rows"]:
            yield Project, row["project"]
            sides = [side for side in (row["before"], row["after"]) if side]
            for field, target in wire.references_of(versions.model_of(row["model"])).items():
                if not isinstance(target, Refers):
                    yield from ((target, side[field]) for side in sides if side.get(field))
