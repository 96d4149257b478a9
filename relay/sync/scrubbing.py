"""Taking out of lines what has been erased here, as the erasure has taken it out of the journal.

A project's tombstone `follows` the changes that created the project, as far as the eraser knew them. A computer whose
own creation is not among them sets its project aside.

A record that was moved out of the project before the erasure lives on, and its history is rewritten to name only the
project that it left for. If one computer moves a record while another erases the project, it depends on the move:

- Into the project: the mover erases it on hearing of the erasure. Until then the eraser shows it where it came from.
- Into the project and out again, or out before the record was ever sent: it lives on.
- Out of the project, where the eraser saw it: it is erased on all computers.
- Into a project that the mover keeps out: it lives on at the mover's, unless it had been moved before and the eraser
  saw it in the erased project.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from uuid import UUID

from flowstate_site.lib.chunks import in_chunks
from memory.db import kept_out
from memory.journal.removals import is_essential, references
from memory.models import Project, RowChange, versions
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName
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
        self.sharing = sharing.Sharing(kept_out.load())
        self.created: set[str] = set()
        """The rows that the lines so far have created outside the erased projects."""
        self.told: dict[str, dict[str, Reference]] = defaultdict(dict)
        """For each row in the lines so far, the project that each change to it is filed under."""
        self.filed = cache(self._filed)

    def line(self, line: Line) -> Line:
        rows = []
        for row in line.get("rows", ()):
            if kept := self._row(row, line["code"]):
                rows.append(kept)
                self.told[row["uuid"]][line["code"]] = kept["project"]
        if not rows:
            return {"needs": line["needs"]} if "needs" in line else {}
        project = rows[0]["project"] if self._is_erased(line["project"]) else line["project"]
        return line | {"rows": rows, "project": project}

    def _row(self, row: Line, code: str) -> Line | None:
        is_in_erased_project = self._is_erased(row["project"])
        if not row["follows"] and not is_in_erased_project:
            self.created.add(row["uuid"])
        is_touched = any(map(self._is_erased, _projects_of(row)))
        if row["uuid"] in self.erased or (is_touched and not self._lives_on(row["uuid"], row["subject"])):
            return None if is_in_erased_project else _blank(row)
        if not (home := self._stand_in(row, code) if is_in_erased_project else row["project"]):
            return None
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

    def _stand_in(self, row: Line, code: str) -> Reference | None:
        """Return the project that takes the erased one's place, or None if the change is now to stay on this computer.

        The journal has chosen for the changes that it had. A later one goes where the row was before it.
        """
        filed = self.filed(row["uuid"], row["subject"])
        if code in filed:
            return filed[code]
        told = self.told[row["uuid"]]
        came_from = (project for project in _projects_of(row) if not self._is_erased(project))
        parents = (told.get(parent) or filed.get(parent) for parent in sorted(row["follows"]))
        return next(filter(None, chain(came_from, parents, filed.values(), told.values())), None)

    def _filed(self, uuid: str, subject: str) -> dict[str, Reference | None]:
        """Return the project of each change to the row in the journal, as other computers may hear of it."""
        entries = RowChange.objects.not_erased().filter(subject=subject, uuid=uuid).order_by("pk")
        keys = dict(entries.values_list("change__code", "project"))
        if not keys:
            return {}
        names = sharing.names_of(Project, keys.values())
        shared = {key: [key, str(name.uuid)] for key, name in names.items() if key not in self.sharing.kept_out}
        # A row that has left a project which is kept out is told of as never having been in it.
        home = shared.get(self.sharing.home_of(RowName.of(entries[0])))
        return {code: shared.get(key, home) for code, key in keys.items()}

    def _lives_on(self, uuid: str, subject: str) -> bool:
        """Return whether the row was created elsewhere, or had been moved out of its project before the erasure."""
        return uuid not in self.erased and (uuid in self.created or bool(self.filed(uuid, subject)))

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
