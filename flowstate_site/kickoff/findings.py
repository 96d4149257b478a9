"""What the steps put into the memory. Each function returns the end of a line that says where it went."""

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


def checked(reply: Reply) -> Reply:
    if len(reply.text) > MOST_CHARACTERS:
        message = f"The answer has {len(reply.text):,} characters, and the limit is {MOST_CHARACTERS:,}."
        raise Refusal("model_failed", message, "Try again.")
    if not any(map(str.isalnum, reply.text)):
        raise Refusal("model_failed", "The answer has no words.", "Try again.")
    return reply._replace(text=storable(reply.text))


def as_file(title: str, text: str) -> str:
    return f"# {title}\n\nA model wrote this, and it may be wrong.\n\n{neutralise(text)}"


def propose(project: Project, kind: Kind, subject: str, origin: str, reply: Reply) -> str:
    """As any app's suggestion. The model was asked to begin with its conclusion."""
    model = Actor(app=TOOL, identified_by=IdentifiedBy.SELF_REPORTED, model=label(reply.model), tool=TOOL)
    summary = limits.one_line(f"{subject}: {_conclusion(reply.text)}".removesuffix(": "), SUMMARY)
    first, *rest = overflow.pieces(reply.text, limits.DETAILS)
    drafts = [Draft(kind=kind, summary=summary, details=first, source=Source.AI_INFERRED, origin=origin)]
    for number, part in enumerate(rest, 2):
        continued = overflow.continued(summary, number, len(rest) + 1)
        drafts.append(replace(drafts[0], kind=Kind.LEARNING, summary=continued, details=part))
    with journal.lock(project):
        by = replace(model, machine=this_machine())
        results = [intake.log(project, draft, suggested=True, group=GROUP, actor=by) for draft in drafts]
    return f", and {_fate(results[0])}"


def note_todo(project: Project, draft: Draft) -> str:
    """Not again once it has been cancelled, or while it is open."""
    earlier = (
        project.records.filter(origin=draft.origin, summary=draft.summary).exclude(status=Record.Status.DONE).first()
    )
    if earlier:
        return f": known as {earlier.reference}"
    draft = replace(draft, details=storable(draft.details))
    return f": {_fate(intake.log(project, draft, group=GROUP, actor=flowstate(TOOL)))}"


def note_failure(project: Project, step: str, refusal: Refusal) -> str:
    """A step has one problem. Each further failure is an attempt at that."""
    actor, cause = flowstate(TOOL), storable(refusal.message)
    with journal.lock(project):
        if problem := _open_problem(project, step):
            attempt = problems.add_attempt(problem, "Ran it again", actor=actor).row
            problems.end_attempt(attempt, outcome=attempt.Outcome.FAILURE, notes=cause[: limits.NOTE], actor=actor)
            return f" again ({problem.reference})"
        summary = limits.one_line(f"The kick-off's {step} step failed: {cause}", SUMMARY)
        details = f"{refusal.next_step} `flowstate run` goes on from there."
        draft = Draft(kind=Kind.PROBLEM, summary=summary, details=details, origin=_origin_of(step))
        return f" ({records.log(project, draft, actor=actor).row.reference})"


def note_success(project: Project, step: str) -> None:
    if problem := _open_problem(project, step):
        problems.solve(problem, "A later run finished the step.", actor=flowstate(TOOL))


def _conclusion(text: str) -> str:
    """The first line that is neither a heading nor code."""
    tokens = MarkdownIt().parse(text)
    prose = (inner.content for opening, inner in pairwise(tokens) if opening.type == "paragraph_open")
    return next(prose, "").partition("\n")[0].strip("*_ ")


def _open_problem(project: Project, step: str) -> Record | None:
    return project.records.filter(kind=Kind.PROBLEM, origin=_origin_of(step)).open().first()


def _origin_of(step: str) -> str:
    return f"{ORIGIN}failed {step}"


def _fate(result: Logged | Queued) -> str:
    if isinstance(result, Queued):
        return f"waits for your review as #{result.item.pk}"
    return f"saved as {result.written.record.reference}"
