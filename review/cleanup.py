"""Sending clean-up suggestions to the queue, and taking back the questions that have answered themselves."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from django.db.models import Q

from identity.actor import Actor, flowstate
from memory import journal
from memory.journal import Receipt
from memory.models import Event, Kind, Project
from memory.work import clutter, outdated
from memory.work.clutter import Flaw
from review import conflicts, queue
from review.kinds import cleanup as cleanup_items
from review.kinds import outdated as outdated_items
from review.models import Item, ItemKind, Route
from review.models.items import ItemQuerySet

MOST_AT_ONCE = 50
KINDS = (ItemKind.CLEANUP, ItemKind.OUTDATED)


@dataclass
class Found:
    total: int = 0
    already_suggested: int = 0
    new: list[Item] = field(default_factory=list)
    """The first of the others, as many as are queued at once."""


@dataclass(frozen=True)
class Suggested:
    found: int
    queued: list[Item]
    already_suggested: int
    replaced: int
    receipt: Receipt | None


def suggestions(project: Project, flaws: Collection[Flaw], *, actor: Actor) -> Iterator[Item]:
    """Yield an unsaved item for each finding."""
    asked = set()
    for finding in clutter.find(project, flaws, actor):
        asked.add(finding.record.pk)
        yield cleanup_items.request(finding)
    if Flaw.STALE in flaws:
        yield from (outdated_items.request(one) for one in outdated.find(project) if one.record.pk not in asked)


def look(project: Project, flaws: Collection[Flaw], *, actor: Actor) -> Found:
    """Find what to suggest. In a large project that takes seconds, so call it without holding a lock."""
    asked = _asked_before(project)
    found = Found()
    for item in suggestions(project, flaws, actor=actor):
        found.total += 1
        if (item.fold, item.basis) in asked:
            found.already_suggested += 1
        elif len(found.new) < MOST_AT_ONCE:
            found.new.append(item)
    return found


def suggest(project: Project, found: Found, *, actor: Actor) -> Suggested:
    """Queue the suggestions. One that waits or was rejected is not asked again unless its record has changed."""
    with journal.change(actor, project=project, by_review=True) as change:
        # Since they were found, another call may have queued them, and what they are about may have changed.
        current = [item for item in found.new if _is_as_it_was_found(item, project)]
        asked = _asked_before(project)
        new = [item for item in current if (item.fold, item.basis) not in asked]
        waiting = set(_earlier(project).pending().values_list("fold", flat=True))
        queued = [queue.add(change, item) for item in new]
        if queued:
            change.describe_as(queued[0], Event.QUEUED)
    replaced = sum(item.fold in waiting for item in queued)
    total = found.total - (len(found.new) - len(current))
    return Suggested(total, queued, found.already_suggested + len(current) - len(new), replaced, change.receipt)


def _earlier(project: Project) -> ItemQuerySet:
    return Item.objects.filter(project=project, kind__in=KINDS).exclude(route=Route.AUTOMATIC)


def _asked_before(project: Project) -> set[tuple[str, str]]:
    # A mute that the owner approved and has since taken back is as good as rejected.
    answered = _earlier(project).filter(~Q(status=Item.Status.APPROVED) | Q(kind=ItemKind.OUTDATED))
    return set(answered.values_list("fold", "basis"))


def _is_as_it_was_found(item: Item, project: Project) -> bool:
    record = project.records.filter(pk=item.about_id or 0).first()
    has_lost_its_target = item.target_id and not Project.objects.among(None).filter(pk=item.target_id).exists()
    return cleanup_items.state(record) == item.payload["was"] and not has_lost_its_target


def withdraw_moot() -> int:
    """Withdraw the questions that have answered themselves, as about a closed todo, and return how many."""
    closed_todo = Q(kind=ItemKind.CLEANUP, target=None, about__kind=Kind.TODO, about__pressure=0)
    waiting = Item.objects.pending().filter(kind=ItemKind.OUTDATED).select_related("about__revision")
    groundless = Q(pk__in=[item.pk for item in waiting if not outdated_items.still_holds(item)])
    removed_rule = Q(kind=ItemKind.RULE, rule__removed_at__isnull=False)
    moot = Item.objects.pending().filter(closed_todo | groundless | removed_rule)
    withdrawn = 0
    for item in moot.select_related("project"):
        with journal.change(flowstate("tidying"), project=item.project) as change:
            if moot.contains(item):  # Someone may have decided the item meanwhile.
                queue.withdraw(change, item, "It has been dealt with.")
                change.describe_as(item, Event.DECIDED)
                withdrawn += 1
    return withdrawn + conflicts.withdraw_unsure()
