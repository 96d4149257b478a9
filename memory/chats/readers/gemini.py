"""Gemini CLI's transcripts.

It writes a message again whenever one of its tool calls moves on. `$patch` lines only change what the model will be
sent, as when a compaction drops old messages, and so change nothing of what was said.
"""

from collections.abc import Iterator
from pathlib import Path

from flowstate_site.lib import private_files
from flowstate_site.lib.system import places
from memory.chats.events import Event, Rewound, Said, Saw, Speaker
from memory.chats.readers import tool_calls
from memory.chats.readers.base import Line, Reader, UnknownLineError, text_of, time_of

SUMMARY_TAG = "<state_snapshot>"
ABOVE_ATTACHED_FILES = "--- Content from referenced files ---"
AFTER_A_SUMMARY = "Got it. Thanks for the additional context!"
SHELL_OUTPUT = "I ran the following shell command:"


def read(line: Line) -> Iterator[Event]:
    if "$rewindTo" in line:
        yield Rewound(line["$rewindTo"])
    elif "$set" in line:
        for message in line["$set"].get("messages", ()):
            yield from _message(message)
    elif "$patch" not in line and "sessionId" not in line:
        yield from _message(line)


def _message(message: Line) -> Iterator[Event]:
    kind = message["type"]
    if kind in ("info", "warning", "error"):
        return
    if kind not in ("user", "gemini"):
        raise UnknownLineError
    yield from time_of(message)
    text = text_of(message.get("displayContent") or message["content"]).partition(ABOVE_ATTACHED_FILES)[0]
    if kind == "gemini":
        yield Said(Speaker.MODEL, "" if text == AFTER_A_SUMMARY else text, message["id"])
    elif SUMMARY_TAG in text:
        yield Said(Speaker.SUMMARY, text.partition(SUMMARY_TAG)[2].partition("</state_snapshot>")[0], message["id"])
    elif not text.startswith(SHELL_OUTPUT):
        yield Said(Speaker.USER, text, message["id"])
    for call in message.get("toolCalls", ()):
        if call["status"] == "success":
            responses = (part.get("functionResponse", {}).get("response", {}) for part in call.get("result") or ())
            yield from (Saw(str(response.get("output", ""))) for response in responses)
            yield from tool_calls.acts(call["id"], call["name"], call["args"])


def folders_of(transcript: Path) -> list[str]:
    return [private_files.read(transcript.parents[1] / ".project_root")]


READER = Reader(
    "gemini",
    "Gemini CLI",
    lambda: places.home_folder("GEMINI_CLI_HOME", "") / ".gemini",
    ["tmp/*/chats/session-*.jsonl"],
    read,
    folders_of,
)
