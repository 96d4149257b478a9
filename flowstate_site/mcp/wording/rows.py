"""How stored things look in an answer. Empty values are left out."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from flowstate_site.lib.db.prepared import Query, prepared
from flowstate_site.mcp.calls import Call, format_call
from flowstate_site.mcp.wording import answers, specialist_rows
from flowstate_site.mcp.wording.answers import Row, non_empty
from identity.actor import Actor
from identity.models import Author
from memory.models import (
    Attempt,
    Claim,
    Component,
    Conflict,
    Handoff,
    Journaled,
    Kind,
    Link,
    LinkType,
    Project,
    Record,
    Rule,
    Solution,
    Source,
    Tagged,
)
from memory.models.links import End
from memory.recall import board, missing_files, search, similarity
from memory.recall.missing_files import CodeReferences
from memory.recall.search import Scope
from memory.text import evidence
from memory.text.limits import one_line, shorten
from memory.work import links

LISTED_SUMMARY = 300
LISTED_DETAILS = 200
LISTED_LINKS = 5
LISTED_ATTEMPTS = 3
ATTEMPTS_BYTES = 4_000
FOR_A_SOLUTION = 600
"""A solution gets this many bytes beside a text that fills its page."""


def author(row: Author) -> Row:
    return non_empty(
        app=row.app, via=row.sign_in, model=row.model, machine=row.machine, identity_source=row.identified_by
    )


def project(row: Project) -> Row:
    return _project_or_component(row)


def component(row: Component) -> Row:
    return _project_or_component(row) | non_empty(project_id=row.project_id, parent_component_id=row.parent_id)


def record_in_list(row: Record, query: str = "") -> Row:
    summary = one_line(row.summary, LISTED_SUMMARY)
    details = search.excerpt(row.details, query, LISTED_DETAILS)
    return _record(row) | non_empty(summary=summary, details=details, app=row.author.app)


def solution_in_list(row: Solution | None) -> Row:
    if row is None:
        return {}
    return non_empty(
        solution=one_line(row.summary, LISTED_SUMMARY), key_insight=one_line(row.key_insight, LISTED_DETAILS)
    )


@prepared
def _an_open_conflict(project: int, /) -> Query:
    return Conflict.objects.open().filter(project=project).values_list("pk")[:1]


def warnings(records: Sequence[Record]) -> dict[int | None, Row]:
    """Return, by primary key, each record's open conflicts and how the code has moved on from it."""
    found: dict[int | None, Row] = defaultdict(dict)
    for pk, labels in missing_files.labels(map(CodeReferences.from_record, records)).items():
        found[pk]["code"] = labels
    if not any(map(_an_open_conflict, {record.project_id for record in records})):
        return found
    for conflict in Conflict.objects.open().filter(Q(older__in=records) | Q(newer__in=records)).for_display():
        for side in (conflict.older_id, conflict.newer_id):
            _add(found[side], "unsettled", conflict.title)
    return found


def search_extras(scope: Scope, records: Sequence[Record], query: str = "") -> dict[int, Row]:
    """Return what a search shows with each record: its solution, its failed attempts and, for today, its warnings."""
    solutions = scope.solutions(records)
    attempts = scope.attempts(records)
    warned = warnings([] if scope.as_of else records)
    return {
        record.pk: solution_in_list(solutions.get(record.pk))
        | _tried_in_vain(attempts[record.pk], query)
        | warned[record.pk]
        for record in records
    }


def _tried_in_vain(attempts: Sequence[Attempt], query: str) -> Row:
    """List a few failed attempts: those with the query's words first, and then the newest."""
    texts = [_with_outcome(attempt) for attempt in reversed(attempts) if attempt.was_in_vain]
    if texts and query:
        sought = similarity.stems(query)
        texts.sort(key=lambda text: -len(sought & similarity.stems(text)))
    shown = [one_line(text, LISTED_DETAILS) for text in texts[:LISTED_ATTEMPTS]]
    return non_empty(tried_in_vain=shown, more_tried_in_vain=len(texts) - len(shown) or None)


def _with_outcome(attempt: Attempt) -> str:
    return f"Helped in part: {attempt.text}" if attempt.outcome == Attempt.Outcome.PARTIAL else attempt.text


