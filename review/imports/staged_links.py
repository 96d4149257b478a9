"""Working out an import's links, in the temporary database of `staging`."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any, NamedTuple

from memory.models import Category, Kind, LinkType, Record, snapshots
from memory.models.links import WAITING
from memory.text import limits
from memory.work import links
from review.imports import statuses
from review.imports.found import Remark
from review.imports.report import Report
from review.imports.statuses import Progress


class End(NamedTuple):
    kind: str
    collection: str | None
    """None for a record of an earlier import."""
    waits_in: str | None


class Links:
    def __init__(self, database: sqlite3.Connection, report: Report) -> None:
        self.run, self.report = database.execute, report
        self.follows: dict[tuple[int, str], set[str]] = defaultdict(set)
        """For each project and collection, the waiting imports whose records it links to."""

    def resolve(self, project: int) -> None:
        """Fill the table `links` with the links that have both ends, at least one of them new, and close no cycle."""
        self.run("DELETE FROM edges")
        # A record that is here already may be the only one that mentions its link to a new one.
        tied = """SELECT TRUE, ties, file, line FROM found NOT INDEXED WHERE project = ?1 AND ties != ''
            UNION ALL SELECT FALSE, ties, file, line FROM known NOT INDEXED WHERE project = ?1 AND ties != ''"""
        without_successor = set()
        for is_new, ties, file, line in self.run(tied, [project]):
            for source, link_type, target in json.loads(ties):
                if not self._add(project, source, link_type, target, file, line) and is_new:
                    self.report.remark(
                        file, Remark(line, f"its {link_type} link leads to something that is not imported")
                    )
                    if link_type == LinkType.SUPERSEDES:
                        without_successor.add(target)
        for key in without_successor:
            self._mark_as_superseded(project, key)
        for key, file, line in self._closing_cycles():
            self.run("DELETE FROM links WHERE project = ? AND key = ?", [project, key])
            self.report.remark(file, Remark(line, "one of its links would close a cycle, and is left out"))

    def _end(self, project: int, key: str) -> End | None:
        query = """SELECT kind, collection, NULL FROM found WHERE project = ?1 AND key = ?2
            UNION ALL SELECT kind, NULL, waits_in FROM known WHERE project = ?1 AND key = ?2"""
        return next(map(End._make, self.run(query, [project, key])), None)

    def _add(self, project: int, source: str, link_type: str, target: str, file: str, line: int) -> bool:
        """Add the link unless both its ends are here already. Return False if one of them is missing."""
        start, end = self._end(project, source), self._end(project, target)
        if not (start and end):
            return False
        collection = end.collection if start.collection is None else start.collection
        if collection is None:
            return True
        self.follows[project, collection].update(filter(None, [start.waits_in, end.waits_in]))
        # Any kind can be replaced. Other links that the two kinds do not take become plain ones.
        if link_type != LinkType.SUPERSEDES and not links.allows_ends(link_type, start.kind, end.kind):
            if link_type == LinkType.SUBTASK_OF:
                link_type = LinkType.PART_OF
            else:
                source, link_type, target = target, LinkType.DEPENDS_ON, source
        # What is replaced takes the rest of its text with it, which would otherwise go on being advice.
        for part in self._parts(project, target) if link_type == LinkType.SUPERSEDES else [target]:
            key = snapshots.digest(source, link_type, part)
            data = json.dumps({"from": source, "link_type": link_type, "to": part})
            self.run("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?)", [project, collection, key, data])
            if link_type in (*WAITING, LinkType.SUPERSEDES):
                # Links that make a todo wait are one family, and replacements another. Neither may have a cycle.
                edge = [link_type in WAITING, source, part, key, file, line]
                self.run("INSERT OR IGNORE INTO edges VALUES (?, ?, ?, ?, ?, ?)", edge)
        return True

    def _parts(self, project: int, key: str) -> list[str]:
        """Return the keys of a record and of those in which it is continued."""
        further = (snapshots.digest(key, number) for number in count(2))
        return [key, *takewhile(lambda part: self._end(project, part), further)]

    def _mark_as_superseded(self, project: int, key: str) -> None:
        """Say in a new record's own words that it is superseded, if no link can."""
        if self.run("SELECT 1 FROM edges WHERE NOT family AND target = ?", [key]).fetchone():
            return
        same = "WHERE project = ? AND key = ?"
        for part in self._parts(project, key):
            for (stored,) in self.run(f"SELECT data FROM found {same}", [project, part]).fetchall():
                data = json.loads(stored)
                data["summary"] = limits.shorten(f"Superseded: {data['summary']}", limits.SUMMARY)
                if data["kind"] == Kind.DECISION:
                    data |= {"kind": Kind.LEARNING, "category": Category.ARCHITECTURE}
                elif data.get("status") in Record.OPEN:
                    data["status"] = statuses.status_of(Progress.DROPPED, data["kind"])
                self.run(f"UPDATE found SET kind = ?, data = ? {same}", [data["kind"], json.dumps(data), project, part])

    def _closing_cycles(self) -> Iterator[tuple[str, str, int]]:
        """Yield the links that close a cycle. The walk is depth-first, and holds only its path in memory."""
        run = self.run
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
