"""What each app sends a hook, and the shape in which it wants the answer. Standard library only."""

import json
import os
import sys
from collections.abc import Callable, Collection
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from flowstate_site.lib import decoding, home

Message = dict[str, Any]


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
BEFORE_A_CALL = ("PreToolUse", "BeforeTool", "BeforeShellExecution", "pre_run_command", "pre_write_code")
"""The events at which an app lets the hook refuse a tool call."""
_NAMES = {name.replace("_", "").lower(): name for name in MOMENTS}


def text_in(message: object, *names: str) -> str:
    """Return the first of these fields that holds text, or "". An app may send anything in any place."""
    values = [message.get(name) for name in names] if isinstance(message, dict) else []
    return next((value for value in values if isinstance(value, str) and value), "")


def _nested(event: str, text: str) -> Message:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _for_cursor(event: str, text: str) -> Message:
    if MOMENTS[event] is Moment.PROMPT:
        return {"continue": True, "additional_context": text}
    return {"additional_context": text}


def _block(text: str) -> Message:
    return {"decision": "block", "reason": text}


def _deny(text: str) -> Message:
    return {"decision": "deny", "reason": text}


def _deny_nested(text: str) -> Message:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


class Dialect(NamedTuple):
    app: str
    """The name that the app gives itself over MCP, so that the activity log has one name for it."""
    context: Callable[[str, str], Message] = _nested
    """Builds the answer that adds context."""
    continue_with: Callable[[str], Message] = _block
    """Builds the answer that makes the model take another turn."""
    refusal: Callable[[str], Message] | None = _deny_nested
    """Builds the answer that refuses a tool call. It is None for an app that goes by the exit status alone."""
    no_context_at: Collection[str] = ()
    """The events at which the app ignores added context, or takes it for a refusal of the call."""


DIALECTS = {
    "claude-code": Dialect("claude-code"),
    "codex": Dialect("codex-mcp-client"),
    "gemini": Dialect("gemini-cli-mcp-client", continue_with=_deny, refusal=_deny, no_context_at=BEFORE_A_CALL),
    "cursor": Dialect(
        "cursor-vscode",
        context=_for_cursor,
        continue_with=lambda text: {"followup_message": text},
        refusal=lambda text: {"permission": "deny", "user_message": text, "agent_message": text},
        no_context_at=(*BEFORE_A_CALL, "SubagentStart"),
    ),
    "vscode": Dialect(
        "Visual Studio Code",
        continue_with=lambda text: {"hookSpecificOutput": {"hookEventName": "Stop", **_block(text)}},
        no_context_at=("UserPromptSubmit",),
    ),
    "grok": Dialect("grok-shell-flowstate", refusal=_deny, no_context_at=MOMENTS.keys()),
    "windsurf": Dialect("windsurf-client", refusal=None, no_context_at=MOMENTS.keys()),
}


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

    @property
    def moment(self) -> Moment:
        return MOMENTS[self.name]

    @property
    def takes_context(self) -> bool:
        return self.name not in self.dialect.no_context_at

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


def read(raw: bytes, installed_for: str) -> Event | None:
    """Parse what the app sent. Return None unless it is an event that FlowState acts on."""
    text = decoding.decode_unicode(raw)
    sent = json.loads(text) if text.strip() else None
    if not isinstance(sent, dict):
        return None
    field = partial(text_in, sent)
    name = _NAMES.get(field("hook_event_name", "hookEventName", "agent_action_name").replace("_", "").lower())
    if not name:
        return None
    roots = sent.get("workspace_roots")
    folders = roots if isinstance(roots, list) else [field("cwd", "workspaceRoot")]
    sender = _sender(sent, name, installed_for)
    if sender == "windsurf":  # It names no folder, but runs its hooks in the workspace.
        folders = [home.working_folder()]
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
    )


def send(answer: Message) -> None:
    # A pipe through PowerShell mangles all but ASCII.
    sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=sys.platform == "win32").encode() + b"\n")
    sys.stdout.flush()


def _sender(sent: Message, event: str, installed_for: str) -> str:
    """Return the app that sent the event.

    Cursor, Grok Build and VS Code also run other apps' hooks, so the event counts before `installed_for`.
    """
    if "workspaceRoot" in sent or "GROK_HOOK_EVENT" in os.environ:
        return "grok"
    if "agent_action_name" in sent:
        return "windsurf"
    if sent.keys() & {"cursor_version", "workspace_roots", "conversation_id"}:
        return "cursor"
    if "hookEventName" in sent or (installed_for == "claude-code" and "timestamp" in sent):
        return "vscode"
    if installed_for in DIALECTS:
        return installed_for
    if "timestamp" in sent or event in ("BeforeAgent", "AfterAgent", "BeforeTool", "AfterTool", "PreCompress"):
        return "gemini"
    transcript = sent.get("transcript_path", "")
    return "codex" if transcript is None or "rollout-" in str(transcript) else "claude-code"
