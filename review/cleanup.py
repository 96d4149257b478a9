"""Sending clean-up suggestions to the queue, and taking back the questions that have answered themselves."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q

from identity.actor import Actor, flowstate
from memory import journal
from memory.journal import Receipt
from memory.models import Event, Kind, Mute, Project
from memory.work import clutter
from memory.work.clutter import Flaw
from review import conflicts, queue
from review.kinds.cleanup import request
from review.models import Item, ItemKind, Route

MOST_AT_ONCE = 50


@dataclass(frozen=True)
class Suggested:
    found: int
    queued: list[Item]
    already_suggested: int
    replaced: int
    receipt: Receipt | None


def suggestions(project: Project, flaws: Collection[Flaw], *, actor: Actor) -> list[Item]:
    """Return an unsaved item for each finding."""
    return [request(finding) for finding in clutter.find(project, flaws, actor)]


def suggest(project: Project, flaws: Collection[Flaw], *, actor: Actor) -> Suggested:
    """Queue the suggestions. One that waits or was rejected is not asked again unless its record has changed."""
    found = suggestions(project, flaws, actor=actor)
    with journal.change(actor, project=project, by_review=True) as change:
        earlier = project.review_items.filter(kind=ItemKind.CLEANUP).exclude(route=Route.AUTOMATIC)
        # A mute that the owner approved and has since taken back is as good as rejected.
        answered = earlier.filter(~Q(status=Item.Status.APPROVED) | Q(payload__has_key="why_outdated"))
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
    is_muted = Exists(Mute.objects.filter(project=OuterRef("project"), target=OuterRef("about"), file=""))
    is_settled = Q(is_muted) | Q(about__replaced_by__isnull=False) | Q(about__checked_at__gt=F("created_at"))
    outdated = Q(is_settled, kind=ItemKind.CLEANUP, payload__has_key="why_outdated")
    moot = Item.objects.pending().filter(closed_todo | outdated | Q(kind=ItemKind.RULE, rule__removed_at__isnull=False))
    withdrawn = 0
    for item in moot.select_related("project"):
        with journal.change(flowstate("tidying"), project=item.project) as change:
            if moot.contains(item):  # Someone may have decided the item meanwhile.
                queue.withdraw(change, item, "It has been dealt with.")
                change.describe_as(item, Event.DECIDED)
                withdrawn += 1
    return withdrawn + conflicts.withdraw_unsure()
