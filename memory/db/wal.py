"""Whether a write-ahead log belongs to the database file beside it.

SQLite takes that on trust. If another file is copied over the database, it mixes that file's pages with the log's, and
corrupts it. So each of our commits puts a stamp into the file's header, as `user_version`: half of it is random, and
half repeats the stamp before it. The log then tells which states of the file it can follow.

The layouts that are read here are those of https://sqlite.org/fileformat2.html and https://sqlite.org/walformat.html.
"""

import os
import secrets
import sqlite3
import struct
import threading
from pathlib import Path
from typing import BinaryIO, NamedTuple

HEADER_BYTES = 100
"""The length of the database file's header. As many bytes of the log's index hold all that is needed of that."""

_LOG_HEADER = struct.Struct(">8xI4x8s8x")
_FRAME_HEADER = struct.Struct(">II8s8x")
_CHECKSUM = struct.Struct(">II")
_INDEX = struct.Struct("=16xI12x8s56xI")
_HEADER = struct.Struct(">40xI16xi4xI28x")

_descriptors: dict[Path, int] = {}
_reading = threading.Lock()


class Header(NamedTuple):
    schema_version: int
    stamp: int
    application_id: int


class Log(NamedTuple):
    page_size: int
    salt: bytes
    pages: list[int]
    """The page that each committed frame holds."""
    database_pages: int
    is_self_contained: bool = False
    """Whether the log's first commit wrote every page, as a restore does. Such a log follows any file."""

    def read(self, file: BinaryIO, frame: int, size: int) -> bytes:
        file.seek(self._start_of(frame) + _FRAME_HEADER.size)
        return file.read(size)

    def read_checked(self, file: BinaryIO, frame: int) -> bytes | None:
        """Return the frame's page, or None if its checksum fails. SQLite writes a frame's header before its page."""
        file.seek(0)
        start = before = file.read(_LOG_HEADER.size)
        if frame:
            file.seek(self._start_of(frame - 1))
            before = file.read(_FRAME_HEADER.size)
        file.seek(self._start_of(frame))
        header, page = file.read(_FRAME_HEADER.size), file.read(self.page_size)
        if len(start) < _LOG_HEADER.size or len(before) < _FRAME_HEADER.size or len(page) < self.page_size:
            return None
        # Each header ends in a checksum that goes on from the one before it. The log's magic number has the byte order.
        one, other = _CHECKSUM.unpack(before[-_CHECKSUM.size :])
        for even, odd in struct.iter_unpack(">II" if start[3] & 1 else "<II", header[:8] + page):
            one = (one + even + other) & 0xFFFFFFFF
            other = (other + odd + one) & 0xFFFFFFFF
        return page if header.endswith(_CHECKSUM.pack(one, other)) else None

    def _start_of(self, frame: int) -> int:
        return _LOG_HEADER.size + frame * (_FRAME_HEADER.size + self.page_size)


def log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def index_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-shm")


def stamp(database: sqlite3.Connection) -> None:
    """Mark the open transaction. Our stamps are negative, which tells them from another program's."""
    (previous,) = database.execute("PRAGMA user_version").fetchone()
    database.execute(f"PRAGMA user_version={_start_of_next(previous) | secrets.randbits(16)}")


