"""The tool for attachments. Like the other specialist tools, it is listed only in the full profile."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated

from flowstate_site.mcp.actions import common, specialist
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import answers, specialist_rows
from memory.git import paths
from memory.models import Attachment, Kind, Project
from memory.recall import lookup
from memory.text import limits
from memory.work import attachments

MOST_SECTIONS = 50

manage_files = Tool(
    "manage_files", "Attached files", "Files kept with a project, such as logs and specifications.", Profile.FULL
)


@manage_files.action("list", effect=Effect.READ)
def list_files(
    call: Call,
    project: Project | None = None,
    component_id: int | None = None,
    problem_id: int | None = None,
    offset: int = 0,
) -> Reply:
    """List the attached files, newest first."""
    filters = common.given(project=project, component=component_id, problem__number=problem_id)
    chosen = Attachment.objects.visible_to(call.actor).filter(**filters).select_related("problem")
    return specialist.listing(call, chosen.order_by("-pk"), offset)


@manage_files.action("search", effect=Effect.READ)
def search(
    call: Call,
    query: Annotated[str, Arg(limit=limits.QUERY)],
    project: Project | None = None,
    file_types: Annotated[Sequence[str], Arg("File endings, such as md or log.")] = (),
    limit: Annotated[int, Arg(ceiling=MOST_SECTIONS)] = 10,
    offset: int = 0,
) -> Reply:
    """Find all of the words in attached text files. To search records, use the search tool."""
    types = {name.strip(". ").lower() for name in file_types}
    chosen = Attachment.objects.visible_to(call.actor).filter(**common.given(project=project)).order_by("-pk")
    sections = attachments.search((file for file in chosen if not types or file.file_type in types), query)
    found = [_section(call, section) for section in islice(sections, offset, offset + limit + 1)]
    page = answers.page(call, found[:limit], total=offset + len(found), offset=offset)
    note = "`total` counts only as far as was looked." if len(found) > limit else ""
    return Reply({"records_are": answers.RECORDS_ARE, **page, **answers.non_empty(note=note)})


@manage_files.action("attach", effect=Effect.ADDITIVE)
def attach(
    call: Call,
    project: Project,
    file_path: Annotated[str, Arg(limit=paths.LIMIT)],
    component_id: int | None = None,
    problem_id: int | None = None,
    user_description: Annotated[str, Arg(limit=limits.NOTE)] = "",
    tags: Annotated[Sequence[str], Arg(limit=40)] = (),
    copy_to_bundle: Annotated[bool, Arg("Keep a copy (default). False only notes where the file is.")] = True,
) -> Reply:
    """Attach a file on this computer, of up to 50 MB."""
    saved = attachments.attach(
        project,
        file_path,
        copy=copy_to_bundle,
        component=specialist.component(call, project, component_id),
        problem=lookup.record(project, Kind.PROBLEM, problem_id, call.actor) if problem_id else None,
        description=user_description,
        tags=tags,
        actor=call.actor,
    )
    return common.saved(call, saved)


@manage_files.action("remove", effect=Effect.DESTRUCTIVE, repeatable=True)
def remove(
    call: Call,
    project: Project,
    attachment_id: int,
    delete_file: Annotated[bool, Arg("Delete FlowState's copy too. Never deletes the original.")] = False,
) -> Reply:
    """Remove an attachment, only if the user asks. Can be undone."""
    row = lookup.one(Attachment, project, attachment_id, call.actor)
    reply = common.delete(call, row, project)
    assert isinstance(reply.body, dict)
    if delete_file:  # If the delete waits for review, the row still exists and `drop_copy` does nothing.
        reply.body["file_deleted"] = attachments.drop_copy(row)
    return reply


def _section(call: Call, section: attachments.Section) -> answers.Row:
    """Word a search hit. The keys are FlowState 2.4's, which has both `id` and `attachment_id`."""
    all_fields, _ = specialist_rows.in_full(section.attachment, call.actor)
    file = {
        key: all_fields[key] for key in ("id", "file_name", "file_path", "file_type", "project_id") if key in all_fields
    }
    lines = {"location_type": "lines", "start_location": section.first_line, "end_location": section.last_line}
    return {**file, "attachment_id": section.attachment.pk, **lines, "excerpt": section.excerpt}
