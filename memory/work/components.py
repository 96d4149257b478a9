"""The parts of a project."""

from identity.actor import Actor
from identity.refusal import Refusal
from memory import journal
from memory.journal import OpenChange, Saved
from memory.models import Component, Project
from memory.text import names


def add(
    project: Project, name: str, *, description: str = "", parent_id: int | None = None, actor: Actor
) -> Saved[Component]:
    name = names.clean(name)
    with journal.change(actor, project=project) as change:
        _check_name_is_free(project, name)
        parent = find(project, parent_id) if parent_id else None
        component = change.create(
            Component(project=project, parent=parent, name=name, key=names.key(name), description=description)
        )
    return Saved(component, change.receipt)


def update(project: Project, component_id: int, *, actor: Actor, **values: str) -> Saved[Component]:
    """Set any of `name`, `description` and `status`."""
    with journal.change(actor, project=project) as change:
        component = find(project, component_id)
        if "name" in values:
            name = names.clean(values["name"])
            _check_name_is_free(project, name, renaming=component)
            values |= {"name": name, "key": names.key(name)}
        change.update(component, **values)
    return Saved(component, change.receipt)


def find(project: Project, component_id: int) -> Component:
    if component := project.components.filter(pk=component_id).first():
        return component
    raise Refusal(
        "component_not_found",
        f"{project.name} has no component #{component_id}.",
        "Use the id of one of its components.",
        components=[f"#{part.pk} {part.name}" for part in project.components.order_by("key")[:60]],
    )


def find_or_add(change: OpenChange, project: Project, name: str) -> Component:
    name = names.clean(name, "component")
    key = names.key(name)
    return project.components.filter(key=key).first() or change.create(Component(project=project, name=name, key=key))


def _check_name_is_free(project: Project, name: str, *, renaming: Component | None = None) -> None:
    holder = project.components.filter(key=names.key(name)).first()
    if holder and holder != renaming:
        raise Refusal(
            "name_taken",
            f'Component #{holder.pk} of {project.name} is already called "{holder.name}".',
            "Use it, or choose another name.",
        )
