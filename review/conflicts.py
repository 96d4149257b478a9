"""Flagging records that may clash, and keeping the questions about them in step with the records."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, IdentifiedBy, flowstate
from identity.models import Author
from memory import journal
from memory.journal import OpenChange
from memory.models import Conflict, Event, Kind, Project, Record, RowChange
from memory.recall import clashes, similarity
from memory.text import evidence
from memory.text.evidence import Snippet
from review import queue
from review.models import Item, ItemKind, Route
from review.queue import Queued

MOST_FLAGS = 3
REOPEN = "reopen"

TOOL = "conflicts"


@dataclass(frozen=True)
class Reconciled:
    closed: list[str] = field(default_factory=list)
    """Pairs such as "D31 vs D12", one side of which has just been replaced."""
    reopen: Item | None = None
    revived: list[str] = field(default_factory=list)
    """The pairs that `reopen` asks about."""
    is_new_question: bool = False


def flag_reversed(decision: Record) -> list[Item]:
    """Flag the current decisions that one that was just saved all but certainly reverses."""
    nearest = similarity.most_alike(decision.summary, decision.project_id, [Kind.DECISION])
    found = [alike for alike in nearest if alike.score and _clash_for_certain(alike.record, decision)]
    if not found:
        return []
    flagged = set(Conflict.objects.filter(newer=decision).values_list("older", flat=True))
    new = [alike for alike in found if alike.record.pk not in flagged]
    room = max(0, MOST_FLAGS - len(flagged))
    items = []
    with journal.change(flowstate(TOOL), project=decision.project) as change:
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
    with journal.change(flowstate(TOOL), project=project) as change:
        for conflict in overtaken:
            change.update(conflict, status=Conflict.Status.REPLACED)
            for item in conflict.review_items.pending():
                queue.withdraw(change, item, "One of the two was replaced.")
            change.describe_as(conflict, Event.CONFLICT_RESOLVED)
    with journal.change(flowstate(TOOL), project=project) as change:
        question = (waiting or _ask_to_reopen(change, project)) if revived else None
        if waiting and not revived:
            queue.withdraw(change, waiting, "No conflict is left to reopen.")
            change.describe_as(waiting, Event.DECIDED)
    return Reconciled([conflict.title for conflict in overtaken], question, revived, is_new_question=not waiting)


def reopen_for(project: Project, rows: Sequence[RowChange]) -> None:
    """Reopen the conflicts of the records that an undo has made current again, with the items that asked about them.

    This is for the owner's own undo, which leaves nothing to ask them.
    """
    restored = [row.key for row in rows if row.record_type in Kind.values and "replaced_by_id" in (row.after or {})]
    revived = project.conflicts.revived().for_display().order_by("pk") if restored else []
    for conflict in revived:
        if conflict.older_id in restored or conflict.newer_id in restored:
            with journal.change(flowstate(TOOL), project=project) as change:
                change.update(conflict, status=Conflict.Status.OPEN)
                item = conflict.review_items.order_by("pk").last()
                if item and item.route == Route.AUTOMATIC:
                    queue.put_back(change, item)
                else:
                    ask(change, conflict)
                change.describe_as(conflict, Event.CONFLICT_FLAGGED)


def _ask_to_reopen(change: OpenChange, project: Project) -> Item:
    """Queue the question whether to reopen, reusing a withdrawn one, so that undo and redo cannot flood the queue."""
    item = project.review_items.filter(kind=ItemKind.REOPEN_CONFLICT).order_by("pk").last()
    if item and item.route == Route.AUTOMATIC:
        queue.put_back(change, item)
    else:
        item = queue.add(change, Item(project=project, kind=ItemKind.REOPEN_CONFLICT, fold=REOPEN))
    change.describe_as(item, Event.QUEUED)
    return item


def withdraw_unsure() -> int:
    """Withdraw the flags that an earlier version raised on less than certainty, and return how many.

    A flag stays if anyone has taken it up, or has reworded a side: rewording must be no way to dismiss one.
    """
    withdrawn = 0
    for conflict in Conflict.objects.open().exclude(score=None).for_display():
        if _clash_for_certain(conflict.older, conflict.newer) or not _is_as_we_raised_it(conflict):
            continue
        with journal.change(flowstate(TOOL), project=conflict.project) as change:
            if _is_as_we_raised_it(conflict):  # Someone may have decided it meanwhile.
                change.update(conflict, status=Conflict.Status.COMPATIBLE)
                for item in conflict.review_items.pending():
                    queue.withdraw(change, item, "The two were only worded alike. Both stand.")
                change.describe_as(conflict, Event.CONFLICT_RESOLVED)
                withdrawn += 1
    return withdrawn


def _is_as_we_raised_it(conflict: Conflict) -> bool:
    entries = list(RowChange.objects.about("conflict", conflict.pk).select_related("change")[:2])
    if len(entries) != 1 or entries[0].change.event != Event.CONFLICT_FLAGGED:
        return False
    since = RowChange.objects.filter(
        subject__in=[conflict.older.uuid, conflict.newer.uuid], change__gt=entries[0].change_id
    )
    is_reworded = since.filter(before__has_any_keys=["summary", "component_id"]).exists()
    return not is_reworded and conflict.review_items.pending().filter(repeats=0).exists()


def _clash_for_certain(older: Record, newer: Record) -> bool:
    if older.component_id and newer.component_id and older.component_id != newer.component_id:
        return False  # Each component may make its own choice.
    return clashes.is_certain(older.summary, newer.summary)


def _check_still_in_question(older: Record, newer: Record, conflict: Conflict | None) -> None:
    for side in (older, newer):
        side.refresh_from_db()
        if side.replaced_by:
            message = f"{side.reference} has been replaced by {side.replaced_by.reference}."
            raise Refusal("already_resolved", message, "Flag that one, if it disagrees too.")
    if conflict is None or conflict.status != Conflict.Status.COMPATIBLE:
        return
    closing = RowChange.objects.about("conflict", conflict.pk).select_related("change__author").order_by("pk").last()
    if closing and closing.change.author.identified_by == IdentifiedBy.FLOWSTATE:  # It was withdrawn, not answered.
        return
    since = RowChange.objects.filter(subject__in=[older.uuid, newer.uuid], change__recorded_at__gt=conflict.updated_at)
    if not since.filter(before__has_any_keys=["summary", "details"]).exists():
        message = f"The user has already said of {conflict.title} that both stand."
        raise Refusal("already_resolved", message, "If you know something new, tell them.")
