"""Taking out of lines what has been erased here, as the erasure has taken it out of the journal."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from flowstate_site.lib.chunks import in_chunks
from memory.models import Project, RowChange, versions
from memory.models.versions import RowName
from relay.sync import sharing
from relay.sync.segments import Line


def scrub(lines: list[Line]) -> list[Line]:
    """Return the lines without the words of erased rows, and without anything of erased projects.

    A line that has nothing left stays as an empty one, since the others are known by their place in the log.
    """
    rows = [row for line in lines for row in line.get("rows", ())]
    projects = {reference[1] for line in lines for reference in _projects_of(line)}
    erased = _erased_among({row["subject"] for row in rows} | (projects - {None}))
    if not erased:
        return lines
    new_homes = _homes_of_new_rows(rows, erased)
    return [_scrub(line, erased, new_homes) for line in lines]


def tombstones_of_projects(line: Line) -> list[Line]:
    projects = (row for row in line.get("rows", ()) if row["record_type"] == Project.type_name())
    return [row for row in projects if not (row["before"] or row["after"])]


def _projects_of(line: Line) -> Iterator[list[str]]:
    for row in line.get("rows", ()):
        sides = [side.get("project_id") for side in (row["before"], row["after"]) if side]
        yield from filter(None, [line["project"], row["project"], *sides])


def _erased_among(subjects: Iterable[str]) -> set[str]:
    found: set[UUID] = set()
    for chunk in in_chunks(subjects):
        found.update(RowChange.objects.filter(subject__in=chunk).erased().values_list("uuid", flat=True))
    return set(map(str, found))


def _homes_of_new_rows(rows: list[Line], erased: set[str]) -> dict[str, list[object]]:
    """Return the last project of each row that these lines create outside the erased projects, and leave outside."""
    created = {row["uuid"] for row in rows if not row["follows"] and row["project"][1] not in erased}
    last = {row["uuid"]: row["project"] for row in rows if row["uuid"] in created}
    return {uuid: project for uuid, project in last.items() if project[1] not in erased}


def _scrub(line: Line, erased: set[str], new_homes: dict[str, list[object]]) -> Line:
    rows = [kept for row in line.get("rows", ()) if (kept := _scrub_row(row, erased, new_homes))]
    if not rows:
        return {"needs": line["needs"]} if "needs" in line else {}
    is_in_erased_project = line["project"] and line["project"][1] in erased
    return line | {"rows": rows, "project": rows[0]["project"] if is_in_erased_project else line["project"]}


def _scrub_row(row: Line, erased: set[str], new_homes: dict[str, list[object]]) -> Line | None:
    is_in_erased_project = row["project"][1] in erased
    if row["uuid"] in erased:
        return None if is_in_erased_project else _blank(row)
    sides = {name: row[name] for name in ("before", "after") if row[name]}
    homes = [side["project_id"][1] for side in sides.values() if side.get("project_id")]
    if not is_in_erased_project and not erased.intersection(homes):
        return row

    # Only a record that was moved out of the project, and before the erasure, outlives it.
    if not (reference := _home_here(row) or new_homes.get(row["uuid"])):
        return None if is_in_erased_project else _blank(row)
    for name, side in sides.items():
        sides[name] = dict(side)
        if side.get("project_id") and side["project_id"][1] in erased:
            sides[name]["project_id"] = reference
        if side.get("revision_id") and side["revision_id"][0][1] in erased:
            sides[name]["revision_id"] = None
    return row | sides | {"project": reference if is_in_erased_project else row["project"]}


def _home_here(row: Line) -> list[object] | None:
    here = RowChange.objects.filter(subject=row["subject"], uuid=row["uuid"]).first()
    key = versions.history_of(RowName.of(here)).home if here else 0
    home = sharing.names_of(Project, [key]).get(key)
    return [home.key, str(home.uuid)] if home else None


def _blank(row: Line) -> Line:
    return {name: value for name, value in row.items() if name != "content"} | {"before": None, "after": None}
