"""How records stand with the code, by what the background check last found."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from flowstate_site.lib.chunks import KEYS_TO_A_QUERY
from flowstate_site.lib.db.prepared import Query, prepared
from memory.git import file_names
from memory.models import FormerFile, Record
from memory.text.limits import one_line

SHOWN = 2


class CodeReferences(NamedTuple):
    """The fields that connect a record to the code."""

    pk: int
    project: int
    text: str
    files: list[str]
    unmerged_branch: str
    """The branch, unless it is merged or the record was marked as checked: git cannot see every kind of merge."""

    @classmethod
    def from_record(cls, record: Record) -> Self:
        revision = None if record.checked_at else record.revision
        branch = revision.branch if revision and revision.is_merged is False else ""
        return cls(record.pk, record.project_id, f"{record.summary} {record.details}", record.files, branch)


@prepared
def _has_former_files(project: int, /) -> Query:
    return FormerFile.objects.filter(project=project).values_list("pk")[:1]


def labels(records: Iterable[CodeReferences]) -> dict[int, list[str]]:
    """Return the labels of the records that have any, by the record's key."""
    records = list(records)
    found = {one.pk: [f"only on branch {one_line(one.unmerged_branch, 60)}"] for one in records if one.unmerged_branch}
    for pk, moved in _fates(records).items():
        deleted_first = sorted(moved.items(), key=lambda fate: bool(fate[1]))
        found[pk] = [_label(name, now_at) for name, now_at in deleted_first[:SHOWN]]
    return found


def _fates(records: Iterable[CodeReferences]) -> dict[int, dict[str, str]]:
    """Return, by the record's key, its files that have gone, each with where it is now, or "" if it was deleted."""
    found = {}
    by_project: dict[int, list[CodeReferences]] = defaultdict(list)
    for record in records:
        if not record.unmerged_branch:  # The check did not look at the files of that branch.
            by_project[record.project].append(record)
    for project in filter(_has_former_files, by_project):
        named = {record.pk: [*record.files, *file_names.in_text(record.text)] for record in by_project[project]}
        names = [*{name for paths in named.values() for path in paths for name in _spellings(path)}][:KEYS_TO_A_QUERY]
        former = dict(FormerFile.objects.filter(project=project, name__in=names).values_list("name", "now_at"))
        for pk, paths in named.items():
            longest = (next((name for name in _spellings(path) if name in former), "") for path in paths)
            if moved := {name: former[name] for name in longest if name}:
                found[pk] = moved
    return found


def earlier_names(paths: Sequence[str], projects: Collection[int] | None) -> list[str]:
    """Return what the files were called before they were renamed, as older records name them."""
    found = []
    for path in paths[:5]:
        moved = FormerFile.objects.filter(now_at__endswith=path)
        moved = moved if projects is None else moved.filter(project__in=projects)
        found += [
            name for name, now_at in moved.values_list("name", "now_at")[:20] if path in file_names.endings(now_at)
        ]
    return found


def renamed_to(files: Sequence[str], project: int) -> dict[str, str]:
    """Map the former names of these files, which are named from the root, to their present ones."""
    if not _has_former_files(project):
        return {}
    moves = FormerFile.objects.filter(project=project, now_at__in=files)
    return dict(moves.values_list("name", "now_at")[:KEYS_TO_A_QUERY])


def deletions(record: CodeReferences) -> dict[str, datetime | None]:
    """Return each file that the record lists or seems to name, with when a commit deleted it, if one is known to."""
    paths = [*record.files, *file_names.in_text(record.text)]
    names = [name for path in paths for name in _spellings(path)]
    deleted = FormerFile.objects.filter(project=record.project, name__in=names, now_at="")
    times = dict(deleted.values_list("name", "gone_at"))
    return {path: next((times[name] for name in _spellings(path) if name in times), None) for path in paths}


def _spellings(path: str) -> list[str]:
    """Return the names that git may know the file by. A full path has more in front than the repository knows of."""
    return [name for name in file_names.endings(path) if "/" in name] if path.startswith("/") else [path]


def _label(name: str, now_at: str) -> str:
    return f"{one_line(name, 80)} is now {one_line(now_at, 80)}" if now_at else f"file is gone: {one_line(name, 80)}"
