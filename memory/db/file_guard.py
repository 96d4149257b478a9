"""Noticing that the database file was moved, deleted or overwritten, and keeping its log from what is there now."""

import ctypes
import logging
import shutil
import sqlite3
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from flowstate_site.lib import private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from memory.db import copies, job_results, location, wal

logger = logging.getLogger(__name__)

QUIET_SECONDS, STALLED_SECONDS = 0.2, 2
"""For how long a whole file, or a part of one, must stay as it is before the copying counts as over."""
BLOCK = 1 << 20


@dataclass
class _Watch:
    inode: int
    signature: tuple[int, ...] = ()
    """Of the file, when it was last found to be in order. The header and the index were read then."""
    header: bytes = b""
    index: tuple[object, ...] = ()
    changes: int = 0
    """How many the memory had had at this process's last commit. No restore lowers that."""
    logs: WeakKeyDictionary[object, tuple[int, ...]] = field(default_factory=WeakKeyDictionary)
    """For each open connection, the inodes of its log and of the log's index. SQLite removes neither meanwhile."""
    is_replaced: bool = False
    has_lost_log: bool = False
    is_overwritten: bool = False
    """It was replaced in place, so the open connections no longer have the memory that they had."""
    is_let_go: bool = False


_watches: dict[Path, _Watch] = {}
_lock = threading.Lock()


def watch(path: Path, database: sqlite3.Connection) -> None:
    _watches[path] = _Watch(path.stat().st_ino, changes=_changes_in(database))
    was_replaced(path)


def note_open(path: Path, holder: object, database: sqlite3.Connection) -> None:
    with suppress(sqlite3.DatabaseError):  # Whoever uses the connection is told.
        database.execute("PRAGMA user_version").fetchall()  # The first read opens the log.
        with _lock:
            if len(inodes := _log_inodes(path)) == 2:
                _watches[path].logs[holder] = inodes


def note_closing(path: Path, holder: object) -> None:
    with _lock:
        _watches[path].logs.pop(holder, None)


def note_commit(path: Path, database: sqlite3.Connection) -> None:
    """If the file was replaced during the commit, this refuses, so that there is no receipt."""
    check(path)
    _watches[path].changes = _changes_in(database)


def is_watched(path: Path) -> bool:
    return path in _watches


def check(path: Path) -> None:
    if was_replaced(path):
        raise refusal(path)


def refusal(path: Path) -> Refusal:
    return Refusal(
        "flowstate_unavailable",
        f"The database {path} was moved, deleted or replaced while FlowState had it open. Nothing was saved.",
        "Try again in a moment. If that does not help, restart this app.",
    )


def was_replaced(path: Path) -> bool:
    """It costs three `stat` calls, unless the file has been written to. Once true, it stays so in this process."""
    if (known := _watches.get(path)) is None:
        return False
    if not known.is_replaced:
        signature = _signature(path)
        if signature[:1] != (known.inode,):
            known.is_replaced = True
        elif _has_lost_log(path, known):
            logger.warning("The database's log was deleted while it was open.")
            known.is_replaced = known.has_lost_log = True
        elif signature != known.signature and _stays_overwritten(path, known, signature):
            logger.warning("Another file was copied over the database.")
            known.is_replaced = known.is_overwritten = True
            with suppress(OSError, Refusal):  # Then `let_go` keeps the connections from closing.
                _part_from_log(path, known.inode)
        elif signature != known.signature and _signature(path)[:1] != (known.inode,):
            known.is_replaced = True  # Another process has seen to it between the two looks.
    return known.is_replaced


def drop_stale_log(path: Path) -> None:
    """Call it before the file is opened. A process that was killed may have left the log of an earlier file."""
    with locks.local_turn("log"):
        is_stale = not is_watched(path) and path.is_file() and wal.is_stale(path)
    if is_stale:
        _part_from_log(path, path.stat().st_ino)


def let_go(path: Path, database: sqlite3.Connection) -> None:
    """Close a connection to a file that was replaced, and save what can be saved of that file."""
    known = _watches[path]
    if not path.parent.is_dir():  # The log has gone with the folder, which must not be made anew.
        database.close()
        return
    try:
        with locks.local_turn("log"):
            if not (known.is_overwritten or known.is_let_go):
                known.is_let_go = True
                database.rollback()
                if known.has_lost_log:
                    _save_former_log(path, known, database)
                elif not path.exists() or wal.is_stale(path):  # Otherwise another process may be using that log.
                    _save_former_file(path, database)
    except (OSError, sqlite3.Error, Refusal):
        logger.exception("Could not save the database that was moved or deleted.")
    if (known.is_overwritten or known.has_lost_log) and _signature(path)[:1] == (known.inode,):
        # Closing it would fold its log into a file that has gone its own way. Python would close it at exit too, were
        # it not for this reference.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(database))
    else:
        database.close()


