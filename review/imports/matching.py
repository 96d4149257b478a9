"""Which row here each row of an export is, for a merge: also one that is deleted, erased, or has another UUID."""

from typing import NamedTuple
from uuid import UUID

from django.db.models import ExpressionWrapper, Q, fields

from memory.export import archive
from memory.models import Journaled, Project, Record, RowChange, journaled_models
from memory.models.journal import uuid_of_erased
from review.imports.row_map import NATURAL_KEYS, TYPES_WITH_IDS, RowMap

JOURNALED = [name for name in TYPES_WITH_IDS if issubclass(archive.model_of(name), Journaled)]
JOINED = ("project", "component", "rule")
"""Such a row is the one here that has its name or its text. Of other namesakes, the merge keeps one and asks."""
OF_A_COMPUTER = ("folder", "git_capture", "trusted_app", "preference")
"""Where this computer has its own, the export's is passed over."""


class Ours(NamedTuple):
    """A row that this memory has or has had."""

    uuid: str
    key: int
    record_type: str
    record_id: int
    is_live: bool
    is_erased: bool


class Matching:
    def __init__(self, row_map: RowMap) -> None:
        self.row_map, self.run = row_map, row_map.run
        self.aliases: dict[str, str] = {}
        """The UUID here of each row that has another in the export."""
        row_map.keeps_ids = False
        row_map.add_ghosts()
        row_map.database.executescript(
            """
            CREATE INDEX by_row ON history (type, key, id);
            -- Every row that this memory has or has had, with the export's id for it.
            CREATE TABLE ours (uuid PRIMARY KEY, key, record_type, record_id, is_live, is_erased, type, project, id);
            CREATE INDEX by_their_id ON ours (type, id) WHERE id IS NOT NULL;
            -- The entries of this memory's journal.
            CREATE TABLE our_entries (code, uuid, is_creation, PRIMARY KEY (code, uuid));
            """
        )
        self._read_ours()
        self._name_the_erased()
        for name in TYPES_WITH_IDS:
            if name in JOURNALED:
                self._match_by_uuid(name)
            if name in JOINED:
                self._match_by_creation(name)
            if name in JOINED or name in OF_A_COMPUTER or (name in NATURAL_KEYS and name not in JOURNALED):
                self._match_by_natural_key(name)
            if name == "project":
                for (key,) in self.run("SELECT id FROM ours WHERE type = 'project' AND is_erased").fetchall():
                    row_map.give_up(name, key)
        row_map.place.cache_clear()

    def ours(self, name: str, key: int) -> Ours | None:
        """Return the row here that the export has under this id."""
        found = self.run(f"SELECT {', '.join(Ours._fields)} FROM ours WHERE type = ? AND id = ?", [name, key])
        return next(map(Ours._make, found), None)

    def has_entry(self, code: str, uuid: str) -> bool:
        return bool(self.run("SELECT 1 FROM our_entries WHERE code = ? AND uuid = ?", [code, uuid]).fetchone())

    def is_erased(self, uuid: str) -> bool:
        return bool(self.run("SELECT 1 FROM ours WHERE uuid = ? AND is_erased", [uuid]).fetchone())

    def _read_ours(self) -> None:
        lacks = [
            ExpressionWrapper(Q(**{f"{side}__isnull": True}), fields.BooleanField()) for side in ("before", "after")
        ]
        columns = ("change__code", "uuid", "model", "key", "record_type", "record_id", "project")
        for code, uuid, model, *named, project, is_creation, is_gone in (
            RowChange.objects.order_by("pk").values_list(*columns, *lacks).iterator()
        ):
            self.run("INSERT OR IGNORE INTO our_entries VALUES (?, ?, ?)", [code, str(uuid), is_creation])
            values = [str(uuid), *named, is_creation and is_gone, archive.type_of(model), project]
            self.run("REPLACE INTO ours VALUES (?, ?, ?, ?, 0, ?, ?, ?, NULL)", values)
        for model in journaled_models():
            name = archive.type_of(model._meta.label_lower)
            own = (
                "uuid",
                "pk",
                "pk" if model is Project else "project",
                *(("kind", "number") if model is Record else ()),
            )
            for uuid, key, project, *named in model._default_manager.values_list(*own).iterator():
                values = [str(uuid), key, *(named or (name, key)), name, project]
                self.run("REPLACE INTO ours VALUES (?, ?, ?, ?, 1, 0, ?, ?, NULL)", values)

    def _name_the_erased(self) -> None:
        """Give a UUID to the rows of which an export of 3.0.0 has only blank entries."""
        nameless = "SELECT type, key, min(id) FROM history LEFT JOIN (SELECT type, id AS key, uuid FROM uuids)"
        for name, key, entry in self.run(f"{nameless} USING (type, key) WHERE uuid IS NULL GROUP BY 1, 2").fetchall():
            subject = (self.row_map.fields("row_change", entry) or {})["subject"]
            uuid = uuid_of_erased(archive.TYPES[name], key, UUID(subject))
            self.run("INSERT INTO uuids VALUES (?, ?, ?)", [name, key, str(uuid)])

    def _match_by_uuid(self, name: str) -> None:
        same = "SELECT u.id, uuid FROM uuids u CROSS JOIN ours USING (uuid, type) WHERE u.type = ?"
        for key, uuid in self.run(same, [name]):
            self._match(name, key, uuid)

    def _match_by_creation(self, name: str) -> None:
        """Find the rows that an earlier import has joined with ours, in either memory. They may be renamed by now."""
        unknown = """
            SELECT h.key, h.id, h.change FROM rows r CROSS JOIN history h ON h.type = r.type AND h.key = r.id
            WHERE r.type = ? AND r.key IS NULL ORDER BY h.id
        """
        created = """
            SELECT uuid FROM our_entries CROSS JOIN ours USING (uuid)
            WHERE code = ? AND is_creation AND type = ? AND id IS NULL AND (type = 'project' OR project = ?)
            ORDER BY our_entries.rowid
        """
        for key, entry_id, change_id in self.run(unknown, [name]).fetchall():
            entry, change = self.row_map.fields("row_change", entry_id), self.row_map.fields("change", change_id)
            if entry and change and not entry.get("before") and not self.ours(name, key):
                project = self.row_map.place("project", entry["project_id"])
                if found := self.run(created, [change["code"], name, project and project.key]).fetchone():
                    self._match(name, key, found[0])

    def _match_by_natural_key(self, name: str) -> None:
        for line, row in self.row_map.counterparts(name, NATURAL_KEYS[name]):
            if name not in JOURNALED:
                self.row_map.mark_as_known(name, line, row)
            # A row that the export has too was renamed or deleted there, before this one took its name.
            elif self.run("SELECT 1 FROM ours WHERE uuid = ? AND id IS NULL", [str(row.uuid)]).fetchone():
                if name in JOINED:
                    self._match(name, line["id"], str(row.uuid))
                else:
                    self.row_map.give_up(name, line["id"])

    def _match(self, name: str, key: int, uuid: str) -> None:
        if not self.run("UPDATE ours SET id = ? WHERE uuid = ? AND id IS NULL", [key, uuid]).rowcount:
            return
        ours = self.ours(name, key)
        assert ours
        self.row_map.set_key(name, key, ours.key)
        if (theirs := self.row_map.uuid(name, key)) and theirs != uuid:
            self.aliases[theirs] = uuid
