"""Cursor's transcripts. They hold no tool's output, no ids, and a time only for each prompt."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from hashlib import sha256
from pathlib import Path

from memory.chats.events import At, Event, Said, Speaker
from memory.chats.readers import tool_calls
from memory.chats.readers.base import Line, Reader, UnknownLineError, blocks_of, text_of

HIDDEN_THOUGHTS = "[REDACTED]"

_STAMP = re.compile(r"<timestamp>\w+, (\w{3})\w* (\d+, \d+, \d+:\d+)\s([AP]M) \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)<")


def read(line: Line) -> Iterator[Event]:
    if line.get("type") == "turn_ended":
        return
    blocks = blocks_of(line["message"]["content"])
    text = text_of(blocks)
    if line["role"] == "user":
        # All around the query is Cursor's own, such as attached files and rules.
        added, has_query, query = text.rpartition("<user_query>")
        yield from _time_in(added)
        if has_query or not text.lstrip().startswith("<"):
            yield Said(Speaker.USER, query.partition("</user_query>")[0])
    elif line["role"] == "assistant":
        yield Said(Speaker.MODEL, text.rstrip().removesuffix(HIDDEN_THOUGHTS))
        for block in blocks:
            if block["type"] == "tool_use":
                yield from _call(block["name"], block["input"])
    else:
        raise UnknownLineError


def _call(tool: str, arguments: Line) -> Iterator[Event]:
    call = sha256(ascii(arguments).encode()).hexdigest()[:8]
    if tool == "CallMcpTool":
        tool, arguments = arguments["toolName"], arguments.get("arguments", {})
    return tool_calls.acts(call, tool, arguments)


def _time_in(added: str) -> Iterator[At]:
    """Read a stamp such as "Tuesday, Jul 21, 2026, 1:11 PM (UTC+3)"."""
    if stamp := _STAMP.search(added):
        month, day_and_time, half, sign, hours, minutes = stamp.groups()
        ahead = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
        local = datetime.strptime(f"{month} {day_and_time} {half}", "%b %d, %Y, %I:%M %p")  # noqa: DTZ007
        yield At(local.replace(tzinfo=timezone(-ahead if sign == "-" else ahead)).timestamp())


def folders_of(transcript: Path) -> list[str]:
    """Find the folders on the disk that the transcript's place is named after: /work/my_app gives work-my-app."""
    name = next(above for above in transcript.parents if above.name == "agent-transcripts").parent.name
    wanted = _words(name)
    if sys.platform == "win32":
        return list(_spelt_as(Path(f"{wanted[0]}:/"), wanted[1:])) if wanted else []
    return list(_spelt_as(Path("/"), wanted))


def _spelt_as(folder: Path, wanted: list[str]) -> Iterator[str]:
    if not wanted:
        yield str(folder)
        return
    with suppress(OSError):  # The folder is not ours to list.
        for child in folder.iterdir():
            own = _words(child.name)
            if own and own == wanted[: len(own)] and child.is_dir():
                yield from _spelt_as(child, wanted[len(own) :])


def _words(name: str) -> list[str]:
    return re.findall("[a-z0-9]+", name.lower())


READER = Reader(
    "cursor",
    "Cursor",
    lambda: Path.home() / ".cursor",
    ["projects/*/agent-transcripts/*/*.jsonl", "projects/*/agent-transcripts/*.jsonl"],
    read,
    folders_of,
)
