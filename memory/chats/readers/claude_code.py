"""Claude Code's transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path

from flowstate_site.lib.system import places
from memory.chats.events import Event, Failed, InFolder, Said, Saw, Speaker
from memory.chats.readers import tool_calls
from memory.chats.readers.base import Line, Reader, UnknownLineError, blocks_of, text_of, time_of
from memory.text import injected

BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
    atis-latch attribution-snapshot call-started content-replacement cost-state custom-title file-history-delta
    file-history-snapshot last-prompt mode permission-mode pr-link progress queue-operation summary system tag
    tools-used worktree-state""".split()  # noqa: SIM905 - a list would take a line for each
)

# These stand in the user's name: the output of a command that was run with ! or /, and the note of an interruption.
_NOT_TYPED = re.compile(r"\s*(?:<(?:local-command|bash)-\w+>|\[Request interrupted by user)")
_COMMAND = re.compile(r"\s*<command-(?:name|message)>")
_COMMAND_PARTS = re.compile(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.S)
_AROUND_A_SUMMARY = re.compile(
    r"\AThis session is being continued.*?^Summary:|^(?:If you need specific details from before|Please continue the"
    r" conversation|Continue the conversation from where).*",
    re.S | re.M,
)


def read(line: Line) -> Iterator[Event]:
    kind = line["type"]
    if kind in BOOKKEEPING:
        return
    if kind not in ("user", "assistant", "attachment"):
        raise UnknownLineError
    if "cwd" in line:
        yield InFolder(line["cwd"])
    yield from time_of(line)
    if kind == "attachment":
        events = _typed_meanwhile(line["attachment"])
    elif kind == "user":
        events = _from_the_user(line, blocks_of(line["message"]["content"]))
    elif line.get("isApiErrorMessage") or line["message"].get("model") == "<synthetic>":
        return
    else:
        events = _from_the_model(blocks_of(line["message"]["content"]))
    # A subagent's edits are the chat's, but its words are only between models.
    yield from (event for event in events if not (line.get("isSidechain") and isinstance(event, Said)))


def _typed_meanwhile(attachment: Line) -> Iterator[Event]:
    """A prompt that is typed while the model works is an attachment, and so is all that hooks add."""
    is_prompt = attachment["type"] == "queued_command" and attachment.get("commandMode", "prompt") == "prompt"
    if is_prompt and _is_from_a_person(attachment) and not attachment.get("isMeta"):
        yield Said(Speaker.USER, text_of(attachment["prompt"]))


def _from_the_user(line: Line, blocks: list[Line]) -> Iterator[Event]:
    results = [block for block in blocks if block["type"] == "tool_result"]
    for result in results:
        yield Saw(text_of(result.get("content")))
        if result.get("is_error"):
            yield Failed(result["tool_use_id"])
    text = text_of(blocks)
    if line.get("isCompactSummary"):
        yield Said(Speaker.SUMMARY, _AROUND_A_SUMMARY.sub("", text))
    elif line.get("isMeta"):
        if injected.is_reminder(text):
            yield Said(Speaker.USER, text)
    elif _COMMAND.match(text):
        parts = dict(_COMMAND_PARTS.findall(text))
        # A command that is a prompt has its message first, unlike one that the app carries out, such as /model.
        if parts.get("args", "").strip() or text.startswith("<command-message>"):
            yield Said(Speaker.USER, f"{parts['name']} {parts.get('args', '')}")
    elif not results and _is_from_a_person(line) and not _NOT_TYPED.match(text):
        yield Said(Speaker.USER, text)


def _is_from_a_person(prompt: Line) -> bool:
    return prompt.get("promptSource") != "system" and (prompt.get("origin") or {}).get("kind", "human") == "human"


def _from_the_model(blocks: list[Line]) -> Iterator[Event]:
    yield Said(Speaker.MODEL, text_of(blocks))
    for block in blocks:
        if block["type"] == "tool_use":
            yield from tool_calls.acts(block["id"], block["name"], block["input"])


def parent_of(transcript: Path) -> str:
    return transcript.parents[1].name if transcript.parent.name == "subagents" else ""


READER = Reader(
    "claude-code",
    "Claude Code",
    lambda: places.home_folder("CLAUDE_CONFIG_DIR", ".claude"),
    ["projects/*/*.jsonl", "projects/*/*/subagents/*.jsonl"],
    read,
    parent_of=parent_of,
)
