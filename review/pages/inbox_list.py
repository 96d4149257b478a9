"""The inbox's list and its filters. Each answer draws them anew from the database, so no row is left out of date."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Count, Max
from django.utils import timezone

from identity.actor import Actor
from memory.models import RowChange
from review import descriptions, summaries
from review.models import Item
from review.models.items import kind_choices
from review.pages import frame
from review.pages.inbox_forms import InboxFilter

LISTED_FILTERS = 8
LISTED_DECIDED = 5
JUST_DECIDED = timedelta(minutes=15)


@dataclass(frozen=True)
class Row:
    item: Item
    title: str
    step: str = ""
    """The code of the reader's own change that decided the item."""
    together: int = 0
    """How many items that step decided."""


def context(actor: Actor, filters: InboxFilter, opened: Item | None) -> dict[str, Any]:
    """Return the page of the list that the open item is on, with the items that were decided last among its rows."""
    waiting = filters.items(actor).order_by("pk")
    keys = list(waiting.values_list("pk", flat=True))
    place = min(sum(key < opened.pk for key in keys), len(keys) - 1) if opened and keys else 0
    start = place - place % frame.PER_PAGE
    end = start + frame.PER_PAGE
    listed = list(waiting.filter(pk__in=keys[start:end]).for_display())
    decided = filters.decided(actor).filter(decided_at__gt=timezone.now() - JUST_DECIDED)
    just_decided = list(decided.for_display().order_by("-decided_at", "pk")[:LISTED_DECIDED])
    is_unfiltered = not (filters.value("kind") or filters.value("group"))
    return {
        "rows": rows(sorted([*listed, *just_decided], key=lambda item: item.pk), actor),
        "older": keys[start - 1] if start else None,
        "newer": keys[end] if end < len(keys) else None,
        "places": f"{start + 1} to {start + len(listed)} of {len(keys)}",
        "newest": Item.objects.aggregate(newest=Max("pk"))["newest"] or 0,
        "folds": summaries.folds(actor, filters.value("project")) if is_unfiltered else [],
        **_filter_context(actor, filters),
    }


def rows(items: list[Item], actor: Actor) -> list[Row]:
    decided = [item.pk for item in items if not item.is_pending] if actor.is_owner else []
    answers = RowChange.objects.filter(record_type=Item.type_name(), before__has_key="status")
    entries = answers.filter(record_id__in=decided).select_related("change__author").order_by("pk")
    last_changes = {entry.record_id: entry.change for entry in entries}
    own = {pk: change for pk, change in last_changes.items() if change.batch and change.author.is_that_of(actor)}
    together = answers.filter(change__batch__in=[change.batch for change in own.values()])
    sizes = dict(together.values_list("change__batch").annotate(Count("change", distinct=True)))
    return [
        Row(item, title, own[item.pk].code, sizes[own[item.pk].batch]) if item.pk in own else Row(item, title)
        for item, title in descriptions.with_headlines(items)
    ]


def _filter_context(actor: Actor, filters: InboxFilter) -> dict[str, Any]:
    waiting = Item.objects.waiting_for(actor)
    by_project = (
        waiting.values_list("project", "project__name").annotate(count=Count("pk")).order_by("-count", "project")
    )
    by_kind: dict[str, int] = dict(filters.items(actor, but="kind").values_list("kind").annotate(Count("pk")))

    def is_worth_a_filter(kind: str) -> bool:
        return by_kind.get(kind, 0) > (0 if kind == filters.value("kind") else 1)

    return {
        "filters": filters,
        "by_project": list(by_project[:LISTED_FILTERS]),
        "by_kind": [(kind, label, by_kind[kind]) for kind, label in kind_choices() if is_worth_a_filter(kind)],
        "groups": list(filters.items(actor, but="group").groups().items())[:LISTED_FILTERS],
    }
