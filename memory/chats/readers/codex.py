"""Codex's transcripts, which it calls rollouts.

Each message is there twice: as an event for the screen, and as an item for the model. The user's words are taken from
the event, since the items in the user's name also hold AGENTS.md and all else that Codex adds.
"""

import json
import re
from collections.abc import Iterator

from flowstate_site.lib.system import places
from memory.chats.events import Act, Did, Event, Failed, InFolder, Said, Saw, Speaker
from memory.chats.readers import tool_calls
from memory.chats.readers.base import Line, Reader, UnknownLineError, text_of, time_of
from memory.text import injected

PATCH_APPLIED = "Success. Updated"

_BEFORE_A_SUMMARY = re.compile(r"\AAnother language model started[^\n]*\n")
# The editor's extension lists the open files, and quotes the selection, above the request.
_FROM_THE_EDITOR = re.compile(
    r"\A\s*# (?:Context from my IDE|Files mentioned by).*?^## My request for Codex:", re.S | re.M
)


def read(line: Line) -> Iterator[Event]:
    kind, payload = line["type"], line["payload"]
    yield from time_of(line)
    if kind == "session_meta":
        # A subagent's prompts come from the model, so its chat is taken to be in no folder.
        is_subagent = isinstance(payload.get("source"), dict) and "subagent" in payload["source"]
        yield InFolder("" if is_subagent else payload["cwd"])
    elif kind == "turn_context":
        yield InFolder(payload["cwd"])
    elif kind == "event_msg":
        yield from _event(payload["item"] if payload["type"] == "item_completed" else payload)
    elif kind == "response_item":
        yield from _item(payload)
    elif kind == "compacted":
        yield Said(Speaker.SUMMARY, _BEFORE_A_SUMMARY.sub("", payload["message"]))
    elif kind not in ("world_state", "token_usage_record"):
        raise UnknownLineError


def _event(event: Line) -> Iterator[Event]:
    kind = event["type"]
    if kind in ("UserMessage", "user_message"):
        yield Said(Speaker.USER, _FROM_THE_EDITOR.sub("", text_of(event.get("content") or event["message"])))
    elif event.get("status") in ("failed", "declined") and kind in ("FileChange", "McpToolCall"):
        yield Failed(event["id"])
    elif kind == "FileChange":
        yield from (Did(Act.EDIT, event["id"], path) for path in event["changes"])
    elif kind == "McpToolCall":
        yield from tool_calls.acts(event["id"], event["tool"], event["arguments"])


def _item(item: Line) -> Iterator[Event]:
    if item["type"] == "message" and item["role"] == "assistant":
        yield Said(Speaker.MODEL, text_of(item["content"]))
    elif item["type"] == "message" and item["role"] == "user" and injected.is_reminder(text_of(item["content"])):
        yield Said(Speaker.USER, text_of(item["content"]))
    elif item["type"] == "function_call_output":
        yield Saw(text_of(item["output"]))
    elif item["type"] == "custom_tool_call_output" and PATCH_APPLIED not in text_of(item["output"]):
        yield Failed(item["call_id"])
    elif item["type"] == "custom_tool_call":
        yield from tool_calls.acts(item["call_id"], item["name"], item["input"])
    elif item["type"] == "function_call":
        yield from tool_calls.acts(item["call_id"], item["name"], json.loads(item["arguments"]))


READER = Reader(
    "codex",
    "Codex",
    lambda: places.home_folder("CODEX_HOME", ".codex"),
    ["sessions/*/*/*/rollout-*.jsonl*", "archived_sessions/rollout-*.jsonl*"],
    read,
)
