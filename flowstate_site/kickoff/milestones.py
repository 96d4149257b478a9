"""Milestones as todos, each of which waits for the one before it."""

from collections import Counter

from flowstate_site.kickoff.interview import ORIGIN as KICK_OFF
from identity.actor import Actor
from memory import journal
from memory.models import Kind, LinkType, Project, Record, Source
from memory.models.records import RecordQuerySet
from memory.work import todos
from memory.work.records import Draft
from review import intake
from review.intake import Logged

ORIGIN = f"{KICK_OFF}milestone"


def in_project(project: Project) -> RecordQuerySet:
    return project.records.filter(kind=Kind.TODO, origin=ORIGIN).order_by("pk")


def plan(project: Project, summaries: list[str], *, actor: Actor) -> Counter[str]:
    """Make the milestone todos match `summaries`. One that is begun is never dropped.

    Return how many were `new`, `held` for review, `dropped`, `asked` to be dropped, or `cancelled` already.
    """
    counts = Counter[str]()
    chain = []
    with journal.lock(project):
        for todo in in_project(project).filter(status=Record.Status.PENDING).exclude(summary__in=summaries):
            _, queued = intake.update(todo, {"status": Record.Status.CANCELLED}, actor=actor)
            counts["asked" if queued else "dropped"] += 1
        for summary in dict.fromkeys(filter(None, summaries)):
            if known := in_project(project).filter(summary=summary).first():
                if known.status == Record.Status.CANCELLED:
                    counts["cancelled"] += 1
                chain.append(known)
                continue
            source = Source.USER_STATED if actor.is_owner else None
            draft = Draft(kind=Kind.TODO, summary=summary, source=source, origin=ORIGIN)
            result = intake.log(project, draft, actor=actor)
            if isinstance(result, Logged):
                counts["new"] += 1
                chain.append(result.written.record)
            else:
                counts["held"] += 1
        _put_in_order(project, [todo for todo in chain if todo.is_open], actor)
    return counts


def _put_in_order(project: Project, chain: list[Record], actor: Actor) -> None:
    before = dict(zip(chain[1:], chain, strict=False))
    for todo in chain:  # All the old links go first, or a new one could close a cycle with them.
        blockers = todo.links_in.live().filter(link_type=LinkType.BLOCKS, from_record__in=in_project(project))
        if stale := tuple(blockers.exclude(from_record=before.get(todo)).values_list("from_record__number", flat=True)):
            todos.unblock(todo, stale, None, actor=actor)
    for todo, earlier in before.items():
        todos.block(todo, (earlier.number,), None, actor=actor)
