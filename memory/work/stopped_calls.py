"""The log of the calls that guards have stopped."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from django.utils import timezone

from flowstate_site.lib.db import locks
from identity import activity
from identity.actor import Actor, label
from memory.guards import published, stops
from memory.guards.stops import Stop
from memory.models import Project, Rule, StoppedCall


class Stopped(NamedTuple):
    call: StoppedCall
    rule: Rule | None
    """It is None if the rule has been erased, or deleted with its project."""

    @property
    def command(self) -> str:
        return self._among(self.rule.blocked_commands if self.rule else ())

    @property
    def path(self) -> str:
        return self._among(self.rule.blocked_paths if self.rule else ())

    def _among(self, patterns: Sequence[str]) -> str:
        return next((pattern for pattern in patterns if stops.digest(pattern) == self.call.pattern), "")


def collect() -> None:
    """Move into the log what the hook on this computer has noted."""
    file = published.local_file()
    if stops.waiting(file):
        with locks.process_lock("stops"), stops.taken(file) as found:
            save(found)


def save(found: Sequence[Stop], *, sent_by: Actor | None = None) -> None:
    """Log the stops. Of those that a teammate has sent, only the ones in projects that their key may see count."""
    projects = Project.objects.visible_to(sent_by) if sent_by else Project.objects.all()
    known = set(projects.values_list("pk", flat=True))
    homes = dict(Rule.objects.values_list("pk", "project"))
    now = timezone.now().timestamp()
    StoppedCall.objects.bulk_create(
        StoppedCall(
            at=datetime.fromtimestamp(min(stop.at, now), UTC),
            project_id=project,
            rule_id=stop.rule,
            pattern=stop.pattern[:12],
            app=label(stop.app),
        )
        for stop in found
        # A call outside all projects is listed with the rule, which is then one of Everywhere's.
        if stop.rule in homes and stop.at > 0 and (project := stop.project or homes[stop.rule]) in known
    )


def with_rules(calls: Sequence[StoppedCall]) -> list[Stopped]:
    rules = Rule.objects.in_bulk({call.rule_id for call in calls})
    return [Stopped(call, rules.get(call.rule_id)) for call in calls]


def prune() -> int:
    surplus = StoppedCall.objects.order_by("-pk").values_list("pk", flat=True)[StoppedCall.MOST :].first()
    old = StoppedCall.objects.filter(at__lt=activity.oldest_kept()) | StoppedCall.objects.filter(pk__lte=surplus or 0)
    return old.delete()[0]
