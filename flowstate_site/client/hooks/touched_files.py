"""The files that a tool call reads or edits."""

import os

from flowstate_site.client.hooks import tool_calls
from flowstate_site.client.hooks.events import Event
from memory.git import file_names, paths
from memory.guards.disk import full_path

READING_PROGRAMS = {"cat", "sed", "head", "tail", "nl", "less", "more", "bat", "awk", "get-content", "gc", "type"}
COMMAND_CHARACTERS = 10_000
MOST_NAMES = 200


def of(event: Event) -> list[str]:
    """Return their full paths, each once."""
    folder = tool_calls.folder_of(event)
    if tool_calls.is_patch(event):
        found = _patched(tool_calls.patch_of(event), folder)
    elif event.tool in tool_calls.READERS | tool_calls.EDITORS:
        found = [full_path(name, folder) for name in tool_calls.files_named(event)[:MOST_NAMES] if "*" not in name]
    elif event.tool in tool_calls.SHELLS:
        found = _read_by(event, folder) + _patched(tool_calls.command_of(event), folder)
    else:
        return []
    return [path for path in dict.fromkeys(found) if len(path) <= paths.LIMIT]


def _patched(patch: str, folder: str) -> list[str]:
    return [full_path(name, folder) for name in file_names.in_patch(patch)[:MOST_NAMES]]


def _read_by(event: Event, start: str) -> list[str]:
    """Return the files that are given to a program such as `cat`. Only the disk tells a file from sed's script."""
    from memory.guards import shell  # The hooks for all other events are spared its import.

    line, found = tool_calls.command_of(event)[:COMMAND_CHARACTERS], []
    is_powershell = tool_calls.is_for_powershell(event)
    for command in shell.commands_in(line, start, is_powershell=is_powershell, variables=event.variables):
        program, *words = command.words
        if paths.last_part(program).lower() in READING_PROGRAMS:
            for word in words[:MOST_NAMES]:
                # Claude Code gives the folder in which the command ended, which has had the `cd` already.
                found += list(filter(_is_file, (full_path(word, command.folder), full_path(word, start))))[:1]
    return found


def _is_file(path: str) -> bool:
    return not paths.is_on_network(path) and os.path.isfile(path)  # noqa: PTH113 - Path's version can raise
