"""Setting aside the project that this computer joined with, when an erasure of its namesake is about to take it.

Joining makes one project of two with the same name. Another computer may have erased the group's by then, without the
erasure having arrived. The erasure holds all the same: records that came back by themselves might be ones that a third
computer has erased meanwhile. So the project is exported from the safety copy of the join, and the owner decides.
"""

from collections.abc import Iterator
from uuid import UUID, uuid5

from flowstate_site.lib import private_files
from memory.backups import restoring, retention
from memory.db import backup_files, copies, schema
from memory.export import archive
from memory.export.one_project import ProjectExport
from memory.models import Project, RowChange, snapshots, versions
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName
from relay.sync.membership import Membership
from relay.sync.segments import Line


def keep_safety_copy() -> None:
    private_files.write(retention.join_marker(), "")


def release_safety_copy(own: Membership) -> None:
    """Let the copy be pruned once each other computer has all that this one has sent, and so knows of the join."""
    if all(computer.lengths.get(own.id, 0) >= own.lines_written for computer in own.others):
        private_files.remove(retention.join_marker())


def before_merging(lines: list[Line]) -> None:
    """Export each project of this computer's that an erasure in these lines takes by mistake."""
    for row in (row for line in lines for row in line.get("rows", ())):
        is_tombstone = row["record_type"] == Project.type_name() and not (row["before"] or row["after"])
        if is_tombstone and row["follows"] and (unseen := _creations(row["uuid"]) - set(row["follows"])):
            _export(unseen, erased=UUID(row["uuid"]))


def notes() -> Iterator[str]:
    for path in copies.set_aside_files():
        yield (
            "Another computer erased a project before it knew that this one had joined with a project of the same "
            f"name. That is gone too, but {path} has it as it was before joining. To bring it back, run "
            "`flowstate import` on that file. Afterwards, or if you do not want it, delete the file."
        )


def _creations(project: str) -> set[str]:
    """Return the codes of the changes that have created the project: one for each namesake that it is made of."""
    entry = RowChange.objects.filter(subject=project, uuid=project).not_erased().first()
    return set(versions.history_of(RowName.of(entry)).first_codes) if entry else set()


def _export(creations: set[str], erased: UUID) -> None:
    """Export the project that one of these changes created, if that was on this computer."""
    for copy in backup_files.list_copies():
        if copy.reason != backup_files.BEFORE_SYNC or not backup_files.is_good(copy.path):
            continue
        with restoring.opened(copy.path) as backup, schema.using(backup.database):
            made = RowChange.objects.filter(record_type=Project.type_name(), change__code__in=creations)
            for project in Project.objects.filter(uuid__in=made.values("uuid")).exclude(uuid=erased):
                rows = ((name, _as_new(fields, erased)) for name, fields in ProjectExport(project).rows())
                lines = archive.write_rows(rows, None, project=str(uuid5(erased, str(project.uuid))))
                with private_files.writing(copies.set_aside_file(project.uuid)) as file:
                    file.writelines(f"{line}\n".encode() for line in lines)


def _as_new(fields: Snapshot, erased: UUID) -> Snapshot:
    """Give a line other UUIDs and codes. A computer that has yet to hear of the erasure still has the former ones."""
    new = dict(fields)
    for name, value in fields.items():
        if value and name in ("uuid", "subject", "batch"):
            new[name] = str(uuid5(erased, value))
        elif value and name in ("before", "after"):
            new[name] = _as_new(value, erased)
        elif name == "code":
            new[name] = snapshots.digest(erased, value)[:12]
        elif value and name == "follows":
            new[name] = sorted(snapshots.digest(erased, code)[:12] for code in value)
    return new
