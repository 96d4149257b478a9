"""What the journal keeps from a sign-in that is limited to some projects."""

from django.db.models import Q

from identity.actor import Actor
from memory.models import Project, RowChange


def projects(actor: Actor) -> set[int]:
    """Return the keys of the projects that the actor may not see, deleted ones included."""
    if actor.projects is None:
        return set()
    once = RowChange.objects.filter(record_type="project").exclude(subject__in=actor.projects)
    now = Project.objects.exclude(uuid__in=actor.projects)
    return {*once.values_list("key", flat=True), *now.values_list("pk", flat=True)}


def links(actor: Actor) -> Q:
    """Return a filter for changes or entries about a link, past or present, with an end in a hidden project."""
    if not (others := sorted(projects(actor))):
        return Q(pk__in=[])
    made = RowChange.objects.filter(Q(project__in=others) | Q(after__to_project_id__in=others), record_type="link")
    return Q(record_type="link", record_id__in=made.values("record_id"))
