"""What each app sends a hook. Standard library only."""

import json
import sys
from enum import Enum
from functools import partial
from typing import NamedTuple

from flowstate_site.client.hooks.dialects import BEFORE_A_CALL, DIALECTS, Dialect, Message
from flowstate_site.client.hooks.invocation import Invocation
from flowstate_site.lib import decoding, options


class Moment(Enum):
    START = "start"
    PROMPT = "prompt"
    TOOL = "tool"
    SUBAGENT = "subagent"
    COMPACTING = "compacting"
    TURN_END = "turn end"


MOMENTS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "BeforeSubmitPrompt": Moment.PROMPT,
    "BeforeAgent": Moment.PROMPT,
    "PreToolUse": Moment.TOOL,
    "BeforeTool": Moment.TOOL,
    "BeforeShellExecution": Moment.TOOL,
    "pre_run_command": Moment.TOOL,
    "pre_write_code": Moment.TOOL,
    "PostToolUse": Moment.TOOL,
    "PostToolUseFailure": Moment.TOOL,
    "AfterTool": Moment.TOOL,
    "SubagentStart": Moment.SUBAGENT,
    "PreCompact": Moment.COMPACTING,
    "PreCompress": Moment.COMPACTING,
    "Stop": Moment.TURN_END,
    "AfterAgent": Moment.TURN_END,
}
PLUGIN = "claude-plugin"
"""What Claude Code's plugin gives as --app."""
_NAMES = {name.replace("_", "").lower(): name for name in MOMENTS}


def text_in(message: object, *names: str) -> str:
    """Return the first of these fields that holds text, or "". An app may send anything in any place."""
    values = [message.get(name) for name in names] if isinstance(message, dict) else []
    return next((value for value in values if isinstance(value, str) and value), "")


class Event(NamedTuple):
    dialect: Dialect
    installed_for: str
    """The app for which set-up wrote the hook, or "" if it was written by hand."""
    name: str
    session: str
    subagent: str
    """The id of the subagent that the event is about, or "" for the chat itself."""
    folders: list[str]
    cause: str
    """Why the session starts or is compacted, or where a prompt comes from."""
    transcript: str
    ends_normally: bool
    """Whether the turn was the user's and ran to its end. One that a hook asked for must not lead to another."""
    sent: Message
    variables: dict[str, str]
    """Those of the hook's environment that matter."""

    @property
    def moment(self) -> Moment:
        return MOMENTS[self.name]

    @property
    def takes_context(self) -> bool:
        return self.dialect.context is not None and self.name not in self.dialect.no_context_at

    @property
    def asks_permission(self) -> bool:
        return self.name in BEFORE_A_CALL

    @property
    def tool(self) -> str:
        """Return the tool's name. Where an app has an event for one tool alone, the event's name stands in."""
        return text_in(self.sent, "tool_name", "toolName") or self.name

    @property
    def arguments(self) -> object:
        return next((self.sent[key] for key in ("tool_input", "toolInput", "tool_info") if key in self.sent), self.sent)

    def is_from(self, app: str) -> bool:
        return self.dialect is DIALECTS[app]


def read(given: Invocation, installed_for: str) -> Event | None:
    """Parse what the app sent. Return None unless it is an event that FlowState acts on."""
    text = decoding.decode_unicode(given.sent)
    sent = json.loads(text) if text.strip() else None
    if not isinstance(sent, dict):
        return None
    sender = _sender(sent, installed_for, given.variables)
    sent = _in_common_fields(sent, sender)
    field = partial(text_in, sent)
    if not (name := _name(sent)):
        return None
    if installed_for == PLUGIN and not options.HOOKS.get(given.variables):  # Set-up cannot take the plugin's hooks out.
        return None
    roots = sent.get("workspace_roots")
    folders = roots if isinstance(roots, list) else [field("cwd", "workspaceRoot")]
    if sender == "windsurf":  # It names no folder, but runs its hooks in the workspace.
        folders = [given.working_folder]
    continues = any(sent.get(key) for key in ("stop_hook_active", "stopHookActive", "loop_count"))
    return Event(
        dialect=DIALECTS[sender],
        installed_for=installed_for,
        name=name,
        session=field("session_id", "sessionId", "conversation_id"),
        subagent=field("agent_id"),
        folders=[folder for folder in folders[:20] if isinstance(folder, str) and folder],
        cause=field("source", "trigger"),
        transcript=field("transcript_path"),
        ends_normally=not continues and field("status", "reason") in ("", "completed", "end_turn"),
        sent=sent,
        variables=given.variables,
    )


def as_line(answer: Message) -> str:
    # A pipe through PowerShell mangles all but ASCII.
    return json.dumps(answer, ensure_ascii=sys.platform == "win32") + "\n"


def _name(sent: Message) -> str:
    return _NAMES.get(
        text_in(sent, "hook_event_name", "hookEventName", "agent_action_name").replace("_", "").lower(), ""
    )


def _in_common_fields(sent: Message, sender: str) -> Message:
    if sender == "copilot" and "agentName" in sent and not _name(sent):
        # This is the one event that it does not name. The subagent's later events have its id for their session.
        return {**sent, "hook_event_name": "SubagentStart", "session_id": sent.get("agent_id")}
    if sender in ("antigravity", "cline"):
        from flowstate_site.client.hooks import translations  # The other apps' hooks are spared its import.

        return translations.from_cline(sent) if sender == "cline" else translations.from_antigravity(sent)
    return sent


def _sender(sent: Message, installed_for: str, variables: dict[str, str]) -> str:
    """Return the app that sent the event.

    Cursor, Grok Build, Copilot CLI and VS Code also run other apps' hooks, so the event counts before `installed_for`.
    """
    if installed_for == "antigravity" or "workspacePaths" in sent:
        return "antigravity"
    if installed_for == "cline" or "clineVersion" in sent:
        return "cline"
    if "workspaceRoot" in sent or "GROK_HOOK_EVENT" in variables:
        return "grok"
    if "agent_action_name" in sent:
        return "windsurf"
    if sent.keys() & {"cursor_version", "workspace_roots", "conversation_id"}:
        return "cursor"
    if "timestamp" in sent and installed_for != "gemini" and "COPILOT_PROJECT_DIR" in variables:
        return "copilot"
    if "hookEventName" in sent or (installed_for in ("claude-code", PLUGIN, "copilot") and "timestamp" in sent):
        return "vscode"
    if installed_for in DIALECTS:
        return installed_for
    if "timestamp" in sent or _name(sent) in ("BeforeAgent", "AfterAgent", "BeforeTool", "AfterTool", "PreCompress"):
        return "gemini"
    transcript = sent.get("transcript_path", "")
    return "codex" if transcript is None or "rollout-" in str(transcript) else "claude-code"
