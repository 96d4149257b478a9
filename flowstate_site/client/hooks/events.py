"""What each app sends a hook, and the shape in which it wants the answer. Standard library only."""

import json
import os
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

from flowstate_site.lib import decoding

Message = dict[str, Any]


class Moment(Enum):
    START = "start"
    PROMPT = "prompt"
    COMPACTING = "compacting"
    TURN_END = "turn end"


MOMENTS = {
    "sessionstart": Moment.START,
    "beforeagent": Moment.PROMPT,
    "precompress": Moment.COMPACTING,
    "stop": Moment.TURN_END,
    "afteragent": Moment.TURN_END,
}


def _nested(event: str, text: str) -> Message:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _block(text: str) -> Message:
    return {"decision": "block", "reason": text}


class Dialect(NamedTuple):
    app: str
    """The name that the app gives itself over MCP, so that the activity log has one name for it."""
    context: Callable[[str, str], Message] | None = _nested
    """Builds the answer that adds context. None if the app ignores what a hook says at the start."""
    continue_with: Callable[[str], Message] = _block
    """Builds the answer that makes the model take another turn."""


DIALECTS = {
    "claude-code": Dialect("claude-code"),
    "codex": Dialect("codex-mcp-client"),
    "gemini": Dialect("gemini-cli-mcp-client", continue_with=lambda text: {"decision": "deny", "reason": text}),
    "cursor": Dialect(
        "cursor-vscode", lambda _, text: {"additional_context": text}, lambda text: {"followup_message": text}
    ),
    "vscode": Dialect(
        "Visual Studio Code",
        continue_with=lambda text: {"hookSpecificOutput": {"hookEventName": "Stop", **_block(text)}},
    ),
    "grok": Dialect("grok-shell-flowstate", context=None),
}


class Event(NamedTuple):
    dialect: Dialect
    moment: Moment
    session: str
    folders: list[str]
    cause: str
    """Why the session starts, or is compacted."""
    transcript: str
    ends_normally: bool
    """Whether the turn was the user's and ran to its end. One that a hook asked for must not lead to another."""


def read(raw: bytes, installed_for: str) -> Event | None:
    """Parse what the app sent. Return None unless it is an event that FlowState acts on."""
    text = decoding.decode_unicode(raw)
    sent = json.loads(text) if text.strip() else None
    if not isinstance(sent, dict):
        return None

    def field(*names: str) -> str:
        return next((sent[name] for name in names if isinstance(sent.get(name), str) and sent[name]), "")

    name = field("hook_event_name", "hookEventName").replace("_", "").lower()
    if name not in MOMENTS:
        return None
    roots = sent.get("workspace_roots")
    folders = roots if isinstance(roots, list) else [field("cwd", "workspaceRoot")]
    continues = any(sent.get(key) for key in ("stop_hook_active", "stopHookActive", "loop_count"))
    return Event(
        dialect=DIALECTS[_sender(sent, name, installed_for)],
        moment=MOMENTS[name],
        session=field("session_id", "sessionId", "conversation_id"),
        folders=[folder for folder in folders[:20] if isinstance(folder, str) and folder],
        cause=field("source", "trigger"),
        transcript=field("transcript_path"),
        ends_normally=not continues and field("status", "reason") in ("", "completed", "end_turn"),
    )


def _sender(sent: Message, event: str, installed_for: str) -> str:
    """Return the app that sent the event.

    Cursor, Grok Build and VS Code also run other apps' hooks, so the event counts before `installed_for`.
    """
    if "workspaceRoot" in sent or "GROK_HOOK_EVENT" in os.environ:
        return "grok"
    if sent.keys() & {"cursor_version", "workspace_roots", "conversation_id"}:
        return "cursor"
    if "hookEventName" in sent or (installed_for == "claude-code" and "timestamp" in sent):
        return "vscode"
    if installed_for in DIALECTS:
        return installed_for
    if "timestamp" in sent or event in ("beforeagent", "afteragent", "precompress"):
        return "gemini"
    transcript = sent.get("transcript_path", "")
    return "codex" if transcript is None or "rollout-" in str(transcript) else "claude-code"
