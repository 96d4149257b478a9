"""Building a journal from FlowState 2's history table: its edits and deletes, and a creation for every row."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import count, groupby
from operator import itemgetter
from typing import Any

from memory.export.archive import Line
from memory.models import Event, Journaled, snapshots
from memory.models.snapshots import Snapshot
from review.imports import sqlite_files
from review.imports.flowstate2.context import Context
from review.imports.flowstate2.database import EPOCH, Row, pairs_in

CREATION_EVENTS = {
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
            -- One row for each journal entry. Those with one code make one change. `change` and `entry` are JSON.
            CREATE TEMP TABLE events (at, position, code, undoes, rank, change, entry);
            -- The oldest known value of each field of a row that was edited or deleted, and its entry's header.
            CREATE TEMP TABLE oldest_known_state (model, key, state, entry, PRIMARY KEY (model, key));
            -- The session in which each record was logged.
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
        """Add an entry for each edit and delete. `translate` converts a past state of a table's row."""
        old = self.context.old
        for edit in old.rows("record_history"):
            table, key = edit.text("table_name"), edit.number("record_id")
            before, after = edit.object("old_row"), edit.object("new_row")
            if not edit["old_row"] and not edit["undo_of"]:
                continue  # Every row is given its creation anyway.
            is_damaged = _is_unparsable(edit, "old_row") or _is_unparsable(edit, "new_row")
            if before and after:  # A column that only one side has did not change, so the other gets it too.
                before, after = Row(after | before), Row(before | after)
            # Columns that the edit does not mention are filled in from the row as it was first seen.
            base = {"project_id": edit["project_id"], **old.first_state(table, key)}
            was = translate(table, Row(base | before, id=key).as_past()) if before and key else None
            now = translate(table, Row(base | after, id=key).as_past()) if after and key else None
            if is_damaged or not (was or now) or (was and now and type(was) is not type(now)):
                self.context.left_out["history entries that are damaged, or only about tags, cards and the queue"] += 1
            else:
                self._add_edit(edit, was, now)

    def last_edited(self, table: str, key: int | None) -> datetime:
        edits = (edit.time("created_at") for edit in self.context.old.edits(table, key) if edit["old_row"])
        return max(filter(None, edits), default=EPOCH)

    def note_creation(self, row: Journaled, now: Snapshot) -> None:
        """Add the change that created the row: its state `now`, with every later edit taken back."""
        identity = [row._meta.label_lower, row.pk]
        if first := self.context.old.scalar(
            "SELECT state FROM oldest_known_state WHERE model = ? AND key = ?", *identity
        ):
            self.database.execute("DELETE FROM oldest_known_state WHERE model = ? AND key = ?", identity)
        self._add_creation(_entry_header(row), now | json.loads(first or "{}"))  # The oldest value of a field wins.

    def lines(self) -> Iterator[Line]:
        """Yield the journal's changes and entries, numbered by date. Call it after every row has been noted."""
        for state, entry in self.database.execute("SELECT state, entry FROM oldest_known_state").fetchall():
            whole = json.loads(state)
            if "uuid" in whole:  # The row was deleted, so `note_creation` has not seen it.
                self._add_creation(json.loads(entry), whole)
        self.database.executescript(
            """
            CREATE TEMP TABLE ordered (code UNIQUE);
            INSERT INTO ordered SELECT code FROM events GROUP BY code ORDER BY min(at), min(position), min(rowid);
            """
        )
        # A change's id is its place in `ordered`. The second join finds the id of the change that it undoes.
        query = """
            SELECT own.rowid AS id, undone.rowid AS undone_id, events.code, rank, change, entry FROM events
            JOIN ordered own ON own.code = events.code
            LEFT JOIN ordered undone ON undone.code = events.undoes
            ORDER BY own.rowid, events.rowid
        """
        all_events = sqlite_files.rows(self.database.execute(query))
        entry_ids = count(1)
        for (change_id, undone_id, code), group in groupby(all_events, itemgetter("id", "undone_id", "code")):
            events = list(group)
            for event in events:
                yield Line("row_change", {"id": next(entry_ids), "change_id": change_id, **json.loads(event["entry"])})
            fields = json.loads(min(events, key=itemgetter("rank"))["change"])
            if undone_id and undone_id < change_id:
                fields |= {"undoes_id": undone_id, "event": Event.UNDO}
            yield Line("change", {"id": change_id, "code": code, **fields})

    def _add_edit(self, edit: Row, was: Journaled | None, now: Journaled | None) -> None:
        row = was or now
        at = edit.time("created_at") or EPOCH
        assert row
        before = snapshots.take(was) if was else None
        after = snapshots.take(now) if now else None
        if before and after:
            after["updated_at"] = at.isoformat()
            # `fresh_at` is not from the older row: the conversion derives it.
            changed = [name for name in after if after[name] != before[name] and name != "fresh_at"]
            if changed in ([], ["updated_at"]):
                return
            before, after = ({name: state[name] for name in (*changed, "updated_at")} for state in (before, after))
        entry = _entry_header(row)
        identity = [row._meta.label_lower, row.pk]
        if before:
            known = self.context.old.scalar(
                "SELECT state FROM oldest_known_state WHERE model = ? AND key = ?", *identity
            )
            state = before | json.loads(known or "{}")  # Edits come oldest first, and the oldest value wins.
            self.database.execute(
                "REPLACE INTO oldest_known_state VALUES (?, ?, ?, ?)", [*identity, json.dumps(state), json.dumps(entry)]
            )
        event = Event.DELETED if now is None else Event.EDIT
        change = self._change_fields(
            entry, event, self.context.author(edit, "client"), max(at, row.created_at), edit.text("tool")[:64]
        )
        # A delete is about the row that its tool names, and not about one that went with that.
        rank = 0 if edit.text("tool").partition("/")[2] == row.record_type else 1
        undoes = _change_code(edit.text("undo_of")) if edit["undo_of"] else None
        code = _change_code(edit.text("edit_id") or edit.text("id") + str(at))
        self._add(code, change, entry | {"before": before, "after": after}, position=1, rank=rank, undoes=undoes)

    def _add_creation(self, entry: Snapshot, state: Snapshot) -> None:
        named = entry["record_type"], entry["record_id"]
        author = state.get("author_id") or self.context.unknown_author()
        at = datetime.fromisoformat(state["created_at"])
        change = self._change_fields(entry, CREATION_EVENTS.get(named[0], Event.CREATED), author, at, TOOL)
        change["session_id"] = self.context.old.scalar(
            "SELECT session FROM in_session WHERE type = ? AND id = ?", *named
        )
        self._add(_change_code(state["uuid"]), change, entry | {"after": state}, position=0)

    def _change_fields(self, entry: Snapshot, event: Event, author: int, at: datetime, tool: str) -> dict[str, Any]:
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
        self, code: str, change: Snapshot, entry: Snapshot, *, position: int, rank: int = 0, undoes: str | None = None
    ) -> None:
        """Add an entry. `position` sorts changes of one moment, and a change is about its entry of lowest `rank`."""
        values = [change["happened_at"], position, code, undoes, rank, json.dumps(change), json.dumps(entry)]
        self.database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", values)


def _is_unparsable(edit: Row, side: str) -> bool:
    return bool(edit[side]) and not edit.object(side)


def _entry_header(row: Journaled) -> Snapshot:
    """Return the fields of a journal entry that say which row it is about."""
    named = {"record_type": str(row.record_type), "record_id": row.record_id, "project_id": row.project_pk}
    return {"model": row._meta.label_lower, "key": row.pk, **named, "subject": str(row.subject)}


def _change_code(name: str) -> str:
    """Keep a 12-character edit id of FlowState 2, so that it still names its change. Hash anything else."""
    return name if len(name) == 12 and name.isascii() and name.isalnum() else snapshots.digest(name)[:12]
