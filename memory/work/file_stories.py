"""The story of a file or folder: its records and commits in order of time, for `flowstate why` and for its page."""

import logging
import os
import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from django.db.models import Count, F, Window
from django.db.models.functions import RowNumber

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.git import file_names, paths
from memory.git.checkouts import Place
from memory.git.file_history import MOST_COMMITS
from memory.git.repository import GitError, Repository
from memory.models import Kind, Project, Record
from memory.models.records import COMMIT_ORIGIN, RecordQuerySet
from memory.recall.file_map import is_within
from memory.recall.file_records import FileRecords, Layout, children_of
from memory.recall.named_files import fold
from memory.text import secrets
from memory.text.counts import number_of
from memory.work import commits, file_commits, unlogged
from memory.work.file_commits import FileCommit

logger = logging.getLogger(__name__)

COMMIT = "commit"
KINDS = (Kind.DECISION.value, Kind.LEARNING.value, Kind.PROBLEM.value, Kind.TODO.value, Kind.CHANGE.value, COMMIT)
OF_EACH_KIND = 10
NAMESAKES = 10


@dataclass(frozen=True)
class Entry:
    kind: str
    at: datetime
    summary: str
    details: str
    record: Record | None = None
    """A commit has none if it was only read from git."""
    commit: str = ""
    is_about_folder: bool = False
    """The record lists a folder around the path, and does not name the path itself."""


class Child(NamedTuple):
    name: str
    path: str
    is_folder: bool
    has_records: bool


