"""Logging the calls that guards have stopped."""

from collections.abc import Sequence
from datetime import UTC, datetime

from django.utils import timezone

from flowstate_site.lib.db import locks
from identity.actor import Actor, label
from memory.db import guard_file
from memory.guards import stops
from memory.guards.stops import Stop
from memory.models import Project, Rule, StoppedCall
from memory.work import usage_log


def collect() -> None:
    """Move into the log what the hook on this computer has noted."""
    file = guard_file.path()
    if stops.waiting(file):
        with locks.process_lock("stops"), stops.taken(file) as found:
            save(found)


def save(found: Sequence[Stop], *, sent_by: Actor | None = None) -> None:
    """Log the stops. Those that a teammate has sent count only for projects that their key may see."""
    visible = Project.objects.even_if_closed(sent_by) if sent_by else Project.objects.all()
    projects = set(visible.values_list("pk", flat=True))
    homes = dict(Rule.objects.of(*visible).values_list("pk", "project"))
    now, calls = timezone.now().timestamp(), []
    for stop in found:
        if stop.rule in homes and stop.at > 0:
            at = datetime.fromtimestamp(min(stop.at, now), UTC)
            calls.append(
                StoppedCall(
                    at=at,
                    week=usage_log.week_of(at),
                    # A call outside all projects is listed with its rule, which is then one of Everywhere's.
                    project_id=stop.project if stop.project in projects else homes[stop.rule],
                    rule_id=stop.rule,
                    pattern=label(stop.pattern)[:12],
                    app=usage_log.app_name(label(stop.app), sent_by.sign_in if sent_by else ""),
                )
            )
    StoppedCall.objects.bulk_create(calls)
