from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site.management import everyday
from flowstate_site.management.everyday import READER
from flowstate_site.tools import rows
from identity import terminal
from memory.models import Kind, Record
from memory.recall import search
from memory.recall.search import Found, Scope
from memory.text import limits
from memory.text.limits import one_line


class Command(everyday.Command):
    help = "Search the records. An id such as D12 or todo:4 shows that record whole, and no words list the newest."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("words", nargs="*", metavar="WORD")
        parser.add_argument("--project", help="default: all")
        parser.add_argument("--kind", dest="kinds", action="append", choices=Kind.values, help="may be repeated")
        parser.add_argument("--limit", type=everyday.how_many, default=20, help="default: 20")

    def handle(self, *args: Any, words: list[str], limit: int, as_json: bool, **flags: Any) -> None:
        query = " ".join(words).strip()
        limits.check_text("query", query, limits.QUERY)
        scope = Scope(READER, self.project(flags["project"], READER), flags["kinds"] or ())
        if named := search.by_id(scope, query):
            found = Found(named, len(named))
        else:
            found = search.by_words(scope, query, limit=limit) if query else search.newest(scope, limit=limit)

        if as_json:
            results = [rows.uncut(record) for record in found.records]
            self.print_json({"query": query, "results": results, "count": len(results), "total": found.total})
        elif named and len(named) == 1:
            self.show(named[0])
        elif found.records:
            headings = ["Id", "Project", "Date", "Status", "Summary"]
            self.stdout.write(terminal.table(headings, map(self.line, found.records)))
            self.print_rest(len(found.records), found.total)
        else:
            elsewhere = ", ".join(f"{other.name} ({count})" for other, count in search.matches_elsewhere(scope, query))
            self.say(f"Nothing here, but in: {elsewhere}." if elsewhere else "Nothing found.")

    def line(self, record: Record) -> list[object]:
        where = [f"{record.kind}:{record.number}", one_line(record.project.name, 24)]
        return [*where, timezone.localdate(record.created_at), record.standing, one_line(record.summary, everyday.LINE)]

    def show(self, record: Record) -> None:
        facts = [
            record.project.name,
            record.component,
            record.standing,
            record.author,
            timezone.localdate(record.created_at),
        ]
        self.say(f"{record.reference}: {', '.join(str(fact) for fact in facts if fact)}")
        self.print_lines("\n\n".join(filter(None, [record.summary, record.details])))
