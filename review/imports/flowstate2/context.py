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

_WORDS = ("name", "title", "field_name", "insight", "user_prompt_summary", "description", "summary", "rule")
_SIGNED_IN = (IdentifiedBy.APP_KEY, IdentifiedBy.OAUTH_CLIENT, IdentifiedBy.REMOTE_TOKEN)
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

    def build(self, type_name: str, table: str, old: Row, *, at: str = "created_at", **fields: Any) -> Any:
        """Build an unsaved row with the id, UUID and times that every journaled one has."""
        created = old.time(at) or self.old.first_state(table, old.number("id")).time(at) or EPOCH
        usual = {"id": old.number("id"), "created_at": created, "updated_at": old.time("updated_at") or created}
        return archive.model_of(type_name)(**usual | {"uuid": self.uuid(table, old.number("id"))} | fields)

    def uuid(self, table: str, key: int | None) -> UUID:
        """Return a UUID that is the same in every copy of the database, so that a second import knows the row."""
        first = self.old.first_state(table, key)
        # Version 1 keeps no history, so words that may have been edited serve only where there is no time.
        words = "" if first.text("created_at") else first.first_text("started_at", *_WORDS)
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
        """Return the id of the author in the four columns that say who, or else in the first fallback column."""
        app = label(row.first_text(f"{prefix}app", *fallbacks))
        level = row.choice(f"{prefix}identity_source", set(IdentifiedBy) - {IdentifiedBy.OWNER})
        machine, sign_in = row.text(f"{prefix}machine"), ""
        if level in _SIGNED_IN:
            if " (signed in as " in machine:
                machine, _, sign_in = machine.removesuffix(")").partition(" (signed in as ")
            else:
                sign_in = app
        elif level != IdentifiedBy.SHARED_TOKEN and _THE_USER.fullmatch(app):
            level = IdentifiedBy.OWNER
        elif app.lower().startswith("flowstate") and not level:
            level = IdentifiedBy.FLOWSTATE
        model = row.text(f"{prefix}model")
        level = level or IdentifiedBy.SELF_REPORTED
        return self._author(app or "unknown", label(sign_in), label(model), label(machine), level)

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
        """Add the id to a name that differs from another only by case or punctuation, which here would be one."""
        name = label(row.text("name"))
        if not names.key(name) or re.fullmatch(r"#\d+", name):
            name = f"Unnamed {name}".strip()
        is_ours = table == "projects" and names.key(name) in (names.key(EVERYWHERE_NAME), names.key(RECOVERED))
        identity = (table, row["project_id"], names.key(name))
        key = row.number("id")
        holder = self._names.setdefault(identity, key) if row.is_live else self._names.get(identity, key)
        return f"{limits.shorten(name, limits.NAME - 12)} ({key})" if is_ours or holder != key else name

    def _author(self, app: str, sign_in: str, model: str, machine: str, level: str) -> int:
        app = re.sub(r"\bphone \(\w+\)", "phone", app)  # 2.4.3 put the relay handle there, and any app reads this.
        fields = {"app": app, "sign_in": sign_in, "model": model, "machine": machine, "identified_by": level}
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
        """Give the records of all five tables their keys, by date, since the order of keys is taken for that."""
        database = self.old.database
        database.execute("CREATE TEMP TABLE dated (kind, number, at)")
        for kind in Kind:
            table = TABLES[kind]
            gone = (row.number("record_id") for row in self.old.rows("record_history") if row["table_name"] == table)
            states = (self.old.first_state(table, key) | {"id": key} for key in gone)
            for rows in (self.old.rows(table), map(Row, states)):
                dated = ((kind.value, str(row["id"]), str(row.time("created_at") or EPOCH)) for row in rows)
                database.executemany("INSERT INTO dated VALUES (?, ?, ?)", dated)
        database.execute("CREATE TEMP TABLE records (kind, number, UNIQUE (kind, number))")
        database.execute("INSERT OR IGNORE INTO records SELECT kind, number FROM dated ORDER BY at, rowid")
        self._last_ids["records"] = self.old.scalar("SELECT count(*) FROM temp.records")
