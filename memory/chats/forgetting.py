"""Removing chats from the file's bytes, in such a way that they are not read again."""

import time
from collections.abc import Collection, Iterable
from typing import NamedTuple
from uuid import UUID

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.refusal import Refusal
from memory.chats import consent, store
from memory.chats.store import Db

WHAT_STAYS = "The apps keep their own transcripts, and records that were made of a passage stay."
SHORTEST_QUOTE = 20
"""A shorter text may stand in a chat by chance."""


class Amount(NamedTuple):
    chats: int
    passages: int


def amount(project: UUID | None = None, *, with_passage: int | None = None) -> Amount:
    """Return how much `forget` would remove."""
    if not store.exists():
        return Amount(0, 0)
    chats, values = _chats(project, with_passage)
    with store.opened() as db:
        return Amount(
            *db.execute(
                f"SELECT count(DISTINCT chat), count(*) FROM passage WHERE chat IN ({chats})", values
            ).fetchone()
        )


def forget(project: UUID | None = None, *, with_passage: int | None = None) -> None:
    """Forget one chat, a project's or all. What is said in them later is not read either, since it may repeat it."""
    store.create()  # Before chats are switched on, this means that only later ones are to be read.
    chats, values = _chats(project, with_passage)
    with store.writers_lock(), store.opened() as db, store.transaction(db):
        if with_passage is None:  # Some of the past may not have been read yet.
            db.execute("REPLACE INTO forgotten VALUES (?, ?)", [project.hex if project else "", time.time()])
        db.execute(f"UPDATE chat SET is_forgotten = 1, first_folder = '', folder = '' WHERE id IN ({chats})", values)
        db.execute("DELETE FROM act WHERE chat IN (SELECT id FROM chat WHERE is_forgotten)")
        doomed = db.execute("SELECT passage.id FROM passage JOIN chat ON chat.id = chat WHERE is_forgotten")
        _remove(db, [number for (number,) in doomed])


def erase(passages: Collection[int]) -> None:
    """Remove single passages. Their digests stay, which keeps them from being read again."""
    if passages:
        with store.opened() as db, store.transaction(db):
            _remove(db, passages)


def existing(passages: Iterable[int]) -> dict[int, str]:
    """Return the text of each of these passages that there is, whether chats are on or off."""
    if not store.exists():
        return {}
    with store.opened() as db:
        rows = (db.execute("SELECT id, text FROM passage WHERE id = ?", [number]).fetchone() for number in passages)
        return {row["id"]: row["text"] for row in rows if row}


def quoting(texts: Iterable[str]) -> list[int]:
    """Return the passages that hold any of these texts word for word."""
    sought = {text for text in texts if len(text) >= SHORTEST_QUOTE}
    if not (sought and store.exists()):
        return []
    with store.opened() as db:
        rows = db.execute("SELECT id, text FROM passage")
        return [number for number, text in rows if any(quote in text for quote in sought)]


def finish() -> None:
    """Write the file anew without what was removed. If this is cut off, the service or `erase --finish` does it."""
    if not consent.current().needs_scrub:
        return
    with store.writers_lock(), store.opened() as db:
        # FTS5 only marks the words of a removed entry.
        db.execute("INSERT INTO passage_words (passage_words) VALUES ('rebuild')")
        db.execute("VACUUM")
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            message = "Another program is reading the chats, so the text may still be in their file."
            raise Refusal("erase_unfinished", message, "Nothing shows it any more, and the service tries again.")
        db.execute("UPDATE consent SET needs_scrub = 0")


def _chats(project: UUID | None, with_passage: int | None) -> tuple[str, list[object]]:
    if with_passage is not None:
        return "SELECT chat FROM passage WHERE id = ?", [with_passage]
    if project:
        return "SELECT id FROM chat WHERE project = ?", [project.hex]
    return "SELECT id FROM chat WHERE project != ''", []


def _remove(db: Db, passages: Collection[int]) -> None:
    for chunk in map(list, in_chunks(passages)):
        db.execute(f"DELETE FROM passage_words WHERE rowid IN ({store.marks(chunk)})", chunk)
        db.execute(f"DELETE FROM passage WHERE id IN ({store.marks(chunk)})", chunk)
    db.execute("UPDATE consent SET needs_scrub = 1")
