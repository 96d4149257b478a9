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
from review.imports.flowstate2.old import EPOCH, Old, Row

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
"""By record type."""
TYPES = {table: name for name, table in TABLES.items()}
NAMESPACE = UUID("6f1c0d52-7a0b-4b52-9d0e-2f4f0a7c1e24")
RECOVERED = "Recovered"

_WORDS = ("name", "title", "field_name", "insight", "user_prompt_summary", "description", "summary", "rule")
_SIGNED_IN = (IdentifiedBy.APP_KEY, IdentifiedBy.OAUTH_CLIENT, IdentifiedBy.REMOTE_TOKEN)
_THE_USER = re.compile(r"user|command-line|review-page|tunnel page|phone|(?:phone|popup|card|user) \(.*\)")


class Context:
    def __init__(self, old: Old) -> None:
        self.old = old
        self.authors: dict[tuple[str, ...], Author] = {}
        self.own_projects: dict[str, Project] = {}
        """Those that the older database does without."""
        self.left_out: Counter[str] = Counter()
        self._names: dict[tuple[object, ...], int | None] = {}
        self._spare: Counter[str] = Counter()
        self._number_records()

    def row(self, type_name: str, table: str, old: Row, *, at: str = "created_at", **fields: Any) -> Any:
        """A journaled row with what every one has."""
        created = old.time(at) or self.old.first_state(table, old.number("id")).time(at) or EPOCH
        usual = {"id": old.number("id"), "created_at": created, "updated_at": old.time("updated_at") or created}
        return archive.model_of(type_name)(**usual | {"uuid": self.uuid(table, old.number("id"))} | fields)

    def uuid(self, table: str, key: int | None) -> UUID:
        """The same in every copy of the database, then and later, so that a second import knows the row again."""
        first = self.old.first_state(table, key)
        # Version 1 keeps no history, so words that may have been edited serve only where there is no time.
        words = "" if first.text("created_at") else next(filter(None, map(first.text, ("started_at", *_WORDS))), "")
        return uuid5(NAMESPACE, f"{table}/{key}/{first.text('created_at')}/{words}")

    def record(self, kind: object, number: object) -> int | None:
        """Its key in the one table that holds all five kinds."""
        found: int | None = self.old.first_of(
            "SELECT rowid FROM temp.records WHERE kind = ? AND number = ?", str(kind), str(number)
        )
        return found

    def spare(self, table: str) -> int:
        """An id that the table has never handed out."""
        if table not in self._spare:
            self._spare[table] = self.old.highest(table)
        self._spare[table] += 1
        return self._spare[table]

    def project(self, key: int | None, row: Row) -> int:
        """The project, or for a row that has lost its own, one that takes it in."""
        if (self.old.live if row.is_live else self.old.first_state)("projects", key) and key:
            return key
        about = "What an older FlowState held without a project."
        return self._own_project(RECOVERED, about, uuid5(NAMESPACE, RECOVERED))

    def everywhere(self) -> int:
        return self._own_project(EVERYWHERE_NAME, ABOUT_EVERYWHERE, EVERYWHERE)

    def through(self, table: str, key: int | None, row: Row) -> int:
        """The project of a component or a problem."""
        parent = self.old.live(table, key) or self.old.first_state(table, key)
        if table == "problems":
            return self.through("components", parent.number("component_id"), row)
        return self.project(parent.number("project_id") or row.number("project_id"), row)

    def author(self, row: Row, *fallbacks: str, prefix: str = "") -> int:
        """From the four columns that say who, or else the first of the others that names someone."""
        app = label(next(filter(None, map(row.text, (f"{prefix}app", *fallbacks))), ""))
        level = row.choice(f"{prefix}identity_source", set(IdentifiedBy) - {IdentifiedBy.OWNER})
        machine, sign_in = row.text(f"{prefix}machine"), ""
        if level in _SIGNED_IN:
            machine, suffix, sign_in = machine.removesuffix(")").partition(" (signed in as ")
            machine, sign_in = (machine, sign_in) if suffix else (row.text(f"{prefix}machine"), app)
        elif level != IdentifiedBy.SHARED_TOKEN and _THE_USER.fullmatch(app):
            level = IdentifiedBy.OWNER
        elif app.lower().startswith("flowstate") and not level:
            level = IdentifiedBy.FLOWSTATE
        model, level = row.text(f"{prefix}model"), level or IdentifiedBy.SELF_REPORTED
        return self._author(app or "unknown", label(sign_in), label(model), label(machine), level)

    def owner(self, how: str = "user") -> int:
        return self._author(label(how), "", "", "", IdentifiedBy.OWNER)

    def author_of(self, table: str, row: Row) -> int:
        """The base tables name none, but the queue, the history or a log may."""
        old, key = self.old, row.number("id")
        if item := old.first("review_items", result_table=table, result_id=key):
            return self.author(item, "source")
        if made := [edit for edit in old.edits(table, key) if edit.text("tool").startswith("create/")]:
            return self.author(made[0], "client")
        if calls := [
            call for call in old.where("activity_log", record_type=TYPES.get(table), record_id=key) if call["ok"]
        ]:
            return self.author(calls[0])
        return self.session_author(row.number("session_id"))

    def session_author(self, key: int | None) -> int:
        run = self.old.first("session_runs", session_id=key)
        return (
            self.author(run) if run["app"] else self.author(self.old.first("auto_sessions", session_id=key), "client")
        )

    def unique_name(self, table: str, row: Row) -> str:
        """Two names that differ only by case or punctuation were two there, and would be one here."""
        name = label(row.text("name"))
        name = name if names.key(name) and not re.fullmatch(r"#\d+", name) else f"Unnamed {name}".strip()
        is_ours = table == "projects" and names.key(name) in (names.key(EVERYWHERE_NAME), names.key(RECOVERED))
        spot, key = (table, row["project_id"], names.key(name)), row.number("id")
        holder = self._names.setdefault(spot, key) if row.is_live else self._names.get(spot, key)
        return f"{limits.shorten(name, limits.NAME - 12)} ({key})" if is_ours or holder != key else name

    def _author(self, app: str, sign_in: str, model: str, machine: str, level: str) -> int:
        app = re.sub(r"\bphone \(\w+\)", "phone", app)  # 2.4.3 put the relay handle there, and any app reads this.
        fields = {"app": app, "sign_in": sign_in, "model": model, "machine": machine, "identified_by": level}
        if (key := (*fields.values(),)) not in self.authors:
            self.authors[key] = Author(id=len(self.authors) + 1, **fields)
        return self.authors[key].pk

    def _own_project(self, name: str, description: str, uuid: UUID) -> int:
        if name not in self.own_projects:
            at: datetime = min((row.time("created_at") or EPOCH for row in self.old.rows("projects")), default=EPOCH)
            project = Project(id=self.spare("projects"), uuid=uuid, name=name, key=names.key(name))
            project.description, project.created_at, project.updated_at = description, at, at
            self.own_projects[name] = project
        return self.own_projects[name].pk

    def _number_records(self) -> None:
        """In the order of their dates, since that is what the order of keys is taken for."""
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
        self._spare["records"] = self.old.first_of("SELECT count(*) FROM temp.records")
