"""Telling what a person typed from what an app sends as a prompt by itself."""

from flowstate_site.client.hooks.events import Event, text_in
from memory.text import injected

SOURCES_OF_PEOPLE = ("", "user", "sdk")
"""Claude Code calls the prompt of `claude -p` "sdk", and may leave the source out."""


def typed(event: Event) -> str:
    """Return the words of the prompt that a person chose, or "". Codex sends a subagent's task as a prompt too."""
    if event.cause not in SOURCES_OF_PEOPLE or event.subagent:
        return ""
    return injected.typed(text_in(event.sent, "prompt"))
