"""Which records are about a file: those that list it, name it in their text, or list a folder that it is in.

Apps write a path from the repository's root, in full, or only its end. So two paths may be one file if either ends
with the other. Case never counts.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from django.db import connection
from django.db.models import Q, QuerySet

from flowstate_site.lib.db import internals, key_lists
from flowstate_site.lib.db.prepared import Query, prepared
from memory.git import file_names, paths
from memory.models import Kind, NamedFile, Record
from memory.recall.engines.base import SOLUTION, Within

NEWEST = 500
"""A ranking looks at this many of a file's records."""
USUAL_SIZE = 3_000
"""A file counts for less the more records it has, as a word does. This stands in for the number of all records."""

_TABLE = NamedFile._meta.db_table
_ABSOLUTE = re.compile(r"/|[a-z]:/|~/")
_IN_ANY_FOLDER = re.compile(r"(?:__init__|index|mod|readme|makefile|cmakelists|page|layout|route)(?:\.[^/]*)?")
"""A project has many files with such a name, so the name alone means only the one at its root."""


class Tie(Enum):
    """How surely a record is about the file. The value is what that counts for in a ranking."""

    SAME = 1.0
    SHORTER = 0.9
    """The record has only the end of the path."""
    LONGER = 0.4
    """The record has more in front of the path, so it may mean a namesake in another folder."""
    FOLDER = 0.3
    """One of the two is a folder that holds the other."""


class Named(NamedTuple):
    record: int
    tie: Tie
    is_listed: bool
    is_bare: bool
    """The record has the file's name without any folder."""


def add(records: Iterable[Record]) -> None:
    rows = [
        (record.pk, record.project_id, path, name_of(path), is_listed)
        for record in records
        for path, is_listed in paths_of(record).items()
    ]
    if rows:
        with connection.cursor() as cursor:
            columns = "record_id, project_id, path, name, is_listed"
            cursor.executemany(f"INSERT INTO {_TABLE} ({columns}) VALUES (%s, %s, %s, %s, %s)", rows)


