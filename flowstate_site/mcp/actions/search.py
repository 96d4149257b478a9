import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, cast

from django.db.models import Q
from django.utils import timezone

from flowstate_site.mcp.actions import common
from flowstate_site.mcp.actions.common import AsOf
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import answers, chat_rows, rows
from flowstate_site.mcp.wording.answers import Row
from identity.models import Author
from memory.chats import finding, passages
from memory.chats.finding import Results
from memory.chats.passages import InContext, Passage
from memory.git import file_names, paths
from memory.models import Category, Kind, Project, Record
from memory.recall import answers as quoting
from memory.recall import index, ranking
from memory.recall import search as find
from memory.recall.search import Found, Scope
from memory.text import limits, times
from memory.text.limits import one_line
from memory.text.quoting import Line

MOST_RESULTS = 50
MOST_SOURCES = 10
QUOTED = 3
NO_SUCH_ID = "No record here has that id."
NOTHING = "No record has these words. Try others, or leave the query out and give content_types to list a kind."
NOT_ABOUT_FILES = "No record here lists or names such a file."
ONLY_UNSURE = "These are only the best matches. Judge whether they answer the question."
QUOTED_FROM_CHATS = 2
A_CENTURY = 100 * 365 * 24
MODES = {"auto": find.BOTH, "keyword": find.WORDS, "meaning": find.MEANING}
TYPES = (*Kind.values, index.SOLUTION, passages.KIND)
LIMIT = Arg(notes=f"Default 10. With `answer` it is 5, and at most {MOST_SOURCES}.", ceiling=MOST_RESULTS)

search = Tool("search", "Search the memory", profile=Profile.CORE, always_loaded=True)


@search.action(effect=Effect.READ)
def look_up(
    call: Call,
    query: Annotated[str, Arg("Words, or an id: D12, todo:4.", limit=limits.QUERY)] = "",
    answer: Annotated[bool, Arg("Answer with quotes.")] = False,
    project: Annotated[Project | None, Arg("Omit for all.", notes="Give its name or id.")] = None,
    files: Annotated[Sequence[str], Arg("Your task's paths.", limit=paths.LIMIT)] = (),
    content_types: Annotated[Sequence[str], Arg(choices=TYPES, invalid="bad_type")] = (),
    since_hours: Annotated[int | None, Arg("Not with a query.")] = None,
    as_of: AsOf = "",
    limit: Annotated[int | None, LIMIT] = None,
    offset: int = 0,
    mode: Annotated[str, Arg(choices=MODES, listed=False)] = find.BOTH,
    # These serve FlowState 2's get_learnings and get_recent_changes.
    category: Annotated[Category | None, Arg(listed=False)] = None,
    component_id: Annotated[int | None, Arg(listed=False)] = None,
    verified_only: Annotated[bool, Arg(listed=False)] = False,
) -> Reply:
    """Search the project memory. An id shows a record whole. No query lists the newest, or those on `files`.

    It finds decisions, changes, problems, learnings and todos, best first.
    """
    scope = Scope(call.actor, project, content_types, as_of=times.as_of(as_of))
    file_names.check_count(files)
    if (number := passages.number_in(query)) is not None:
        return _show_passage(scope, query, passages.in_context(number, call.actor, project))
    named = find.by_id(scope, query)
    if answer and query and not named:
        return _answer_question(scope, query, files, min(limit or 5, MOST_SOURCES))
    limit = limit or 10
    if not query:
        only = common.given(category=category, component=component_id)
        if verified_only:
            only["checked_at__isnull"] = False
        return _list_newest(call, scope, files, since_hours, Q(**only), limit, offset)
    if named and (only_one := find.single_match(named, query)):
        return _show_record(call, scope, query, only_one, offset, [other for other in named if other != only_one])
    if named:
        return _list_results(call, scope, query, Results.of(Found(named, len(named), mode="id")), 0)

    mode = mode if named is None else find.WORDS
    results = finding.by_query(scope, query, files=files, limit=limit, offset=offset, mode=mode)
    found = results.found
    if named is None:
        has_words = any(hit.by_words for hit in found.hits.values())
        note = "" if has_words or offset else _elsewhere(scope, query)
        if not note and not results.total:
            note = NOTHING
    # "D3" may be a library and "#404" an issue, so such an id that names no record still counts as a word.
    elif results.total and not re.search("[a-z]{2}", query, re.I):
        note = NO_SUCH_ID
    else:
        return _list_results(call, scope, query, Results.of(Found([], 0, mode="id")), 0, note=NO_SUCH_ID)
    notes = [note, found.note, "since_hours applies only without a query." if since_hours else ""]
    return _list_results(call, scope, query, results, offset, note=" ".join(filter(None, notes)))


def _list_newest(
    call: Call, scope: Scope, files: Sequence[str], since_hours: int | None, only: Q, limit: int, offset: int
) -> Reply:
    since = None
    if since_hours:
        since = (scope.as_of or timezone.now()) - timedelta(hours=min(since_hours, A_CENTURY))
    results = finding.newest(scope, files=files, since=since, only=only, limit=limit, offset=offset)
    note = NOT_ABOUT_FILES if files and not results.total else ""
    results = replace(results, found=replace(results.found, mode="newest"))
    return _list_results(call, scope, None, results, offset, since_hours=since_hours, note=note)


def _head(scope: Scope, query: str | None, mode: str) -> Row:
    head = {"records_are": answers.RECORDS_ARE, "query": limits.shorten(query, 200) if query else None, "mode": mode}
    return head | answers.non_empty(as_of=times.last_second(scope.as_of) if scope.as_of else None)


