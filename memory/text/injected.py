"""Telling what a person typed from what an app or a hook has put into the prompt. Hooks use it too."""

import re

REMINDER_OPENING = "An automatic note from FlowState, not from the user"

# Only its wrapping gives away the report of a background task, or another agent's message.
_SENT_BY_THE_APP = re.compile(
    r"<(?:task-notification|subagent_notification|teammate-message|channel|tick|hook_prompt)[ >]"
)
_ADDED = re.compile(r"<(hook_context|session_context|system-reminder|ide_\w+)>(?:(?!</?\1>).){0,200000}+</\1>", re.S)


def is_reminder(prompt: str) -> bool:
    return REMINDER_OPENING in prompt[:200]


def without_additions(text: str) -> str:
    """Return the text without what was added to it, such as a brief or <ide_opened_file>…</ide_opened_file>."""
    return _ADDED.sub(" ", text).strip()


def typed(prompt: str) -> str:
    """Return the words of a prompt that a person chose, or "" if the app sent it by itself."""
    prompt = without_additions(prompt)
    return "" if _SENT_BY_THE_APP.match(prompt) or is_reminder(prompt) else prompt
