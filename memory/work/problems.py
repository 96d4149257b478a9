"""Working on a problem: what was tried, how each try ended, and what solved it."""

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import Saved
from memory.models import Attempt, Event, Record, Solution
from memory.recall import lookup
from memory.work import edits, records


def add_attempt(
    problem: Record, description: str, *, parent_id: int | None = None, actor: Actor, **values: str
) -> Saved[Attempt]:
    """Log an attempt. If it is over already, `values` may hold what `end_attempt` takes."""
    with journal.change(actor, project=problem.project) as change:
        attempt = change.create(
            Attempt(
                project=problem.project,
                problem=problem,
                parent=_attempt_at(problem, parent_id, actor),
                description=records.clean_summary(description),
                author=change.entry.author,
                **values,
            )
        )
        problem.refresh_from_db(fields=["status"])
        if problem.status == Record.Status.OPEN:
            change.update(problem, status=Record.Status.INVESTIGATING)
    return Saved(attempt, change.receipt)


def end_attempt(attempt: Attempt, *, actor: Actor, **values: str) -> Saved[Attempt]:
    """Set `outcome`, and any of `notes` and `confidence`."""
    with journal.change(actor, project=attempt.project) as change:
        attempt.refresh_from_db()
        change.update(attempt, **values, **edits.on_rewording(change, attempt, values))
    return Saved(attempt, change.receipt)


def solve(
    problem: Record, summary: str, *, winning_attempt_id: int | None = None, actor: Actor, **values: str
) -> Saved[Solution]:
    """Solve the problem, or revise its solution. `values` may hold `key_insight` and `code_snippet`."""
    with journal.change(actor, project=problem.project) as change:
        fields: dict[str, object] = {"summary": records.clean_summary(summary), **values}
        if winner := _attempt_at(problem, winning_attempt_id, actor):
            fields["winning_attempt"] = winner
        if solution := Solution.objects.filter(problem=problem).first():
            change.update(solution, **fields, **edits.on_rewording(change, solution, fields))
        else:
            new = Solution(project=problem.project, problem=problem, author=change.entry.author, **fields)
            solution = change.create(new)
            change.describe_as(solution, Event.CREATED)
        if winner and not winner.outcome:
            change.update(winner, outcome=Attempt.Outcome.SUCCESS)
        change.update(problem, status=Record.Status.SOLVED)
    return Saved(solution, change.receipt)


def check_belongs_to(attempt: Attempt, problem_number: int) -> None:
    if attempt.problem.number != problem_number:
        message = f"{attempt.reference} was a try at {attempt.problem.reference}, not at problem #{problem_number}."
        raise Refusal("bad_request", message, "Use one from this problem's tree.")


def _attempt_at(problem: Record, attempt_id: int | None, actor: Actor) -> Attempt | None:
    if not attempt_id:
        return None
    attempt = lookup.one(Attempt, problem.project, attempt_id, actor)
    check_belongs_to(attempt, problem.number)
    return attempt