class Story:
    def __init__(self, project: Project, path: str, *, actor: Actor, root: Path | None = None) -> None:
        """`project` must come from `visible_to(actor)`. `root` is that of the clone to read, if not the tied one."""
        places = list(dict.fromkeys(unlogged.places_of(project, root)))
        roots = [str(place.checkout.root) for place in places if place.checkout]
        # A visitor or a remote viewer may not be meant to read the repository.
        readable = [place for place in places if place.checkout and root in (None, place.checkout.root)]
        self._places = readable if actor.is_at_home else []
        self.is_git_withheld = bool(readable) and not actor.is_at_home
        self._layout = _layout(project, self._places, roots)
        self.project = project

        self.path = _from_the_root(path, self._layout)
        self._log = file_commits.read(self._places, self.path, is_folder=self._is_tracked_folder)
        self._roots = [root] if root else [place.checkout.root for place in self._places if place.checkout]
        if not self._log.commits and not self._is_on_disk and (whole := self._only_file_that_ends_so()):
            self.path = whole
            self._log = file_commits.read(self._places, self.path, is_folder=self._is_tracked_folder)
        self.former_names = [name for name in self._log.former_names if not secrets.find(name)]

        self._records = FileRecords(project, self.path, self._layout, self._log.former_names)
        self.now_at = self._records.now_at
        self.namesakes = [self._layout.spelling(key) or key for key in self._records.namesakes[:NAMESAKES]]
        self._commits = file_commits.merge(self._log.commits, self._records.commits(), self._records.logged())
        counted = dict(self._records.logged().values_list("kind").annotate(count=Count("pk")))
        counted[COMMIT] = len(self._commits)
        self.counts: dict[str, int] = {kind: counted[kind] for kind in KINDS if counted.get(kind)}

    def overview(self, *, most: int, most_commits: int, kinds: Collection[str] = KINDS) -> list[Entry]:
        """Return the newest of each kind, oldest first, so that no kind buries another.

        If some must be left out, those are first the superseded records and the commits that say little.
        """
        order = [F("replaced_by").desc(nulls_first=True), F("created_at").desc(), F("pk").desc()]
        ranked = self._records.logged().alias(place=Window(RowNumber(), partition_by=F("kind"), order_by=order))
        chosen = ranked.filter(kind__in=kinds).filter(place__lte=most).values_list("pk", flat=True)
        records = Record.objects.filter(pk__in=list(chosen)).order_by("pk")
        entries = self._of_records(records)
        if COMMIT in kinds:  # Git counts in whole seconds, and within one a commit goes first.
            entries = self._of_commits(file_commits.choose(self._commits, most_commits)[::-1]) + entries
        return sorted(entries, key=lambda entry: entry.at)

    def newest(self, kind: str, start: int, end: int) -> list[Entry]:
        """Return a stretch of one kind's entries, newest first."""
        if kind == COMMIT:
            return self._of_commits(self._commits[start:end])
        return self._of_records(self._records.logged().filter(kind=kind).newest_first()[start:end])

    def notes(self) -> list[str]:
        """Return a sentence for each reason why the story may not be whole."""
        notes = [self._log.gap] if self._log.gap else []
        if len(self._commits) == MOST_COMMITS:
            notes.append(f"Only the newest {MOST_COMMITS:,} commits are read. `git log` has the rest.")
        if unsure := self._records.count_unsure():
            notes.append(f"Left out: {number_of(unsure, 'record')} with a short path that fits another file too.")
        return notes

    def children(self) -> list[Child]:
        """Return what lies directly in the folder, folders first. A file has nothing."""
        if fold(self.path) in self._layout.files:
            return []
        with_records = self._records.children()
        if self._layout.files:
            others = children_of(self.path, self._layout.files.values())
        else:
            others = self._records.children(of_commits=True)
        noted = set(map(fold, with_records))
        found = {
            fold(name): Child(name, posixpath.join(self.path, name), is_folder, fold(name) in noted)
            for name, is_folder in (*with_records.items(), *others.items())
        }
        return sorted(found.values(), key=lambda child: (not child.is_folder, fold(child.name)))

    @property
    def is_missing(self) -> bool:
        """Return whether there is known to be no such file or folder now. Without the project's folder, it is not."""
        return bool(self._roots) and not self._is_on_disk and not self._layout.spelling(fold(self.path))

    @property
    def _is_on_disk(self) -> bool:
        # Joining two Paths would let an absolute one lead out of the folder.
        return any(os.path.lexists(f"{folder}/{self.path}") for folder in self._roots)

    @property
    def _is_tracked_folder(self) -> bool:
        return not self.path or fold(self.path) in self._layout.folders

    def _only_file_that_ends_so(self) -> str:
        """Records, and people, often give only the end of a path."""
        key = fold(self.path)
        meant = self._layout.file_map([key], {}).candidates(key)
        return self._layout.spelling(meant[0]) if len(meant) == 1 and meant != [key] else ""

    def _of_records(self, records: RecordQuerySet) -> list[Entry]:
        found = list(records.for_display())
        by_a_folder = self._records.only_by_a_folder(found)
        return [
            Entry(one.kind, one.created_at, one.summary, one.details, one, is_about_folder=one.pk in by_a_folder)
            for one in found
        ]

    def _of_commits(self, shown: Sequence[FileCommit]) -> list[Entry]:
        records = Record.objects.for_display().in_bulk([commit.record for commit in shown if commit.record])
        entries = []
        for made_at, in_git, pk in shown:
            record = records.get(pk or 0)
            if words := record or (in_git and commits.keep(in_git)):  # The record may have been deleted just now.
                origin = commits.origin(in_git.name) if in_git else words.origin
                name = origin.removeprefix(COMMIT_ORIGIN)
                entries.append(Entry(COMMIT, made_at, words.summary, words.details, record, name))
        return entries


def _layout(project: Project, places: Sequence[Place], roots: Sequence[str]) -> Layout:
    tracked: list[str] = []
    for place in places:
        assert place.checkout
        try:
            listed = Repository(place.checkout.root).tracked()
        except GitError as error:  # The records can still be shown.
            logger.warning("A repository's files could not be listed (%s).", error)
        else:
            tracked += [path for path in listed if is_within(path, place.subfolder)]
    parents = {posixpath.dirname(path) for path in tracked} - {""}
    folders = {folder for parent in parents for folder in file_names.beginnings(parent)}
    rows = list(project.folders.all())
    return Layout(
        files={fold(path): path for path in tracked},
        folders={fold(path): path for path in folders},
        roots=[*roots, *(row.path for row in rows if not row.subfolder)],
        subfolders=[row.subfolder for row in rows if row.subfolder],
    )


def _from_the_root(typed: str, layout: Layout) -> str:
    """Return the path as git would write it. The root itself is ""."""
    path = posixpath.normpath(paths.to_native(typed, "linux").replace("\\", "/"))
    if is_within(path, ".."):
        raise Refusal("bad_request", "That path leads out of the project.", "Write it from the root.", field="path")
    path = file_names.normalize(path)
    for root in sorted(map(file_names.normalize, layout.roots), key=len, reverse=True):
        if is_within(fold(path), fold(root)):
            path = path[len(root) + 1 :]
            break
    return layout.spelling(fold(path)) or path
