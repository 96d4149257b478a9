"""What all tables' translations share: ids, identities and authors."""

import re
from collections import Counter
from datetime import datetime
from typing import Any
from uuid import UUID, uuid5

from identity.actor import IdentifiedBy, label
from identity.models import Author
from memory.export import archive
from memory.models import Kind, Project
from memory.models.projects import EVERYWHERE, EVERYWHERE_NAME
from memory.text import limits, names
from memory.work.projects import ABOUT_EVERYWHERE
from review.imports.flowstate2.database import EPOCH, OldDatabase, Row

TABLES = {
    Kind.DECISION: "conversations",
    Kind.CHANGE: "changes",
    Kind.PROBLEM: "problems",
    Kind.LEARNING: "learnings",
    Kind.TODO: "todos",
    "attempt": "solution_attempts",
    "solution": "solutions",
    "variable": "project_variables",
    "method": "project_methods",
    "attachment": "attachments",
    "handoff": "handoff_notes",
    "link": "record_links",
    "rule": "project_rules",
    "project": "projects",
    "component": "components",
}
"""The older table of each record type."""
TYPES = {table: name for name, table in TABLES.items()}
NAMESPACE = UUID("6f1c0d52-7a0b-4b52-9d0e-2f4f0a7c1e24")
RECOVERED = "Recovered"
ROOM_FOR_ID = len(" (123456789)")

_IDENTIFYING_TEXT_COLUMNS = (
    "name",
    "title",
    "field_name",
    "insight",
    "user_prompt_summary",
    "description",
    "summary",
    "rule",
)
_SIGNED_IN = (IdentifiedBy.APP_KEY, IdentifiedBy.OAUTH_CLIENT, IdentifiedBy.REMOTE_TOKEN)
# What FlowState 2 has in place of an app where the owner acted, such as "review-page" or "popup (cursor)".
_THE_USER = re.compile(r"user|command-line|review-page|tunnel page|phone|(?:phone|popup|card|user) \(.*\)")


