"""Finding the apps' transcripts, and reading their lines from any place on."""

import glob
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import zstandard

from memory.chats import readers
from memory.chats.consent import Consent
from memory.chats.events import Act, Event, Speaker
from memory.chats.readers.base import Reader
from memory.text import overflow

LONGEST_LINE = 16_000_000
"""A longer line counts as unknown. It holds a tool's output or pictures, and reading it would take too much memory."""
CHECKED_BYTES = 256
UNREADABLE = (OSError, zstandard.ZstdError)


class Transcript(NamedTuple):
    app: str
    name: str
    """The file's name without its endings. It stays the same when the app moves or compresses the file."""
    path: str
    size: int
    modified: int
    """In nanoseconds."""

    @property
    def reader(self) -> Reader:
        return readers.ALL[self.app]


def find(consent: Consent) -> list[Transcript]:
    """Return every app's transcripts, newest first. Those of subagents come last, since each needs its chat's row."""
    found = sorted(_on_disk(consent), key=lambda one: (not one.name.startswith("agent-"), one.modified))
    return list({(one.app, one.name): one for one in found}.values())[::-1]


def _on_disk(consent: Consent) -> Iterator[Transcript]:
    # This runs every few seconds over thousands of files, where Path takes three times as long.
    for app, reader in readers.ALL.items():
        for home in consent.homes_of(app):
            for pattern in reader.patterns:
                for path in glob.iglob(os.path.join(glob.escape(str(home)), pattern)):  # noqa: PTH118, PTH207
                    name, _, endings = os.path.basename(path).partition(".jsonl")  # noqa: PTH119
                    try:
                        facts = os.stat(path)  # noqa: PTH116
                    except OSError:  # The app has just cleared it away.
                        continue
                    if endings in ("", ".zst"):
                        yield Transcript(app, name, path, facts.st_size, facts.st_mtime_ns)


class Lines:
    """A transcript's lines. `place` and `last_bytes` say where the last whole one ended."""

    def __init__(self, file: BinaryIO, reader: Reader, place: int, before: bytes) -> None:
        self._file, self._reader = file, reader
        self.place, self._before = place, before

    @property
    def last_bytes(self) -> bytes:
        return sha256(self._before).digest()[:8]

    def __iter__(self) -> Iterator[list[Event] | None]:
        """Yield each line's events, or None for a line that is not understood."""
        while line := self._file.readline(LONGEST_LINE):
            length, end = len(line), line
            while length % LONGEST_LINE == 0 and end and not end.endswith(b"\n"):
                end = self._file.readline(LONGEST_LINE)
                length += len(end)
            events = self._events(line) if length == len(line) else None
            # The app is still writing this line, unless it can be read as it is: Cursor ends its last with no break.
            if events is None and not end.endswith(b"\n"):
                return
            self.place += length
            self._before = (self._before + line[-CHECKED_BYTES:] + (b"" if end is line else end))[-CHECKED_BYTES:]
            if not line.isspace():
                yield events

    def _events(self, line: bytes) -> list[Event] | None:
        if line.isspace():
            return []
        try:
            events = self._reader.read(json.loads(line.decode("utf-8-sig", errors="replace")))
            return [type(event)(*map(_storable_field, event)) for event in events]
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
            return None


def _storable_field(value: Any) -> Any:
    """JSON can carry NUL and half of a surrogate pair, which no path and no database can. What is no text raises."""
    if isinstance(value, Speaker | Act | float):
        return value
    return overflow.storable(value)


@contextmanager
def opened(transcript: Transcript, place: int = 0) -> Iterator[Lines]:
    start = max(0, place - CHECKED_BYTES)
    with Path(transcript.path).open("rb") as raw:
        source = zstandard.ZstdDecompressor().stream_reader(raw) if transcript.path.endswith(".zst") else raw
        source.seek(start)
        file = raw if source is raw else io.BufferedReader(source)
        yield Lines(file, transcript.reader, place, file.read(place - start))