def _save_former_log(path: Path, known: _Watch, database: sqlite3.Connection) -> None:
    """The newest writes are only in the log that this connection has open."""
    if _signature(path) != known.signature:  # The file is no longer the one that they were made to.
        return
    if _has_log(path):  # Another process has begun a new one, so they cannot go into the file.
        copies.write(copies.new_database_path(copies.RESCUED), source=database)
    else:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


def _has_lost_log(path: Path, known: _Watch) -> bool:
    with _lock:
        return bool(known.logs) and not {*known.logs.values()} <= {_log_inodes(path)}


def _log_inodes(path: Path) -> tuple[int, ...]:
    return _signature(wal.log_of(path))[:1] + _signature(wal.index_of(path))[:1]


def _save_former_file(path: Path, database: sqlite3.Connection) -> None:
    """If it was moved, it gets its newest writes. If it was deleted, this connection is all that is left of it."""
    is_busy = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    if path.exists() or not is_busy:
        _set_log_aside(path)
    copies.write(copies.new_database_path(copies.RESCUED), source=database)


def _stays_overwritten(path: Path, known: _Watch, signature: tuple[int, ...]) -> bool:
    """The files are read without a lock, and a false alarm would cost the log. So it takes a second look to count."""
    if not _is_overwritten(path, known, signature):
        return False
    time.sleep(QUIET_SECONDS)
    signature = _signature(path)
    return signature[:1] == (known.inode,) and _is_overwritten(path, known, signature)


def _is_overwritten(path: Path, known: _Watch, signature: tuple[int, ...]) -> bool:
    changes, index, header = known.changes, _index(path), wal.peek(path, wal.HEADER_BYTES)
    if len(header) < wal.HEADER_BYTES or wal.is_stale(path):
        return True
    if header != known.header and not _has_log(path):
        # An empty log tells nothing. But then the file has every commit, and changes only along with the log's index.
        is_suspect = (index and index == known.index) or _has_fewer_changes(path, changes)
        if is_suspect and index == _index(path) and signature == _signature(path):
            return True
    known.signature, known.header, known.index = signature, header, index
    return False


def _has_fewer_changes(path: Path, than: int) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as file_alone:
            return _changes_in(file_alone) < than
    except sqlite3.DatabaseError:  # It is half copied, or no database of ours.
        return True


def _changes_in(database: sqlite3.Connection) -> int:
    query = "SELECT max(seq) FROM sqlite_sequence WHERE name = 'memory_change'"
    return int(database.execute(query).fetchone()[0] or 0)


def _part_from_log(path: Path, inode: int) -> None:
    """Put a copy in the file's place, without the log. Connections that are still open can then reach neither."""
    with locks.local_turn("log"):
        _wait_for_the_copying(path)
        if _signature(path)[:1] != (inode,):  # Another process has been first.
            return
        with private_files.writing(path, like=path.stat()) as copy:
            while block := wal.peek(path, BLOCK, copy.tell()):
                copy.write(block)
        _set_log_aside(path)
    job_results.note(job_results.REPLACED, "Another file was copied over the database.", is_ok=False)


def _set_log_aside(path: Path) -> None:
    if _has_log(path):
        aside = copies.new_path(f"stale-log{location.tag()}.wal")
        private_files.make_folder(aside.parent)
        shutil.move(wal.log_of(path), aside)
    private_files.remove(wal.log_of(path))
    private_files.remove(wal.index_of(path))
    private_files.flush_folder(path.parent)


def _wait_for_the_copying(path: Path) -> None:
    while True:
        before, header = _signature(path), wal.peek(path, wal.HEADER_BYTES)
        page_size, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
        is_whole = pages and wal.peek(path, 1, page_size * pages - 1)
        time.sleep(QUIET_SECONDS if is_whole else STALLED_SECONDS)
        if _signature(path) == before:
            return


def _signature(path: Path) -> tuple[int, ...]:
    try:
        found = path.stat()
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _index(path: Path) -> tuple[object, ...]:
    content = wal.peek(wal.index_of(path), wal.HEADER_BYTES)
    return (_signature(wal.index_of(path))[:1], content) if content else ()


def _has_log(path: Path) -> bool:
    return _signature(wal.log_of(path))[1:2] > (0,)
