"""How records stand with the code, by what the background check last found."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from flowstate_site.lib.chunks import KEYS_TO_A_QUERY
from flowstate_site.lib.db.prepared import Query, prepared
from memory.git import file_names
from memory.models import FormerFile, Record
from memory.text.limits import one_line

SHOWN = 2


class Tied(NamedTuple):
    """What ties a record to the code."""

    pk: int
    project: int
    text: str
    files: list[str]
    unmerged_branch: str
    """Empty too once someone has marked the record as checked: git cannot see every kind of merge."""

    @classmethod
    def of(cls, record: Record) -> "Tied":
        revision = None if record.checked_at else record.revision
        branch = revision.branch if revision and revision.is_merged is False else ""
        return cls(record.pk, record.project_id, f"{record.summary} {record.details}", record.files, branch)


@prepared
def _any_in(project: int, /) -> Query:
    return FormerFile.objects.filter(project=project).values_list("pk")[:1]


def labels(records: Iterable[Tied]) -> dict[int, list[str]]:
    """By the record's key, for those that have any."""
    records = list(records)
    found = {
        each.pk: [f"only on branch {one_line(each.unmerged_branch, 60)}"] for each in records if each.unmerged_branch
    }
    for project in filter(_any_in, {each.project for each in records}):
        # The files of an unmerged branch are not those that were looked at.
        own = [each for each in records if each.project == project and not each.unmerged_branch]
        named = {each.pk: [*dict.fromkeys([*each.files, *file_names.in_text(each.text)])] for each in own}
        wanted = [*{name for paths in named.values() for path in paths for name in _spellings(path)}][:KEYS_TO_A_QUERY]
        fates = dict(FormerFile.objects.filter(project=project, name__in=wanted).values_list("name", "now_at"))
        for pk, paths in named.items():
            former = [name for path in paths for name in [*filter(fates.__contains__, _spellings(path))][:1]]
            said = [
                _label(name, fates[name]) for name in sorted(dict.fromkeys(former), key=lambda name: bool(fates[name]))
            ]
            found |= {pk: said[:SHOWN]} if said else {}
    return found


def earlier_names(query: str, projects: Collection[int] | None) -> list[str]:
    """What the files in the query were called before they were renamed, which is how older records name them."""
    found = []
    for path in file_names.in_text(query)[:5]:
        moved = FormerFile.objects.filter(now_at__endswith=path)
        moved = moved if projects is None else moved.filter(project__in=projects)
        found += [
            name for name, now_at in moved.values_list("name", "now_at")[:20] if path in file_names.endings(now_at)
        ]
    return found


def _spellings(path: str) -> list[str]:
    """A full path has more in front of it than the repository knows of."""
    return [name for name in file_names.endings(path) if "/" in name] if path.startswith("/") else [path]


def _label(name: str, now_at: str) -> str:
    return f"{one_line(name, 80)} is now {one_line(now_at, 80)}" if now_at else f"file is gone: {one_line(name, 80)}"
