"""Taking out of lines what has been erased here, as the erasure has taken it out of the journal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from uuid import UUID

from flowstate_site.lib.chunks import in_chunks
from memory.journal.removals import is_essential, references
from memory.models import Project, RowChange, versions
from memory.models.snapshots import Snapshot
from relay.sync import sharing
from relay.sync.segments import Line
from relay.sync.wire import Reference


def scrub(lines: list[Line]) -> list[Line]:
    """Return the lines without the words of erased rows, and without anything of erased projects.

    A line that has nothing left stays as an empty one, since the others are known by their place in the log.
    """
    subjects = {row["subject"] for line in lines for row in line.get("rows", ())}
    projects = {reference[1] for line in lines for reference in _projects_named(line)}
    erased = _erased_among(subjects | (projects - {None}))
    if not erased:
        return lines
    scrubber = _Scrubber(erased)
    return [scrubber.line(line) for line in lines]


def tombstones_of_projects(line: Line) -> list[Line]:
    projects = (row for row in line.get("rows", ()) if row["record_type"] == Project.type_name())
    return [row for row in projects if not (row["before"] or row["after"])]


class _Scrubber:
    """Takes lines in their log's order. It rewrites a record that outlives a project as `erasure.purge` does."""

    def __init__(self, erased: set[str]) -> None:
        self.erased = erased
        self.created: set[str] = set()
        """The rows that the lines so far have created outside the erased projects."""
        self.homes: dict[str, dict[str, Reference]] = defaultdict(dict)
        """For each row in the lines so far, the project that each change to it is filed under."""

    def line(self, line: Line) -> Line:
        rows = []
        for row in line.get("rows", ()):
            if kept := self._row(row):
                rows.append(kept)
                self.homes[row["uuid"]][line["code"]] = kept["project"]
        if not rows:
            return {"needs": line["needs"]} if "needs" in line else {}
        project = rows[0]["project"] if self._is_erased(line["project"]) else line["project"]
        return line | {"rows": rows, "project": project}

    def _row(self, row: Line) -> Line | None:
        is_in_erased_project = self._is_erased(row["project"])
        if not row["follows"] and not is_in_erased_project:
            self.created.add(row["uuid"])
        is_touched = any(map(self._is_erased, _projects_of(row)))
        if row["uuid"] in self.erased or (is_touched and not self._lives_on(row["uuid"], row["subject"])):
            return None if is_in_erased_project else _blank(row)
        home = self._home(row) if is_touched else row["project"]
        sides = {name: self._side(row, row[name], home) for name in ("before", "after") if row[name]}
        return row | sides | {"project": home}

    def _side(self, row: Line, told: Snapshot, home: Reference) -> Snapshot:
        side = dict(told)
        if side.get("revision_id") and self._is_erased(side["revision_id"][0]):
            side["revision_id"] = None
        if not self._is_erased(side.get("project_id") or row["project"]):
            return side
        if "project_id" in side:
            side["project_id"] = home
        for key in references(versions.model_of(row["model"])):
            if side.get(key.attname) and not is_essential(key):
                _, target = side[key.attname]
                if not (target and self._lives_on(target, target)):
                    side[key.attname] = None
        return side

    def _home(self, row: Line) -> Reference:
        """Return the project that stands in for an erased one: the other end of a move, or else the one before it."""
        if own := [project for project in _projects_of(row) if not self._is_erased(project)]:
            return own[0]
        entries = RowChange.objects.filter(subject=row["subject"], uuid=row["uuid"]).order_by("pk")
        keys = dict(entries.values_list("change__code", "project"))
        names = sharing.names_of(Project, keys.values())
        homes = {code: [key, str(names[key].uuid)] for code, key in keys.items()} | self.homes[row["uuid"]]
        earlier = [homes[code] for code in sorted(row["follows"]) if code in homes]
        return earlier[0] if earlier else next(iter(homes.values()))

    def _lives_on(self, uuid: str, subject: str) -> bool:
        """Return whether the row was created elsewhere, or had been moved out of its project before the erasure."""
        if uuid in self.erased:
            return False
        return uuid in self.created or RowChange.objects.not_erased().filter(subject=subject, uuid=uuid).exists()

    def _is_erased(self, reference: Reference | None) -> bool:
        return reference is not None and reference[1] in self.erased


def _projects_of(row: Line) -> list[Reference]:
    """Return the projects that the change to the row is filed under, and has found and left it in."""
    sides = [side.get("project_id") for side in (row["before"], row["after"]) if side]
    return [row["project"], *filter(None, sides)]


def _projects_named(line: Line) -> Iterator[Reference]:
    for row in line.get("rows", ()):
        revisions = [side["revision_id"] for side in (row["before"], row["after"]) if side and side.get("revision_id")]
        yield from filter(None, [line["project"], *_projects_of(row), *(revision[0] for revision in revisions)])


def _erased_among(subjects: Iterable[str]) -> set[str]:
    found: set[UUID] = set()
    for chunk in in_chunks(subjects):
        found.update(RowChange.objects.filter(subject__in=chunk).erased().values_list("uuid", flat=True))
    return set(map(str, found))


def _blank(row: Line) -> Line:
    return {name: value for name, value in row.items() if name != "content"} | {"before": None, "after": None}
