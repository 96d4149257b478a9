"""What the readers found, cleaned and sorted out in a temporary database, so that a large file takes no more memory."""

import json
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, count
from typing import Any, NamedTuple

from django.utils import timezone

from flowstate_site.lib.chunks import KEYS_TO_A_QUERY
from memory.models import Category, Event, Kind, LinkType, Project, Record, RowChange, snapshots
from memory.models.journal import ERASED
from memory.text import limits, overflow, secrets
from review.imports import dates
from review.imports.found import Found, Remark, paragraphs
from review.imports.report import Report
from review.imports.staged_links import Links
from review.models import ImportEntry, Item, ItemKind


@dataclass(frozen=True)
class Options:
    origin: str = ""
    """What to call the source, in place of its format's name."""
    kind: Kind = Kind.LEARNING
    """The kind for a record whose file gives none."""
    day_first: bool | None = None


class StagedEntry(NamedTuple):
    key: str
    data: dict[str, Any]
    is_link: bool


class FoundRow(NamedTuple):
    """A row of the table `found`: one record, or one part of a record that is too long."""

    project: int
    key: str
    collection: str
    version: float
    left_out: str
    words: str
    """The hash of the record's text. It is also the `key` of a record that has no id at its source."""
    kind: str
    data: str
    ties: str
    """The record's links, as a JSON list of (source key, link type, target key)."""
    rule: int
    file: str
    line: int