def with_solution_and_attempts(shown: Row, scope: Scope, record: Record) -> Row:
    """Add what belongs to a problem that is shown whole, in the room that its text has left.

    The text must not give way instead: `update` knows its first page, and does not take that for a shorter text.
    """
    solved = solution_in_list(scope.solutions([record]).get(record.pk))
    if answers.size(shown | solved) > answers.ROWS_BYTES + FOR_A_SOLUTION:
        solved = {key: shorten(str(text), FOR_A_SOLUTION // 10) for key, text in solved.items()}
    room = min(ATTEMPTS_BYTES, answers.ROWS_BYTES - answers.size(shown | solved))
    return shown | solved | _attempts_in_full(record, scope.attempts([record])[record.pk], room)


def _attempts_in_full(problem: Record, attempts: Sequence[Attempt], room: int) -> Row:
    """Return a problem's attempts. If they do not all fit, the failed ones come first."""

    def as_row(row: Attempt) -> Row:
        description, notes = shorten(row.description, LISTED_SUMMARY), shorten(row.notes, LISTED_SUMMARY)
        return non_empty(id=row.pk, description=description, outcome=row.outcome, notes=notes)

    wanted = sorted(attempts, key=lambda row: (not row.was_in_vain, -row.pk))
    fitting = wanted[: len(answers.within(map(as_row, wanted), room))]
    shown = non_empty(attempts=[as_row(row) for row in sorted(fitting, key=lambda row: row.pk)])
    if len(fitting) < len(attempts):
        tree = format_call("manage_problems", action="tree", problem_id=problem.number)
        shown["more_attempts"] = f"{len(attempts) - len(fitting)} more: {tree}"
    return shown


def _add(row: Row, key: str, value: str) -> None:
    values = row.setdefault(key, [])
    if isinstance(values, list) and len(values) < LISTED_LINKS:
        values.append(value)


def record_unshortened(row: Record) -> Row:
    return _record(row) | {"app": row.author.app}


def compact(row: Row) -> Row:
    """Return a listed record with only what it takes to choose one."""
    dropped = ("kind", "details", "project", "project_id", "created_at", "app", "urls")
    kept = {key: value for key, value in row.items() if key not in dropped}
    return kept | {"summary": one_line(str(row["summary"]), 100)}


def provenance(row: Tagged) -> Row:
    setter = row.source_set_by
    return non_empty(
        source_set_by=str(setter) if setter else None,
        source_set_model=setter.model if setter else None,
        source_set_at=row.source_set_at,
        verified_at=row.checked_at,
    )


def todos_in_list(todos: Sequence[Record], actor: Actor) -> list[Row]:
    """Return todos with their claims and links, in a fixed number of queries."""
    extras = claims_and_links(todos, actor)
    return [record_in_list(todo) | extras[todo.pk] for todo in todos]


def claims_and_links(records: Sequence[Record], actor: Actor) -> dict[int | None, Row]:
    """Return, by primary key, each record's claim, blockers, parent todo, URLs and warnings."""
    found = warnings(records)
    todos = [record for record in records if record.kind == Kind.TODO]
    for claim in Claim.objects.live().filter(todo__in=todos).select_related("session__author"):
        found[claim.todo_id]["claim"] = claim.describe(actor)
    visible = Link.objects.visible_to(actor).live().select_related("from_record", "to_record").order_by("pk")
    for key, waits in board.waits_of(todos, actor).items():
        for wait in waits:
            _add(found[key], "blocked_by", wait.name)
    for link_out in visible.filter(from_record__in=records, link_type__in=[LinkType.SUBTASK_OF, LinkType.URL]):
        if link_out.to_record:
            found[link_out.from_record_id]["subtask_of"] = link_out.to_record.number
        else:
            _add(found[link_out.from_record_id], "urls", one_line(link_out.url, 150))
    return found


def attempt(row: Attempt) -> Row:
    return non_empty(
        id=row.pk,
        problem_id=row.problem.number,
        parent_attempt_id=row.parent_id,
        description=row.description,
        outcome=row.outcome,
        confidence=row.confidence,
        notes=row.notes,
        app=row.author.app,
        created_at=row.created_at,
    )


def solution(row: Solution) -> Row:
    return non_empty(
        id=row.pk,
        problem_id=row.problem.number,
        summary=row.summary,
        key_insight=row.key_insight,
        code_snippet=row.code_snippet,
        winning_attempt_id=row.winning_attempt_id,
        app=row.author.app,
        created_at=row.created_at,
    )


def handoff(row: Handoff) -> Row:
    return non_empty(
        id=row.pk,
        where_i_was=row.where_i_was,
        next_step=row.next_step,
        todo_id=row.todo.number if row.todo else None,
        **author(row.author),
        created_at=row.created_at,
        picked_up_at=row.picked_up_at,
        picked_up_by=str(row.picked_up_by) if row.picked_up_by else None,
        left_unfinished=row.was_left_unfinished or None,
    )


def rule(row: Rule) -> Row:
    return non_empty(
        id=row.pk,
        rule=row.text,
        block_commands=row.blocked_commands,
        block_paths=row.blocked_paths,
        guard_lifted_until=row.lifted_until if row.is_lifted else None,
        created_at=row.created_at,
        created_by=str(row.author),
        confirmed=row.confirmed_by_id is not None,
        removed_at=row.removed_at,
        removed_by=str(row.removed_by) if row.removed_by else None,
    )


def link(row: Link) -> Row:
    def end(thing: End, owner: Project | None) -> Row:
        label = one_line(thing.title, 80)
        return {"type": thing.record_type, "id": thing.record_id, "project": str(owner), "label": label}

    if row.target:
        target = end(row.target, row.to_project)
    else:
        target = {"type": "url", "url": row.url, "kind": links.url_kind(row.url)}
    rest = non_empty(note=row.note, created_at=row.created_at, removed_at=row.removed_at)
    return {"id": row.pk, "link_type": row.link_type, "from": end(row.source, row.project), "to": target, **rest}


def in_full(
    row: Journaled,
    actor: Actor,
    *,
    offset: int = 0,
    reading: Call | None = None,
    with_links: bool = True,
    room: int = answers.ROWS_BYTES,
) -> tuple[Row, Row]:
    """Return the row with its long text from `offset` on and, if that does not all fit, a `next_page` for the rest.

    The next page repeats the call that is `reading` the row, or else is a `get`.
    """
    shown, long_field = _all_fields(row, actor)
    if isinstance(row, Record) and with_links:
        shown |= claims_and_links([row], actor)[row.pk]
    shown, following = fit_text(shown, long_field, offset, room)
    if not following:
        return shown, {}
    target = {"project": f"#{row.project_pk}", "record_type": row.record_type, "record_id": row.record_id}
    get = format_call("manage_memory", action="get", **target, offset=following)
    return shown, {"next_page": reading.again(offset=following) if reading else get}


def fit_text(shown: Row, long_field: str, offset: int, room: int) -> tuple[Row, int]:
    """Return the row with as much of its long text as fits, and the offset of the rest, or 0 if there is none."""
    text = str(shown.get(long_field, ""))
    part = text[offset:]
    while len(part) > 100:
        excess = answers.size(shown | {long_field: part}) - room
        if excess <= 0:
            break
        part = part[: max(100, len(part) - excess // 4 - 1)]  # No character takes more than four bytes.
    following = offset + len(part)
    return non_empty(**shown | {long_field: part}), following if following < len(text) else 0


def _all_fields(row: Journaled, actor: Actor) -> tuple[Row, str]:
    """Return a row in full, and the name of the one field that can be too long for an answer."""
    match row:
        case Record():
            proof = non_empty(evidence=[evidence.to_text(snippet) for snippet in row.evidence], files=row.files)
            proof |= non_empty(origin=row.origin)
            if row.evidence and row.source == Source.USER_STATED:
                proof["evidence_is"] = "an app's, and no part of the user's words"
            if row.revision:
                proof |= non_empty(branch=one_line(row.revision.branch, 100), commit=row.revision.commit[:12])
            return _record(row) | proof | provenance(row) | author(row.author), "details"
        case Rule():
            return rule(row), "rule"
        case Attempt():
            return attempt(row), "notes"
        case Solution():
            return solution(row), "code_snippet"
        case Handoff():
            return handoff(row), "where_i_was"
        case Link():
            return link(row), "note"
    return specialist_rows.in_full(row, actor)


def _record(row: Record) -> Row:
    return non_empty(
        id=row.number,
        formerly=row.former_name,
        kind=row.kind,
        summary=row.summary,
        details=row.details,
        project=row.project.name,
        project_id=row.project_id,
        component=row.component.name if row.component else None,
        status=row.standing,
        replaced_by=row.replaced_by.number if row.replaced_by else None,
        replaced_by_type=row.replaced_by.kind if row.replaced_by and row.replaced_by.kind != row.kind else None,
        **{"severity" if row.kind == Kind.PROBLEM else "priority": row.urgency},
        due_date=row.due_date.isoformat() if row.due_date else None,
        category=row.category,
        source=row.source,
        created_at=row.created_at,
    )


def _project_or_component(row: Project | Component) -> Row:
    return non_empty(
        id=row.pk,
        name=row.name,
        description=row.description,
        status=row.status,
        created_at=row.created_at,
        updated_at=row.updated_at,
    )
