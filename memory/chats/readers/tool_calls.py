"""Which of a model's tool calls edit a file, make a commit or log to FlowState. Nothing else is kept of a call."""

import json
import re
from collections.abc import Iterator
from typing import Any

from memory.chats.events import Act, Did
from memory.git import file_names

EDITORS = {
    *("Edit", "Write", "MultiEdit", "NotebookEdit"),  # Claude Code's.
    *("StrReplace", "Delete", "EditNotebook"),  # Cursor has these, and Write.
    *("replace", "write_file"),  # Gemini CLI's.
}
PATCHERS = {"apply_patch", "ApplyPatch"}
SHELLS = {"Bash", "PowerShell", "Shell", "shell", "shell_command", "exec_command", "run_shell_command"}
SAVING_ACTIONS = {"manage_handoffs": "leave", "manage_todos": "handoff", "manage_problems": "solve"}
"""Beside log_work, these tell the next chat how the work went. Picking up a handoff or claiming a todo does not."""

_PATH_FIELDS = ("file_path", "path", "notebook_path", "target_notebook")
_GIT_COMMIT = re.compile(r"\bgit(?: +-[cC] +\S+){0,9} +commit\b")


def acts(call: str, tool: str, arguments: Any) -> Iterator[Did]:
    if tool in EDITORS:
        yield from (Did(Act.EDIT, call, arguments[field]) for field in _PATH_FIELDS if field in arguments)
    elif tool in PATCHERS:
        yield from (Did(Act.EDIT, call, path) for path in file_names.in_patch(_as_text(arguments)))
    elif tool in SHELLS and _GIT_COMMIT.search(_as_text(arguments)):
        yield Did(Act.COMMIT, call)
    elif _saves(tool, arguments):
        yield Did(Act.SAVE, call)


def _as_text(arguments: Any) -> str:
    """Return the command or the patch, which may be the only argument, a named one, or a list of words."""
    if isinstance(arguments, dict):
        arguments = next((arguments[name] for name in ("command", "cmd", "input", "patch") if name in arguments), "")
    return "\n".join(arguments) if isinstance(arguments, list) else str(arguments)


def _saves(tool: str, arguments: Any) -> bool:
    """Each app puts the server's name before the tool's in a way of its own."""
    for name, action in SAVING_ACTIONS.items():
        if tool.endswith(name):
            return bool((json.loads(arguments) if isinstance(arguments, str) else arguments).get("action") == action)
    return tool.endswith("log_work")
