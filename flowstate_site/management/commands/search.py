from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site.lib import terminal
from flowstate_site.mcp import answers, rows
from flowstate_site.mcp.answers import Row
from memory.models import Kind, Record
from memory.recall import index, search
from memory.recall.search import Found, Scope
from memory.text import limits, times
from memory.text.limits import one_line
from review.management import everyday
from review.management.everyday import READER


class Command(everyday.Command):
    help = "Search the records. An id such as D12 or todo:4 shows that record whole, and no words list the newest."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("words", nargs="*", metavar="WORD")
        parser.add_argument("--project", help="default: all")
        parser.add_argument(
            "--kind", dest="kinds", action="append", choices=[*Kind.values, index.SOLUTION], help="may be repeated"
        )
        self.add_as_of_argument(parser)
        parser.add_argument("--limit", type=everyday.how_many, default=20, help="default: 20")

    def handle(self, *args: Any, words: list[str], limit: int, as_json: bool, **flags: Any) -> None:
        query = " ".join(words).strip()
        limits.check_text("query", query, limits.QUERY)
        scope = Scope(
            READER, self.project(flags["project"], READER), flags["kinds"] or (), as_of=times.as_of(flags["as_of"])
        )
        if named := search.by_id(scope, query):
            found = Found(named, len(named))
        else:
            found = search.by_query(scope, query, limit=limit) if query else search.newest(scope, limit=limit)

        beside = rows.beside(scope, found.records)
        if as_json:
            results = [rows.uncut(record) | beside[record.pk] for record in found.records]
            listed = {
                "query": query,
                "mode": found.mode,
                "results": results,
                "count": len(results),
                "total": found.total,
            }
            self.print_json(listed | answers.filled(note=found.note))
            return
        self.say(found.note)
        if named and (meant := search.meant(named, query)):
            self.show(meant, beside[meant.pk])
            for other in (each for each in named if each != meant):
                self.say(
                    f"Also: {other.reference} in {other.project.name}, which was {other.former_name} before its import."
                )
        elif found.records:
            headings = ["Id", "Project", "Date", "Status", "Summary"]
            self.stdout.write(
                terminal.table(headings, (self.line(record, beside[record.pk]) for record in found.records))
            )
            self.print_rest(len(found.records), found.total)
        else:
            elsewhere = ", ".join(f"{other.name} ({count})" for other, count in search.matches_elsewhere(scope, query))
            self.say(f"Nothing here, but in: {elsewhere}." if elsewhere else "Nothing found.")

    def line(self, record: Record, beside: Row) -> list[object]:
        where = [f"{record.kind}:{record.number}", one_line(record.project.name, 24)]
        summary = one_line(record.summary, everyday.LINE) + "".join(f" ({label})" for label in self.labels(beside))
        return [*where, timezone.localdate(record.created_at), record.standing, summary]

    def show(self, record: Record, beside: Row) -> None:
        facts: list[object] = [record.project.name, record.component, record.standing, record.author, record.revision]
        facts += [timezone.localdate(record.created_at), *self.labels(beside)]
        facts += [record.former_name and f"formerly {record.former_name}"]
        self.say(f"{record.reference}: {', '.join(str(fact) for fact in facts if fact)}")
        solved = f"Solved: {beside['solution']}" if "solution" in beside else ""
        self.print_lines("\n\n".join(filter(None, [record.summary, record.details, solved, ", ".join(record.files)])))

    def labels(self, beside: Row) -> list[str]:
        code = beside.get("code")
        return ["unsettled"] * ("unsettled" in beside) + (code if isinstance(code, list) else [])
