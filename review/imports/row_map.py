"""Where each row of another FlowState's memory goes in this one. Kept in a temporary database, whatever its size."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import CASCADE

from flowstate_site.lib.chunks import in_chunks
from identity.models import Author
from memory.export import archive
from memory.export.archive import Line
from memory.models import Change, Journaled, snapshots
from memory.models.snapshots import Snapshot

TYPES_WITHOUT_IDS = ("counter", "pause", "leftover", archive.FILE)
TYPES_WITH_IDS = [name for name in archive.TYPES if name not in TYPES_WITHOUT_IDS]
NATURAL_KEYS = {
    "author": ("app", "sign_in", "model", "machine", "identified_by"),
    "project": ("key",),
    "session": ("project_id", "window", "opened_at"),
    "revision": ("project_id", "branch", "commit"),
    "component": ("project_id", "key"),
    "rule": ("project_id", "text", "removed_at"),
    "variable": ("project_id", "category", "name"),
    "method": ("project_id", "name"),
    "folder": ("key",),
    "git_capture": ("project_id",),
    "setting": ("project_id",),
    "trusted_app": ("shows", "name", "is_sign_in"),
    "preference": ("key",),
    "captured_commit": ("project_id", "fingerprint"),
    "change": ("code",),
    "import_entry": ("project_id", "key", "batch"),
}
"""The fields by which a row is the same as one that is here, even under another UUID."""
LOOKUP_CHUNK = 150


class State(StrEnum):
    NEW = "new"
    GHOST = "ghost"
    """The row was deleted at its source, and only the history has it."""
    SAME = "same"
    DIFFERENT = "different"
    """The row is here in another version, which stays."""
    GONE = "gone"
    """The row came over before and has been deleted here, or it cannot be stored."""


class MappedRow(NamedTuple):
    state: State
    key: int
    """The row's primary key in this memory."""


def _is_required(foreign_key: Any) -> bool:
    """Return whether a row cannot be stored without the one that this foreign key leads to."""
    is_optional = foreign_key.null and foreign_key.remote_field.on_delete is not CASCADE
    return bool(
        foreign_key.db_constraint
        and not is_optional
        and foreign_key.related_model not in (foreign_key.model, Change, Author)
    )


