"""The lines of the brief that say how the project stands: its rules, conflicts, deletes and stale facts."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from identity.actor import Actor
from memory.models import Change, Project, Rule
from memory.models.journal import RECENT_DELETES
from memory.models.projects import EVERYWHERE_NAME
from memory.recall.brief import apps, queries
from memory.recall.brief.queries import Dispute
from memory.recall.brief.trimming import Item
from memory.recall.past import Past
from memory.text import times
from memory.text.quoting import Line

STALE_SHOWN = 5
CONFLICTS_SHOWN = 3


class Visit(NamedTuple):
    """What the reader's session knows. A visit is empty if the database was too busy to note it."""

    session: int | None = None
    news: tuple[Item, ...] = ()
    last_brief: datetime | None = None


class Rules(NamedTuple):
    numbered: list[tuple[int, str, bool]]
    owners: list[str]
    """The owner's rules stand outside the fence: they are instructions, and the owner has read every word."""
    apps: list[Line]
    """Rules that FlowState 2 let apps add. Until the owner confirms one, it is an app's text like any other."""


def rules(project: int | None, everywhere: int | None, as_of: datetime | None = None) -> Rules:
    projects = tuple(pk for pk in (project, everywhere) if pk)
    if as_of:
        in_force = (rule for rule in Past(as_of, projects).every(Rule) if not rule.removed_at)
        found = [(rule.project_id, rule.pk, rule.text, rule.confirmed_by_id) for rule in in_force]
    else:
        found = queries.rules(projects)
    owners, others = [], []
    for origin, number, text, confirmed in sorted(found, key=lambda rule: rule[0] == project):
        where = "" if origin == project else f", in {EVERYWHERE_NAME}"
        if confirmed:
            owners.append(f"- R{number} {text} (set by the user{where})")
        else:
            others.append(Line(f"- R{number} (added by an app, not yet confirmed by the user{where})", text))
    heading = "Hard rules at that time:" if as_of else "HARD RULES, never to be broken:"
    warning = "Unconfirmed rules at that time:" if as_of else "Unconfirmed rules. Ask the user before you break one:"
    return Rules(
        [(number, text, bool(confirmed)) for _, number, text, confirmed in found],
        [heading, *owners] if owners else [],
        [Line(warning), *others] if others else [],
    )


def first_steps(project: Project, actor: Actor) -> list[str]:
    """Ask the reader of an empty brief to begin the memory. It is at work anyway, so that costs next to nothing."""
    if actor.read_only or project.is_everywhere:
        return []
    lines = [
        "Nothing has been logged here yet. Save with log_work the few decisions and gotchas that you can see in this "
        "project as you work: five at most, only what you are sure of, and no overview of the code."
    ]
    if project.folders.exists() and not project.records.commits().exists():
        lines.append("The user can run `flowstate learn` to bring in the repository's commits and decision records.")
    return lines


def conflicts(project: Project, disputes: list[Dispute]) -> list[str]:
    if not disputes:
        return []
    pairs = ", ".join(dispute.pair for dispute in disputes[:CONFLICTS_SHOWN])
    if len(disputes) > CONFLICTS_SHOWN:
        pairs += f" and {project.conflicts.open().count() - CONFLICTS_SHOWN} more"
    return [f"Possible conflicts: {pairs}. The user settles them. Until then, the user's own words hold."]


def deletes(project: Project, most: int) -> list[Item]:
    if not any(at >= timezone.now() - RECENT_DELETES for (at,) in queries.last_delete(project.pk)):
        return []
    recent = Change.objects.recent_deletes().filter(project=project)
    shown = list(recent[: most + 1])
    items = [_delete_item(change) for change in shown[: most - 1]]
    more = f" ({recent.count() - most} more in the history)" if len(shown) > most else ""
    return items + [_delete_item(change, more) for change in shown[most - 1 : most]]


def deleted_projects(actor: Actor) -> list[Item]:
    recent = Change.objects.visible_to(actor).recent_deletes().filter(record_type="project")
    return [_delete_item(change) for change in recent[:2]]


def stale_facts(project: Project) -> list[str]:
    too_old = timezone.now() - timedelta(days=settings.STALE_DAYS)
    oldest = [(kind, number) for kind, number, at in queries.least_fresh(project.pk, STALE_SHOWN + 1) if at < too_old]
    if not oldest:
        return []
    named = ", ".join(f"{kind} #{number}" for kind, number in oldest[:STALE_SHOWN])
    more = " and more" if len(oldest) > STALE_SHOWN else ""
    return [f'Not checked for {settings.STALE_DAYS} days: {named}{more}. See manage_memory(action="stale").']


def _delete_item(change: Change, more: str = "") -> Item:
    who = apps.name_author(change.author)
    what = f"Deleted on {times.day(change.recorded_at)} by {who.label}: {change.reference}."
    undo = "" if change.author.is_owner else f" To undo: {change.undo_call}"  # No app undoes what the owner did.
    return Item(Line(f"{what}{undo}{more}"), *who.quoted)
