"""What the steps put into the memory."""

from dataclasses import replace
from itertools import pairwise

from markdown_it import MarkdownIt

from flowstate_site.kickoff.bridge import Reply
from flowstate_site.kickoff.interview import ORIGIN
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, IdentifiedBy, flowstate, label, this_machine
from memory import journal
from memory.models import Kind, Project, Record, Source
from memory.text import limits, overflow, secrets
from memory.text.neutral import neutralise
from memory.work import problems, records
from memory.work.records import Draft
from review import intake
from review.intake import Logged
from review.queue import Queued

TOOL = GROUP = "kick-off"
MOST_CHARACTERS = 50_000
SUMMARY = 400


def storable(text: str) -> str:
    return secrets.without(overflow.storable(text))


def check_reply(reply: Reply) -> Reply:
    if len(reply.text) > MOST_CHARACTERS:
        message = f"The answer has {len(reply.text):,} characters, and the limit is {MOST_CHARACTERS:,}."
        raise Refusal("model_failed", message, "Try again.")
    if not any(map(str.isalnum, reply.text)):
        raise Refusal("model_failed", "The answer has no words.", "Try again.")
    return reply._replace(text=storable(reply.text))


def as_file(title: str, text: str) -> str:
    return f"# {title}\n\nA model wrote this, and it may be wrong.\n\n{neutralise(text)}"


def propose(project: Project, kind: Kind, subject: str, origin: str, reply: Reply) -> str:
    """Log a model's answer as a suggestion, as any app would, and return what became of it."""
    model = label(reply.model)
    actor = Actor(app=TOOL, identified_by=IdentifiedBy.SELF_REPORTED, model=model, machine=this_machine(), tool=TOOL)
    summary = limits.one_line(f"{subject}: {_conclusion(reply.text)}".removesuffix(": "), SUMMARY)
    first, *rest = overflow.split(reply.text, limits.DETAILS)
    drafts = [Draft(kind=kind, summary=summary, details=first, source=Source.AI_INFERRED, origin=origin)]
    for number, part in enumerate(rest, 2):
        continued = overflow.continuation_summary(summary, number, len(rest) + 1)
        drafts.append(replace(drafts[0], kind=Kind.LEARNING, summary=continued, details=part))
    with journal.lock(project):
        results = [intake.log(project, draft, suggested=True, group=GROUP, actor=actor) for draft in drafts]
    return _outcome(results[0])


def note_todo(project: Project, draft: Draft) -> str:
    """Log a todo, unless the same one is open or has been cancelled, and return what became of it."""
    same = project.records.filter(origin=draft.origin, summary=draft.summary)
    if earlier := same.exclude(status=Record.Status.DONE).first():
        return f"known as {earlier.reference}"
    draft = replace(draft, details=storable(draft.details))
    return _outcome(intake.log(project, draft, group=GROUP, actor=flowstate(TOOL)))


def note_failure(project: Project, step: str, refusal: Refusal) -> str:
    """Log a step's first failure as a problem and each further one as an attempt at it. Return a line that says so."""
    actor = flowstate(TOOL)
    cause = storable(refusal.message)
    with journal.lock(project):
        if problem := _open_problem(project, step):
            attempt = problems.add_attempt(problem, "Ran it again", actor=actor).row
            problems.end_attempt(attempt, outcome=attempt.Outcome.FAILURE, notes=cause[: limits.NOTE], actor=actor)
            return f"The {step} step failed again ({problem.reference})."
        summary = limits.one_line(f"The kick-off's {step} step failed: {cause}", SUMMARY)
        details = f"{refusal.next_step} `flowstate run` goes on from there."
        draft = Draft(kind=Kind.PROBLEM, summary=summary, details=details, origin=_origin_of(step))
        return f"The {step} step failed ({records.log(project, draft, actor=actor).row.reference})."


def note_success(project: Project, step: str) -> None:
    if problem := _open_problem(project, step):
        problems.solve(problem, "A later run finished the step.", actor=flowstate(TOOL))


def _conclusion(text: str) -> str:
    """Return the first line that is neither a heading nor code. The model was asked to begin with its conclusion."""
    tokens = MarkdownIt().parse(text)
    prose = (inner.content for opening, inner in pairwise(tokens) if opening.type == "paragraph_open")
    return next(prose, "").partition("\n")[0].strip("*_ ")


def _open_problem(project: Project, step: str) -> Record | None:
    return project.records.filter(kind=Kind.PROBLEM, origin=_origin_of(step)).open().first()


def _origin_of(step: str) -> str:
    return f"{ORIGIN}failed {step}"


def _outcome(result: Logged | Queued) -> str:
    if isinstance(result, Queued):
        return f"waits for your review as #{result.item.pk}"
    return f"saved as {result.written.record.reference}"
