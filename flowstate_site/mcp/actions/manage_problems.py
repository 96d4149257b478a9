from typing import Annotated

from flowstate_site.mcp.actions import common
from flowstate_site.mcp.actions.common import Details
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Tool
from flowstate_site.mcp.wording import answers, rows
from flowstate_site.mcp.wording.answers import Row
from memory.models import Attempt, Kind, Project, Record, Solution
from memory.recall import lookup
from memory.text import limits
from memory.text.limits import shorten
from memory.work import problems
from review import intake

IN_TREE = 400
"""The most characters of each text. The tree is an overview, and `get` has the rest."""

OUTCOMES_SO_FAR = {"pending": None, **{outcome.value: outcome for outcome in Attempt.Outcome}}
"""A model that must send every argument needs a choice that says nothing."""

ProblemId = Annotated[int, Arg(missing="problem_id_required")]

manage_problems = Tool(
    "manage_problems",
    "Problems and attempts",
    "What was tried on a problem, so nobody tries it twice. Log new ones with log_work.",
)


@manage_problems.action("list", effect=Effect.READ, self_evident=True)
def list_problems(
    call: Call,
    project: Project | None = None,
    component_id: Annotated[int | None, Arg(is_rare=True)] = None,
    compact: common.Compact = False,
    offset: int = 0,
) -> Reply:
    """Unsolved problems, worst first."""
    chosen = Record.objects.visible_to(call.actor).filter(kind=Kind.PROBLEM).open()
    chosen = chosen.filter(**common.given(project=project, component=component_id)).for_display().most_pressing_first()

    def as_row(problem: Record) -> Row:
        row = rows.record_in_list(problem)
        return rows.compact(row) if compact else row

    page = answers.paginate(call, chosen, as_row, offset=offset)
    return Reply(page, read=answers.references(Kind.PROBLEM, page["items"]))


@manage_problems.action("tree", effect=Effect.READ)
def tree(call: Call, problem_id: ProblemId, project: Project | None = None, offset: int = 0) -> Reply:
    """Its attempts and solution."""
    problem = lookup.record(project, Kind.PROBLEM, problem_id, call.actor)
    solution = Solution.objects.filter(problem=problem).first()
    head = {
        "problem": _overview(rows.in_full(problem, call.actor)[0]),
        "solution": _overview(rows.solution(solution)) if solution else None,
    }
    attempts = problem.attempts.select_related("author").order_by("pk")
    shown = [_overview(rows.attempt(attempt)) for attempt in attempts[offset : offset + answers.MOST_ROWS]]
    room = answers.ROWS_BYTES - answers.size(head)
    page = answers.page(call, shown, total=attempts.count(), offset=offset, key="attempts", room=room)
    note = {"note": "manage_memory get has the whole of a text that ends in …"} if "…" in str([head, shown]) else {}
    return Reply({"records_are": answers.RECORDS_ARE, **head, **page, **note}, read=[problem.reference])


@manage_problems.action("add_attempt", effect=Effect.ADDITIVE, self_evident=True)
def add_attempt(
    call: Call,
    project: Project,
    problem_id: ProblemId,
    description: Annotated[str, Arg(limit=limits.SUMMARY)],
    parent_attempt_id: int | None = None,
    outcome: Annotated[Attempt.Outcome | None, Arg(choices=OUTCOMES_SO_FAR)] = None,
    notes: Details = "",
    confidence: Attempt.Confidence | None = None,
) -> Reply:
    """Say what you are trying."""
    problem = lookup.record(project, Kind.PROBLEM, problem_id, call.actor)
    values = common.given(outcome=outcome, notes=notes, confidence=confidence)
    saved = problems.add_attempt(problem, description, parent_id=parent_attempt_id, actor=call.actor, **values)
    return common.saved(call, saved)


@manage_problems.action("end_attempt", effect=Effect.DESTRUCTIVE, self_evident=True)
def end_attempt(
    call: Call,
    project: Project,
    attempt_id: int,
    outcome: Attempt.Outcome,
    notes: Details = "",
    confidence: Attempt.Confidence | None = None,
    problem_id: int | None = None,
) -> Reply:
    """Say how an attempt went."""
    attempt = lookup.one(Attempt, project, attempt_id, call.actor)
    if problem_id:
        problems.check_belongs_to(attempt, problem_id)
    values = common.given(outcome=outcome, notes=notes, confidence=confidence)
    return common.saved(call, *intake.end_attempt(attempt, values, actor=call.actor))


@manage_problems.action("solve", effect=Effect.DESTRUCTIVE, self_evident=True)
def solve(
    call: Call,
    project: Project,
    problem_id: ProblemId,
    summary: Annotated[str, Arg(limit=limits.SUMMARY, missing="summary_required")],
    key_insight: Annotated[str, Arg(limit=limits.NOTE)] = "",
    winning_attempt_id: int | None = None,
    code_snippet: Details = "",
) -> Reply:
    """Close it with its fix."""
    problem = lookup.record(project, Kind.PROBLEM, problem_id, call.actor)
    words = common.given(summary=summary, key_insight=key_insight, code_snippet=code_snippet)
    return common.saved(call, *intake.solve(problem, words, winning_attempt_id, actor=call.actor))


def _overview(row: Row) -> Row:
    return {key: shorten(value, IN_TREE) if isinstance(value, str) else value for key, value in row.items()}
