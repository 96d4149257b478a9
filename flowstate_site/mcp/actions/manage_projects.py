from typing import Annotated

from flowstate_site.mcp.actions import common
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Tool
from flowstate_site.mcp.wording import answers, rows
from memory.git import paths
from memory.models import Component, Project
from memory.text import limits
from memory.work import components, projects, ties
from review import intake

Description = Annotated[str, Arg(limit=limits.DESCRIPTION)]
Folder = Annotated[str, Arg("The repository's full path.", limit=paths.LIMIT)]

manage_projects = Tool("manage_projects", "Projects", "Projects and their components.")


@manage_projects.action("list", effect=Effect.READ, self_evident=True)
def list_projects(call: Call, status: Project.Status | None = None, offset: int = 0) -> Reply:
    """Last changed first."""
    chosen = Project.objects.visible_to(call.actor).last_changed_first().filter(**common.given(status=status))
    return Reply(answers.paginate(call, chosen, rows.project, offset=offset))


@manage_projects.action("create", effect=Effect.ADDITIVE)
def create(call: Call, name: str, description: Description = "", folder: Folder = "") -> Reply:
    """Only if no existing project fits."""
    saved = projects.create(name, description=description, folder=folder, actor=call.actor)
    return Reply(_with_folders(call, saved.row), saved.receipt, project=saved.row)


@manage_projects.action("update", effect=Effect.DESTRUCTIVE)
def update(
    call: Call,
    project: Project,
    name: str = "",
    description: Description = "",
    status: Project.Status | None = None,
    folder: Folder = "",
) -> Reply:
    """Status: active, paused, completed or archived."""
    values = common.given(name=name, description=description, status=status, folder=folder)
    done, queued = intake.update(project, values, actor=call.actor)
    return common.edited(_with_folders(call, project), done.receipt, queued)


@manage_projects.action("list_components", effect=Effect.READ, self_evident=True)
def list_components(call: Call, project: Project, offset: int = 0) -> Reply:
    """By name."""
    return Reply(answers.paginate(call, project.components.order_by("key"), rows.component, offset=offset))


@manage_projects.action("add_component", effect=Effect.ADDITIVE, self_evident=True)
def add_component(
    call: Call, project: Project, name: str, description: Description = "", parent_component_id: int | None = None
) -> Reply:
    """Components can nest."""
    saved = components.add(project, name, description=description, parent_id=parent_component_id, actor=call.actor)
    return Reply(rows.component(saved.row), saved.receipt)


@manage_projects.action("update_component", effect=Effect.DESTRUCTIVE)
def update_component(
    call: Call,
    project: Project,
    component_id: int,
    name: str = "",
    description: Description = "",
    status: Component.Status | None = None,
) -> Reply:
    """Status: planning to deprecated."""
    component = components.find(project, component_id, actor=call.actor)
    values = common.given(name=name, description=description, status=status)
    done, queued = intake.update(component, values, actor=call.actor)
    return common.edited(rows.component(component), done.receipt, queued)


@manage_projects.action("delete", effect=Effect.DESTRUCTIVE, repeatable=True)
def delete(call: Call, project: Project) -> Reply:
    """A whole project, only if the user asks. Can be undone."""
    return common.delete(call, project, project)


@manage_projects.action("delete_component", effect=Effect.DESTRUCTIVE, repeatable=True)
def delete_component(call: Call, project: Project, component_id: int) -> Reply:
    """Only if the user asks. Its records stay."""
    return common.delete(call, components.find(project, component_id, actor=call.actor), project)


def _with_folders(call: Call, project: Project) -> answers.Row:
    tied = ties.paths_of(project)[::-1] if call.actor.on_this_computer else []
    return rows.project(project) | answers.non_empty(folders=answers.within(tied, 5_000))
