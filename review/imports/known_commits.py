"""Which of a repository's commits a project has already, and which of their records are out of date."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from memory.git.repository import Commit
from memory.journal import protection
from memory.models import Capture, CapturedCommit, Event, Kind, Project, Record, RowChange, snapshots
from memory.work import amended_commits, commits
from review.models import ImportEntry, Item, ItemKind


class Update(NamedTuple):
    key: str
    commit: Commit
    record: Record
    values: dict[str, Any]


class KnownCommits:
    def __init__(self, project: Project) -> None:
        self.project = project
        captured = CapturedCommit.objects.filter(project=project, is_stored=True)
        self._captured = dict(captured.values_list("fingerprint", "commit").iterator())
        self._learned = set(ImportEntry.objects.standing(project).values_list("key", flat=True).iterator())
        undecided = Item.objects.pending().filter(project=project, kind=ItemKind.IMPORT).values("uuid")
        waiting = ImportEntry.objects.filter(batch__in=undecided).values_list("key", "batch")
        self.waits_in = {key: str(batch) for key, batch in waiting.iterator()}
        """The UUID of the undecided import that has each key."""
        self._keeps_to_subjects = Capture.objects.filter(project=project, with_bodies=False).exists()
        # A commit whose record has its hash and its files is as it was stored. That spares most commits a query.
        complete = project.records.commits().exclude(files=[])
        self._complete = set(complete.values_list("origin", flat=True).iterator())
        # A commit that another memory has stored comes as a record alone, and is known by its hash.
        deletes = RowChange.objects.removals().filter(project=project, record_type=Kind.CHANGE)
        self._origins = set(project.records.commits().values_list("origin", flat=True).iterator())
        self._origins.update(deletes.filter(change__event=Event.DELETED).values_list("before__origin", flat=True))
        self._doubtful: dict[str, Commit] = {}
        self._in_history: set[str] = set()

    def recognises(self, commit: Commit) -> bool:
        """Return whether the commit was stored or waits. If so, note it for `updates`."""
        fingerprint = commits.fingerprint(commit)
        origin = commits.origin(commit.name)
        if fingerprint not in self._captured and fingerprint not in self._learned and origin not in self._origins:
            return False
        self._in_history.add(origin)
        stays_a_subject = self._keeps_to_subjects and fingerprint in self._captured
        if origin not in self._complete and not stays_a_subject:
            self._doubtful[fingerprint] = commit
        return True

    def updates(self) -> Iterator[Update]:
        """Yield those of the recognised commits that say something else than their unedited records."""
        for fingerprint, commit in self._doubtful.items():
            kept = commits.keep(commit)
            record = amended_commits.record_of(self.project, kept, self._captured.get(fingerprint, ""))
            # Two commits may have the same second and subject. While the record's own is there, the other is no update.
            if record is None or (record.origin != kept.origin and record.origin in self._in_history):
                continue
            values = amended_commits.new_values(record, commit, kept)
            if values and not protection.forbids(record, values):
                yield Update(snapshots.digest(fingerprint, commit.name), commit, record, values)
