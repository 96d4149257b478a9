"""Flagging records that may clash, and keeping the questions about them in step with the records."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, flowstate
from identity.models import Author
from memory import journal
from memory.journal import OpenChange
from memory.models import Conflict, Event, Kind, Project, Record, RowChange
from memory.recall import clashes, similarity
from memory.recall.index import Within
from memory.recall.similarity import Alike
from memory.text import evidence
from memory.text.evidence import Snippet
from review import queue
from review.models import Item, ItemKind, Route
from review.queue import Queued

if TYPE_CHECKING:
    from memory.recall.meaning.vectors import Vectors

ALIKE_ACROSS_COMPONENTS = 0.65
SAME_SUBJECT = 0.55
"""How near in meaning two decisions must be to count as having one subject."""
JUST_LOGGED = timedelta(minutes=10)
MOST_FLAGS = 3
REOPEN = "reopen"

FLOWSTATE = flowstate("conflicts")


@dataclass(frozen=True)
class Reconciled:
    closed: list[str] = field(default_factory=list)
    """Pairs such as "D31 vs D12", one side of which has just been replaced."""
    reopen: Item | None = None
    revived: list[str] = field(default_factory=list)
    """The pairs that `reopen` asks about."""
    is_new_question: bool = False


def flag_lookalikes(decision: Record) -> list[Item]:
    """Compare a decision that was just saved with the project's current ones."""
    nearest = similarity.most_alike(decision.summary, decision.project_id, [Kind.DECISION])
    return _flag(decision, [alike for alike in nearest if _may_clash(decision, alike)])


def flag_by_meaning(records: Sequence[Record], vectors: "Vectors") -> None:
    """Look again at the decisions among these that were just logged, now that they have their vectors."""
    for record in records:
        is_new = record.kind == Kind.DECISION and record.created_at > timezone.now() - JUST_LOGGED
        if is_new and _clashing_by_meaning(record, vectors):
            with journal.lock(record.project):  # Either side may have been replaced or deleted meanwhile.
                if decision := Record.objects.current().filter(pk=record.pk, replaces=None).first():
                    _flag(decision, _clashing_by_meaning(decision, vectors))


def _clashing_by_meaning(decision: Record, vectors: "Vectors") -> list[Alike]:
    vector = vectors.vector_of(decision.pk)
    if vector is None:
        return []
    near = vectors.nearest(vector, Within([decision.project_id], [Kind.DECISION]), similarity.CANDIDATES)
    keys = [pk for pk, score in near.items() if pk < decision.pk and score >= SAME_SUBJECT]
    others = Record.objects.filter(pk__in=keys).current()
    older = [Alike(other, near[other.pk], 0) for other in others if other.project_id == decision.project_id]
    found = [alike for alike in older if _may_clash(decision, alike, same_subject=True)]
    return sorted(found, key=lambda alike: -alike.score)


def _flag(decision: Record, found: list[Alike]) -> list[Item]:
    if not found:
        return []
    flagged = set(Conflict.objects.filter(newer=decision).values_list("older", flat=True))
    new = [alike for alike in found if alike.record.pk not in flagged]
    room = max(0, MOST_FLAGS - len(flagged))
    items = []
    with journal.change(FLOWSTATE, project=decision.project) as change:
        for older, score, _ in new[:room]:
            shared = decision.component if decision.component_id == older.component_id else None
            conflict = Conflict(project=decision.project, older=older, newer=decision, author=decision.author)
            conflict.score = round(score, 2)
            conflict.is_disagreement = shared is not None
            conflict.topic = shared.name if shared else ""
            items.append(ask(change, change.create(conflict)))
            change.describe_as(conflict, Event.CONFLICT_FLAGGED)
    return items


def flag(
    sides: Sequence[tuple[Record, Sequence[Snippet]]], topic: str, *, actor: Actor, author: Author | None = None
) -> Queued:
    """Say that two records of one project disagree, each with any evidence for it.

    `author` is whoever said so in a write that was held, and that `actor` has now approved.
    """
    older, newer = sorted((record for record, _ in sides), key=lambda record: (record.created_at, record.pk))
    if older == newer:
        raise Refusal("same_record", f"{older.reference} cannot disagree with itself.", "Name two records.")
    with journal.change(actor, project=older.project, by_review=author is not None) as change:
        conflict = Conflict.objects.filter(older=older, newer=newer).first()
        _check_still_in_question(older, newer, conflict)
        for record, snippets in sides:
            kept = [snippet for snippet in record.evidence if snippet not in snippets]
            change.update(record, evidence=[*kept, *snippets][-evidence.MOST :])
        topic = " ".join(topic.split()) or (newer.component.name if newer.component else "")
        values = {"status": Conflict.Status.OPEN, "is_disagreement": True, "topic": topic}
        if conflict:
            change.update(conflict, **values)
        else:
            who = author or change.entry.author
            conflict = change.create(Conflict(project=older.project, older=older, newer=newer, author=who, **values))
        item = ask(change, conflict)
        change.describe_as(conflict, Event.CONFLICT_FLAGGED)
    return Queued(item, change.receipt)


