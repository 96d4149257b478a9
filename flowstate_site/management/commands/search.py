from textwrap import indent
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site.lib.help_groups import Group
from flowstate_site.management.counted import CountedCommand
from flowstate_site.mcp.wording import answers, chat_rows, rows
from flowstate_site.mcp.wording.answers import Row
from memory.chats import finding, passages
from memory.chats.finding import Results
from memory.chats.passages import InContext, Passage
from memory.git import file_names
from memory.management import everyday
from memory.management.everyday import READ_ONLY_ACTOR
from memory.models import Attempt, Kind, Reason, Record
from memory.recall import index, search
from memory.recall.search import Found, Scope
from memory.text import limits, times
from memory.text.limits import one_line


class Command(CountedCommand):
    help = "Search the records. An id such as D12 or todo:4 shows that record whole, and no words list the newest."
    group = Group.MEMORY
    notes = """
    Results are ranked by BM25, and a word in the summary counts three times. A word also finds longer ones that begin
    with it, as `auth` finds "authentication". If nothing is found, a short query is tried again with one typo allowed
    in each word. In a large memory, records that match only a very common word come last.

    A record is about a file if it lists that file or its folder, or names it in its text. With `--as-of`, only whole
    words match.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("words", nargs="*", metavar="WORD")
        parser.add_argument("--project", help="default: all")
        kinds = [*Kind.values, index.SOLUTION, passages.KIND]
        parser.add_argument("--kind", dest="kinds", action="append", choices=kinds, help="may be repeated")
        parser.add_argument(
            "--file",
            dest="files",
            action="append",
            default=[],
            metavar="PATH",
            help="a file of your task. May be repeated",
        )
        self.add_as_of_argument(parser)
        parser.add_argument("--limit", type=everyday.row_limit, default=20, help="default: 20")

    def handle(self, *args: Any, words: list[str], files: list[str], limit: int, as_json: bool, **flags: Any) -> None:
        query = " ".join(words).strip()
        limits.check_text("query", query, limits.QUERY)
        file_names.check_count(files)
        project = self.find_optional_project(flags["project"], READ_ONLY_ACTOR)
        scope = Scope(READ_ONLY_ACTOR, project, flags["kinds"] or (), as_of=times.as_of(flags["as_of"]))
        if (number := passages.number_in(query)) is not None:
            self.show_passage(query, passages.in_context(number, READ_ONLY_ACTOR, project), as_json=as_json)
            return
        if by_id := search.by_id(scope, query):
            results = Results.of(Found(by_id, len(by_id)))
        elif query:
            results = finding.by_query(scope, query, files=files, limit=limit)
        else:
            results = finding.newest(scope, files=files, limit=limit)

        self.count_as(Reason.SEARCH, project, [record.reference for record in results.records])
        found, extras = results.found, rows.search_extras(scope, results.records, query)
        if as_json:
            listed = [_json_row(row, extras) for row in results.rows]
            body = {"query": query, "mode": found.mode, "results": listed, "count": len(listed), "total": results.total}
            self.print_json(body | answers.non_empty(note=found.note))
            return
        self.say(found.note)
        if by_id and (match := search.single_match(by_id, query)):
            self.show(match, extras[match.pk], scope.attempts([match])[match.pk])
            for other in by_id:
                if other != match:
                    where = f"{other.reference} in {other.project.name}"
                    self.say(f"Also: {where}, which was {other.former_name} before its import.")
        elif results.rows:
            lines = [
                _passage_row(row, query) if isinstance(row, Passage) else _table_row(row, extras[row.pk])
                for row in results.rows
            ]
            self.print_table(["Id", "Project", "Date", "Status", "Summary"], lines)
            self.say_if_limited(len(lines), results.total)
        else:
            elsewhere = ", ".join(f"{other.name} ({count})" for other, count in search.matches_elsewhere(scope, query))
            self.say(f"Nothing here, but in: {elsewhere}." if elsewhere else "Nothing found.")

    def show(self, record: Record, extras: Row, attempts: list[Attempt]) -> None:
        facts: list[object] = [record.project.name, record.component, record.standing, record.author, record.revision]
        facts += [timezone.localdate(record.created_at), *labels_of(extras)]
        if record.former_name:
            facts.append(f"formerly {record.former_name}")
        self.say(f"{record.reference}: {', '.join(str(fact) for fact in facts if fact)}")
        solved = f"Solved: {extras['solution']}" if "solution" in extras else ""
        tried = "\n".join(map(_attempt_line, attempts))
        parts = [record.summary, record.details, tried, solved, ", ".join(record.files)]
        self.print_lines("\n\n".join(filter(None, parts)))

    def show_passage(self, query: str, found: InContext, *, as_json: bool) -> None:
        if as_json:
            self.print_json(
                {"query": query, "mode": "id", "results": [chat_rows.in_full(found)], "count": 1, "total": 1}
            )
            return
        chosen = found.passage
        self.say(f"{chosen.reference}: {chosen.project.name}, {chosen.app_title}, {times.minute(chosen.at)}, captured")
        for passage in [*found.before, chosen, *found.after]:
            mark = ">" if passage is chosen else " "
            self.print_lines(f"\n{mark} chat:{passage.id}, the {passage.speaker}:\n{indent(passage.text, '    ')}")
        if found.files:
            self.print_lines(f"\nEdited in that turn: {', '.join(found.files)}")


def _json_row(row: Record | Passage, extras: dict[int, Row]) -> Row:
    return chat_rows.unshortened(row) if isinstance(row, Passage) else rows.record_unshortened(row) | extras[row.pk]


def _passage_row(passage: Passage, query: str) -> list[object]:
    words = search.excerpt(passage.text, query, everyday.SUMMARY_WIDTH)
    return [f"chat:{passage.id}", one_line(passage.project.name, 24), times.day(passage.at), passage.app_title, words]


def _attempt_line(attempt: Attempt) -> str:
    return f"Tried ({attempt.outcome or 'no outcome yet'}): {attempt.text}"


def _table_row(record: Record, extras: Row) -> list[object]:
    return [
        f"{record.kind}:{record.number}",
        one_line(record.project.name, 24),
        timezone.localdate(record.created_at),
        record.standing,
        one_line(record.summary, everyday.SUMMARY_WIDTH) + "".join(f" ({label})" for label in labels_of(extras)),
    ]


def labels_of(extras: Row) -> list[str]:
    labels = ["unsettled"] if "unsettled" in extras else []
    if isinstance(code := extras.get("code"), list):
        labels += code
    return labels
