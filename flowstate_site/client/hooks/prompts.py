"""Telling what a person typed from what an app sends as a prompt by itself."""

import re

from flowstate_site.client.hooks.events import Event, text_in
from flowstate_site.client.hooks.messages import REMINDER_OPENING

SOURCES_OF_PEOPLE = ("", "user", "sdk")
"""Claude Code calls the prompt of `claude -p` "sdk", and may leave the source out."""
# Without a source, only its wrapping gives away the report of a background task or another agent's message.
_FROM_THE_APP = re.compile(
    r"<(?:task-notification|subagent_notification|teammate-message|channel|tick|hook_prompt)[ >]"
)
# `gemini -p` puts the brief in front of the prompt.
_ADDED_BY_HOOKS = re.compile(r"\A(?:\s*<hook_context>.*?</hook_context>)+", re.S)


def typed(event: Event) -> str:
    """Return the words of the prompt that a person chose, or "". Codex sends a subagent's task as a prompt too."""
    if event.cause not in SOURCES_OF_PEOPLE or event.subagent:
        return ""
    prompt = _ADDED_BY_HOOKS.sub("", text_in(event.sent, "prompt")).strip()
    return "" if _FROM_THE_APP.match(prompt) or REMINDER_OPENING in prompt[:200] else prompt
