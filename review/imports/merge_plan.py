"""What of an export is to be merged. Each row's history is checked as a whole, since a merge trusts it."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import CASCADE

from identity.models import LASTING, Author
from memory.db import seat
from memory.export import archive
from memory.export.archive import Line
from memory.models import Change, Event, RowChange, snapshots, versions
from memory.models.base import MAX_ID
from memory.models.journal import clock_after
from memory.models.snapshots import Snapshot
from memory.models.versions import History, RowName
from review.imports import line_checks
from review.imports.found import Remark
from review.imports.matching import JOURNALED, Matching, Ours
from review.imports.merge_preview import Preview
from review.imports.report import Report
from review.imports.row_map import NATURAL_KEYS, RowMap
from review.imports.sources import Document
from review.merging.rows import MERGER, Repair

ERASED_HERE = "erased here"
FLOWSTATE_ID = -1
"""The id of the author of what completes a history. No line can have it."""


class Plan:
    """Making one reads this memory, and writes nothing to it. All ids in it are the export's."""

    def __init__(self, row_map: RowMap, document: Document, report: Report) -> None:
        self.row_map, self.run, self.document, self.report = row_map, row_map.run, document, report
        self.entries = 0
        self.files: set[str] = set()
        """The hashes of the attached files that come."""
        self.unbroken: dict[int, int] = {}
        """Maps a change to a later one, up to which no transaction may end."""
        self.preview = Preview(row_map)
        self._change = lru_cache(1024)(self._read_change)
        self.matching = Matching(row_map)
        row_map.add(Line("author", {"id": FLOWSTATE_ID, **{name: getattr(MERGER, name) for name in LASTING}}))
        row_map.give_up("author", FLOWSTATE_ID)  # It is no row to copy. The writer looks it up.
        row_map.database.executescript(
            """
            -- The entries that are new here, each with its `follows`. `turn` is the change that it comes with.
            CREATE TABLE news (turn, id, type, key, line, entry, PRIMARY KEY (turn, id));
            CREATE TABLE checked (uuid PRIMARY KEY) WITHOUT ROWID;
            CREATE TABLE clocks (id PRIMARY KEY, clock);
            """
        )
        self._last_change = self._wind_clocks()
        advance = report.on_progress("Comparing", None)
        for name in JOURNALED:
            for (key,) in self.run("SELECT id FROM rows WHERE type = ? AND state != 'gone' ORDER BY id", [name]):
                self._plan_row(name, key)
                advance()
        self._drop_bookkeeping_of_the_erased()

    def change(self, key: int) -> Snapshot:
        clock = self.run("SELECT clock FROM clocks WHERE id = ?", [key]).fetchone()[0]
        return (self.row_map.fields("change", key) or {}) | {"clock": clock}

    def _wind_clocks(self) -> int:
        """Note the clock of each change that can be stored, which 3.0.0 did not have. Return the highest id."""
        clock = last = 0
        for last, text in self.run("SELECT id, fields FROM lines WHERE type = 'change' ORDER BY id"):
            fields = json.loads(text)
            if self.row_map.fields("author", fields["author_id"]):
                recorded_at = Change(**snapshots.values(Change, fields)).recorded_at
                clock = fields.get("clock") or clock_after(clock, recorded_at)
                self.run("INSERT INTO clocks VALUES (?, ?)", [last, clock])
        return last

    def _read_change(self, key: int) -> Change | None:
        if not self.run("SELECT 1 FROM clocks WHERE id = ?", [key]).fetchone():
            return None
        change = Change(**snapshots.values(Change, self.change(key)))
        change.author = Author(**self.row_map.fields("author", change.author_id) or {})
        return change

    def _plan_row(self, name: str, key: int) -> None:
        ours, row = self.matching.ours(name, key), self.row_map.fields(name, key)
        entries = list(self._entries(name, key))
        uuid = self.row_map.uuid(name, key) or ""
        if name != "record":
            named = name, key
        elif row:
            named = row["kind"], row["number"]
        else:
            named = self.run(
                "SELECT record_type, record_id FROM history WHERE type = ? AND key = ?", [name, key]
            ).fetchone()
        history = History(RowName(archive.TYPES[name], key, UUID(uuid), *named))
        together: dict[int, list[RowChange]] = {}
        for entry in entries:
            together.setdefault(entry.fields["change_id"], []).append(self._as_entry(entry))
        for own in together.values():
            history.add(own)
        if row and not history.is_erased and (completion := self._completion(history, row)):
            entries.append(completion)
            history.add([self._as_entry(completion)])

        if why := self._fault(name, history, row, ours):
            self._leave_out(name, history.name, ours, why)
            return
        if ours and name == "record":
            self.run("UPDATE numbers SET now = ? WHERE kind = ? AND number = ?", [ours.record_id, *named])
        if history.is_erased and not ours:
            self.run("UPDATE rows SET state = 'ghost' WHERE type = ? AND id = ?", [name, key])
        self._take(name, history, entries, ours)

    def _entries(self, name: str, key: int) -> Iterator[Line]:
        """Yield the row's entries in the journal's order, each with what it follows."""
        query = """
            SELECT fields, line FROM history h CROSS JOIN lines l ON l.type = 'row_change' AND l.id = h.id
            WHERE h.type = ? AND h.key = ? ORDER BY h.id
        """
        steps: list[tuple[str, list[str] | None]] = []
        lines = []
        for text, number in self.run(query, [name, key]).fetchall():
            line = Line("row_change", json.loads(text), number)
            if change := self._change(line.fields["change_id"]):
                follows = line.fields.get("follows")
                is_sound = follows is not None and set(follows) <= {code for code, _ in steps}
                steps.append((change.code, follows if is_sound else None))
                lines.append(line)
            else:
                self._remark(line, "its change or that one's author is not there")
        parents = versions.parents_of(steps)
        for line, (code, _) in zip(lines, steps, strict=True):
            line.fields["follows"] = parents[code]
            yield line

    def _as_entry(self, line: Line) -> RowChange:
        fields = {name: line.fields.get(name) for name in ("record_type", "record_id", "project_id", "subject")}
        sides = {name: line.fields.get(name) for name in ("before", "after", "follows")}
        return RowChange(change=self._change(line.fields["change_id"]), **fields, **sides)

    def _completion(self, history: History, line: Snapshot) -> Line | None:
        """Return an entry for what the row's line says and its history does not. It is the same at every import."""
        name = history.name
        row = name.type(**snapshots.values(name.type, line))
        now = snapshots.take(row)
        told = history.merged().row if history.is_whole else None
        subject = history.last_entry.subject if history.versions else self._subject(name, line)
        entry: Snapshot = {"record_type": name.record_type, "record_id": name.record_id, "after": now}
        if told:
            # A line may leave out its times, and those of the history then hold.
            untold = {"created_at", "updated_at"} - line.keys()
            differing = [field for field in now if told.get(field) != now[field] and field not in untold]
            if not differing:
                return None
            entry["before"], entry["after"] = (
                {field: state[field] for field in (*differing, "updated_at")} for state in (told, now)
            )
        at = now["updated_at"]
        said = {field: line.get(field) for field in entry["after"] if not field.endswith("id")}
        change = {"author_id": FLOWSTATE_ID, "event": Event.MERGED, "tool": Repair.BASELINE}
        change |= {"record_type": name.record_type, "record_id": name.record_id, "project_id": row.project_pk}
        change |= {"code": snapshots.digest(name.uuid, history.head_codes, said)[:12], "recorded_at": at}
        clock = clock_after(max((head.change.clock for head in history.heads), default=0), row.updated_at)
        key = self._add_change(change | {"happened_at": at, "clock": clock})
        entry |= {"id": MAX_ID + key, "change_id": key, "project_id": row.project_pk, "subject": str(subject)}
        return Line("row_change", entry | {"follows": history.head_codes})

    def _add_change(self, fields: Snapshot) -> int:
        self._last_change += 1
        self.row_map.add(Line("change", fields | {"id": self._last_change}))
        self.run("INSERT INTO clocks VALUES (?, ?)", [self._last_change, fields["clock"]])
        return self._last_change

    def _subject(self, name: RowName, line: Snapshot) -> object:
        """Return the subject of a row that has no history to tell it: the record that it belongs to, or itself."""
        for column in ("problem_id", "from_record_id", "cause_id"):
            if column in line and name.record_type != "attachment":
                return self.row_map.uuid("record", line[column]) or name.uuid
        return name.uuid

    def _fault(self, name: str, history: History, row: Snapshot | None, ours: Ours | None) -> str:
        """Return why nothing of the row can be merged, or ""."""
        uuid = ours.uuid if ours else str(history.name.uuid)
        is_anothers = not ours and self.run("SELECT 1 FROM ours WHERE uuid = ?", [uuid]).fetchone()
        if is_anothers or not self.run("INSERT OR IGNORE INTO checked VALUES (?)", [uuid]).rowcount:
            return "another row has its uuid"
        if name == "record":
            holder = self.run("SELECT id FROM numbers WHERE kind = ? AND number = ?", history.name[-2:]).fetchone()
            if holder != (history.name.key,) or (ours and ours.record_type != history.name.record_type):
                return "its kind or its number is another record's"
        if not history.versions or not (history.is_erased or history.is_whole):
            return "its history is incomplete"
        if not history.is_erased and history.merged().row and not row:
            return "only its history is there"
        if lacking := self._lacking("project", history.last_entry.project_id, is_needed=not history.is_erased):
            return lacking
        return "" if history.is_erased else self._fault_in_a_version(name, history)

    def _fault_in_a_version(self, name: str, history: History) -> str:
        for version in history.versions.values():
            if broken := line_checks.broken_rule(name, version.state):
                return broken
            for column, target, field in archive.references(name):
                is_needed = not field.null or field.remote_field.on_delete is CASCADE
                key = version.state.get(column)
                if key is None and not field.null:
                    return "its history is incomplete"
                if key and is_needed and column != "project_id" and (lacking := self._lacking(target, key)):
                    return lacking
        return ""

    def _lacking(self, name: str, key: int, *, is_needed: bool = True) -> str:
        ours = self.matching.ours(name, key)
        if ours and ours.is_erased:
            return ERASED_HERE
        if self.run("SELECT 1 FROM rows WHERE type = ? AND id = ? AND state != 'gone'", [name, key]).fetchone():
            return ""
        return f"its {name.replace('_', ' ')} is not there" if is_needed else ERASED_HERE

    def _leave_out(self, name: str, row: RowName, ours: Ours | None, why: str) -> None:
        """Leave the row out or, if it is here, as it is."""
        if not ours:
            self.row_map.give_up(name, row.key)
        elif name == "record":
            self.run("UPDATE numbers SET now = ? WHERE id = ?", [ours.record_id, row.key])
        if why != ERASED_HERE:
            number = self.run("SELECT line FROM lines WHERE type = ? AND id = ?", [name, row.key]).fetchone()
            fields = {"id": row.key, "kind": row.record_type, "number": row.record_id}
            self._remark(Line(name, fields, number[0] if number else 0), why)
        elif name == "record":
            self.report.left_out[ERASED_HERE] += 1

    def _take(self, name: str, history: History, entries: list[Line], ours: Ours | None) -> None:
        new = Counter[str]()
        changes: list[int] = []
        for turn, code, entry in self._new_entries(history, entries, ours):
            new[code] += 1
            # A change that came in parts, with two projects' exports, may be older than what its entry follows.
            changes.append(max([turn, *changes[-1:]]))
            fields = entry.fields | dict(zip(("record_type", "record_id"), history.name[-2:], strict=True))
            fields["home_id"] = history.last_entry.project_id
            if history.is_erased:
                fields |= {"before": None, "after": None}
            values = [changes[-1], fields["id"], name, history.name.key, entry.number, json.dumps(fields)]
            self.run("INSERT INTO news VALUES (?, ?, ?, ?, ?, ?)", values)
        self.entries += new.total()
        self.preview.note(name, history, [history.versions[code] for code in new], ours)
        if name == "attachment" and new and not (history.is_erased or (ours and ours.is_erased)):
            self.files.update(version.state["sha256"] for version in history.versions.values())
        if len(changes) > 1 and self._once_had_a_name_of_ours(name, history):
            self.unbroken[changes[0]] = max(changes[-1], self.unbroken.get(changes[0], 0))

    def _new_entries(self, history: History, entries: list[Line], ours: Ours | None) -> Iterator[tuple[int, str, Line]]:
        """Yield the entries that are not here, each with the id and the code of its change in the export.

        A change that a sync may have sent cannot gain entries. So the rest of it comes as a change of its own.
        """
        own_codes: dict[str, str] = {}
        for entry in entries:
            change = self._change(entry.fields["change_id"])
            assert change
            if ours and self.matching.has_entry(change.code, ours.uuid):
                continue
            if self.row_map.place("change", change.pk):
                code = snapshots.digest(change.code, history.name.uuid)[:12]
                if ours and self.matching.has_entry(code, ours.uuid):
                    own_codes[change.code] = code
                    continue
                if seat.current() is not None:
                    own_codes[change.code] = code
                    entry.fields["change_id"] = self._add_change(
                        self.change(change.pk) | {"code": code, "undoes_id": None}
                    )
            entry.fields["follows"] = [own_codes.get(code, code) for code in entry.fields["follows"]]
            yield change.pk, change.code, entry

    def _once_had_a_name_of_ours(self, name: str, history: History) -> bool:
        """Return whether a row here has a name that this one gave up. Neither may have to give way in between."""
        if name not in NATURAL_KEYS or history.is_erased:
            return False
        columns = NATURAL_KEYS[name]
        former = {self.row_map.identity(name, version.state, columns) for version in history.versions.values()}
        if last := history.merged().row:
            former.discard(self.row_map.identity(name, last, columns))
        rows: Any = archive.model_of(name).objects.exclude(uuid=history.name.uuid)
        return any(rows.filter(**dict(zip(columns, each, strict=True))).exists() for each in former if each)

    def _drop_bookkeeping_of_the_erased(self) -> None:
        new = "SELECT id, fields FROM rows CROSS JOIN lines USING (type, id) WHERE rows.type = ? AND state = 'new'"
        for name in ("session", "revision", "captured_commit", "import_entry"):
            for key, text in self.run(new, [name]):
                fields = json.loads(text)
                quotes_the_erased = any(self.matching.is_erased(fields.get(each, "")) for each in ("batch", "record"))
                if quotes_the_erased or self._lacking("project", fields["project_id"]):
                    self.row_map.give_up(name, key)

    def _remark(self, line: Line, why: str) -> None:
        self.report.remark(self.document.path, Remark(line.number, f"{line_checks.describe(line)} is left out: {why}"))
