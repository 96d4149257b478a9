import re
import secrets
from functools import partial
from typing import Annotated

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import call_log, flowstate2
from flowstate_site.mcp.actions.common import AsOf
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import notices, review_links
from memory.git import paths
from memory.recall import brief
from memory.text import limits, times
from memory.work import loaded_lines, projects, ties
from relay.sync import arrivals
from review import briefing

start_here = Tool("start_here", "Read a project's brief", profile=Profile.CORE, always_loaded=True)


@start_here.action(effect=Effect.READ)
def read_brief(
    call: Call,
    project: Annotated[str, Arg("Omit to go by folder.", notes="Give its name or id.")] = "",
    folder: Annotated[
        str, Arg("Your working folder.", notes="It finds the project if that is not named.", limit=paths.LIMIT)
    ] = "",
    size: Annotated[
        str, Arg(notes="1,500, 4,000 (default) or 12,000 characters.", choices=list(brief.SIZES))
    ] = "standard",
    focus: Annotated[str, Arg("Your task and its files.", limit=limits.QUERY)] = "",
    as_of: AsOf = "",
) -> Reply:
    """Call this first. Reads the user's project memory from all their AI apps: hard rules, handoffs, open work and
    decisions.

    The brief also has recent changes and learnings.
    """
    moment = times.as_of(as_of)
    try:
        found, found_by = projects.guess(project, folder, actor=call.actor)
    except Refusal as refusal:
        if refusal.code == "flowstate_unavailable":  # The project is only closed for a while, so no other is offered.
            raise
        arrivals.note_brief(call.actor.window, None)
        has_no_projects = not refusal.extras["candidates"]
        advice = flowstate2.import_advice() if has_no_projects and call.actor.on_this_computer else []
        return Reply(brief.project_list(refusal, size, actor=call.actor, notices=notices.for_brief(), advice=advice))
    if moment:
        find_loaded = partial(loaded_lines.find, found, [folder], actor=call.actor)
        text, _, quoted = brief.write_as_of(
            found, size, moment, actor=call.actor, focus=focus, notices=notices.for_brief(), find_loaded=find_loaded
        )
        return Reply(text, project=found, read=quoted)
    arrivals.note_brief(call.actor.window, found)
    # Without an MCP session, only the handle that the app passes back as `window` tells one chat from another.
    lines = [_about_the_window(call.handle or secrets.token_hex(4))] if call.stateless else []
    if found_by is projects.FoundBy.FOLDER_NAME and call.actor.on_this_computer:
        lines.append("Found by the folder's name alone. If it is right, give manage_projects update that `folder`.")
    clone = ties.working_copy(found, folder, actor=call.actor)
    visit = call_log.record_visit(found, call.actor, str(clone or ""))
    where = partial(review_links.for_brief, call, found.pk)
    text, _, quoted = briefing.render(
        found,
        size,
        actor=call.actor,
        focus=focus,
        visit=visit,
        notices=notices.for_brief(),
        first_lines=lines,
        where_to_decide=where,
        clone=clone,
        folder=folder,
    )
    return Reply(text, project=found, read=quoted)


def _about_the_window(handle: str) -> str:
    """Tell the app to pass its handle back.

    This line is outside the block that marks stored text as untrusted, so it never repeats a handle the app made up.
    """
    argument = f'window="{handle}"' if re.fullmatch("[0-9a-f]{8}", handle) else "the same `window`"
    return f"Pass {argument} with your FlowState calls in this chat."
