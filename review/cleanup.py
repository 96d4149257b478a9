"""Sending clean-up suggestions to the queue, and taking back the questions that have answered themselves."""

from collections.abc import Collection
from dataclasses import dataclass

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

MOST_AT_ONCE = 50
KINDS = (ItemKind.CLEANUP, ItemKind.OUTDATED)


@dataclass(frozen=True)
class Suggested:
    found: int
    queued: list[Item]
    already_suggested: int
    replaced: int
    receipt: Receipt | None


def suggestions(project: Project, flaws: Collection[Flaw], *, actor: Actor) -> list[Item]:
    """Return an unsaved item for each finding."""
    items = [cleanup_items.request(finding) for finding in clutter.find(project, flaws, actor)]
    if Flaw.STALE in flaws:
        asked = {item.about_id for item in items}
        items += [outdated_items.request(one) for one in outdated.find(project) if one.record.pk not in asked]
    return items


def suggest(project: Project, flaws: Collection[Flaw], *, actor: Actor) -> Suggested:
    """Queue the suggestions. One that waits or was rejected is not asked again unless its record has changed."""
    found = suggestions(project, flaws, actor=actor)
    with journal.change(actor, project=project, by_review=True) as change:
        earlier = project.review_items.filter(kind__in=KINDS).exclude(route=Route.AUTOMATIC)
        # A mute that the owner approved and has since taken back is as good as rejected.
        answered = earlier.filter(~Q(status=Item.Status.APPROVED) | Q(kind=ItemKind.OUTDATED))
        asked = set(answered.values_list("fold", "basis"))
        new = [item for item in found if (item.fold, item.basis) not in asked]
        waiting = set(earlier.pending().values_list("fold", flat=True))
        queued = [queue.add(change, item) for item in new[:MOST_AT_ONCE]]
        if queued:
            change.describe_as(queued[0], Event.QUEUED)
    replaced = sum(item.fold in waiting for item in queued)
    return Suggested(len(found), queued, len(found) - len(new), replaced, change.receipt)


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