def remove(records: Iterable[int]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(f"DELETE FROM {_TABLE} WHERE record_id = %s", [(pk,) for pk in records])


def clear() -> None:
    internals.delete_without_cascade(NamedFile.objects.all())


def about(file: str, within: Within) -> list[Named]:
    """Return the newest records about a file."""
    path = key(file)
    if within.projects is not None and not _may_be_a_folder(path):
        # A hook asks about each file that is read. Most have no record, and the full query takes long to build.
        names = path.split("/")[-file_names.DEEPEST :]
        if not any(_first_named(tuple(within.projects), name) for name in names):
            return []
    return [
        Named(pk, tie, is_listed, "/" not in own)
        for pk, own, is_listed in _newest(_rows_for(path, within), within)
        if (tie := _tie(own, is_listed, path))
    ]


@prepared
def _first_named(projects: tuple[int, ...], name: str, /) -> Query:
    return NamedFile.objects.filter(project__in=projects, name=name).values_list("pk")[:1]


def under_former_names(now_at: Mapping[str, str], within: Within) -> list[tuple[Named, str]]:
    """Return the newest records that have exactly one of the former names, each with the file that this now is."""
    files = {key(name): file for name, file in now_at.items() if not is_in_any_folder(key(name))}
    rows = NamedFile.objects.filter(
        name__in=set(map(name_of, files)), path__in=files, project__in=within.projects or ()
    )
    return [
        (Named(pk, Tie.SAME, is_listed, "/" not in own), files[own]) for pk, own, is_listed in _newest(rows, within)
    ]


def _newest(rows: QuerySet[NamedFile], within: Within) -> Iterable[tuple[int, str, bool]]:
    if within.kinds:
        solved = Q(record__kind=Kind.PROBLEM, record__status=Record.Status.SOLVED) if SOLUTION in within.kinds else Q()
        rows = rows.filter(Q(record__kind__in=within.kinds) | solved)
    if not within.with_commits:
        rows = rows.filter(record__from_git=False)
    if within.only_current:
        rows = rows.filter(record__replaced_by=None)
    if within.without:
        rows = rows.exclude(record__in=key_lists.Decoded(key_lists.encode(within.without)))
    return rows.order_by("-record_id").values_list("record_id", "path", "is_listed")[:NEWEST]


def scores(files: Sequence[str], within: Within) -> dict[int, float]:
    """Score the records about any of the files, from 0 to 1. More of them count for more, and so do rarer ones."""
    total: dict[int, float] = defaultdict(float)
    for file in dict.fromkeys(filter(key, files)):
        found = about(file, within)
        closest = {named.record: named.tie.value for named in sorted(found, key=lambda named: named.tie.value)}
        sharing = sum(closeness**2 for closeness in closest.values())
        for pk, closeness in closest.items():
            total[pk] += closeness**2 * math.log(1 + USUAL_SIZE / max(1, sharing))
    best = max(total.values(), default=1)
    return {pk: math.sqrt(score / best) for pk, score in total.items()}


def condition(files: Sequence[str], within: Within) -> Q:
    """Return the filter for all records about any of the files."""
    either = Q(pk__in=[])
    for file in filter(key, files):
        either |= Q(pk__in=_rows_for(key(file), within).values("record_id"))
    return either


def is_about(record: Record, files: Sequence[str]) -> bool:
    """Tell the same as `condition` of a record that is not in the index, such as one of the past."""
    return any(_tie(own, is_listed, key(file)) for own, is_listed in paths_of(record).items() for file in files)


def has_namesake(file: str, project: int) -> bool:
    """Return whether the project's records know a file of the same name in another folder."""
    path = key(file)
    others = NamedFile.objects.filter(name=name_of(path), project=project).exclude(path__in=_spellings(path))
    others = others.filter(record__from_git=False)  # A commit may name the same file where it used to be.
    return others.exclude(path__endswith=f"/{path}").exclude(path=name_of(path)).exists()


def _rows_for(path: str, within: Within) -> QuerySet[NamedFile]:
    """Return the rows that `_tie` accepts."""
    folders = [name for folder in folders_of(path) for name in file_names.endings(folder)]
    test = Q(name=name_of(path)) & (Q(path__in=_spellings(path)) | Q(path__endswith=f"/{path}"))
    test |= Q(name__in={name_of(folder) for folder in folders}, path__in=folders, is_listed=True)
    if _may_be_a_folder(path):
        test |= Q(path__startswith=f"{path}/")
    rows = NamedFile.objects.filter(test)
    return rows if within.projects is None else rows.filter(project__in=within.projects)


def _tie(own: str, is_listed: bool, path: str) -> Tie | None:
    """Return how a record's own path stands to the one that is sought."""
    if own == path:
        return Tie.SAME
    if own in _spellings(path):
        return Tie.SAME if is_absolute(path) and "/" in own else Tie.SHORTER
    if own.endswith(f"/{path}"):
        return Tie.SHORTER if is_absolute(own) and not is_in_any_folder(path) else Tie.LONGER
    is_around = is_listed and any(own in file_names.endings(folder) for folder in folders_of(path))
    is_inside = _may_be_a_folder(path) and own.startswith(f"{path}/")
    return Tie.FOLDER if is_around or is_inside else None


def _spellings(path: str) -> list[str]:
    """Return the path, and the shorter ways to name its file."""
    endings = file_names.endings(path)
    if is_absolute(path):  # Nothing says where the root is.
        return [path, *endings]
    return [path, *(ending for ending in endings if not is_in_any_folder(ending))]


def paths_of(record: Record) -> dict[str, bool]:
    """Return the record's paths, each with whether it is listed."""
    named = dict.fromkeys(map(key, file_names.in_text(f"{record.summary}\n{record.details}")), False)
    both = named | dict.fromkeys(map(key, record.files), True)
    return {path: is_listed for path, is_listed in both.items() if path}


def key(file: str) -> str:
    """Return what the spellings of a path share. A pattern such as docs/*.md stands for its folder."""
    path = fold(file_names.normalize(paths.to_native(file, "linux")))
    return re.sub(r"(?:^|/)[^/*]*\*.*", "", path, flags=re.S).rstrip("/")[-file_names.LONGEST :]


def fold(path: str) -> str:
    """Return the key of a path that is tidy already, and in which a star is no pattern."""
    return paths.key(path, "win32")


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def is_in_any_folder(path: str) -> bool:
    return bool(_IN_ANY_FOLDER.fullmatch(path))


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def folders_of(path: str) -> list[str]:
    parts = path.split("/")[-file_names.DEEPEST :]
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


def _may_be_a_folder(path: str) -> bool:
    return "." not in name_of(path)[1:]
