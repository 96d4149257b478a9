"""What the readers found, cleaned and sorted out in a temporary database, so that a large file takes no more memory."""

import json
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from typing import Any, NamedTuple

from django.db.models import Q
from django.utils import timezone

from flowstate_site.lib.chunks import KEYS_TO_A_QUERY
from memory.models import Category, Kind, LinkType, Project, Record, snapshots
from memory.models.journal import ERASED
from memory.models.links import WAITING
from memory.text import limits, overflow, secrets
from memory.work import links
from review.imports import dates
from review.imports.found import Found, Remark, paragraphs
from review.imports.report import Report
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
    rule: bool
    file: str
    line: int


class Staging:
    def __init__(self, options: Options, report: Report) -> None:
        self.options, self.report = options, report
        self.follows: dict[tuple[int, str], set[str]] = defaultdict(set)
        """For each project and collection, the waiting imports whose records it links to."""
        self.database = sqlite3.connect("")
        self.database.executescript(
            """
            CREATE TABLE found (project, key, collection, version, left_out, words, kind, data, ties, rule, file, line,
                                UNIQUE (project, key));
            -- The links whose ends have both been found.
            CREATE TABLE links (project, collection, key, data, UNIQUE (project, key));
            -- The records of earlier imports, to which links may lead. `waits_in` is an import that is undecided.
            CREATE TABLE known (project, key, kind, waits_in, ties, file, line, PRIMARY KEY (project, key));
            """
        )

    def close(self) -> None:
        self.database.close()

    def add(self, found: Found, project: Project, file: str, format_name: str) -> None:
        """Stage a record, in several parts if it is too long. Leave it out if it is empty or holds a secret."""
        text, details, heading = map(overflow.storable, (found.text, found.details, found.heading))
        if not (found.left_out_as or any(map(str.isalnum, text + details))):
            self.report.remark(file, Remark(found.line, "it has no words"))
            return
        origin = self._origin(found, file, format_name, heading)
        secret = secrets.find("\n".join([text, details, heading, found.name]))
        if secret and not found.left_out_as:
            self.report.remark(file, Remark(found.line, f"it seems to hold a secret ({secret})", is_secret=True))
            return
        data, unusable_dates = self._fields(found, file)
        if text.strip():
            summary, parts = overflow.fit_to_record(text, paragraphs(details, unusable_dates))
        else:
            summary, parts = overflow.fit_to_record(details, unusable_dates)
        key = snapshots.digest(format_name, found.name) if found.name else _text_key(data["kind"], text, details)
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
                rule=found.may_be_rule,
                file=file,
                line=found.line,
            )
            if not self._insert(row) or found.left_out_as:
                return

    def finish(self, projects: list[Project]) -> None:
        """Drop what is not to come in, or is here already, and work out the links of the rest."""
        counted = "SELECT left_out, count(*) FROM found WHERE left_out != '' GROUP BY 1"
        self.report.left_out.update(dict(self.database.execute(counted).fetchall()))
        self.database.execute("DELETE FROM found WHERE left_out != ''")
        for project in projects:
            self._drop_imported(project)
            self._drop_logged(project)
            self._resolve_links(project)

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

    def possible_rules(self) -> Iterator[tuple[int, str]]:
        for project, data in self.database.execute("SELECT project, data FROM found WHERE rule ORDER BY rowid"):
            yield project, json.loads(data)["summary"]

    def _insert(self, row: FoundRow) -> bool:
        """Insert the row. Of two rows with one key the later version stays. Return whether that is this one."""
        run = self.database.execute
        if run("INSERT OR IGNORE INTO found VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", row).rowcount:
            return True
        self.report.duplicates += 1
        later = """UPDATE found SET (collection, version, left_out, words, kind, data, ties, rule, file, line) =
            (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) WHERE project = ?1 AND key = ?2 AND version < ?4"""
        if not run(later, row).rowcount:
            return False
        for place in count(2):  # Delete the further parts of the version that was replaced.
            part_key = snapshots.digest(row.key, place)
            if not run("DELETE FROM found WHERE (project, key) = (?, ?)", [row.project, part_key]).rowcount:
                break
        return True

    def _fields(self, found: Found, file: str) -> tuple[dict[str, Any], str]:
        """Return the record's fields, and lines for its details that keep any date that cannot be used."""
        kind = found.kind or self.options.kind
        unread = []
        data: dict[str, Any] = {"kind": kind}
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
        not_rejected = Item.objects.filter(project=project, kind=ItemKind.IMPORT).exclude(status=Item.Status.REJECTED)
        survives = Q(record__in=Record.objects.filter(project=project).values("uuid"))
        earlier = ImportEntry.objects.filter(
            Q(batch__in=not_rejected.values("uuid")) | survives | Q(data__summary=ERASED),
            project=project,
            is_link=False,
        )
        waiting = set(not_rejected.filter(status=Item.Status.PENDING).values_list("uuid", flat=True))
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

    def _resolve_links(self, project: Project) -> None:
        """Fill the table `links` with the links that have both ends, at least one of them new, and close no cycle."""
        end_of = """SELECT kind, collection, NULL FROM found WHERE project = ?1 AND key = ?2
            UNION ALL SELECT kind, NULL, waits_in FROM known WHERE project = ?1 AND key = ?2"""
        # A record that is here already may be the only one that mentions its link to a new one.
        tied = """SELECT TRUE, ties, file, line FROM found NOT INDEXED WHERE project = ?1 AND ties != ''
            UNION ALL SELECT FALSE, ties, file, line FROM known NOT INDEXED WHERE project = ?1 AND ties != ''"""
        self.database.executescript(
            """
            DROP TABLE IF EXISTS edges;
            CREATE TABLE edges (family, source, target, key, file, line, PRIMARY KEY (family, source, target));
            """
        )
        for is_new, ties, file, line in self.database.execute(tied, [project.pk]):
            for source, link_type, target in json.loads(ties):
                ends = [row for end in (source, target) for row in self.database.execute(end_of, [project.pk, end])]
                collection = next((collection for _, collection, _ in ends if collection is not None), None)
                if len(ends) < 2 and is_new:
                    self.report.remark(
                        file, Remark(line, f"its {link_type} link leads to something that is not imported")
                    )
                if len(ends) < 2 or collection is None:
                    continue
                self.follows[project.pk, collection].update(batch for _, _, batch in ends if batch)
                # Any kind can be replaced. Other links that the two kinds do not take become plain ones.
                if link_type != LinkType.SUPERSEDES and not links.allows_ends(link_type, ends[0][0], ends[-1][0]):
                    if link_type == LinkType.SUBTASK_OF:
                        link_type = LinkType.PART_OF
                    else:
                        source, link_type, target = target, LinkType.DEPENDS_ON, source
                key = snapshots.digest(source, link_type, target)
                data = {"from": source, "link_type": link_type, "to": target}
                self.database.execute(
                    "INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?)", [project.pk, collection, key, json.dumps(data)]
                )
                if link_type in (*WAITING, LinkType.SUPERSEDES):
                    # Links that make a todo wait are one family, and replacements another. Neither may have a cycle.
                    edge = [link_type in WAITING, source, target, key, file, line]
                    self.database.execute("INSERT OR IGNORE INTO edges VALUES (?, ?, ?, ?, ?, ?)", edge)
        for key, file, line in self._closing_cycles():
            self.database.execute("DELETE FROM links WHERE project = ? AND key = ?", [project.pk, key])
            self.report.remark(file, Remark(line, "one of its links would close a cycle, and is left out"))

    def _closing_cycles(self) -> Iterator[tuple[str, str, int]]:
        """Yield the links that close a cycle. The walk is depth-first, and holds only its path in memory."""
        run = self.database.execute
        run("CREATE TABLE walked (family, node, PRIMARY KEY (family, node))")
        following = "SELECT target, key, file, line FROM edges WHERE family = ? AND source = ?"
        for family, start in run("SELECT family, source FROM edges"):
            path: dict[str, list[Any]] = {}  # Each node on the path, with the edges from it that are still to try.
            node: str | None = start
            while node or path:
                if node and run("INSERT OR IGNORE INTO walked VALUES (?, ?)", [family, node]).rowcount:
                    path[node] = run(following, [family, node]).fetchall()
                node = None
                if path and (edges := next(reversed(path.values()))):
                    node, key, file, line = edges.pop()
                    if node in path:
                        yield key, file, line
                elif path:
                    path.popitem()
        run("DROP TABLE walked")


def _text_key(kind: str, summary: str, details: str) -> str:
    return snapshots.digest(kind, _normalise(summary, details))


def _comparable(data: dict[str, Any]) -> list[object]:
    return [_normalise(data["summary"], data.get("details", "")), data.get("status")]


def _normalise(summary: str, details: str) -> str:
    return unicodedata.normalize("NFC", " ".join(f"{summary} {details}".split()))
