"""When a shared component changes, the other projects that share it are told."""

from collections.abc import Iterator

from django.db.models import Max, Q

from flowstate_site.lib.db.prepared import Query, prepared
from identity import keys
from memory.db import kept_out
from memory.models import Alert, Component, Kind, Link, LinkType, Project, Record
from memory.models.links import SHARING
from memory.models.projects import EVERYWHERE


def projects_to_alert(record: Record) -> Iterator[tuple[Project, bool]]:
    """Yield each project to alert about a new record, and whether it also needs a todo."""
    component = record.component
    if component is None or record.kind not in (Kind.CHANGE, Kind.DECISION):
        return
    sharing = {pk for ends in _sharing_projects(component.pk) for pk in ends} - {record.project_id}
    if not sharing:
        return
    for project in Project.objects.among(None).filter(pk__in=sharing).exclude(uuid=EVERYWHERE).order_by("pk"):
        yield project, not _already_knows(project, component)


def all_readers_see(project: Project, other: Project) -> bool:
    """Whether every sign-in and every computer that may read the project may read the other too."""
    if other.uuid in (private := kept_out.load()) and project.uuid not in private:
        return False
    limited = keys.in_force().filter(projects__isnull=False).values_list("projects", flat=True)
    return all(str(other.uuid) in allowed for allowed in limited if allowed and str(project.uuid) in allowed)


@prepared
def _sharing_projects(component: int, /) -> Query:
    links = Link.objects.live().filter(
        Q(to_component=component, link_type__in=SHARING) | Q(from_component=component, link_type=LinkType.SAME_AS)
    )
    return links.values_list("project", "to_project")


def _already_knows(project: Project, component: Component) -> bool:
    """Return whether an earlier alert about the component is still unread, or its update todo still open."""
    earlier = Alert.objects.filter(project=project, component=component)
    last_brief = project.sessions.aggregate(at=Max("briefed_at"))["at"]
    unseen = earlier.filter(created_at__gt=last_brief) if last_brief else earlier
    return unseen.exists() or earlier.filter(todo__pressure__gt=0).exists()