class Context:
    def __init__(self, old: OldDatabase) -> None:
        self.old = old
        self.authors: dict[tuple[str, ...], Author] = {}
        self.own_projects: dict[str, Project] = {}
        """The projects that had to be added, by name: Everywhere, and one for rows that have lost theirs."""
        self.left_out: Counter[str] = Counter()
        self._names: dict[tuple[object, ...], int | None] = {}
        self._last_ids: Counter[str] = Counter()
        self._number_records()

    def build(self, row: Row, *, as_type: str, from_table: str, time_column: str = "created_at", **fields: Any) -> Any:
        """Build an unsaved row with the id, UUID and times that every journaled one has."""
        created = row.time(time_column) or self.old.first_state(from_table, row.number("id")).time(time_column) or EPOCH
        usual = {"id": row.number("id"), "created_at": created, "updated_at": row.time("updated_at") or created}
        return archive.model_of(as_type)(**usual | {"uuid": self.uuid(from_table, row.number("id"))} | fields)

    def uuid(self, table: str, key: int | None) -> UUID:
        """Return a UUID that is the same in every copy of the database, so that a second import knows the row."""
        first = self.old.first_state(table, key)
        # A row is identified by its creation time, and by its text only if it has none: FlowState 1 keeps no history,
        # so an edit of the text would change the UUID.
        words = "" if first.text("created_at") else first.first_text("started_at", *_IDENTIFYING_TEXT_COLUMNS)
        return uuid5(NAMESPACE, f"{table}/{key}/{first.text('created_at')}/{words}")

    def record_key(self, kind: object, number: object) -> int | None:
        """Return a record's key in our one table for all five kinds."""
        found: int | None = self.old.scalar(
            "SELECT rowid FROM temp.records WHERE kind = ? AND number = ?", str(kind), str(number)
        )
        return found

    def unused_id(self, table: str) -> int:
        """Return an id that the table has never handed out."""
        if table not in self._last_ids:
            self._last_ids[table] = self.old.highest(table)
        self._last_ids[table] += 1
        return self._last_ids[table]

    def project(self, key: int | None, row: Row) -> int:
        """Return the project's id, or that of the Recovered project if the row has lost its own."""
        if key and self.old.as_seen_from(row, "projects", key):
            return key
        about = "What an older FlowState held without a project."
        return self._own_project(RECOVERED, about, uuid5(NAMESPACE, RECOVERED))

    def everywhere(self) -> int:
        return self._own_project(EVERYWHERE_NAME, ABOUT_EVERYWHERE, EVERYWHERE)

    def project_of(self, table: str, key: int | None, row: Row) -> int:
        """Return the project id of a component or a problem."""
        parent = self.old.live(table, key) or self.old.first_state(table, key)
        if table == "problems":
            return self.project_of("components", parent.number("component_id"), row)
        return self.project(parent.number("project_id") or row.number("project_id"), row)

    def author(self, row: Row, *fallbacks: str, prefix: str = "") -> int:
        """Return the id of the author in the row's columns app, model, machine and identity_source.

        Their names may have a `prefix`. If the app's column is empty, the `fallbacks` are tried in its place.
        """
        app = label(row.first_text(f"{prefix}app", *fallbacks))
        # No stored value is taken to mean the owner, who is recognised below by the name in place of the app.
        identified_by = row.choice(f"{prefix}identity_source", set(IdentifiedBy) - {IdentifiedBy.OWNER})
        machine, sign_in = row.text(f"{prefix}machine"), ""
        if identified_by in _SIGNED_IN:
            if " (signed in as " in machine:
                machine, _, sign_in = machine.removesuffix(")").partition(" (signed in as ")
            else:
                sign_in = app
        elif identified_by != IdentifiedBy.SHARED_TOKEN and _THE_USER.fullmatch(app):
            identified_by = IdentifiedBy.OWNER
        elif app.lower().startswith("flowstate") and not identified_by:
            identified_by = IdentifiedBy.FLOWSTATE
        model = row.text(f"{prefix}model")
        identified_by = identified_by or IdentifiedBy.SELF_REPORTED
        return self._author(app or "unknown", label(sign_in), label(model), label(machine), identified_by)

    def unknown_author(self) -> int:
        return self.author(Row())

    def owner(self, how: str = "user") -> int:
        return self._author(label(how), "", "", "", IdentifiedBy.OWNER)

    def author_of(self, table: str, row: Row) -> int:
        """Return the id of a row's author. The base tables name none, but the queue, the history or a log may."""
        old, key = self.old, row.number("id")
        if item := old.first("review_items", result_table=table, result_id=key):
            return self.author(item, "source")
        for edit in old.edits(table, key):
            if edit.text("tool").startswith("create/"):
                return self.author(edit, "client")
        for call in old.where("activity_log", record_type=TYPES.get(table), record_id=key):
            if call["ok"]:
                return self.author(call)
        return self.session_author(row.number("session_id"))

    def session_author(self, key: int | None) -> int:
        run = self.old.first("session_runs", session_id=key)
        if run["app"]:
            return self.author(run)
        return self.author(self.old.first("auto_sessions", session_id=key), "client")

    def unique_name(self, table: str, row: Row) -> str:
        """Return the row's name, with its id added if the name is reserved or taken.

        This FlowState treats names that differ only in case or punctuation as the same name.
        """
        name = label(row.text("name"))
        if not names.key(name) or re.fullmatch(r"#\d+", name):
            name = f"Unnamed {name}".strip()
        is_reserved = table == "projects" and names.key(name) in (names.key(EVERYWHERE_NAME), names.key(RECOVERED))
        identity = (table, row["project_id"], names.key(name))
        old_id = row.number("id")
        first_id_with_name = (
            self._names.setdefault(identity, old_id) if row.is_live else self._names.get(identity, old_id)
        )
        return (
            f"{limits.shorten(name, limits.NAME - ROOM_FOR_ID)} ({old_id})"
            if is_reserved or first_id_with_name != old_id
            else name
        )

    def _author(self, app: str, sign_in: str, model: str, machine: str, identified_by: str) -> int:
        app = re.sub(r"\bphone \(\w+\)", "phone", app)  # 2.4.3 put the relay handle there, and any app reads this.
        fields = {"app": app, "sign_in": sign_in, "model": model, "machine": machine, "identified_by": identified_by}
        key = tuple(fields.values())
        if key not in self.authors:
            self.authors[key] = Author(id=len(self.authors) + 1, **fields)
        return self.authors[key].pk

    def _own_project(self, name: str, description: str, uuid: UUID) -> int:
        if name not in self.own_projects:
            at: datetime = min((row.time("created_at") or EPOCH for row in self.old.rows("projects")), default=EPOCH)
            project = Project(id=self.unused_id("projects"), uuid=uuid, name=name, key=names.key(name))
            project.description = description
            project.created_at = project.updated_at = at
            self.own_projects[name] = project
        return self.own_projects[name].pk

    def _number_records(self) -> None:
        """Give the records of all five tables their keys, by date: other code takes a higher key as newer."""
        database = self.old.database
        database.execute("CREATE TEMP TABLE dated (kind, number, at)")
        for kind in Kind:
            table = TABLES[kind]
            ids_in_history = (
                row.number("record_id") for row in self.old.rows("record_history") if row["table_name"] == table
            )
            states = (self.old.first_state(table, key) | {"id": key} for key in ids_in_history)
            for rows in (self.old.rows(table), map(Row, states)):
                dated = ((kind.value, str(row["id"]), str(row.time("created_at") or EPOCH)) for row in rows)
                database.executemany("INSERT INTO dated VALUES (?, ?, ?)", dated)
        database.execute("CREATE TEMP TABLE records (kind, number, UNIQUE (kind, number))")
        database.execute("INSERT OR IGNORE INTO records SELECT kind, number FROM dated ORDER BY at, rowid")
        # `unused_id("records")` goes on from here.
        self._last_ids["records"] = self.old.scalar("SELECT count(*) FROM temp.records")
