"""Refusing a tool call that a guard forbids. The hook never approves one: it refuses, or says nothing."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from flowstate_site.client.hooks import tool_calls
from flowstate_site.client.hooks.events import Event, text_in
from flowstate_site.client.hooks.marks import digest
from flowstate_site.lib import home, options
from flowstate_site.lib.refusal import Refusal
from memory.guards import disk, published, stops

if TYPE_CHECKING:
    from memory.guards.verdict import Match

FILES_SEARCHED = 50_000


def reason_to_refuse(event: Event) -> str:
    """Return what to tell the model if the call must not run, and otherwise ""."""
    if event.tool not in tool_calls.SHELLS | tool_calls.EDITORS | tool_calls.PATCHERS:
        return ""
    file = published.file_in_use()
    try:
        guards = published.read(file)
        match = _first_match(event, guards) if guards.rules else None
    except Exception:
        published.note_lapse()  # The call goes on, and the next brief says that it was not checked.
        raise
    if match is None:
        return ""
    with suppress(OSError, Refusal):  # A full disk must not let the call through.
        stop = stops.Stop(time.time(), event.dialect.app, match.rule.number, match.project, stops.digest(match.pattern))
        stops.note(stop, file, _identify(event))
    return _reason(match)


def _first_match(event: Event, guards: published.Published) -> "Match | None":
    from memory.guards import verdict, writes  # Where there is no guard, no call pays for these.

    def locate(folder: str) -> verdict.Location:
        from memory.guards import places  # Few calls fit a pattern, and only those need it.

        return places.locate(folder, guards)

    folder = tool_calls.folder_of(event)
    if event.tool in tool_calls.SHELLS:
        is_powershell = tool_calls.is_for_powershell(event)
        calls = [
            verdict.Call.of_line(line, folder, is_powershell=is_powershell) for line in tool_calls.commands_of(event)
        ]
        call = verdict.Call(
            commands=[command for each in calls for command in each.commands],
            writes=[write for each in calls for write in each.writes],
        )
    elif tool_calls.is_patch(event):
        call = verdict.Call(writes=writes.by_patch(tool_calls.patch_of(event), folder))
    else:
        call = verdict.Call(writes=[writes.to_file(name, folder) for name in _files_edited(event, folder)])
    # Claude Code's `cwd` follows the model's `cd`, and this variable keeps the folder that the chat began in.
    chats_folders = [*event.folders, *filter(None, [event.variables.get("CLAUDE_PROJECT_DIR")])]
    holding = [rule for rule in guards.rules if not rule.is_lifted]
    return next(verdict.matches(call, holding, chats_folders, locate), None)


def _files_edited(event: Event, folder: str) -> list[str]:
    """If Gemini CLI is to change a file that is not there, it looks below the folder for one whose path ends so."""
    names = tool_calls.files_named(event)
    if event.tool != "replace" or not names or disk.exists(disk.full_path(names[0], folder)):
        return names
    ending = os.sep + os.path.normpath(names[0])
    return [*names, *(name for name in disk.Look(FILES_SEARCHED).below(folder) if name.endswith(ending))]


def _identify(event: Event) -> str:
    call_id = text_in(event.sent, "tool_use_id", "toolUseId")
    return digest(event.session, call_id, event.arguments) if call_id else os.urandom(6).hex()


def _reason(match: "Match") -> str:
    lifting = home.in_this_profile(f"`flowstate rules lift {match.rule.number}`")
    if options.SERVER.get():
        lifting += " on the team's server"
    return (
        f"FlowState stopped this call, and none of it was run. It would break the user's hard rule "
        f"R{match.rule.number}: {match.rule.text}\n"
        f"That rule forbids {match.forbidden}. Do not get round it in another way. If the task needs it, "
        f"tell the user, who can allow it for an hour with {lifting}."
    )