def ask(change: OpenChange, conflict: Conflict) -> Item:
    """Queue the question that an open conflict poses. A disagreement takes the place of a mere possibility."""
    item = question(conflict)
    for outgrown in conflict.review_items.pending().exclude(kind=item.kind):
        queue.withdraw(change, outgrown, "It became a disagreement.")
    return queue.add(change, item)


def question(conflict: Conflict) -> Item:
    kind = ItemKind.DISAGREEMENT if conflict.is_disagreement else ItemKind.CONFLICT
    fold = f"{kind}:{conflict.pk}"
    group = f"conflicts-{timezone.localdate()}"
    return Item(project=conflict.project, kind=kind, conflict=conflict, author=conflict.author, fold=fold, group=group)


def reconcile(project: Project) -> Reconciled:
    """Close the conflicts of which a side is replaced, and ask about those whose side has come back.

    Call it after anything that may have replaced a record, or brought a replaced one back.
    """
    overtaken = list(project.conflicts.overtaken().for_display().order_by("pk"))
    revived = [conflict.title for conflict in project.conflicts.revived().for_display().order_by("pk")]
    waiting = queue.find_by_fold(project.pk, REOPEN)
    if not (overtaken or revived or waiting):
        return Reconciled()
    with journal.change(FLOWSTATE, project=project) as change:
        for conflict in overtaken:
            change.update(conflict, status=Conflict.Status.REPLACED)
            for item in conflict.review_items.pending():
                queue.withdraw(change, item, "One of the two was replaced.")
            change.describe_as(conflict, Event.CONFLICT_RESOLVED)
    with journal.change(FLOWSTATE, project=project) as change:
        question = (waiting or _ask_to_reopen(change, project)) if revived else None
        if waiting and not revived:
            queue.withdraw(change, waiting, "No conflict is left to reopen.")
            change.describe_as(waiting, Event.DECIDED)
    return Reconciled([conflict.title for conflict in overtaken], question, revived, is_new_question=not waiting)


def _ask_to_reopen(change: OpenChange, project: Project) -> Item:
    """Queue the question whether to reopen, reusing a withdrawn one, so that undo and redo cannot flood the queue."""
    item = project.review_items.filter(kind=ItemKind.REOPEN_CONFLICT).order_by("pk").last()
    if item and item.route == Route.AUTOMATIC:
        queue.put_back(change, item)
    else:
        item = queue.add(change, Item(project=project, kind=ItemKind.REOPEN_CONFLICT, fold=REOPEN))
    change.describe_as(item, Event.QUEUED)
    return item


def _may_clash(decision: Record, alike: Alike, *, same_subject: bool = False) -> bool:
    other = alike.record
    are_apart = None not in (decision.component_id, other.component_id) and decision.component_id != other.component_id
    if not alike.score or (are_apart and (same_subject or alike.score < ALIKE_ACROSS_COMPONENTS)):
        return False
    return clashes.may_clash(other.summary, decision.summary, same_subject=same_subject)


def _check_still_in_question(older: Record, newer: Record, conflict: Conflict | None) -> None:
    for side in (older, newer):
        side.refresh_from_db()
        if side.replaced_by:
            message = f"{side.reference} has been replaced by {side.replaced_by.reference}."
            raise Refusal("already_resolved", message, "Flag that one, if it disagrees too.")
    if conflict is None or conflict.status != Conflict.Status.COMPATIBLE:
        return
    since = RowChange.objects.filter(subject__in=[older.uuid, newer.uuid], change__recorded_at__gt=conflict.updated_at)
    if not since.filter(before__has_any_keys=["summary", "details"]).exists():
        message = f"The user has already said of {conflict.title} that both stand."
        raise Refusal("already_resolved", message, "If you know something new, tell them.")
