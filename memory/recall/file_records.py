"""The records about one file or folder, however each of them spells its path."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db.models import Max, Q, QuerySet

from flowstate_site.lib.db import key_lists
from memory.git import file_names
from memory.models import FormerFile, Kind, NamedFile, Project, Record
from memory.models.records import RecordQuerySet
from memory.recall import named_files
from memory.recall.file_map import FileMap, is_within
from memory.recall.named_files import fold

MOST_PATHS = 50_000


class Layout(NamedTuple):
    """What is known of the project's files, apart from its records."""

    files: Mapping[str, str]
    """The files that git tracks, by their keys. This and `folders` are empty if git cannot be asked."""
    folders: Mapping[str, str]
    roots: Sequence[str]
    subfolders: Sequence[str]

    def file_map(self, written: Iterable[str], renamed: Mapping[str, str]) -> FileMap:
        return FileMap(
            tracked=[*self.files, *self.folders],
            written=written,
            roots=[named_files.key(root) for root in self.roots],
            subfolders=[fold(part) for part in self.subfolders],
            renamed=renamed,
        )

    def spelling(self, key: str) -> str:
        """Return the path as git has it, or "" if it has no such file or folder."""
        return self.files.get(key) or self.folders.get(key, "")


class _Written(NamedTuple):
    """One way in which records write a path."""

    path: str
    is_listed: bool
    row: int
    """One of the index's rows that have it. Any number of those fit one parameter of a query, and paths do not."""


