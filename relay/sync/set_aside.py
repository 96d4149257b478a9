"""Setting aside the project that this computer joined with, when an erasure of its namesake is about to take it.

Joining makes one project of two with the same name. Another computer may have erased the group's by then, without the
erasure having arrived. The erasure holds all the same: records that came back by themselves might be ones that a third
computer has erased meanwhile. So the project is exported from the safety copy of the join, and the owner decides.
"""

import json
from collections.abc import Iterator
from uuid import UUID, uuid5

from flowstate_site.lib import private_files
from memory.backups import restoring
from memory.db import backup_files, copies, schema
from memory.export import archive
from memory.export.one_project import ProjectExport
from memory.journal import chunks
from memory.models import Project, snapshots, versions
from memory.models.journal import CHUNK_TOOL, LAST_CHUNK_TOOL
from memory.models.snapshots import Snapshot
from memory.models.versions import RowName
from relay.sync import scrubbing
from relay.sync.membership import Membership
from relay.sync.moves import Moves
from relay.sync.segments import Line


def note_join(moves: Moves) -> None:
    """Note the projects that have taken a namesake's UUID, each with the one that the safety copy has."""
    for old, new in moves.rows.items():
        if old.type is Project and old.uuid != new.uuid:
            private_files.write(copies.joined_file(), json.dumps(_joined() | {str(new.uuid): str(old.uuid)}))


def forget_join_once_known(own: Membership) -> None:
    """Let the safety copy be pruned once each other computer has all that this one has sent."""
    if all(computer.lengths.get(own.id, 0) >= own.lines_written for computer in own.others):
        private_files.remove(copies.joined_file())


def before_merging(lines: list[Line]) -> None:
    """Export each project of this computer's that an erasure in these lines takes by mistake."""
    for tombstone in (row for line in lines for row in scrubbing.tombstones_of_projects(line)):
        if former := _joined().get(tombstone["uuid"]):
            _export_unless_meant(UUID(former), tombstone)


def notes() -> Iterator[str]:
    for path in copies.set_aside_files():
        yield (
            "A project of this computer's was erased along with its namesake, by a computer that had not heard of "
            f"the join. {path} has it as it was before joining, with anything that you have erased since. "
            "`flowstate import` on that file brings it back. Delete the file once you have done so, or do not want it."
        )


def _joined() -> dict[str, str]:
    return dict(json.loads(private_files.read(copies.joined_file()) or "{}"))


def _export_unless_meant(former: UUID, tombstone: Line) -> None:
    for copy in backup_files.list_copies():
        if copy.reason != backup_files.BEFORE_SYNC or not backup_files.is_good(copy.path):
            continue
        with restoring.opened(copy.path) as backup, schema.using(backup.database):
            if project := Project.objects.filter(uuid=former).first():
                creations = versions.history_of(RowName.of_row(project)).first_codes
                if not set(creations) <= set(tombstone["follows"]):
                    _export(project, erased=UUID(tombstone["uuid"]))
                return


def _export(project: Project, erased: UUID) -> None:
    path = copies.set_aside_file(project.name, project.uuid)
    if path.exists():  # After a restore the erasure is read again, when the attached files are gone.
        return
    for draft in path.parent.glob(f".{path.name}.*"):  # A round that was killed has left it.
        private_files.remove(draft)
    rows = ((name, _as_new(fields, erased)) for name, fields in ProjectExport(project).rows())
    with private_files.writing(path) as file:
        for line in archive.write_rows(rows, None, project=str(uuid5(erased, str(project.uuid)))):
            file.write(f"{line}\n".encode())


def _as_new(fields: Snapshot, erased: UUID) -> Snapshot:
    """Give a line other UUIDs and codes, since the erasure has left tombstones for some of the former ones."""
    new = dict(fields)
    for name, value in fields.items():
        if value and name == "batch" and fields.get("tool") in (CHUNK_TOOL, LAST_CHUNK_TOOL):
            new[name] = str(chunks.batch_of(_new_code(chunks.code_of_head(UUID(value)), erased)))
        elif value and name in ("uuid", "subject", "batch"):
            new[name] = str(uuid5(erased, value))
        elif value and name in ("before", "after"):
            new[name] = _as_new(value, erased)
        elif name == "code":
            new[name] = _new_code(value, erased)
        elif value and name == "follows":
            new[name] = sorted(_new_code(code, erased) for code in value)
    return new


def _new_code(code: str, erased: UUID) -> str:
    return snapshots.digest(erased, code)[:12]
