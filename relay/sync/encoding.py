"""Turning the journal's changes into lines."""

import base64
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from uuid import UUID

from flowstate_site.lib.chunks import in_chunks
from identity.models import LASTING, Author
from memory.db import attached_files
from memory.models import Attachment, Change, Event, Journaled, Project, Revision, RowChange, snapshots, versions
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName
from relay.sync import sharing, wire
from relay.sync.segments import Line
from relay.sync.wire import Refers
from review.models import Item


class Encoder:
    """Looks up all that a batch of changes refers to, in a few queries."""

    def __init__(self, changes: Sequence[Change], kept_out: Collection[UUID]) -> None:
        self.withheld: list[Change] = []
        """The changes to projects that are kept out, which are to be sent again once those are included."""
        self.sharing = sharing.Sharing(kept_out)
        self.entries: dict[int, list[RowChange]] = defaultdict(list)
        for chunk in in_chunks(change.pk for change in changes):
            for entry in sorted(RowChange.objects.filter(change__in=chunk), key=lambda entry: entry.pk):
                self.entries[entry.change_id].append(entry)
        everything = [entry for own in self.entries.values() for entry in own]
        self.sharing.load(map(RowName.of, everything))
        self.parents = _parents(everything)
        self.names = _referred_to(changes, everything)
        self.author = cache(lambda key: list(Author.objects.values_list(*LASTING).get(pk=key)))
        self.revision = cache(self._revision)

    def line(self, change: Change) -> Line | None:
        """Return the change's line, or None if none of it is for other computers."""
        entries = [entry for entry in self.entries[change.pk] if not self.sharing.is_local(RowName.of(entry))]
        # An erasure has no words, and has to reach the computers that got the project before it was kept out.
        shared = [entry for entry in entries if entry.is_erased or not self.sharing.is_private(RowName.of(entry))]
        if any(self.sharing.is_private(RowName.of(entry)) for entry in entries):
            self.withheld.append(change)
        if not shared:
            return None
        rows = [self._entry(entry, change) for entry in shared]
        is_kept_out = change.project_id in self.sharing.kept_out
        return {
            **snapshots.take(change, wire.CHANGE_FIELDS),
            "author": self.author(change.author_id),
            "project": rows[0]["project"] if is_kept_out else self._reference(Project, change.project_id),
            "undoes": change.undoes.code if change.undoes else "",
            "rows": rows,
        }

    def _entry(self, entry: RowChange, change: Change) -> Line:
        name = RowName.of(entry)
        row = {
            **name._asdict(),
            "uuid": str(entry.uuid),
            "subject": str(entry.subject),
            "project": self._project(name, entry.project_id),
            "follows": self.parents[entry.record_type, entry.record_id][change.code],
            "before": entry.before and self._snapshot(name, entry.before),
            "after": entry.after and self._snapshot(name, entry.after),
        }
        is_attached = name.type is Attachment and entry.before is None and change.event != Event.UNDO
        if is_attached and entry.after and (path := attached_files.find(entry.after["sha256"])):
            row["content"] = base64.b64encode(path.read_bytes()).decode()
        return row

    def _snapshot(self, name: RowName, snapshot: Snapshot) -> Snapshot:
        encoded = dict(snapshot)
        for field, target in wire.references_of(name.type).items():
            if (key := snapshot.get(field)) is None:
                continue
            if field == "project_id":
                encoded[field] = self._project(name, key)
            elif target is Refers.TO_AUTHOR:
                encoded[field] = self.author(key)
            elif target is Refers.TO_REVISION:
                encoded[field] = self.revision(key)
            elif isinstance(target, Refers) or self._is_private(target, key):
                encoded[field] = None
            else:
                encoded[field] = self._reference(target, key)
        if name.type is Item and (revision := snapshot.get("payload", {}).get("revision")):
            encoded["payload"] = snapshot["payload"] | {"revision": self.revision(revision)}
        return encoded

    def _project(self, name: RowName, key: int) -> list[object] | None:
        """Refer to the project. A row that has left one which is kept out is told of as never having been in it."""
        if key not in self.sharing.kept_out:
            return self._reference(Project, key)
        home = self.sharing.home_of(name)
        return [home, str(sharing.names_of(Project, [home])[home].uuid)]

    def _is_private(self, model: type[Journaled], key: int) -> bool:
        return (model, key) in self.names and self.sharing.is_private(self.names[model, key])

    def _reference(self, model: type[Journaled], key: int | None) -> list[object] | None:
        if key is None:
            return None
        # A row of an erased project is not even known by name any more.
        return [key, str(self.names[model, key].uuid) if (model, key) in self.names else None]

    def _revision(self, key: int) -> list[object] | None:
        found = Revision.objects.filter(pk=key).exclude(project__in=self.sharing.kept_out).first()
        project = found and sharing.names_of(Project, [found.project_id]).get(found.project_id)
        return [[project.key, str(project.uuid)], found.branch, found.commit] if found and project else None


def _parents(entries: list[RowChange]) -> dict[tuple[str, int], dict[str, list[str]]]:
    """Return, for each of these entries' rows, what each change to it follows."""
    ids = defaultdict(set)
    for entry in entries:
        ids[entry.record_type].add(entry.record_id)
    steps = defaultdict(list)
    for record_type, own in ids.items():
        for chunk in in_chunks(own):
            about = RowChange.objects.filter(record_type=record_type, record_id__in=chunk)
            for _, record_id, code, follows in sorted(about.values_list("pk", "record_id", "change__code", "follows")):
                steps[record_type, record_id].append((code, follows))
    return {row: versions.parents_of(own) for row, own in steps.items()}


def _referred_to(changes: Sequence[Change], entries: list[RowChange]) -> dict[tuple[type[Journaled], int], RowName]:
    keys: dict[type[Journaled], set[int]] = defaultdict(set)
    keys[Project] = {change.project_id for change in changes if change.project_id}
    for entry in entries:
        keys[Project].add(entry.project_id)
        for field, target in wire.references_of(versions.model_of(entry.model)).items():
            if not isinstance(target, Refers):
                keys[target].update(side[field] for side in (entry.before, entry.after) if side and side.get(field))
    return {(model, key): name for model, own in keys.items() for key, name in sharing.names_of(model, own).items()}