def stamp_alone(database: sqlite3.Connection) -> None:
    """Stamp the database in a transaction of its own."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        stamp(database)


def is_stamped(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] < 0)


def is_stale(path: Path) -> bool:
    """Return whether the log was written for another file than the one that is there now."""
    while True:
        before = _headers(path)
        if _fits(path, index=before[0]):
            return False
        if before == _headers(path):  # Otherwise a writer came in between, and what was read is a mixture.
            return True


def peek(path: Path, size: int, offset: int = 0) -> bytes:
    """Read from a file that SQLite may have locked. Return b"" if there is no such file."""
    try:
        if os.name != "posix":
            with path.open("rb", buffering=0) as file:
                file.seek(offset)
                return file.read(size)
        # Closing any descriptor of a file drops all of the process's locks on it. So each stays open until its file
        # has gone from that place.
        with _reading:
            if path in _descriptors and not os.path.samestat(os.fstat(_descriptors[path]), path.stat()):
                os.close(_descriptors.pop(path))
            if path not in _descriptors:
                _descriptors[path] = os.open(path, os.O_RDONLY)
            return os.pread(_descriptors[path], size, offset)
    except FileNotFoundError:
        return b""


def _headers(path: Path) -> tuple[bytes, bytes, bytes]:
    """Return the headers of the index, log and file. A new log gets its header long before the index tells of it."""
    try:
        with log_of(path).open("rb", buffering=0) as file:
            log = file.read(_LOG_HEADER.size)
    except FileNotFoundError:
        log = b""
    return peek(index_of(path), HEADER_BYTES), log, peek(path, HEADER_BYTES)


def _start_of_next(previous: int) -> int:
    return -(1 << 31) | (previous & 0x7FFF) << 16


def _fits(path: Path, index: bytes) -> bool:
    header = peek(path, HEADER_BYTES)
    try:
        file = log_of(path).open("rb", buffering=0)
    except FileNotFoundError:
        return True
    with file:
        log = _read_log(file)
        if not log.pages:
            return True
        if len(header) < HEADER_BYTES or not _has_folded_pages(path, file, log, index):
            return False
        frames = [frame for frame, page in enumerate(log.pages) if page == 1]
        if not frames or log.is_self_contained or any(log.read(file, at, HEADER_BYTES) == header for at in frames):
            return True
        first = log.read_checked(file, frames[0])
    if first is None:  # The frame is being written over an older one, or the log has been emptied meanwhile.
        return True
    return _follows(Header(*_HEADER.unpack(header)), Header(*_HEADER.unpack_from(first)))


def _follows(file: Header, first: Header) -> bool:
    """Return whether the log's first state can be the one after the file's."""
    if first.stamp >= 0:  # The log is from before FlowState stamped its commits, or from another program.
        return file.application_id in (0, first.application_id)
    is_next = first.stamp == file.stamp or first.stamp & ~0xFFFF == _start_of_next(file.stamp)
    # A copy from VACUUM INTO keeps the stamp, but has other pages, and a higher schema version.
    return is_next and file.schema_version <= first.schema_version


def _has_folded_pages(path: Path, file: BinaryIO, log: Log, index: bytes) -> bool:
    """Return whether the file has the pages that the index says it has, which SQLite no longer seeks in the log."""
    if len(index) < _INDEX.size:
        return True
    frames, salt, folded = _INDEX.unpack(index)
    if salt != log.salt:
        return True
    newest = {page: frame for frame, page in enumerate(log.pages)}
    if folded == frames == len(log.pages) and 1 in newest:
        newest = {1: newest[1]}  # All frames are in the file, so the stamp on page 1 speaks for the rest.
    return all(
        peek(path, log.page_size, (page - 1) * log.page_size) == log.read(file, frame, log.page_size)
        for page, frame in newest.items()
        if frame < folded and page <= log.database_pages
    )


def _read_log(file: BinaryIO) -> Log:
    start = file.read(_LOG_HEADER.size)
    if len(start) < _LOG_HEADER.size:
        return Log(0, b"", [], 0)
    page_size, salt = _LOG_HEADER.unpack(start)
    pages: list[int] = []
    committed = database_pages = 0
    is_self_contained = False
    while len(frame := file.read(_FRAME_HEADER.size)) == _FRAME_HEADER.size:
        page, size_after_commit, its_salt = _FRAME_HEADER.unpack(frame)
        if its_salt != salt:  # The frame is left over from before the log started anew.
            break
        pages.append(page)
        if size_after_commit:
            if not committed:  # In a file of over 1 GB, one page is never written.
                is_self_contained = len(set(pages)) >= size_after_commit - 1
            committed, database_pages = len(pages), size_after_commit
        file.seek(page_size, os.SEEK_CUR)
    return Log(page_size, salt, pages[:committed], database_pages, is_self_contained)
