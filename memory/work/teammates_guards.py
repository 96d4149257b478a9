"""The guards as a team's server publishes them for a teammate's computer."""

from identity.actor import Actor
from memory.db import guard_file
from memory.guards import published
from memory.guards.published import Published, Tie
from memory.models import Folder, Project, Rule
from memory.work.ties import COMMON_FOLDERS


def for_key(actor: Actor) -> Published:
    """Return the guards of the projects that the actor may see. Everywhere's are in every brief, and so for all."""
    visible = Project.objects.even_if_closed(actor)
    rules = guard_file.guards_of(Rule.objects.of(*visible))
    if not rules:
        return published.NONE
    # The guards of a closed project still hold.
    with_remote = Folder.objects.among(actor.projects).exclude(remote="").order_by("pk")
    ties = [Tie(row.project_id, row.remote, row.subfolder) for row in with_remote]
    untied = visible.filter(pk__in={rule.project for rule in rules}, folders=None).exclude(key__in=COMMON_FOLDERS)
    return Published(rules, ties, dict(untied.order_by("pk").values_list("key", "pk")))
