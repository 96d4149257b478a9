"""What the brief says about the queue. Memory lays the brief out, and is handed these."""

from django.db.models import Count

from memory.models import Project
from memory.recall.prepared import Query, prepared
from review import safeguards
from review.models import Item, ItemKind


@prepared
def _waiting(project: int) -> Query:
    return Item.objects.pending().filter(project=project).values("project").annotate(n=Count("pk")).values_list("n")


@prepared
def _last_kept_summary(project: int) -> Query:
    kept = Item.objects.filter(project=project, kind=ItemKind.SESSION_SUMMARY, status=Item.Status.APPROVED)
    return kept.order_by("-pk").values_list("summary")[:1]


def status_lines(project: Project) -> list[str]:
    queue = [f"Review queue: {count} waiting for the user (manage_review)" for (count,) in _waiting(project.pk)]
    mode = "everything" if project.is_everywhere else safeguards.in_force(project).level
    return [*queue, f"Review mode: {mode}"]


def last_session(project: Project) -> str:
    return next((summary for (summary,) in _last_kept_summary(project.pk)), "")