class Staging:
    def __init__(self, options: Options, report: Report) -> None:
        self.options, self.report = options, report
        self.database = sqlite3.connect("")
        self.links = Links(self.database, report)
        self.database.executescript(
            """
            CREATE TABLE found (project, key, collection, version, left_out, words, kind, data, ties, rule, file, line,
                                UNIQUE (project, key));
            -- The links whose ends have both been found.
            CREATE TABLE links (project, collection, key, data, UNIQUE (project, key));
            -- The records of earlier imports, to which links may lead. `waits_in` is an import that is undecided.
            CREATE TABLE known (project, key, kind, waits_in, ties, file, line, PRIMARY KEY (project, key));
            -- The links that must not close a cycle.
            CREATE TABLE edges (family, source, target, key, file, line, PRIMARY KEY (family, source, target));
            CREATE INDEX edges_to ON edges (target);
            """
        )

    def close(self) -> None:
        self.database.close()

    def add(self, found: Found, project: Project, file: str, format_name: str) -> None:
        """Stage a record without its secrets, in several parts if it is too long. Leave it out if it is empty."""
        text, details, heading = map(overflow.storable, (found.text, found.details, found.heading))
        if not found.left_out_as:
            text, details = self._without_secrets(text, details, file, found.line)
            if not any(map(str.isalnum, (text + details).replace(secrets.LEFT_OUT, ""))):
                self.report.remark(file, Remark(found.line, "it has no words"))
                return
        origin = self._origin(found, file, format_name, heading)
        data, unusable_dates = self._fields(found, file)
        if text.strip():
            summary, parts = overflow.fit_to_record(text, paragraphs(details, unusable_dates))
        else:
            summary, parts = overflow.fit_to_record(details, unusable_dates)
        # A comment that is left out must not take the place of a record with the same words.
        sort = found.left_out_as or data["kind"]
        key = snapshots.digest(format_name, found.name) if found.name else _text_key(sort, text, details)
        for part_number, part in enumerate(parts, 1):
            if part_number == 1:
                part_key = key
                fields = data | {"summary": summary}
                ties = [
                    (snapshots.digest(format_name, source), link_type, snapshots.digest(format_name, target))
                    for source, link_type, target in found.links
                ]
            else:
                part_key = snapshots.digest(key, part_number)
                fields = {"kind": Kind.LEARNING, "category": Category.OTHER, "at": data.get("at")}
                fields["summary"] = overflow.continuation_summary(summary, part_number, len(parts))
                ties = [(part_key, LinkType.PART_OF, key)]
            fields |= {"details": part, "origin": origin}
            row = FoundRow(
                project=project.pk,
                key=part_key,
                collection=found.collection,
                version=self._version(found),
                left_out=found.left_out_as,
                words=_text_key(fields["kind"], fields["summary"], part),
                kind=fields["kind"],
                data=json.dumps(fields),
                ties=json.dumps(ties) if ties else "",
                rule=found.rule_rank,
                file=file,
                line=found.line,
            )
            if not self._insert(row) or found.left_out_as:
                return

    def add_ready(self, key: str, fields: dict[str, Any], project: Project) -> bool:
        """Stage a record that has been cleaned and made to fit already. Return False if it repeats a staged one."""
        data = json.dumps(fields)
        return self._insert(FoundRow(project.pk, key, "", 0, "", "", fields["kind"], data, "", 0, fields["origin"], 0))

    def finish(self, projects: list[Project]) -> None:
        """Drop what is not to come in, or is here already, and work out the links of the rest."""
        counted = "SELECT left_out, count(*) FROM found WHERE left_out != '' GROUP BY 1"
        self.report.left_out.update(dict(self.database.execute(counted).fetchall()))
        self.database.execute("DELETE FROM found WHERE left_out != ''")
        for project in projects:
            self._drop_imported(project)
            self._drop_imported_elsewhere(project)
            self._drop_logged(project)
            self.links.resolve(project.pk)

    def collections(self) -> list[tuple[int, str, dict[str, int]]]:
        """Return each collection with its project, and how many records it has of each kind."""
        collections: dict[tuple[int, str], dict[str, int]] = defaultdict(dict)
        query = "SELECT project, collection, kind, count(*) FROM found GROUP BY 1, 2, 3 ORDER BY 2, 1, 3"
        for project, collection, kind, number in self.database.execute(query):
            collections[project, collection][kind] = number
        return [(*collection, kinds) for collection, kinds in collections.items()]

    def entries(self, project: int, collection: str) -> Iterator[StagedEntry]:
        """Yield a collection's records, then its links."""
        for table in ("found", "links"):
            query = f"SELECT key, data FROM {table} NOT INDEXED WHERE project = ? AND collection = ? ORDER BY rowid"
            for key, data in self.database.execute(query, [project, collection]):
                yield StagedEntry(
                    key, {name: value for name, value in json.loads(data).items() if value}, table == "links"
                )

    def texts(self) -> set[tuple[str, str]]:
        """Return the summary and details of all that is staged. Before `finish`, that includes what is here already."""
        staged = (json.loads(data) for (data,) in self.database.execute("SELECT data FROM found"))
        return {(data["summary"], data["details"]) for data in staged}

    def count_waiting(self) -> dict[str, int]:
        """Return how many of the found records each undecided import has already, by that import's UUID."""
        query = "SELECT waits_in, count(*) FROM known WHERE waits_in != '' AND file != '' GROUP BY 1"
        return dict(self.database.execute(query).fetchall())

    def possible_rules(self) -> Iterator[tuple[int, str]]:
        for project, data in self.database.execute(
            "SELECT project, data FROM found WHERE rule ORDER BY rule DESC, rowid"
        ):
            yield project, json.loads(data)["summary"]

    def _without_secrets(self, text: str, details: str, file: str, line: int) -> tuple[str, str]:
        """Return the text and the details with each secret cut out."""
        first, _, rest = text.strip().partition("\n")
        first, rest = secrets.without_in_record(first, paragraphs(rest, details))
        if secrets.LEFT_OUT not in first + rest:  # The reader may have cut one out already.
            return text, details
        self.report.remark(file, Remark(line, "what seems to be a secret is cut out", is_secret=True))
        return first, rest

    def _insert(self, row: FoundRow) -> bool:
        """Insert the row. Of two rows with one key the later version stays. Return whether that is this one."""
        run = self.database.execute
        if run("INSERT OR IGNORE INTO found VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", row).rowcount:
            return True
        if not row.left_out:
            self.report.duplicates += 1
        self._add_instruction_files(row)
        later = """UPDATE found SET (collection, version, left_out, words, kind, data, ties, rule, file, line) =
            (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) WHERE project = ?1 AND key = ?2 AND version < ?4"""
        if not run(later, row).rowcount:
            return False
        for place in count(2):  # Delete the further parts of the version that was replaced.
            part_key = snapshots.digest(row.key, place)
            if not run("DELETE FROM found WHERE (project, key) = (?, ?)", [row.project, part_key]).rowcount:
                break
        return True

    def _add_instruction_files(self, repeat: FoundRow) -> None:
        """Note that a line also stands in another file, as when CLAUDE.md is a copy of AGENTS.md."""
        if files := json.loads(repeat.data).get("instruction_files"):
            same, place = "WHERE project = ? AND key = ?", [repeat.project, repeat.key]
            data = json.loads(self.database.execute(f"SELECT data FROM found {same}", place).fetchone()[0])
            data["instruction_files"] = sorted({*data.get("instruction_files", []), *files})
            self.database.execute(f"UPDATE found SET data = ? {same}", [json.dumps(data), *place])

    def _fields(self, found: Found, file: str) -> tuple[dict[str, Any], str]:
        """Return the record's fields, and lines for its details that keep any date that cannot be used."""
        kind = found.kind or self.options.kind
        unread = []
        data: dict[str, Any] = {
            "kind": kind,
            "instruction_files": list(map(overflow.storable, found.instruction_files)),
        }
        if kind in Record.STATUSES:
            data |= {"status": found.status or Record.STATUSES[kind][0], "priority": found.priority}
        if kind == Kind.LEARNING:
            data["category"] = found.category
        for name, label, value in [("at", "Dated", found.when), ("due", "Due", found.due)]:
            try:
                if not dates.is_unknown(value):
                    data[name] = self._date(value, is_due=name == "due")
            except ValueError as error:
                self.report.remark(file, Remark(found.line, f"{error}. It is kept in the details"))
                unread.append(f"{label}: {limits.one_line(secrets.without(overflow.storable(str(value))), 60)}")
        if "at" not in data and found.added_at:
            data["at"] = found.added_at.isoformat()
        if "due" in data and kind != Kind.TODO:
            unread.append(f"Due: {data.pop('due')}")
        return data, "\n".join(unread)

    def _date(self, value: object, *, is_due: bool) -> str:
        moment = dates.read(value, day_first=self.options.day_first)
        now = timezone.now()
        if is_due:
            return moment.date().isoformat()
        if moment > now + timedelta(days=1):
            raise ValueError("its date is in the future")
        return min(moment, now).astimezone(now.tzinfo).isoformat()

    def _version(self, found: Found) -> float:
        try:
            return dates.read(found.version).timestamp() if found.version else 0
        except ValueError:
            return 0

    def _origin(self, found: Found, file: str, format_name: str, heading: str) -> str:
        places = ["" if file == "the text" else file, found.name if found.is_name_shown else "", heading]
        where = secrets.without(overflow.storable(", ".join(filter(None, places))))
        return limits.one_line(": ".join(filter(None, [self.options.origin or format_name, where])), limits.ORIGIN)

    def _drop_imported(self, project: Project) -> None:
        """Drop what an import that waits or was approved already has, even if it was left out or deleted since."""
        earlier = ImportEntry.objects.standing(project)
        waiting = set(
            Item.objects.pending().filter(project=project, kind=ItemKind.IMPORT).values_list("uuid", flat=True)
        )
        run = self.database.execute
        same = "FROM found WHERE project = ? AND key = ?"
        for key, data, batch in earlier.values_list("key", "data", "batch").iterator():
            found = run(f"SELECT data, ties, file, line {same}", [project.pk, key]).fetchone()
            new_data, ties, file, line = found or ("", "", "", 0)
            known = [project.pk, key, data["kind"], str(batch) if batch in waiting else "", ties, file, line]
            run("INSERT OR IGNORE INTO known VALUES (?, ?, ?, ?, ?, ?, ?)", known)
            if new_data:
                run(f"DELETE {same}", [project.pk, key])
                if data["summary"] == ERASED:
                    self.report.left_out["erased"] += 1
                    continue
                self.report.duplicates += 1
                if _comparable(json.loads(new_data)) != _comparable(data):
                    self.report.changed += 1
                    self.report.remark(file, Remark(line, "it has changed since its import, and is not updated"))

    def _drop_imported_elsewhere(self, project: Project) -> None:
        """Drop what another memory has read from the same place. Its records travel, and its entries do not."""
        fields = ("origin", "kind", "summary", "details")
        own = ImportEntry.objects.filter(project=project).values("record")
        stored = project.records.logged().exclude(origin="").exclude(uuid__in=own).values_list(*fields)
        removals = RowChange.objects.removals().filter(project=project, record_type__in=Kind.values)
        deleted = removals.exclude(uuid__in=own).filter(change__event=Event.DELETED).values_list("before", flat=True)
        known = chain(stored.iterator(), ([values[name] for name in fields] for values in deleted.iterator() if values))
        same = [(project.pk, _text_key(*texts), origin) for origin, *texts in known if origin]
        if same:
            self.database.execute("CREATE INDEX IF NOT EXISTS by_words ON found (words)")
            drop = "DELETE FROM found WHERE project = ? AND words = ? AND json_extract(data, '$.origin') = ?"
            self.report.duplicates += max(0, self.database.executemany(drop, same).rowcount)

    def _drop_logged(self, project: Project) -> None:
        """Drop what equals a stored record, unless it has an id at its source: two issues may have one title."""
        unnamed = "FROM found WHERE project = ? AND key = words"
        few = self.database.execute(f"SELECT data {unnamed} LIMIT {KEYS_TO_A_QUERY}", [project.pk]).fetchall()
        logged = project.records.all()
        if len(few) < KEYS_TO_A_QUERY:
            logged = logged.filter(summary__in=[json.loads(data)["summary"] for (data,) in few])
        same = (
            (project.pk, _text_key(*texts)) for texts in logged.values_list("kind", "summary", "details").iterator()
        )
        self.report.duplicates += max(0, self.database.executemany(f"DELETE {unnamed} AND key = ?", same).rowcount)


def _text_key(kind: str, summary: str, details: str) -> str:
    return snapshots.digest(kind, _normalise(summary, details))


def _comparable(data: dict[str, Any]) -> list[object]:
    return [_normalise(data["summary"], data.get("details", "")), data.get("status")]


def _normalise(summary: str, details: str) -> str:
    return unicodedata.normalize("NFC", " ".join(f"{summary} {details}".split()))
