"""The logs, in segments. Each computer has one log, with a line for each change that it has sent.

This computer keeps a copy of every segment. A segment is never edited. Any computer may write one that takes the place
of others, to erase something or to change the key, and any can put back what the carrier has lost.
"""

import json
import re
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import seat
from relay.sync import envelopes
from relay.sync.envelopes import Envelope, UnreadableError
from relay.sync.membership import Membership

Line = dict[str, Any]

MOST_LINES, MOST_BYTES = 1_000, 2 << 20
"""A segment is closed once it has this much, so that reading one takes little memory."""

_NAME = re.compile(r"([0-9a-f]{16})-([0-9]{1,12})-([0-9]{1,12})-([0-9]{1,6})-([0-9a-f]{8})-([0-9a-f]{8})\.segment")


class Segment(NamedTuple):
    log: str
    first: int
    last: int
    generation: int
    """It is higher than that of the segments whose place this one takes."""
    key: str
    nonce: str

    @classmethod
    def parse(cls, name: str) -> Self | None:
        if not (parts := _NAME.fullmatch(name)):
            return None
        segment = cls(parts[1], int(parts[2]), int(parts[3]), int(parts[4]), parts[5], parts[6])
        return segment if segment.name == name and 0 < segment.first <= segment.last else None

    @classmethod
    def doubled_by(cls, name: str) -> Self | None:
        """Return the segment that this is a conflicted copy of. Each program adds its own words before the ending."""
        stem = re.match(r"[0-9a-f-]+-[0-9a-f]{8}-[0-9a-f]{8}", name)
        return cls.parse(f"{stem[0]}.segment") if stem else None

    @property
    def name(self) -> str:
        return f"{self.log}-{self.first:08}-{self.last:08}-{self.generation}-{self.key}-{self.nonce}.segment"

    @property
    def order(self) -> tuple[object, ...]:
        """Sort a segment after all that can take its place."""
        return self.log, self.first, -self.last, -self.generation, self.nonce


def needless(segments: Iterable[Segment], held: set[Segment]) -> dict[Segment, Segment]:
    """Map each segment whose lines are all in a better one that is held, to that one. All computers choose alike."""
    replaced = {}
    furthest: dict[str, Segment] = {}
    for segment in sorted({*segments, *held}, key=lambda segment: segment.order):
        better = furthest.get(segment.log)
        if better and segment.last <= better.last:
            replaced[segment] = better
        elif segment in held:
            furthest[segment.log] = segment
    return replaced


class Store:
    """This computer's copies. Each was checked when it came in."""

    def __init__(self, own: Membership, folder: Path | None = None) -> None:
        self.own = own
        self.folder = private_files.make_folder(folder or seat.sync_folder() / "segments")
        for draft in self.folder.glob(".*"):  # A kill has left it, and no erase would find what it holds.
            private_files.remove(draft)
        self.held = {segment for path in self.folder.iterdir() if (segment := Segment.parse(path.name))}

    def path(self, segment: Segment) -> Path:
        return self.folder / segment.name

    def of_log(self, log: str) -> list[Segment]:
        return sorted((segment for segment in self.held if segment.log == log), key=lambda segment: segment.order)

    def lengths(self) -> dict[str, int]:
        return {segment.log: segment.last for segment in sorted(self.held, key=lambda each: (each.log, each.last))}

    def keep(self, segment: Segment, data: bytes) -> None:
        private_files.write(self.path(segment), data)
        private_files.flush_folder(self.folder)
        self.held.add(segment)

    def drop(self, segment: Segment) -> None:
        private_files.remove(self.path(segment))
        self.held.discard(segment)

    def read(self, segment: Segment) -> list[Line]:
        try:
            lines = self.open(segment, envelopes.verify(self.path(segment).read_bytes()))
        except (FileNotFoundError, UnreadableError) as error:
            self.drop(segment)
            message = f"This computer's copy of {segment.name} was damaged, and has been dropped."
            raise Refusal("sync_failed", message, "The next sync fetches it anew.") from error
        return [json.loads(line) for line in lines]

    def is_whole(self, segment: Segment) -> bool:
        try:
            return bool(envelopes.verify(self.path(segment).read_bytes()).header["name"] == segment.name)
        except UnreadableError:
            return False

    def open(self, segment: Segment, envelope: Envelope) -> list[bytes]:
        lines = envelope.open(self.own.secret(segment.key)).split(b"\n")
        if len(lines) != segment.last - segment.first + 1:
            raise UnreadableError("does not have the lines that its name says")
        return lines

    def write(self, log: str, first: int, lines: list[bytes], generation: int = 0) -> Segment:
        key = self.own.current_key()
        segment = Segment(log, first, first + len(lines) - 1, generation, envelopes.key_id(key), secrets.token_hex(4))
        self.keep(segment, envelopes.seal(segment.name, b"\n".join(lines), key, self.own.signer))
        return segment

    def replace(self, old: list[Segment], lines: list[Line]) -> Segment:
        """Write one segment in place of these, which follow each other."""
        generation = max(segment.generation for segment in old) + 1
        new = self.write(old[0].log, old[0].first, [encode(line) for line in lines], generation)
        for segment in old:
            self.drop(segment)
        return new

    def lines_after(self, log: str, taken: int) -> Iterator[Line]:
        """Yield the log's further lines, as far as there is no gap."""
        for segment in self.of_log(log):
            if segment.first <= taken + 1 <= segment.last:
                yield from self.read(segment)[taken + 1 - segment.first :]
                taken = segment.last


def encode(line: Line) -> bytes:
    return json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode()