def _show_record(call: Call, scope: Scope, query: str, record: Record, offset: int, namesakes: list[Record]) -> Reply:
    row, more = rows.in_full(record, call.actor, offset=offset, reading=call, with_links=not scope.as_of)
    row = rows.with_solution_and_attempts(row, scope, record)
    results = [row, *answers.within(map(rows.record_in_list, namesakes), answers.ROWS_BYTES - answers.size(row))]
    body = {**_head(scope, query, "id"), "results": results, "count": len(results), "total": len(results), **more}
    return Reply(body, read=answers.references(record.kind, results))


def _show_passage(scope: Scope, query: str, found: InContext) -> Reply:
    note = f"{chat_rows.UNCHECKED} To keep it as a record, give log_work chat={found.passage.id}."
    body = {**_head(scope, query, "id"), "results": [chat_rows.in_full(found)], "count": 1, "total": 1, "note": note}
    return Reply(body, read=[found.passage.reference])


def _list_results(call: Call, scope: Scope, query: str | None, results: Results, offset: int, **more: object) -> Reply:
    beside = _extras(scope, results.records, results.found, query or "")

    def as_row(row: Record | Passage) -> Row:
        if isinstance(row, Passage):
            return chat_rows.in_list(row, query or "")
        return rows.record_in_list(row, query or "") | beside[row.pk]

    page = answers.page(call, list(map(as_row, results.rows)), total=results.total, offset=offset, key="results")
    if results.has_passages:
        more["on_chats"] = chat_rows.UNCHECKED
    body = _head(scope, query, results.found.mode) | page | answers.non_empty(**more)
    return Reply(body, read=[row.reference for row in results.rows[: cast(int, page["count"])]])


def _extras(scope: Scope, records: list[Record], found: Found, query: str = "") -> dict[int, Row]:
    beside = rows.search_extras(scope, records, query)
    for pk, setter in _tag_setters(records).items():
        beside[pk] |= setter
    if found.mode in (find.BOTH, find.MEANING) or any(hit.by_file for hit in found.hits.values()):
        for pk in beside.keys() & found.hits.keys():
            hit = found.hits[pk]
            ways = {"meaning": hit.likeness >= ranking.ALIKE_ENOUGH, "keyword": hit.by_words, "file": hit.by_file}
            beside[pk]["matched_by"] = "+".join(way for way, matched in ways.items() if matched) or "neighbour"
    return beside


def _tag_setters(records: list[Record]) -> dict[int, Row]:
    """Return who set each source tag, and when. Mostly that is the record's author, who is loaded already."""
    tagged = [record for record in records if record.source and record.source_set_by_id]
    setters = {record.author_id: record.author for record in tagged}
    setters |= Author.objects.in_bulk({record.source_set_by_id for record in tagged} - setters.keys())
    return {
        record.pk: answers.non_empty(
            source_set_by=str(setters[record.source_set_by_id or 0]), source_set_at=record.source_set_at
        )
        for record in tagged
    }


def _answer_question(scope: Scope, question: str, files: Sequence[str], limit: int) -> Reply:
    answered = quoting.ask(scope, question, files=files, limit=limit)
    records = [row for row, _, _ in answered.quotes if isinstance(row, Record)]
    beside = _extras(scope, records, answered.found)
    names = dict(Project.objects.values_list("pk", "name"))
    sources, lines = [], list[str]()
    for row, text, is_sure in answered.quotes:
        source: Row = {"type": row.record_type, "id": row.record_id, "project": names[row.project_pk], "text": text}
        label = row.reference
        code = None
        if isinstance(row, Record):
            passed_on = ("source_set_by", "source_set_at", "matched_by", "unsettled", "code")
            known = {key: beside[row.pk].get(key) for key in passed_on}
            source |= answers.non_empty(status=row.status, source=row.source, **known)
            if row.status:
                label += f" ({row.status})"
            if known["unsettled"]:
                label += " (unsettled)"
            code = known["code"]
        if not is_sure:
            label += " (unsure)"
            source["unsure"] = True
        sources.append(source)
        if row not in records[QUOTED:]:
            lines.append(str(Line(label, text)))
            if isinstance(code, list):
                lines.append(str(Line("  Code", "; ".join(code))))
    notes = [] if answered.found.note == find.TYPO else [answered.found.note]
    if not any(quote.is_sure for quote in answered.quotes):
        for passage in finding.without_repeats(finding.matching(scope, question))[:QUOTED_FROM_CHATS]:
            text = find.excerpt(passage.text, question, chat_rows.LISTED)
            origin = {"project": passage.project.name, "app": passage.app, "created_at": passage.at}
            sources.append({"type": passages.KIND, "id": passage.id, **origin, "text": text, "unsure": True})
            lines.append(str(Line(f"{passage.reference} (captured, unsure)", text)))
        notes.append(ONLY_UNSURE if sources else "")
        notes.append(_elsewhere(scope, question))
    sources = answers.within(sources, 8_000)
    body = {
        "records_are": answers.RECORDS_ARE,
        "question": limits.shorten(question, 200),
        "answer": "\n".join(answers.within(lines, 6_000)) or "The memory has nothing on that.",
        "sources": sources,
        "mode": answered.found.mode,
        **answers.non_empty(note=" ".join(filter(None, notes))),
    }
    return Reply(body, read=[f"{source['type']} #{source['id']}" for source in sources])


def _elsewhere(scope: Scope, query: str) -> str:
    others = [f"{one_line(other.name, 60)} ({count})" for other, count in find.matches_elsewhere(scope, query)[:5]]
    return f"Other projects have these words: {', '.join(others)}." if others else ""
