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


def of(project: Project) -> RecordQuerySet:
    return project.records.filter(kind=Kind.TODO, origin=ORIGIN).order_by("pk")


def plan(project: Project, wanted: list[str], *, actor: Actor) -> Counter[str]:
    """How many were `new`, `held` for review, `dropped`, `asked` to be dropped, or `cancelled` already.

    One that is begun is never dropped.
    """
    counted, chain = Counter[str](), []
    with journal.lock(project):
        for todo in of(project).filter(status=Record.Status.PENDING).exclude(summary__in=wanted):
            _, queued = intake.update(todo, {"status": Record.Status.CANCELLED}, actor=actor)
            counted["asked" if queued else "dropped"] += 1
        for summary in dict.fromkeys(filter(None, wanted)):
            if known := of(project).filter(summary=summary).first():
                counted["cancelled"] += known.status == Record.Status.CANCELLED
                chain.append(known)
                continue
            source = Source.USER_STATED if actor.is_owner else None
            result = intake.log(
                project, Draft(kind=Kind.TODO, summary=summary, source=source, origin=ORIGIN), actor=actor
            )
            counted["new" if isinstance(result, Logged) else "held"] += 1
            chain += [result.written.record] if isinstance(result, Logged) else []
        _put_in_order(project, [todo for todo in chain if todo.is_open], actor)
    return counted


def _put_in_order(project: Project, chain: list[Record], actor: Actor) -> None:
    before = dict(zip(chain[1:], chain, strict=False))
    for todo in chain:  # All the old ties first, or a new one could close a cycle with them.
        ties = todo.links_in.live().filter(link_type=LinkType.BLOCKS, from_record__in=of(project))
        if stale := tuple(ties.exclude(from_record=before.get(todo)).values_list("from_record__number", flat=True)):
            todos.unblock(todo, stale, None, actor=actor)
    for todo, earlier in before.items():
        todos.block(todo, (earlier.number,), None, actor=actor)
