"""The lines of the brief that are FlowState's own words. They stand outside the fence, so they quote no record."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from identity.actor import Actor
from memory.models import Change, Project, Rule
from memory.models.journal import RECENT_DELETES
from memory.models.projects import EVERYWHERE_NAME
from memory.recall.brief import queries
from memory.recall.brief.queries import Dispute
from memory.recall.past import Past
from memory.text.limits import one_line

STALE_SHOWN = 5
CONFLICTS_SHOWN = 3


class Visit(NamedTuple):
    """What the reader's session knows. It is empty if the database was too busy to note the visit."""

    session: int | None = None
    news: str = ""
    last_brief: datetime | None = None

    def lines(self) -> list[str]:
        return [line for line in (self.session and f"Session #{self.session}", self.news) if line]


def rules(project: Project, everywhere: int | None, as_of: datetime | None = None) -> list[str]:
    """Whole, and outside the fence: unlike records, they are instructions, and the owner's."""
    projects = (project.pk, everywhere or project.pk)
    if as_of:
        in_force = (rule for rule in Past(as_of, projects).every(Rule) if not rule.removed_at)
        found = [(rule.project_id, rule.pk, rule.text, rule.confirmed_by_id) for rule in in_force]
    else:
        found = queries.rules(projects)
    lines = [
        f"- R{number} {text} ({'set by the user' if confirmed else 'added by an app, not yet confirmed by the user'}"
        f"{'' if origin == project.pk else f', in {EVERYWHERE_NAME}'})"
        for origin, number, text, confirmed in sorted(found, key=lambda rule: rule[0] == project.pk)
    ]
    return ["Hard rules at that time:" if as_of else "HARD RULES, never to be broken:", *lines] if lines else []


def conflicts(project: Project, disputes: list[Dispute]) -> list[str]:
    more = project.conflicts.open().count() - CONFLICTS_SHOWN if len(disputes) > CONFLICTS_SHOWN else 0
    pairs = ", ".join(dispute.pair for dispute in disputes[:CONFLICTS_SHOWN])
    return [f"Possible conflicts: {pairs}{f' and {more} more' * (more > 0)}. The user settles them."] * bool(pairs)


def deletes(project: Project, most: int) -> list[str]:
    if not any(at >= timezone.now() - RECENT_DELETES for (at,) in queries.last_delete(project.pk)):
        return []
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
    too_old = timezone.now() - timedelta(days=settings.STALE_DAYS)
    oldest = [(kind, number) for kind, number, at in queries.least_fresh(project.pk, STALE_SHOWN + 1) if at < too_old]
    if not oldest:
        return []
    named = ", ".join(f"{kind} #{number}" for kind, number in oldest[:STALE_SHOWN])
    more = " and more" * (len(oldest) > STALE_SHOWN)
    return [f'Not checked for {settings.STALE_DAYS} days: {named}{more}. See manage_memory(action="stale").']


def _delete_line(change: Change) -> str:
    who = one_line(str(change.author), 30)
    return f"Deleted on {change.recorded_at:%Y-%m-%d} by {who}: {change.reference}. To undo: {change.undo_call}"
