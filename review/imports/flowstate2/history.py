"""The journal of what comes over: the older history's edits and deletes, and for every row a change that made it."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import groupby
from typing import Any

from memory.export.archive import Line
from memory.models import Event, Journaled, snapshots
from memory.models.snapshots import Snapshot
from review.imports.flowstate2.context import Context
from review.imports.flowstate2.database import EPOCH, Row, pairs_in

CREATIONS = {
    "link": Event.LINK_ADDED,
    "handoff": Event.HANDOFF_LEFT,
    "rule": Event.RULE_ADDED,
    "review_item": Event.QUEUED,
}
TOOL = "older FlowState"


class History:
    """Gathers the changes in temporary tables, since they have to be numbered in the order of their dates."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.database = context.old.database
        self.database.executescript(
            """
            CREATE TEMP TABLE events (at, position, code, undoes, change, entry);
            CREATE TEMP TABLE earlier (model, key, state, entry, PRIMARY KEY (model, key));
            CREATE TEMP TABLE in_session (type, id, session, PRIMARY KEY (type, id));
            """
        )
        for item in context.old.where("review_items", kind="session_summary"):
            listed = item.object("payload").json("records")
            pairs = pairs_in(listed)
            rows = [(record_type, number, item.number("session_id")) for record_type, number in pairs]
            self.database.executemany("INSERT OR IGNORE INTO in_session VALUES (?, ?, ?)", rows)
        conversations = [(row.number("id"), row.number("session_id")) for row in context.old.rows("conversations")]
        known = (pair for pair in conversations if context.old.live("sessions", pair[1]))
        self.database.executemany("INSERT OR IGNORE INTO in_session VALUES ('decision', ?, ?)", known)

    def gather_edits(self, translate: Callable[[str, Row], Journaled | None]) -> None:
        old = self.context.old
        for edit in old.rows("record_history"):
            table, key = edit.text("table_name"), edit.number("record_id")
            before, after = edit.object("old_row"), edit.object("new_row")
            if not edit["old_row"] and not edit["undo_of"]:
                continue  # Every row is given its creation anyway.
            is_damaged = bool(edit["old_row"]) != bool(before) or bool(edit["new_row"]) != bool(after)
            if before and after:  # A column that only one side has did not change.
                before, after = Row(after | before), Row(before | after)
            base = {"project_id": edit["project_id"], **old.first_state(table, key)}
            was = translate(table, _past(Row(base | before, id=key))) if before and key else None
            now = translate(table, _past(Row(base | after, id=key))) if after and key else None
            if is_damaged or not (was or now) or (was and now and type(was) is not type(now)):
                self.context.left_out["history entries that are damaged, or only about tags, cards and the queue"] += 1
            else:
                self._edit(edit, was, now)

    def last_edited(self, table: str, key: int | None) -> datetime:
        edits = (edit.time("created_at") for edit in self.context.old.edits(table, key) if edit["old_row"])
        return max(filter(None, edits), default=EPOCH)

    def note_creation(self, row: Journaled, now: Snapshot) -> None:
        identity = [row._meta.label_lower, row.pk]
        if first := self.context.old.scalar("SELECT state FROM earlier WHERE model = ? AND key = ?", *identity):
            self.database.execute("DELETE FROM earlier WHERE model = ? AND key = ?", identity)
        self._creation(_entry(row), now | json.loads(first or "{}"))

    def lines(self) -> Iterator[Line]:
        for state, entry in self.database.execute("SELECT state, entry FROM earlier").fetchall():
            whole = json.loads(state)
            if "uuid" in whole:  # The row was deleted, so `note_creation` has not seen it.
                self._creation(json.loads(entry), whole)
        self.database.executescript(
            """
            CREATE TEMP TABLE ordered (code UNIQUE);
            INSERT INTO ordered SELECT code FROM events GROUP BY code ORDER BY min(at), min(position), min(rowid);
            """
        )
        query = """
            SELECT o.rowid, u.rowid, code, change, entry FROM events JOIN ordered o USING (code)
            LEFT JOIN (SELECT rowid, code AS undoes FROM ordered) u USING (undoes) ORDER BY 1, events.rowid
        """
        count = 0
        for (key, undoes, code), rows in groupby(self.database.execute(query), lambda row: row[:3]):
            main: tuple[int, Snapshot] | None = None
            for *_, change, entry in rows:
                count += 1
                yield Line("row_change", {"id": count, "change_id": key, **json.loads(entry)})
                rank, fields = json.loads(change)
                if main is None or rank < main[0]:
                    main = (rank, fields)
            assert main
            undo = {"undoes_id": undoes, "event": Event.UNDO} if undoes and undoes < key else {}
            yield Line("change", {"id": key, "code": code, **main[1], **undo})

    def _edit(self, edit: Row, was: Journaled | None, now: Journaled | None) -> None:
        row = was or now
        at = edit.time("created_at") or EPOCH
        assert row
        before = snapshots.take(was) if was else None
        after = snapshots.take(now) if now else None
        if before and after:
            after["updated_at"] = at.isoformat()
            changed = [name for name in after if after[name] != before[name] and name != "fresh_at"]
            if changed in ([], ["updated_at"]):
                return
            before, after = ({name: state[name] for name in (*changed, "updated_at")} for state in (before, after))
        entry = _entry(row)
        identity = [row._meta.label_lower, row.pk]
        if before:
            known = self.context.old.scalar("SELECT state FROM earlier WHERE model = ? AND key = ?", *identity)
            state = before | json.loads(known or "{}")
            self.database.execute(
                "REPLACE INTO earlier VALUES (?, ?, ?, ?)", [*identity, json.dumps(state), json.dumps(entry)]
            )
        event = Event.DELETED if now is None else Event.EDIT
        change = self._change(
            entry, event, self.context.author(edit, "client"), max(at, row.created_at), edit.text("tool")[:64]
        )
        # A delete is about the row that its tool names, and not about one that went with that.
        rank = 0 if edit.text("tool").partition("/")[2] == row.record_type else 1
        undoes = _code(edit.text("undo_of")) if edit["undo_of"] else None
        code = _code(edit.text("edit_id") or edit.text("id") + str(at))
        self._add(code, change, entry | {"before": before, "after": after}, order=1, rank=rank, undoes=undoes)

    def _creation(self, entry: Snapshot, state: Snapshot) -> None:
        named = entry["record_type"], entry["record_id"]
        author = state.get("author_id") or self.context.author(Row())
        at = datetime.fromisoformat(state["created_at"])
        change = self._change(entry, CREATIONS.get(named[0], Event.CREATED), author, at, TOOL)
        change["session_id"] = self.context.old.scalar(
            "SELECT session FROM in_session WHERE type = ? AND id = ?", *named
        )
        self._add(_code(state["uuid"]), change, entry | {"after": state}, order=0)

    def _change(self, entry: Snapshot, event: Event, author: int, at: datetime, tool: str) -> dict[str, Any]:
        about = {key: entry[key] for key in ("record_type", "record_id", "project_id")}
        return {
            **about,
            "event": event,
            "author_id": author,
            "tool": tool,
            "recorded_at": at.isoformat(),
            "happened_at": at.isoformat(),
        }

    def _add(
        self, code: str, change: Snapshot, entry: Snapshot, *, order: int, rank: int = 0, undoes: str | None = None
    ) -> None:
        """Add an entry. `order` sorts changes of one moment, and a change is about its entry of lowest `rank`."""
        values = [change["happened_at"], order, code, undoes, json.dumps([rank, change]), json.dumps(entry)]
        self.database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", values)


def _past(row: Row) -> Row:
    row.is_live = False
    return row


def _entry(row: Journaled) -> Snapshot:
    named = {"record_type": str(row.record_type), "record_id": row.record_id, "project_id": row.project_pk}
    return {"model": row._meta.label_lower, "key": row.pk, **named, "subject": str(row.subject)}


def _code(name: str) -> str:
    """Return a change's code. An older receipt's code stays what it was."""
    return name if len(name) == 12 and name.isascii() and name.isalnum() else snapshots.digest(name)[:12]