class RowMap:
    """Maps the source's rows to ours. Call `add` for each line, find out what is here, and then reserve the ids.

    For a copy, `compare` and `drop_orphans` find that out. For a merge, `matching.py` does.
    """

    def __init__(self) -> None:
        self.database = sqlite3.connect("")
        self.database.executescript(
            """
            -- Every row by its id at the source, with its State, its key here, and its parent or successor.
            CREATE TABLE rows (type, id, state, key, parent, PRIMARY KEY (type, id)) WITHOUT ROWID;
            CREATE INDEX placed_changes ON rows (id) WHERE type = 'change' AND key IS NOT NULL;
            -- Each row's line number, and its fields as JSON.
            CREATE TABLE lines (type, id, line, fields, PRIMARY KEY (type, id));
            -- The journal's entries: the change that each belongs to, and the row that it is about.
            CREATE TABLE history (id PRIMARY KEY, change, type, key, record_type, record_id);
            -- Each record's number at the source, and its number here (`now`).
            CREATE TABLE numbers (kind, number, id, now, PRIMARY KEY (kind, number)) WITHOUT ROWID;
            -- The other rows without which a row cannot be stored.
            CREATE TABLE needs (type, id, other_type, other_id);
            -- The UUID that each row has here. An older export has it only in the row's line, or in its history.
            CREATE TABLE uuids (type, id, uuid, PRIMARY KEY (type, id)) WITHOUT ROWID;
            -- The lines of TYPES_WITHOUT_IDS.
            CREATE TABLE keyless (type, line, fields);
            """
        )
        self.run = self.database.execute
        self.place = lru_cache(2048)(self._place)
        self.keeps_ids = True
        """Whether every row has the same key and number here as at its source."""
        self.renumbered = 0
        self.digest = hashlib.sha256()

    def close(self) -> None:
        self.database.close()

    def add(self, line: Line) -> bool:
        """Add a line. Return False if its id or its number has been used."""
        name, fields, text = line.type, line.fields, json.dumps(line.fields)
        self.digest.update(text.encode())
        if name in TYPES_WITHOUT_IDS:
            self.run("INSERT INTO keyless VALUES (?, ?, ?)", [name, line.number, text])
            return True
        if name == "record":
            number = [fields["kind"], fields["number"], fields["id"]]
            if not self.run("INSERT OR IGNORE INTO numbers VALUES (?, ?, ?, NULL)", number).rowcount:
                return False
        values = [name, fields["id"], line.number, text]
        if not self.run("INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?)", values).rowcount:
            return False
        parent = next((fields[column] for column in ("parent_id", "replaced_by_id") if column in fields), None)
        self.run("INSERT INTO rows VALUES (?, ?, 'new', NULL, ?)", [name, fields["id"], parent])
        needed = [
            (name, fields["id"], other, fields[column])
            for column, other, key in archive.references(name)
            if _is_required(key) and fields.get(column) is not None
        ]
        self.database.executemany("INSERT INTO needs VALUES (?, ?, ?, ?)", needed)
        if name == "row_change":
            about = [archive.type_of(fields["model"]), *map(fields.get, ("key", "record_type", "record_id"))]
            self.run("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)", [fields["id"], fields["change_id"], *about])
            for state in (fields, fields.get("before"), fields.get("after")):
                self._note_uuid(about[0], about[1], state)
        else:
            self._note_uuid(name, fields["id"], fields)
        return True

    def _note_uuid(self, name: object, key: object, fields: Snapshot | None) -> None:
        if fields and "uuid" in fields:
            self.run("INSERT OR IGNORE INTO uuids VALUES (?, ?, ?)", [name, key, str(UUID(fields["uuid"]))])

    def uuid(self, name: str, key: int) -> str | None:
        """Return the UUID here of the source's row with this id, or None if an older FlowState has erased it."""
        found = self.run("SELECT uuid FROM uuids WHERE type = ? AND id = ?", [name, key]).fetchone()
        return str(found[0]) if found else None

    def compare(self) -> None:
        """Find out which rows are here already, without writing to the memory."""
        for name in TYPES_WITH_IDS:
            if issubclass(archive.model_of(name), Journaled):
                for fields, row in self.counterparts(name, ("uuid",)):
                    self.mark_as_known(name, fields, row)
            if name in NATURAL_KEYS:
                for fields, row in self.counterparts(name, NATURAL_KEYS[name]):
                    self.mark_as_known(name, fields, row)
        self.add_ghosts()
        self.database.executescript(
            """
            -- The entries of changes that came over before.
            CREATE VIEW known AS SELECT h.* FROM rows c JOIN history h ON h.change = c.id
                WHERE c.type = 'change' AND c.state = 'same';
            -- A row that such an entry is about, and that is not here, has been deleted here.
            UPDATE rows SET state = 'gone'
                WHERE state IN ('new', 'ghost') AND (type, id) IN (SELECT type, key FROM known);
            UPDATE rows SET state = 'same' WHERE type = 'row_change' AND id IN (SELECT id FROM known);
            """
        )
        self.place.cache_clear()

    def add_ghosts(self) -> None:
        """Add the rows that only the history has."""
        self.database.executescript(
            """
            CREATE INDEX by_change ON history (change);
            CREATE INDEX by_parent ON rows (type, parent) WHERE parent IS NOT NULL;
            INSERT OR IGNORE INTO rows SELECT type, key, 'ghost', NULL, NULL FROM history;
            CREATE VIEW numbered AS SELECT n.*, state FROM numbers n
                CROSS JOIN rows r ON r.type = 'record' AND r.id = n.id;
            INSERT OR IGNORE INTO numbers SELECT record_type, record_id, key, NULL FROM history WHERE type = 'record';
            """
        )
        self.place.cache_clear()

    def drop_orphans(self) -> Iterator[tuple[Line, str]]:
        """Give up the rows that need one that is not there, and yield each with that one's type."""
        self.run("CREATE INDEX by_type ON needs (type)")
        orphans = """
            SELECT n.id, other_type, fields, line FROM needs n
            CROSS JOIN rows r ON r.type = n.type AND r.id = n.id AND r.state = 'new'
            CROSS JOIN lines l ON l.type = n.type AND l.id = n.id
            WHERE n.type = ? AND NOT EXISTS (
                SELECT 1 FROM rows WHERE type = other_type AND id = other_id AND state NOT IN ('gone', 'ghost')
            ) GROUP BY n.id
        """
        for name in TYPES_WITH_IDS:
            for key, lacking, text, number in self.run(orphans, [name]).fetchall():
                self.give_up(name, key)
                yield Line(name, json.loads(text), number), lacking

    def count(self, name: str, *states: State) -> int:
        query = f"SELECT count(*) FROM rows WHERE type = ? AND state IN ({', '.join('?' * len(states))})"
        return int(self.run(query, [name, *states]).fetchone()[0])

    def in_other_versions(self, name: str) -> Iterator[Line]:
        query = "SELECT fields, line FROM rows JOIN lines USING (type, id) WHERE type = ? AND state = 'different'"
        return (Line(name, json.loads(text), number) for text, number in self.run(query, [name]))

    def deleted_here(self) -> int:
        """Count the records that came over before and were deleted here, but that their source still has."""
        query = "SELECT count(*) FROM rows JOIN lines USING (type, id) WHERE type = 'record' AND state = 'gone'"
        return int(self.run(query).fetchone()[0])

    def lacks_history(self) -> bool:
        """Return whether there are new changes to rows that are not new, as after an import that was cut off."""
        query = """
            SELECT 1 FROM history h CROSS JOIN rows c ON c.type = 'change' AND c.id = h.change AND c.state = 'new'
            CROSS JOIN rows r ON r.type = h.type AND r.id = h.key AND r.state IN ('same', 'ghost')
        """
        return bool(self.run(query).fetchone())

    def new_records(self) -> dict[str, int]:
        return dict(self.run("SELECT kind, count(*) FROM numbered WHERE state = 'new' GROUP BY 1").fetchall())

    def number(self, kind: object, number: object) -> int | None:
        """Return the number that a record of the source has here, or None."""
        if not isinstance(number, int):
            return None
        found = self.run("SELECT now FROM numbers WHERE kind = ? AND number = ?", [str(kind), number]).fetchone()
        return int(found[0]) if found and found[0] else None

    def newest_change_up_to(self, key: int) -> int:
        """Return the key here of the source's newest change with an id up to `key`, or 0."""
        query = """
            SELECT key FROM rows INDEXED BY placed_changes
            WHERE type = 'change' AND key IS NOT NULL AND id <= ? ORDER BY id DESC LIMIT 1
        """
        found = self.run(query, [key]).fetchone()
        return int(found[0]) if found else 0

    def new_lines(self, name: str) -> Iterator[Line]:
        """Yield the new rows, each after its parent. Rows in a cycle come last, and lose their parent."""
        self.database.executescript(
            f"""
            DROP TABLE IF EXISTS levels; DROP TABLE IF EXISTS due;
            CREATE TABLE levels (id PRIMARY KEY, level);
            WITH RECURSIVE walk (id, level) AS (
                SELECT id, 0 FROM rows r WHERE type = '{name}'
                    AND NOT EXISTS (SELECT 1 FROM rows WHERE type = '{name}' AND id = r.parent)
                UNION ALL
                SELECT r.id, level + 1 FROM walk CROSS JOIN rows r INDEXED BY by_parent
                    ON r.type = '{name}' AND r.parent = walk.id
            ) INSERT INTO levels SELECT * FROM walk;
            CREATE TABLE due AS SELECT id, level FROM rows LEFT JOIN levels USING (id)
                WHERE type = '{name}' AND state = 'new' ORDER BY level IS NULL, level, id;
            """
        )
        query = """
            SELECT fields, line, level FROM due CROSS JOIN lines ON lines.type = ? AND lines.id = due.id
            ORDER BY due.rowid
        """
        for text, number, level in self.run(query, [name]):
            fields = json.loads(text)
            dropped_columns = ("parent_id", "replaced_by_id") if level is None else ()
            yield Line(
                name, {column: value for column, value in fields.items() if column not in dropped_columns}, number
            )

    def entries_of(self, change: int) -> list[Line]:
        query = """
            SELECT fields, line FROM history h CROSS JOIN lines l ON l.type = 'row_change' AND l.id = h.id
            WHERE change = ? ORDER BY h.id
        """
        return [Line("row_change", json.loads(text), number) for text, number in self.run(query, [change])]

    def keyless(self, name: str) -> Iterator[tuple[Snapshot, int]]:
        return (
            (json.loads(text), line)
            for text, line in self.run("SELECT fields, line FROM keyless WHERE type = ?", [name])
        )

    def set_key(self, name: str, theirs: int, ours: int) -> None:
        """Mark a row as one that is here."""
        self.run("UPDATE rows SET state = 'same', key = ? WHERE type = ? AND id = ?", [ours, name, theirs])
        self.place.cache_clear()

    def give_up(self, name: str, key: int) -> None:
        """Mark a row as one that is not to be stored."""
        self.run("UPDATE rows SET state = 'gone' WHERE type = ? AND id = ?", [name, key])
        self.place.cache_clear()

    def _place(self, name: str, key: int) -> MappedRow | None:
        """Return the state and key here of the source's row with this id, or None if it has no key here."""
        found = self.run("SELECT state, key FROM rows WHERE type = ? AND id = ?", [name, key]).fetchone()
        return MappedRow(State(found[0]), found[1]) if found and found[1] and found[0] != State.GONE else None

    def fields(self, name: str, key: object) -> Snapshot | None:
        found = self.run("SELECT fields FROM lines WHERE type = ? AND id = ?", [name, key]).fetchone()
        return json.loads(found[0]) if found else None

    def counterparts(self, name: str, columns: tuple[str, ...]) -> Iterator[tuple[Snapshot, Any]]:
        """Yield each line that is not known yet, with the row here that has the same values in these columns."""
        model = archive.model_of(name)
        if not model.objects.exists():
            return
        self.place.cache_clear()
        unknown = "SELECT fields FROM lines CROSS JOIN rows USING (type, id) WHERE lines.type = ? AND state = 'new'"
        for chunk in in_chunks(self.run(unknown, [name]), LOOKUP_CHUNK):
            lines = (json.loads(text) for (text,) in chunk)
            unmatched = {identity: fields for fields in lines if (identity := self.identity(name, fields, columns))}
            values = {column: {identity[at] for identity in unmatched} for at, column in enumerate(columns)}
            lookups = {f"{column}__in": among for column, among in values.items() if None not in among}
            for row in model.objects.filter(**lookups):
                if fields := unmatched.pop(tuple(getattr(row, column) for column in columns), None):
                    yield fields, row

    def mark_as_known(self, name: str, fields: Snapshot, row: Any) -> None:
        compared = [column for column in ("uuid", "updated_at", "status", "summary") if column in fields]
        state = State.SAME if snapshots.take(row, compared).items() <= fields.items() else State.DIFFERENT
        if name == "record" and fields.get("replaced_by_id") and not row.replaced_by_id:
            state = State.DIFFERENT
        self.run("UPDATE rows SET state = ?, key = ? WHERE type = ? AND id = ?", [state, row.pk, name, fields["id"]])
        if isinstance(row, Journaled):
            self.run("REPLACE INTO uuids VALUES (?, ?, ?)", [name, fields["id"], str(row.uuid)])
        if row.pk != fields["id"]:
            self.keeps_ids = False
        if name == "record":
            self.run(
                "UPDATE numbers SET now = ? WHERE kind = ? AND number = ?",
                [row.number, fields["kind"], fields["number"]],
            )

    def identity(self, name: str, fields: Snapshot, columns: tuple[str, ...]) -> tuple[object, ...]:
        """Return the row's values in these columns, or () if its project is new, so that it cannot be here."""
        known = archive.columns(name)
        values = {
            column: known[column].to_python(fields.get(column, known[column].get_default())) for column in columns
        }
        if "project_id" in values:
            project = self.place("project", values["project_id"])
            if project is None:
                return ()
            values["project_id"] = project.key
        return tuple(values.values())
