"""Adding, editing and finding components, which are the named parts of a project."""

from django.db.models import QuerySet

from flowstate_site.lib.db.prepared import prepared_objects
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Component, Project
from memory.models.links import SHARING
from memory.recall import lookup
from memory.text import names


def add(
    project: Project, name: str, *, description: str = "", parent_id: int | None = None, actor: Actor
) -> Saved[Component]:
    name = names.clean(name)
    with journal.change(actor, project=project) as change:
        _check_name_is_free(project, name)
        parent = find(project, parent_id, actor=actor) if parent_id else None
        component = change.create(
            Component(project=project, parent=parent, name=name, key=names.key(name), description=description)
        )
    return Saved(component, change.receipt)


def edit(change: OpenChange, component: Component, values: dict[str, str]) -> None:
    """Set any of `name`, `description` and `status`."""
    if "name" in values:
        name = names.clean(values["name"])
        _check_name_is_free(component.project, name, renaming=component)
        values = values | {"name": name, "key": names.key(name)}
    change.update(component, **values)


def find(project: Project, component_id: int, *, actor: Actor, or_shared: bool = False) -> Component:
    if or_shared and (shared := shared_with(project, actor).filter(pk=component_id).first()):
        return shared
    if not Component.objects.visible_to(actor).filter(pk=component_id).exists():
        raise _not_found(project, f"#{component_id}")
    return lookup.one(Component, project, component_id, actor)


@prepared_objects
def _with_key(project: int, key: str, /) -> QuerySet[Component]:
    return Component.objects.filter(project=project, key=key)


def find_by_name(project: Project, name: str) -> Component:
    if found := _with_key(project.pk, names.key(name)):
        return found[0]
    raise _not_found(project, f'"{name}"')


def find_or_add(
    change: OpenChange, project: Project, name: str, *, actor: Actor, present: Component | None = None
) -> Component:
    """Find the component by name, or add it. `present` comes first, then the project's own, then a shared one."""
    name = names.clean(name, "component")
    key = names.key(name)
    if present and present.key == key:
        return present
    if own := _with_key(project.pk, key):
        return own[0]
    shared = shared_with(project, actor).filter(key=key).order_by("pk")
    found = None if name == Component.DEFAULT_NAME else shared.first()
    return found or change.create(Component(project=project, name=name, key=key))


def shared_with(project: Project, actor: Actor) -> QuerySet[Component]:
    """Return the components of other projects that this project is linked to."""
    links = project.links.live().filter(link_type__in=SHARING)
    # A closed project may keep its components, and this one must not get namesakes of them meanwhile.
    return Component.objects.among(actor.projects).filter(pk__in=links.values("to_component")).exclude(project=project)


def _not_found(project: Project, reference: str) -> Refusal:
    return Refusal(
        "component_not_found",
        f"{project.name} has no component {reference}.",
        "Use one of its components.",
        components=[f"#{part.pk} {part.name}" for part in project.components.order_by("key")[:60]],
    )


def _check_name_is_free(project: Project, name: str, *, renaming: Component | None = None) -> None:
    holder = project.components.filter(key=names.key(name)).first()
    if holder and holder != renaming:
        raise Refusal(
            "name_taken",
            f'Component #{holder.pk} of {project.name} is already called "{holder.name}".',
            "Use it, or choose another name.",
        )