class FileRecords:
    def __init__(self, project: Project, path: str, layout: Layout, former_names: Sequence[str] = ()) -> None:
        self._key = fold(path)
        self._rows = NamedFile.objects.filter(project=project)
        self._decided_in = _decisions_read_from(project, self._key, layout)
        renames = FormerFile.objects.filter(project=project).exclude(now_at="")
        moves = renames.filter(Q(now_at__startswith=path) | Q(name=path)).values_list("name", "now_at")[:MOST_PATHS]
        self.now_at = dict(moves).get(path, "")
        """The file's new path, if it was renamed."""
        self._renamed = {fold(old): fold(new) for old, new in moves if is_within(fold(new), self._key)}
        # A former name that another file has now means that file.
        self._renamed |= {fold(old): self._key for old in former_names if not layout.spelling(fold(old))}
        around = named_files.folders_of(self._key)
        if self._key in layout.files:  # Nothing lies beneath a file, so the index of names can be used.
            self._rows = self._rows.filter(name__in=set(map(named_files.name_of, [self._key, *self._renamed, *around])))

        logged = self._rows.filter(record__from_git=False).values_list("path", "is_listed").annotate(row=Max("pk"))
        written = [_Written(*row) for row in logged.order_by("-row")[:MOST_PATHS]]
        files = layout.file_map([self._key, *(one.path for one in written)], self._renamed)
        self.namesakes = [other for other in files.candidates(self._key) if other != self._key]
        """The files that the path itself may be short for."""
        self._meant: dict[_Written, str] = {}
        self._around: list[_Written] = []
        self._unsure: list[_Written] = []
        for one in written:
            meant, *others = [self._key] if one.path == self._key else files.candidates(one.path)
            inside = [is_within(candidate, self._key) for candidate in (meant, *others)]
            # Text has words such as "Node.js", which only look like a file.
            is_a_file = one.is_listed or "/" in meant or meant == self._key or layout.spelling(meant)
            if all(inside) and is_a_file:
                self._meant[one] = self._key if others else meant
            elif others and any(inside):
                self._unsure.append(one)
            elif one.is_listed and not others and meant in around:
                self._around.append(one)

    def logged(self) -> RecordQuerySet:
        """Return the records that name the path, something beneath it, or a folder around it. A todo must be open."""
        around = self._having(self._around).filter(is_listed=True)
        rows = self._having(self._meant) | around
        is_decided_here = Q(pk__in=key_lists.Decoded(key_lists.encode(self._decided_in)))
        # Without the project in this query, the database starts from the few keys and not from all its records.
        records = Record.objects.filter(Q(pk__in=rows.values("record")) | is_decided_here, from_git=False)
        return records.exclude(kind=Kind.TODO, pressure=0)

    def only_by_a_folder(self, records: Sequence[Record]) -> set[int]:
        """Return the keys of those that list a folder around the path, and do not name the path itself."""
        own = {one.path for one in self._meant}
        elsewhere = {record.pk for record in records if own.isdisjoint(named_files.paths_of(record))}
        return elsewhere - self._decided_in.keys()

    def count_unsure(self) -> int:
        """Count the records that are left out because their path is short for this file and for another too."""
        if not self._unsure:
            return 0
        rows = self._having(self._unsure).filter(record__from_git=False)
        return rows.exclude(record__in=self._having(self._meant).values("record")).values("record").distinct().count()

    def commits(self) -> RecordQuerySet:
        """Return the commits that were stored as records."""
        return Record.objects.filter(pk__in=self._of_commits().values("record"))

    def children(self, *, of_commits: bool = False) -> dict[str, bool]:
        """Return the names directly inside the folder that have records, each with whether it is a folder."""
        if of_commits:
            rows = dict(self._of_commits().values_list("path").annotate(row=Max("pk")).order_by("-row")[:MOST_PATHS])
        else:
            rows = {meant: one.row for one, meant in self._meant.items()}
        found = children_of(self._key, rows)
        # The index has lower case alone, so one record for each name is asked how that is spelt.
        examples = {child_of(self._key, path): row for path, row in rows.items()}
        records = Record.objects.filter(pk__in=_with_keys(examples.values()).values("record"))
        spelt = {
            fold(part): part
            for summary, details, files in records.values_list("summary", "details", "files")
            for path in (*file_names.in_text(f"{summary}\n{details}"), *files)
            for part in path.split("/")
        }
        decided = {} if of_commits else children_of(self._key, self._decided_in.values())
        return {spelt.get(name, name): is_folder for name, is_folder in found.items()} | decided

    def _having(self, written: Iterable[_Written]) -> QuerySet[NamedFile]:
        return self._rows.filter(path__in=_with_keys(one.row for one in written).values("path"))

    def _of_commits(self) -> QuerySet[NamedFile]:
        """Git wrote these paths, so each is whole. A file that a message only mentions was not touched."""
        former = [old for old, new in self._renamed.items() if new == self._key]
        beneath = Q(path__startswith=f"{self._key}/" if self._key else "")
        return self._rows.filter(Q(path__in=[self._key, *former]) | beneath, is_listed=True, record__from_git=True)


def child_of(folder: str, path: str) -> str:
    """Return the part of the path that lies directly inside the folder, or "" if it is not beneath that."""
    depth = len(folder.split("/")) if folder else 0
    return "".join(path.split("/")[depth : depth + 1]) if is_within(fold(path), fold(folder)) else ""


def children_of(folder: str, paths: Iterable[str]) -> dict[str, bool]:
    """Return the names directly inside the folder, each with whether any of the paths goes on beneath it."""
    found: dict[str, bool] = {}
    for path in paths:
        if name := child_of(folder, path):
            found[name] = found.get(name, False) or path.count("/") > folder.count("/") + bool(folder)
    return found


def _decisions_read_from(project: Project, key: str, layout: Layout) -> dict[int, str]:
    """Return the file of each decision that was imported from the path. Its origin ends with that, after a colon."""
    imported = project.records.filter(kind=Kind.DECISION, origin__contains=": ").newest_first()
    files = {pk: origin.partition(": ")[2] for pk, origin in imported.values_list("pk", "origin")[:MOST_PATHS]}
    # Any name lies beneath the root, also that of an upload which was never a file of the project.
    return {
        pk: file for pk, file in files.items() if is_within(fold(file), key) and (key or fold(file) in layout.files)
    }


def _with_keys(keys: Iterable[int]) -> QuerySet[NamedFile]:
    return NamedFile.objects.filter(pk__in=key_lists.Decoded(key_lists.encode(keys)))
