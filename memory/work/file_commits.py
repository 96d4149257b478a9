"""A file's commits: those that git has, and those that were stored as records, each of them once."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memory.git import messages
from memory.git.checkouts import Place
from memory.git.file_history import MOST_COMMITS, FileHistory, Log
from memory.git.repository import Commit, GitError
from memory.models import Kind
from memory.models.records import COMMIT_ORIGIN, RecordQuerySet
from memory.recall.file_map import is_within
from memory.work import commits

logger = logging.getLogger(__name__)

KEPT_LOGS = 8
UNREADABLE = "Git could not read the commits."


class FileCommit(NamedTuple):
    made_at: datetime
    in_git: Commit | None
    record: int | None
    """The key of its record, if it has one."""

    @property
    def is_noise(self) -> bool:
        return bool(self.record is None and self.in_git and messages.noise(self.in_git))


class _Stored(NamedTuple):
    pk: int
    origin: str
    made_at: datetime
    summary: str
    is_commit: bool
    """One that the owner has reworded or confirmed is a logged change."""


def read(places: Sequence[Place], path: str, *, is_folder: bool) -> Log:
    """Ask each checkout for the path's commits. Only the parts of it that the project is tied to are read."""
    logs = []
    for checkout in dict.fromkeys(place.checkout for place in places if place.checkout):
        parts = [place.subfolder for place in places if place.checkout == checkout]
        if any(is_within(path, part) for part in parts):
            paths = [path]
        else:
            paths = [part for part in parts if part and is_within(part, path)]
        if paths and (head := checkout.head()[1]):
            try:
                logs.append(_read(checkout.root, head, tuple(paths), is_file=not is_folder and paths == [path]))
            except GitError as error:
                logger.warning("A file's commits could not be read (%s).", error)
                logs.append(Log([], [], UNREADABLE))
    found = {commit.name: commit for log in logs for commit in log.commits}
    former_names = [name for log in logs for name in log.former_names]
    return Log(list(found.values()), former_names, " ".join(dict.fromkeys(log.gap for log in logs if log.gap)))


@lru_cache(maxsize=KEPT_LOGS)
def _read(root: Path, head: str, paths: tuple[str, ...], *, is_file: bool) -> Log:
    """A long history takes seconds, which turning a page should not cost again."""
    history = FileHistory(root)
    return history.of_file(head, paths[0]) if is_file else history.of_folders(head, list(filter(None, paths)))


def merge(in_git: Sequence[Commit], stored: RecordQuerySet, logged: RecordQuerySet) -> list[FileCommit]:
    """Return the newest commits, newest first, without those that stand among the `logged` records."""
    rows = [
        _Stored(*row)
        for records in (stored, logged.filter(kind=Kind.CHANGE, origin__startswith=COMMIT_ORIGIN))
        for row in records.newest_first().values_list("pk", "origin", "created_at", "summary", "from_git")[
            :MOST_COMMITS
        ]
    ]
    unmatched = {row.origin: row for row in rows}
    paired = [(commit, unmatched.pop(commits.origin(commit.name), None)) for commit in in_git]
    by_time = defaultdict(list)
    for row in unmatched.values():
        by_time[row.made_at].append(row)

    found = []
    for commit, record in paired:
        made_at = commits.moment(commit.time)
        same = record or _take_rebased(commit, by_time[made_at])
        if same is None or same.is_commit:
            found.append(FileCommit(made_at, commit, same.pk if same else None))
    found += [FileCommit(row.made_at, None, row.pk) for left in by_time.values() for row in left if row.is_commit]
    return sorted(found, key=lambda commit: commit.made_at, reverse=True)[:MOST_COMMITS]


def _take_rebased(commit: Commit, of_that_second: list[_Stored]) -> _Stored | None:
    """Find the commit's record although its hash has changed, and take it out of the list."""
    for row in of_that_second:
        if not row.is_commit or row.summary in (commit.subject, commits.keep(commit).summary):
            of_that_second.remove(row)
            return row
    return None


def choose(found: Sequence[FileCommit], most: int) -> list[FileCommit]:
    """Return the first commits, in their order. Those that say little only fill the places that are left."""
    chosen = set(islice((commit for commit in found if not commit.is_noise), most))
    chosen |= set(islice((commit for commit in found if commit not in chosen), most - len(chosen)))
    return [commit for commit in found if commit in chosen]
