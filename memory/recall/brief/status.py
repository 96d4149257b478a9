"""The lines of the brief that are FlowState's own words. They stand outside the fence, so they quote no record."""

from datetime import datetime
from typing import NamedTuple

from django.conf import settings

from identity.actor import Actor
from memory.models import Change, Project
from memory.text.limits import one_line

STALE_SHOWN = 5


class Visit(NamedTuple):
    """What the reader's session knows. It is empty if the database was too busy to note the visit."""

    session: int | None = None
    news: str = ""
    last_brief: datetime | None = None

    def lines(self) -> list[str]:
        return [line for line in (self.session and f"Session #{self.session}", self.news) if line]


def deletes(project: Project, most: int) -> list[str]:
    recent = Change.objects.recent_deletes().filter(project=project)
    shown = list(recent[: most + 1])
    lines = [_delete_line(change) for change in shown[:most]]
    if len(shown) > most:
        lines[-1] += f" ({recent.count() - most} more in the history)"
    return lines


def deleted_projects(actor: Actor) -> list[str]:
    recent = Change.objects.visible_to(actor).recent_deletes().filter(record_type="project")
    return [_delete_line(change) for change in recent[:2]]


def stale_facts(project: Project) -> list[str]:
    oldest = list(project.records.stale(settings.STALE_DAYS).values_list("kind", "number")[: STALE_SHOWN + 1])
    if not oldest:
        return []
    named = ", ".join(f"{kind} #{number}" for kind, number in oldest[:STALE_SHOWN])
    more = " and more" * (len(oldest) > STALE_SHOWN)
    return [f'Not checked for {settings.STALE_DAYS} days: {named}{more}. See manage_memory(action="stale").']


def _delete_line(change: Change) -> str:
    who = one_line(str(change.author), 30)
    return f"Deleted on {change.recorded_at:%Y-%m-%d} by {who}: {change.reference}. To undo: {change.undo_call}"
