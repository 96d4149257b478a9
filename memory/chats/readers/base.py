"""What the readers share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from memory.chats.events import At, Event

Line = dict[str, Any]


class UnknownLineError(ValueError):
    """The line is of a kind that the reader has never met."""


@dataclass(frozen=True)
class Reader:
    app: str
    title: str
    home: Callable[[], Path]
    """The app's own folder, as this process's environment has it."""
    patterns: Sequence[str]
    """These find the transcripts in that folder."""
    read: Callable[[Line], Iterator[Event]]
    """It takes a line's shape for granted. Whatever error that leads to, the line counts as unknown."""
    folders_of: Callable[[Path], list[str]] | None = None
    """For an app whose lines name no working folder, this returns those that a transcript's path may stand for."""
    parent_of: Callable[[Path], str] | None = None
    """This returns the name of the chat that a subagent's transcript belongs to, and "" for a chat's own."""


def time_of(line: Line) -> Iterator[At]:
    if stamp := line.get("timestamp"):
        yield At(datetime.fromisoformat(stamp).timestamp())


def blocks_of(content: str | list[Line] | None) -> list[Line]:
    """Return the parts of a message, which every app also writes as one plain string."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content: str | list[Line] | None) -> str:
    return "\n\n".join(block["text"] for block in blocks_of(content) if "text" in block and not block.get("thought"))
