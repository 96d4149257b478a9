"""The records and links that an import's entries stand for."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from identity.actor import Actor
from identity.models import Author
from memory.db import numbers
from memory.journal import OpenChange, protection
from memory.models import CapturedCommit, Component, Kind, Link, LinkType, Record, Source
from memory.work import amended_commits, commits, components, links, records
from review.models import ImportEntry, Item
from review.models.imports import apply_correction

PLAIN_LINKS = {LinkType.SUBTASK_OF: LinkType.PART_OF, LinkType.BLOCKS: LinkType.DEPENDS_ON}
"""What a link becomes if the kinds of its ends do not take it."""


class Entry(NamedTuple):
    pk: int
    is_left_out: bool
    is_link: bool
    key: str
    record: UUID
    data: dict[str, Any]
    correction: dict[str, str] | None
    reworded_by: int | None


class Chunk:
    """Some entries of an import. Their records are built before the lock is taken, and saved under it."""

    def __init__(self, item: Item, entries: QuerySet[ImportEntry]) -> None:
        self.item = item
        self.entries = [Entry(*row) for row in entries.values_list(*Entry._fields)]
        kept = [entry for entry in self.entries if not entry.is_left_out]
        self._updates = [self._build_record(entry) for entry in kept if "updates" in entry.data]
        new = [entry for entry in kept if not (entry.is_link or "updates" in entry.data)]
        self._records = {entry.key: self._build_record(entry) for entry in new}
        self._links = [entry.data for entry in kept if entry.is_link]

    def is_still_current(self, entries: QuerySet[ImportEntry]) -> bool:
        """Return whether `entries` are still this chunk's, with the same ones left out and the same corrections."""
        return list(entries.values_list("pk", "is_left_out", "correction")) == [
            (entry.pk, entry.is_left_out, entry.correction) for entry in self.entries
        ]

    def save(self, change: OpenChange, actor: Actor) -> None:
        if self._records:
            self._save_records(change, actor)
        if self._updates:
            self._update_commits(change)
        if self._links:
            self._save_links(change)

    def _build_record(self, entry: Entry) -> Record:
        data = dict(apply_correction(entry.data, entry.correction))
        data.pop("updates", None)
        at = datetime.fromisoformat(data.pop("at")) if "at" in data else self.item.created_at
        due = date.fromisoformat(data.pop("due")) if "due" in data else None
        data |= {"project_id": self.item.project_id, "author_id": self.item.author_id}
        row = Record(uuid=entry.record, due_date=due, created_at=at, updated_at=at, **data)
        if entry.reworded_by:  # As with any item that the owner rewords in approving it, the words are then theirs.
            row.author_id = row.source_set_by_id = entry.reworded_by
            row.source, row.source_set_at = Source.USER_STATED, timezone.now()
        # What `learn` found stood in the repository on that day, however long ago it was written.
        row.fresh_at = records.freshness(row, self.item.created_at if "learned" in self.item.payload else at)
        return row

    def _saved_entries(self, keys: Sequence[str]) -> QuerySet[ImportEntry]:
        """Return the entries whose record exists, through this import or another of the project's."""
        is_there = Exists(Record.objects.filter(uuid=OuterRef("record")))
        return ImportEntry.objects.filter(is_there, project=self.item.project_id, key__in=keys)

    def _save_records(self, change: OpenChange, actor: Actor) -> None:
        saved_keys = set(self._saved_entries(list(self._records)).values_list("key", flat=True))
        # A commit's key is its fingerprint. Git capture may have taken it since it was read.
        captured = CapturedCommit.objects.filter(project=self.item.project_id, fingerprint__in=list(self._records))
        saved_keys.update(captured.filter(is_stored=True).values_list("fingerprint", flat=True))
        rows = [row for key, row in self._records.items() if key not in saved_keys]
        free_numbers = {kind: numbers.take(kind, count) for kind, count in Counter(row.kind for row in rows).items()}

        @cache
        def component(name: str) -> Component:
            return components.find_or_add(change, self.item.project, name, actor=actor)

        git = Author.objects.for_actor(commits.actor()) if any(row.is_commit for row in rows) else None
        for row in reversed(rows):
            row.number = free_numbers[row.kind].pop()
            if git and row.is_commit:
                row.author = row.source_set_by = git
                row.source_set_at = row.created_at
                row.component = component(commits.COMPONENT)
            elif row.kind in (Kind.CHANGE, Kind.PROBLEM):
                row.component = component(Component.DEFAULT_NAME)
        change.put_back(rows)

    def _update_commits(self, change: OpenChange) -> None:
        """Give amended commits' records their new text, unless one was deleted or became somebody's meanwhile."""
        stored = amended_commits.unedited(self.item.project).in_bulk(
            [row.uuid for row in self._updates], field_name="uuid"
        )
        for row in self._updates:
            names = ["details", "files", "origin"]
            if row.source == Source.USER_STATED:  # The owner has reworded the entry.
                names += ["summary", "author_id", "source", "source_set_by_id", "source_set_at"]
            values = {name: getattr(row, name) for name in names}
            if (record := stored.get(row.uuid)) and not protection.forbids(record, values):
                amended_commits.write(change, record, values)

    def _ends(self) -> dict[str, Record]:
        """Return the records at the links' ends, by their entries' keys, with only the fields that a link needs."""
        named = self._saved_entries([data[end] for data in self._links for end in ("from", "to")])
        keys = dict(named.values_list("record", "key"))
        found = Record.objects.filter(uuid__in=named.values("record"))
        columns = found.values("id", "uuid", "kind", "number", "project_id", "replaced_by_id")
        ends = (Record(**fields) for fields in columns)
        return {keys[end.uuid]: end for end in ends if end.project_id == self.item.project_id}

    def _save_links(self, change: OpenChange) -> None:
        """Save the links, except those that lack an end or repeat a stored link. Staging ruled out cycles."""
        ends = self._ends()
        project = self.item.project_id
        new = []
        sources = [end.pk for end in ends.values()]  # A link that becomes a plain one may turn round.
        taken = {
            value for link in Link.objects.live().filter(from_record__in=sources) for value in _unique_values(link)
        }
        for data in self._links:
            source, target = ends.get(data["from"]), ends.get(data["to"])
            link_type = data["link_type"]
            if not (source and target):
                continue
            if link_type == LinkType.SUPERSEDES:
                target.refresh_from_db()
                if target.replaced_by_id or Record(pk=target.pk, replaced_by=source).obstacle():
                    continue
                if protection.forbids_replacing(target) and not self._was_reworded_here(target):
                    continue  # The owner has confirmed it since an earlier import.
                change.update(target, replaced_by=source)
            elif link_type in PLAIN_LINKS and not links.allows_ends(link_type, source.kind, target.kind):
                # The owner has corrected the kind of one end. A plain link keeps the two together.
                link_type = PLAIN_LINKS[link_type]
                if link_type == LinkType.DEPENDS_ON:
                    source, target = target, source
            link = Link(project_id=project, to_project_id=project, author_id=self.item.author_id, link_type=link_type)
            link.from_record, link.to_record = source, target
            link.key = links.key(source, link_type, target)
            if link_type == LinkType.SUPERSEDES and target.links_in.live().filter(link_type=link_type).exists():
                continue
            if links.allows_ends(link_type, source.kind, target.kind) and taken.isdisjoint(_unique_values(link)):
                taken.update(_unique_values(link))
                new.append(link)
        change.put_back(new)

    def _was_reworded_here(self, record: Record) -> bool:
        """Whether the owner reworded the record in this import. In approving that, they approved its replacement."""
        reworded = ImportEntry.objects.filter(batch=self.item.uuid, reworded_by__isnull=False)
        return reworded.filter(record=record.uuid).exists()


def _unique_values(link: Link) -> list[object]:
    """Return what no other live link may share with this one: its key, and for a subtask its todo."""
    return [link.key, link.from_record_id] if link.link_type == LinkType.SUBTASK_OF else [link.key]
