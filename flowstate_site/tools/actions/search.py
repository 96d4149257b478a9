import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from django.utils import timezone

from flowstate_site.tools import answers, rows
from flowstate_site.tools.actions.common import Offset
from flowstate_site.tools.answers import Row
from flowstate_site.tools.arguments import Arg
from flowstate_site.tools.calls import Call, Reply
from flowstate_site.tools.registry import Effect, Profile, Tool
from memory.models import Kind, Project
from memory.recall import search as find
from memory.recall.search import Found, Scope
from memory.text import limits
from memory.text.limits import one_line

MOST_RESULTS = 50
NO_SUCH_ID = "No record here has that id."
A_CENTURY = 100 * 365 * 24

search = Tool("search", "Search the memory", profile=Profile.CORE, always_loaded=True)


@search.action(effect=Effect.READ)
def look_up(
    call: Call,
    query: Annotated[str, Arg("Words, or an id such as D12 or todo:4.", limit=limits.QUERY)] = "",
    project: Annotated[Project | None, Arg("Name or id. Leave out to search all.")] = None,
    content_types: Annotated[Sequence[Kind], Arg(invalid="bad_type", aliases={"solution": Kind.PROBLEM})] = (),
    since_hours: Annotated[int | None, Arg("Only without a query.")] = None,
    limit: Annotated[int, Arg("Default 10, at most 50.")] = 10,
    offset: Offset = 0,
    mode: Annotated[str, Arg(choices={word: word for word in ("auto", "keyword", "meaning")}, listed=False)] = "auto",
) -> Reply:
    """Search the project memory for earlier decisions, changes, problems, learnings and todos, best match first.
    An id as the query shows that record whole. With no query, lists the newest."""
    scope, limit = Scope(call.actor, project, content_types), min(limit, MOST_RESULTS)
    if not query:
        since = timezone.now() - timedelta(hours=min(since_hours, A_CENTURY)) if since_hours else None
        found = find.newest(scope, since=since, limit=limit, offset=offset)
        return _listed(call, None, "newest", found, offset, since_hours=since_hours)

    named = find.by_id(scope, query)
    if named and len(named) == 1:
        row, more = rows.whole(named[0], call.actor, offset=offset, reading=call)
        return Reply(
            {**_head(query, "id"), "results": [row], "count": 1, "total": 1, **more}, read=[named[0].reference]
        )
    if named:
        return _listed(call, query, "id", Found(named, len(named)), 0)

    found = find.by_words(scope, query, limit=limit, offset=offset)
    if named is None:
        notes = [] if found.total else [_nothing_found(scope, query)]
    # "D3" may be a library and "#404" an issue, so such an id that names no record still counts as a word.
    elif found.total and not re.search("[a-z]{2}", query, re.I):
        notes = [NO_SUCH_ID]
    else:
        return _listed(call, query, "id", Found([], 0), 0, note=NO_SUCH_ID)
    notes += ["Matched by words; there is no search by meaning."] * (mode == "meaning")
    notes += ["since_hours applies only without a query."] * bool(since_hours)
    return _listed(call, query, "keywords", found, offset, note=" ".join(notes))


def _head(query: str | None, mode: str) -> Row:
    return {"records_are": answers.RECORDS_ARE, "query": query and limits.shorten(query, 200), "mode": mode}


def _listed(call: Call, query: str | None, mode: str, found: Found, offset: int, **more: object) -> Reply:
    listed = [rows.record_in_list(record, query or "") for record in found.records]
    page = answers.page(call, listed, total=found.total, offset=offset, key="results")
    return Reply(_head(query, mode) | page | rows.filled(**more), read=[record.reference for record in found.records])


def _nothing_found(scope: Scope, query: str) -> str:
    elsewhere = [f"{one_line(other.name, 60)} ({count})" for other, count in find.matches_elsewhere(scope, query)[:5]]
    if elsewhere:
        return f"Nothing in this project, but other projects have matches: {', '.join(elsewhere)}."
    return "No record has these words. Try others, or leave the query out and give content_types to list a kind."
